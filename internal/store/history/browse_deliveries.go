package history

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// rareLabel is the most events that a tag or a channel may have for their deliveries to be looked up one by one.
const rareLabel = 1000

// These indexes are walked by position, so that what several of them find can be merged.
var (
	laneIndex    = logIndex{name: "deliveries_by_lane", columns: []string{"lane"}, condition: sqldb.Indexed, byPosition: true}
	queueIndex   = logIndex{name: "deliveries_queue", columns: []string{"lane", "status"}, condition: store.Undelivered, byPosition: true}
	failureIndex = logIndex{name: "deliveries_with_failures", columns: []string{"lane"}, condition: hasFailed, byPosition: true}
	eventIndex   = logIndex{name: "deliveries_by_event", byPosition: true}
)

// hasFailed repeats the condition of the index deliveries_with_failures.
const hasFailed = `attempts > CASE WHEN status = 'delivered' THEN 1 ELSE 0 END`

// BrowseDeliveries returns deliveries to a workspace's endpoints, in the order in which it meets them.
func (r *Reader) BrowseDeliveries(
	ctx context.Context, workspace webhook.WorkspaceID, b webhook.DeliveryBrowse,
) ([]webhook.BrowsedDelivery, error) {
	c, _ := r.readLog(ctx) // On a full disk, the older deliveries are better than none.
	places, err := deliveryBrowser{c, workspace, b}.places()
	if err != nil {
		return nil, err
	}
	return deliveriesAt(c, workspace, places)
}

type deliveryBrowser struct {
	c         sqldb.Conn
	workspace webhook.WorkspaceID
	webhook.DeliveryBrowse
}

// places picks the indexes that narrow the search most.
func (b deliveryBrowser) places() ([]webhook.Cursor, error) {
	if b.Event != 0 {
		return searchLog(b.c, b.query(), b.Limit)
	}
	for _, term := range slices.Backward(b.Labels.Terms()) { // Tags tend to be rarer than channels.
		events, err := eventsWith(b.c, b.workspace, term, 0, math.MaxInt64, rareLabel+1)
		if err != nil || len(events) == 0 {
			return nil, err
		}
		if len(events) <= rareLabel {
			return b.walk(eventIndex, "", events)
		}
	}
	switch {
	case len(b.Statuses) > 0 && !slices.Contains(b.Statuses, webhook.Delivered):
		return b.merge()
	case b.Attempt != nil && b.Attempt.Failed:
		return b.walk(failureIndex, "", nil)
	case !b.Labels.Empty():
		return b.walk(laneIndex, "", nil)
	}
	return searchLog(b.c, b.query(), b.Limit)
}

// merge searches the lane's queue for each of the statuses.
func (b deliveryBrowser) merge() (places []webhook.Cursor, _ error) {
	for _, status := range b.Statuses {
		more, err := b.walk(queueIndex, status, nil)
		if err != nil {
			return nil, err
		}
		places = append(places, more...)
	}
	slices.SortFunc(places, func(x, y webhook.Cursor) int { return comparePlaces(x, y, b.Rising) })
	places = slices.Compact(places)
	return places[:min(len(places), b.Limit)], nil
}

// walk searches one index, for one status and for some events if those are given.
func (b deliveryBrowser) walk(index logIndex, status webhook.Status, events []int64) ([]webhook.Cursor, error) {
	q := b.query()
	if status != "" {
		q.filters["status"] = string(status)
	}
	scan, err := newLogScan(b.c, q, index)
	if err != nil {
		return nil, err
	}
	if events != nil {
		scan.bound("event = ANY(%s)", events)
	}
	return scan.search(b.c, q, b.Limit)
}

func (b deliveryBrowser) query() logQuery {
	q := newLogQuery(b.workspace, b.Lane, "", webhook.DeliveryQuery{Since: b.Since, Until: b.Until}, b.From)
	q.rising = b.Rising
	q.narrow = b.narrow
	if b.From.ID == 0 && !b.Rising {
		q.before = newest
	}
	if b.Event != 0 {
		q.filters["event"] = b.Event
	}
	if len(b.Types) > 0 {
		q.filters["type"] = typeList(b.Types)
	}
	return q
}

