package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// A search of the log picks its own index. Planners guess badly here: they
// would scan millions of rows in id order in the hope of an early match.

// logIndex is an index over the log: equal leading columns, then newest first.
type logIndex struct {
	name       string
	columns    []string
	condition  string // of a partial index
	byPosition bool
	narrow     bool // it holds few rows for any one value
}

// logIndexes are in the order of how much they narrow a search.
var logIndexes = []logIndex{
	{columns: []string{"id"}, narrow: true},
	{name: "deliveries_by_event", columns: []string{"event"}, narrow: true},
	{name: "deliveries_by_subject", columns: []string{"workspace", "subject"}, condition: sqldb.Indexed + " AND subject <> ''",
		narrow: true},
	{name: "deliveries_by_subject_anywhere", columns: []string{"subject"}, condition: sqldb.Indexed + " AND subject <> ''", narrow: true},
	queueIndex,
	{name: "deliveries_by_status", columns: []string{"workspace", "status"}, condition: indexedQueued},
	{name: "deliveries_by_type", columns: []string{"workspace", "type"}, condition: sqldb.Indexed},
	laneIndex,
	{name: "deliveries_by_workspace", columns: []string{"workspace"}, condition: sqldb.Indexed},
	{name: "deliveries_by_status_anywhere", columns: []string{"status"}, condition: indexedQueued},
	{name: "deliveries_by_type_anywhere", columns: []string{"type"}, condition: sqldb.Indexed},
}

// newest is the place after every row.
var newest = webhook.Cursor{ID: math.MaxInt64, Position: math.MaxInt64}

// logQuery is a search in the log's own terms.
type logQuery struct {
	filters      map[string]any // the value that each column must have
	since, until int64          // ids
	// pattern is set for a type with a wildcard. The filter on type is then a list, or is absent if none can be made.
	pattern webhook.Pattern
	events  *[2]int64 // the first id of an event, and the one after the last
	// before has a position only if its page was in that order. With several
	// nodes the two orders differ a little, so later pages keep to the same one.
	before webhook.Cursor
	// rising turns the search around: it finds the oldest deliveries after the cursor.
	rising bool
	// narrow, if set, adds further checks to a scan.
	narrow func(*logScan)
}

func newLogQuery(
	workspace webhook.WorkspaceID, lane webhook.LaneID, id string, search webhook.DeliveryQuery, before webhook.Cursor,
) logQuery {
	q := logQuery{filters: map[string]any{}, since: webhook.IDAt(search.Since), until: math.MaxInt64, before: before}
	if !search.Until.IsZero() {
		q.until = webhook.IDAt(search.Until)
	}
	add := func(column string, given bool, value any) {
		if given {
			q.filters[column] = value
		}
	}
	add("id", id != "", webhook.ParseID[webhook.DeliveryID](id))
	add("event", search.EventID != "", webhook.ParseID[webhook.EventID](search.EventID))
	add("workspace", workspace != 0, workspace)
	add("lane", lane != 0, lane)
	add("subject", search.Subject != "", search.Subject)
	if pattern := webhook.Pattern(search.EventType); pattern.Wild() {
		q.pattern = pattern
	} else {
		add("type", pattern != "", search.EventType)
	}
	add("status", search.Status != "", string(search.Status))
	return q
}

func (q logQuery) fits(x logIndex) bool {
	switch firstPage := q.before.ID == math.MaxInt64 || q.rising && q.before.ID == 0; {
	case slices.ContainsFunc(x.columns, func(column string) bool { return q.filters[column] == nil }):
		return false
	case slices.Contains(x.columns, "status") && q.filters["status"] == string(webhook.Delivered):
		return false
	default:
		return firstPage || x.narrow || q.filters["lane"] == nil || x.byPosition == (q.before.Position != 0)
	}
}

// indexes returns the best index, and any others that serve a filter which it does not.
func (q logQuery) indexes() (chosen []logIndex) {
	var served []string
	for _, x := range logIndexes {
		if !q.fits(x) || !slices.ContainsFunc(x.columns, func(column string) bool { return !slices.Contains(served, column) }) {
			continue
		}
		chosen = append(chosen, x)
		served = slices.Concat(served, x.columns, []string{"workspace"})
		if x.narrow {
			break
		}
	}
	if chosen == nil {
		return []logIndex{{}} // This stands for the primary key.
	}
	return chosen
}

