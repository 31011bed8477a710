package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// SearchDeliveries lists a workspace's deliveries, or with 0 everyone's.
func (s *Store) SearchDeliveries(ctx context.Context, workspace int64, search resource.DeliverySearch) (resource.Page[resource.Delivery], error) {
	c := s.readLog(ctx)
	none := resource.Page[resource.Delivery]{Data: []resource.Delivery{}}
	p, err := newPager(search.Paging)
	if err != nil {
		return none, err
	}
	var lane int64
	if search.EndpointID != "" {
		// Of endpoints that have had this id, the newest.
		err := c.row(`SELECT coalesce(max(id), 0) FROM hookline.endpoints WHERE workspace = $1 AND public_id = $2`,
			workspace, search.EndpointID).scan(&lane)
		if err != nil || lane == 0 {
			return none, err
		}
	}
	text, args := logQuery(workspace, lane, search, p)
	places, err := collect(c.rows(text, args...), func(c *cursor) []any { return []any{&c.id, &c.position} })
	if err != nil || len(places) == 0 {
		return none, err
	}
	page := none
	if len(places) > p.size {
		places, page.NextCursor = places[:p.size], new(places[p.size-1].String())
	}
	ids := make([]int64, len(places))
	for i, place := range places {
		ids[i] = place.id
	}
	page.Data, err = s.describeDeliveries(c, ids)
	return page, err
}

// logIndex is an index over the log: equal leading columns, then newest first.
type logIndex struct {
	name       string
	columns    []string
	condition  string // of a partial index
	byPosition bool
}

// logIndexes are in the order of how much they narrow a search.
var logIndexes = []logIndex{
	{columns: []string{"id"}},
	{name: "deliveries_by_event", columns: []string{"event"}},
	{name: "deliveries_by_subject", columns: []string{"subject", "workspace"}, condition: "subject <> ''"},
	{name: "deliveries_by_subject", columns: []string{"subject"}, condition: "subject <> ''"},
	{name: "deliveries_queue", columns: []string{"lane", "status"}, condition: queued, byPosition: true},
	{name: "deliveries_by_status", columns: []string{"workspace", "status"}, condition: queued},
	{name: "deliveries_by_type", columns: []string{"workspace", "type"}, condition: "filed"},
	{name: "deliveries_by_lane", columns: []string{"lane"}, condition: "filed", byPosition: true},
	{name: "deliveries_by_workspace", columns: []string{"workspace"}, condition: "filed"},
	{name: "deliveries_by_status_anywhere", columns: []string{"status"}, condition: queued},
	{name: "deliveries_by_type_anywhere", columns: []string{"type"}},
	{},
}

// logFilters returns the value that each filtered column must have.
func logFilters(workspace, lane int64, search resource.DeliverySearch) map[string]any {
	filters := map[string]any{}
	add := func(column string, given bool, value any) {
		if given {
			filters[column] = value
		}
	}
	add("id", search.ID != "", webhook.DeliveryID.Parse(search.ID))
	add("event", search.EventID != "", webhook.EventID.Parse(search.EventID))
	add("workspace", workspace != 0, workspace)
	add("lane", lane != 0, lane)
	add("subject", search.Subject != "", search.Subject)
	add("type", search.EventType != "", search.EventType)
	add("status", search.Status != "", string(search.Status))
	return filters
}

func (x logIndex) serves(filters map[string]any, timeRange bool) bool {
	for _, column := range x.columns {
		if filters[column] == nil {
			return false
		}
	}
	return (x.condition != queued || filters["status"] != string(resource.Delivered)) && (!x.byPosition || !timeRange)
}

// logQuery picks the index itself, and hides the other filters from the planner
// behind arithmetic. Planners guess badly here: they would scan millions of
// rows in id order in the hope of an early match.
func logQuery(workspace, lane int64, search resource.DeliverySearch, p pager) (text string, args []any) {
	filters := logFilters(workspace, lane, search)
	var index logIndex
	for _, index = range logIndexes {
		if index.serves(filters, !search.Since.IsZero() || !search.Until.IsZero()) {
			break
		}
	}
	var where []string
	and := func(format string, values ...any) {
		placeholders := make([]any, len(values))
		for i, value := range values {
			args = append(args, value)
			placeholders[i] = fmt.Sprintf("$%d", len(args))
		}
		where = append(where, fmt.Sprintf(format, placeholders...))
	}
	for _, column := range index.columns {
		and(column+" = %s", filters[column])
		delete(filters, column)
	}
	if index.condition != "" {
		and(index.condition)
	}
	for _, column := range []string{"event", "workspace", "lane", "subject", "type", "status"} {
		switch value := filters[column].(type) {
		case int64:
			and(column+" + 0 = %s", value)
		case string:
			and(column+" || '' = %s", value)
		}
	}
	order := "id DESC"
	if index.byPosition {
		order = "position DESC, id DESC"
		and("(position, id) < (%s, %s)", p.before.position, p.before.id)
	} else {
		before := p.before.id
		if !search.Until.IsZero() {
			before = min(before, webhook.KeyAt(search.Until))
		}
		and("id >= %s AND id < %s", webhook.KeyAt(search.Since), before)
	}
	from := "hookline.deliveries"
	if index.name != "" {
		from += " /*sqlite: INDEXED BY " + index.name + " */"
	}
	args = append(args, p.limit())
	return fmt.Sprintf("SELECT id, position FROM %s WHERE %s ORDER BY %s LIMIT $%d", from, strings.Join(where, " AND "), order, len(args)), args
}