// narrow adds the checks that a plain search of the log does not have.
func (b deliveryBrowser) narrow(s *logScan) {
	s.check("lane > 0")
	for _, term := range b.Labels.Terms() {
		s.check(`EXISTS (SELECT 1 FROM hookline.event_terms t WHERE t.workspace = %s AND t.term = %s AND t.event = deliveries.event)`,
			b.workspace, term)
	}
	status := "status"
	if b.Originals {
		s.check(`kind <> 'resend' AND (SELECT p.deleted_at FROM hookline.endpoints p WHERE p.id = deliveries.lane) = 0`)
		status = `CASE WHEN status = 'delivered' OR ` + store.Resent + ` THEN 'delivered' ELSE status END`
	}
	if len(b.Statuses) > 0 {
		s.check(status+" = ANY(%s)", webhook.Map(b.Statuses, func(s webhook.Status) string { return string(s) }))
	}
	if b.Attempt != nil {
		s.checks = append(s.checks, hasAttempt(s, *b.Attempt))
	}
}

// hasAttempt returns the condition that a delivery may have an attempt which matches. SQL cannot
// read the status code of one that is kept in the delivery's row, and knows only that it succeeded.
func hasAttempt(s *logScan, f webhook.AttemptFilter) string {
	conditions := ""
	if f.Succeeded {
		conditions += ` AND a.cause = ''`
	}
	if f.Failed {
		conditions += ` AND a.cause <> ''`
	}
	if f.Class != nil {
		conditions += s.bind(` AND a.status_code >= %s AND a.status_code < %s`, *f.Class, *f.Class+100)
	}
	// Given EXISTS, PostgreSQL may first read the whole table into a hash.
	inTable := `(SELECT 1 FROM hookline.attempts a WHERE a.delivery = deliveries.id` + conditions + ` LIMIT 1) IS NOT NULL`
	if f.Failed {
		return `attempts > 0 AND ` + inTable
	}
	return `attempts > 0 AND (length(first_attempt) > 0 OR ` + inTable + `)`
}

// deliveriesAt reads those of a workspace's deliveries that are still there, in the order of their places.
func deliveriesAt(c sqldb.Conn, workspace webhook.WorkspaceID, places []webhook.Cursor) (found []webhook.BrowsedDelivery, _ error) {
	if len(places) == 0 {
		return nil, nil
	}
	type row struct {
		webhook.BrowsedDelivery
		settings struct{ Place string }
		first    store.FirstAttempt
	}
	rows, err := sqldb.Map[int64](c.Query(`SELECT d.id, d.lane, p.public_id, p.url, d.event, d.kind, d.status, d.attempts, d.due_at,
			d.resent, CASE WHEN p.url = '' THEN p.settings ELSE '{}' END, `+store.FirstAttemptColumns+`
		FROM (SELECT *, status <> 'delivered' AND `+store.Resent+` AS resent FROM hookline.deliveries
			WHERE id = ANY($1) AND workspace + 0 = $2) d
		JOIN hookline.endpoints p ON p.id = d.lane`,
		webhook.Map(places, func(place webhook.Cursor) int64 { return place.ID }), workspace),
		func(d *row) []any {
			return append([]any{&d.Lane, &d.Endpoint, &d.URL, &d.Event, &d.Kind, &d.Status, &d.Attempts, &d.DueAt, &d.Resent,
				sqldb.FromJSON(&d.settings)}, d.first.Columns()...)
		})
	for _, place := range places {
		if d, kept := rows[place.ID]; kept && err == nil {
			d.Place = place
			d.URL = cmp.Or(d.URL, d.settings.Place)
			d.First, err = d.first.Of(d.ID())
			found = append(found, d.BrowsedDelivery)
		}
	}
	return found, err
}