// searchLog returns the places of the newest deliveries that match.
func searchLog(c sqldb.Conn, q logQuery, limit int) ([]webhook.Cursor, error) {
	q, err := q.withTypes(c)
	if err != nil {
		return nil, err
	}
	var scans []*logScan
	for _, x := range q.indexes() {
		scan, err := newLogScan(c, q, x)
		if err != nil {
			return nil, err
		}
		scans = append(scans, scan)
	}
	scan, err := sparsest(c, scans)
	if err != nil {
		return nil, err
	}
	return scan.search(c, q, limit)
}

// search checks the filters that the scan's index does not serve, and runs it.
func (s *logScan) search(c sqldb.Conn, q logQuery, limit int) ([]webhook.Cursor, error) {
	for _, column := range []string{"event", "workspace", "lane", "subject", "type", "status"} {
		value := q.filters[column]
		switch types, listed := value.(typeList); {
		case slices.Contains(s.columns, column):
		case column == "type" && q.pattern != "":
			s.checks = append(s.checks, sqldb.Matches(column, s.bind("%s", string(q.pattern))))
		case listed:
			s.check("type = ANY(%s)", []string(types))
		case value != nil:
			s.check(column+" = %s", value)
		}
	}
	if q.events != nil {
		s.check("event >= %s AND event < %s", q.events[0], q.events[1])
	}
	if q.narrow != nil {
		q.narrow(s)
	}
	format := "%s"
	if s.name == queueIndex.name {
		// PostgreSQL expects far too few rows here, and would fetch and sort them all if it knew that the limit is as many.
		format = "(SELECT CAST(%s AS BIGINT))"
	}
	places, err := s.run(c, s.bind(format, limit))
	return places[:min(len(places), limit)], err
}

// withTypes returns the query with the types that its pattern covers, if an index on type may be of use.
func (q logQuery) withTypes(c sqldb.Conn) (logQuery, error) {
	if q.pattern == "" || q.indexes()[0].narrow {
		return q, nil
	}
	index := deliveryTypesAnywhere
	workspace, within := q.filters["workspace"].(webhook.WorkspaceID)
	if within {
		index = deliveryTypes
	}
	types, complete, err := index.matching(c, workspace, q.pattern)
	if complete {
		q.filters = maps.Clone(q.filters)
		q.filters["type"] = typeList(types)
	}
	return q, err
}

// typeList is an argument for each of whose values a scan is run.
type typeList []string

// sparsest returns the scan that gets furthest in time for the same work.
func sparsest(c sqldb.Conn, scans []*logScan) (best *logScan, err error) {
	if len(scans) == 1 {
		return scans[0], nil
	}
	// With no statistics, PostgreSQL would take a known offset for the whole of
	// the scan, and sort. It takes an unknown one for a tenth.
	const sample = "1 OFFSET (SELECT 100)"
	var furthest webhook.Cursor
	for _, scan := range scans {
		reached, err := scan.run(c, sample)
		if err != nil || len(reached) == 0 {
			return scan, err
		}
		if place := (webhook.Cursor{ID: reached[0].ID}); best == nil || comparePlaces(place, furthest, scan.rising) > 0 {
			best = scan
			furthest = place
		}
	}
	return best, nil
}

// comparePlaces orders places as a search meets them.
func comparePlaces(a, b webhook.Cursor, rising bool) int {
	if !rising {
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.ID, b.ID))
}

// logScan is a walk through one index.
type logScan struct {
	logIndex
	rising bool
	bounds []string // what the index serves
	checks []string // what is asked of each row
	args   []any
}

func (s *logScan) bound(format string, values ...any) {
	s.bounds = append(s.bounds, s.bind(format, values...))
}
func (s *logScan) check(format string, values ...any) {
	s.checks = append(s.checks, s.bind(format, values...))
}

func (s *logScan) bind(format string, values ...any) string {
	placeholders := make([]any, len(values))
	for i, value := range values {
		s.args = append(s.args, value)
		placeholders[i] = fmt.Sprintf("$%d", len(s.args))
	}
	return fmt.Sprintf(format, placeholders...)
}

// pinned reports whether PostgreSQL must be kept from using the primary key
// instead. Given a list of values for the first column, and that column in
// ORDER BY, it finds no other index with the right order.
func (x logIndex) pinned() bool { return x.name != "" && !x.byPosition }

