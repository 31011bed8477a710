package history

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// To index every event by type and subject would slow publishing. So a search first looks through the newest events,
// which is enough for a common value. It finds a rare one through the indexes of deliveries, and through
// two that hold only the events which have none.

// eventStride is how many rows an event search reads at once.
const eventStride = 500

// eventSearch gathers the newest events that match, from the id first to just before end.
type eventSearch struct {
	c          sqldb.Conn
	workspace  webhook.WorkspaceID
	pattern    webhook.Pattern
	subject    string
	labels     webhook.Labels
	withErased bool
	withoutOwn bool // The server's own events do not match.
	first, end int64
	limit      int

	found    []int64 // newest first
	examined int     // how many events have been read
}

// A finder passes to keep, a stride at a time, events among which are all the matches that are still of use.
type finder func(keep func(ids []int64) error) error

func (s *eventSearch) run() error {
	if !s.labels.Empty() {
		return s.throughLabels()
	}
	done, err := s.walk(s.limit)
	if !done && err == nil {
		done, err = s.walk(eventStride)
	}
	for !done && err == nil && s.pattern == "" && s.subject == "" { // Erased events, or the server's own, are in the way.
		done, err = s.walk(eventStride)
	}
	if done || err != nil {
		return err
	}
	return s.throughIndexes(s.keepMatching)
}

// keep adds events that match. Once there are enough, older ones are of no more use.
func (s *eventSearch) keep(ids []int64) {
	s.found = append(s.found, ids...)
	slices.Sort(s.found)
	s.found = slices.Compact(s.found)
	slices.Reverse(s.found)
	if len(s.found) >= s.limit {
		s.found = s.found[:s.limit]
		s.first = s.found[s.limit-1]
	}
}