func newLogScan(c sqldb.Conn, q logQuery, x logIndex) (*logScan, error) {
	s := &logScan{logIndex: x, rising: q.rising, bounds: []string{cmp.Or(x.condition, "TRUE")}, checks: []string{"TRUE"}}
	for i, column := range x.columns {
		if i == 0 && x.pinned() {
			s.bound(column+" IN (%s, %[1]s)", q.filters[column])
		} else {
			s.bound(column+" = %s", q.filters[column])
		}
	}
	// An open end is left out, since a planner with no statistics takes any range for tiny.
	floor, ceiling, beyond := webhook.Cursor{}, q.before, "<"
	if q.rising {
		floor, ceiling, beyond = q.before, newest, ">"
	}
	if !x.byPosition {
		if first := max(q.since, floor.ID+1); first > 1 {
			s.bound("id >= %s", first)
		}
		if end := min(q.until, ceiling.ID); end < math.MaxInt64 {
			s.bound("id < %s", end)
		}
		return s, nil
	}
	from, to, err := positions(c, q.filters["lane"], q.since, q.until)
	if from = max(from, floor.Position); from > 0 {
		s.bound("position >= %s", from)
	}
	if end := min(to, ceiling.Position); end < math.MaxInt64 {
		s.bound("position <= %s", end)
	}
	s.check("(position, id) "+beyond+" (%s, %s) AND id >= %s AND id < %s", q.before.Position, q.before.ID, q.since, q.until)
	return s, err
}

// run applies the limit to each type of a list, and returns the places of all in order.
func (s *logScan) run(c sqldb.Conn, limit string) ([]webhook.Cursor, error) {
	from := "hookline.deliveries"
	position := "0"
	direction := " DESC"
	if s.rising {
		direction = " ASC"
	}
	order := "id" + direction
	if s.name != "" {
		from += " /*sqlite: INDEXED BY " + s.name + " */"
	}
	if s.byPosition {
		position = "position"
		order = "position" + direction + ", " + order
	} else if s.pinned() {
		order = s.columns[0] + direction + ", " + order
	}
	// Inside coalesce, the checks suggest no other index, and are expected to
	// pass half of the rows: a planner that expects few would fetch and sort all.
	text := fmt.Sprintf("SELECT id, %s FROM %s WHERE %s AND coalesce(%s, FALSE) ORDER BY %s LIMIT %s",
		position, from, strings.Join(s.bounds, " AND "), strings.Join(s.checks, " AND "), order, limit)
	read := func(args []any) ([]webhook.Cursor, error) {
		return sqldb.Collect(c.Query(text, args...), func(c *webhook.Cursor) []any { return []any{&c.ID, &c.Position} })
	}
	at := slices.IndexFunc(s.args, func(arg any) bool { _, ok := arg.(typeList); return ok })
	if at < 0 {
		return read(s.args)
	}
	var all []webhook.Cursor
	args := slices.Clone(s.args)
	for _, args[at] = range s.args[at].(typeList) {
		places, err := read(args)
		if err != nil {
			return nil, err
		}
		all = append(all, places...)
	}
	slices.SortFunc(all, func(a, b webhook.Cursor) int { return comparePlaces(a, b, s.rising) })
	return all, nil
}

// idDisorder bounds how far a lane's ids are out of the order of its
// positions: a transaction reads the time before it waits for the lane.
const idDisorder = int64(2*sqldb.CallTimeout/1000) << webhook.NodeBits

// positions returns a range of a lane's positions that holds all of its ids from since to until.
func positions(c sqldb.Conn, lane any, since, until int64) (from, to int64, err error) {
	if since > 0 {
		if from, err = positionBefore(c, lane, since-idDisorder); err != nil {
			return 0, 0, err
		}
	}
	if until > math.MaxInt64-idDisorder {
		return from, math.MaxInt64, nil
	}
	to, err = positionBefore(c, lane, until+idDisorder)
	return from, to, err
}

// positionBefore finds a lane's last position that was taken before an id, by
// binary search, which spares publishing an index by lane and time.
func positionBefore(c sqldb.Conn, lane any, id int64) (position int64, err error) {
	err = c.Query(`WITH RECURSIVE search (reached, stride) AS (
			SELECT CAST(0 AS BIGINT), last_position FROM hookline.lanes WHERE id = $1
			UNION ALL SELECT reached + CASE WHEN (SELECT id FROM hookline.deliveries /*sqlite: INDEXED BY deliveries_by_lane */
					WHERE lane = $1 AND `+sqldb.Indexed+` AND position >= reached + stride
					ORDER BY position, id LIMIT 1) < $2 THEN stride ELSE 0 END,
				CASE WHEN stride > 1 THEN (stride + 1) / 2 ELSE 0 END
			FROM search WHERE stride > 0)
		SELECT coalesce(max(reached), 0) FROM search`, lane, id).Scan(&position)
	return position, err
}

const indexedQueued = sqldb.Indexed + ` AND ` + store.Undelivered