// walk looks at a stride of the workspace's events, and reports whether the search is over.
func (s *eventSearch) walk(stride int) (done bool, err error) {
	ids, err := sqldb.Column[int64](s.c.Query(`SELECT id FROM `+sqldb.EventIndex+`
		WHERE workspace = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, s.workspace, s.end, stride))
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id < s.first })
	if err != nil || len(ids) == 0 {
		return true, err
	}
	s.end = ids[len(ids)-1]
	err = s.keepMatching(ids)
	return len(ids) < stride || len(s.found) == s.limit, err
}

// keepMatching keeps those of some events that match.
func (s *eventSearch) keepMatching(ids []int64) error {
	matching, err := s.matching(ids)
	s.keep(matching)
	return err
}

// matching returns those of some events that match, in no order.
func (s *eventSearch) matching(ids []int64) ([]int64, error) {
	s.examined += len(ids)
	var matching []int64
	labelColumn := "labels"
	if s.labels.Empty() { // SQLite would read through a large payload to reach it.
		labelColumn = "''"
	}
	query := s.c.Query(`SELECT id, type, subject, data IS NULL, `+labelColumn+` FROM hookline.events WHERE id = ANY($1)`, ids)
	err := query.Each(func(row sqldb.Row) error {
		var labels webhook.Labels
		var id int64
		var eventType, subject string
		var erased bool
		err := row.Scan(&id, &eventType, &subject, &erased, store.ScanLabels(&labels))
		if (s.withErased || !erased) && (!s.withoutOwn || !webhook.IsOwnType(eventType)) && labels.Include(s.labels) &&
			(s.subject == "" || subject == s.subject) && (s.pattern == "" || s.pattern.Match(eventType)) {
			matching = append(matching, id)
		}
		return err
	})
	return matching, err
}

// throughLabels finds events by their uid, or else through whichever of the things sought is rarest.
func (s *eventSearch) throughLabels() error {
	if s.labels.UID != "" {
		ids, err := sqldb.Column[int64](s.c.Query(`SELECT event FROM hookline.event_uids WHERE id = $1 AND event >= $2 AND event < $3`,
			store.UIDKey(s.workspace, s.labels.UID), s.first, s.end))
		if err != nil || len(ids) == 0 {
			return err
		}
		return s.keepMatching(ids)
	}
	var finders []finder
	for _, term := range slices.Backward(s.labels.Terms()) { // Tags tend to be rarer than channels.
		finders = append(finders, s.throughTerm(term))
	}
	if s.pattern != "" || s.subject != "" {
		finders = append(finders, s.throughIndexes)
	}
	return s.race(finders)
}

var errOutrun = errors.New("another finder has finished the search")

// race has the finders take turns until one of them finishes, since nothing says beforehand which has least to read.
func (s *eventSearch) race(finders []finder) error {
	results := make([]error, len(finders))
	turns := make([]func() (struct{}, bool), len(finders))
	for i, find := range finders {
		turn, stop := iter.Pull(func(pause func(struct{}) bool) {
			began := s.examined
			results[i] = find(func(ids []int64) error {
				if s.examined-began >= eventStride {
					if !pause(struct{}{}) {
						return errOutrun
					}
					began = s.examined
				}
				return s.keepMatching(ids)
			})
		})
		defer stop()
		turns[i] = turn
	}
	for i := 0; ; i = (i + 1) % len(turns) {
		if _, paused := turns[i](); !paused {
			return results[i]
		}
	}
}

// throughTerm finds events by one tag or channel.
func (s *eventSearch) throughTerm(term string) finder {
	return func(keep func([]int64) error) error {
		for end, stride := s.end, s.limit; end > s.first; stride = eventStride {
			ids, err := eventsWith(s.c, s.workspace, term, s.first, end, stride)
			if err != nil || len(ids) == 0 {
				return err
			}
			if err := keep(ids); err != nil || len(ids) < stride {
				return err
			}
			end = ids[len(ids)-1]
		}
		return nil
	}
}

// eventsWith returns the newest events in a range of ids that have a tag or a channel.
func eventsWith(c sqldb.Conn, workspace webhook.WorkspaceID, term string, first, end int64, limit int) ([]int64, error) {
	return sqldb.Column[int64](c.Query(`SELECT event FROM hookline.event_terms
		WHERE workspace = $1 AND term = $2 AND event >= $3 AND event < $4 ORDER BY event DESC LIMIT $5`,
		workspace, term, first, end, limit))
}

// throughIndexes finds the rest by their subject, or else by their type.
func (s *eventSearch) throughIndexes(keep func([]int64) error) error {
	if err := s.throughDeliveries(keep); err != nil {
		return err
	}
	if s.subject != "" {
		return s.unwanted(keep, "events_unwanted_by_subject", `subject <> '' AND subject`+asBytes+` = $5`, s.subject)
	}
	types, complete, err := unwantedTypes.matching(s.c, s.workspace, s.pattern)
	if err != nil {
		return err
	}
	if !complete {
		return s.unwanted(keep, unwantedTypes.name, sqldb.Matches("type", "$5"), string(s.pattern))
	}
	for _, name := range types {
		if err := s.unwanted(keep, unwantedTypes.name, `type`+asBytes+` = $5`, name); err != nil {
			return err
		}
	}
	return nil
}

// throughDeliveries has no upper bound, since a resend may be all that is left of a much older event's deliveries.
func (s *eventSearch) throughDeliveries(keep func([]int64) error) error {
	search := webhook.DeliveryQuery{EventType: string(s.pattern), Subject: s.subject}
	q := newLogQuery(s.workspace, 0, "", search, webhook.Cursor{ID: math.MaxInt64})
	for {
		q.since = s.first - idDisorder
		q.events = &[2]int64{s.first, s.end}
		places, err := searchLog(s.c, q, eventStride)
		if err != nil || len(places) == 0 {
			return err
		}
		ids, err := sqldb.Column[int64](s.c.Query(`SELECT DISTINCT event FROM hookline.deliveries WHERE id = ANY($1)`,
			webhook.Map(places, func(place webhook.Cursor) int64 { return place.ID })))
		if err == nil {
			err = keep(ids)
		}
		if err != nil || len(places) < eventStride {
			return err
		}
		q.before = places[len(places)-1]
	}
}

// unwanted reads the events without deliveries for which a condition on $5 holds.
func (s *eventSearch) unwanted(keep func([]int64) error, index, condition, value string) error {
	for end, stride := s.end, s.limit; ; stride = eventStride {
		ids, err := sqldb.Column[int64](s.c.Query(`SELECT id FROM hookline.events /*sqlite: INDEXED BY `+index+` */
			WHERE deliveries = 0 AND workspace IN ($1, $1) AND `+condition+` AND id >= $2 AND id < $3
			ORDER BY workspace DESC, id DESC LIMIT $4`, s.workspace, s.first, end, stride, value))
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := keep(ids); err != nil || len(ids) < stride {
			return err
		}
		end = ids[len(ids)-1]
	}
}

// EventWeight is an event, and the measures of the work that erasing it takes.
type EventWeight struct {
	ID         webhook.EventID
	Deliveries int
	Bytes      int
}

// EventsAbout returns the newest of a subject's events before an id, even if their payloads have been erased.
func (r *Reader) EventsAbout(
	ctx context.Context, workspace webhook.WorkspaceID, subject string, before webhook.EventID,
) ([]EventWeight, error) {
	c, err := r.readLog(ctx)
	if err != nil {
		return nil, err
	}
	s := eventSearch{c: c, workspace: workspace, subject: subject, withErased: true, end: int64(before), limit: eventStride}
	if err := s.throughIndexes(s.keepMatching); err != nil || len(s.found) == 0 {
		return nil, err
	}
	return sqldb.Collect(c.Query(`SELECT id, deliveries, coalesce(length(data), 0) FROM hookline.events
		WHERE id = ANY($1) ORDER BY id DESC`, s.found),
		func(e *EventWeight) []any { return []any{&e.ID, &e.Deliveries, &e.Bytes} })
}
