package store

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// Result is a delivery's new state, and the attempt that led to it.
type Result struct {
	Workspace webhook.WorkspaceID
	Lane      webhook.LaneID
	Delivery  webhook.DeliveryID // 0 for a test that is not logged, and for news of the lane as a whole
	// Node is the id under which the lane was owned. If it no longer is, the
	// result is ignored. It is 0 for a test, which is sent outside its lane.
	Node webhook.NodeID
	// Generation is the delivery's, as of the start of the attempt.
	Generation int

	Status   webhook.Status
	DueAt    time.Time
	Attempts int
	Step     int

	// Attempt is nil when no request was made. Cause and Message then say why,
	// if the delivery failed.
	Attempt *webhook.Attempt
	Cause   webhook.Cause
	Message string
	// Unhealthy is set when a failure counts against the endpoint's health, and DisableAfter is then the profile's.
	Unhealthy    bool
	DisableAfter time.Duration
	// Disables is set when the response disables the endpoint at once, unless that has been edited since LastEdit.
	Disables bool
	LastEdit time.Time
	// PassingFault is set when a fault of this server's own put the attempt off for a moment.
	PassingFault bool
	// Interrupted is set when this server's own trouble, other than its stopping, prevented the attempt.
	Interrupted bool
	// FilterPassed is set when a filter that had failed on the event has now passed it.
	FilterPassed bool

	repeated bool // an earlier commit of it may have happened
}

// End finishes the delivery without an attempt.
func (r *Result) End(status webhook.Status, cause webhook.Cause, message string) {
	r.Status = status
	r.Cause = cause
	r.Message = message
}

// Record queues a result. The write is repeated until it succeeds, and then the
// dispatcher is told. Urgent asks for it not to wait for company.
func (s *Store) Record(result *Result, urgent bool) {
	s.writer.shardOf(result.Workspace).add(func(b *batch) {
		b.results = append(b.results, result)
		b.urgent = b.urgent || urgent
	})
}

// RecordNow writes a result that belongs to no lane's owner.
func (s *Store) RecordNow(ctx context.Context, result *Result) error {
	return s.Write(ctx, func(t *Tx) error {
		t.LockLanes(result.Lane)
		t.record([]*Result{result})
		return nil
	})
}

const (
	afterAnyResult = `updated_at = r.updated_at, attempts = r.attempts, step = r.step` + sqldb.IndexWithResult
	afterSuccess   = `status = 'delivered', cause = '', message = '', due_at = 0, ` + afterAnyResult
)

var (
	markSending = sqldb.BulkUpdate("hookline.deliveries", "id bigint, generation integer", "status = 'sending'",
		"t.id = r.id AND t.generation = r.generation AND t.status || '' IN ('pending', 'retrying')")
	markDelivered = sqldb.BulkUpdate("hookline.deliveries", "id bigint, updated_at bigint, attempts integer, step integer",
		afterSuccess, "t.id = r.id")
	markDeliveredAtOnce = sqldb.BulkUpdate("hookline.deliveries",
		"id bigint, updated_at bigint, attempts integer, step integer, attempt bytea, response bytea",
		`first_attempt = r.attempt, first_response = r.response, `+afterSuccess, "t.id = r.id")
	markUndelivered = sqldb.BulkUpdate("hookline.deliveries",
		"id bigint, status text, due_at bigint, updated_at bigint, attempts integer, step integer, cause text, message text",
		`status = r.status, cause = r.cause, message = r.message, due_at = r.due_at, `+afterAnyResult, "t.id = r.id")
	markOutdated     = sqldb.BulkUpdate("hookline.deliveries", "id bigint, attempts integer", "attempts = r.attempts", "t.id = r.id")
	markFilterPassed = sqldb.BulkUpdate("hookline.deliveries", "id bigint", "unfiltered = FALSE", "t.id = r.id")
	insertAttempts   = sqldb.BulkInsert("hookline.attempts", `delivery bigint, number integer, status_code integer,
		started_at bigint, duration_ns bigint, cause text, message text, response bytea`, "ON CONFLICT DO NOTHING")
	// A response may quote an event that was erased while the request was open.
	eraseLateResponses = sqldb.BulkUpdate("hookline.attempts", "id bigint", "response = NULL", `t.delivery = r.id AND
		(SELECT e.data IS NULL FROM hookline.deliveries d JOIN hookline.events e ON e.id = d.event WHERE d.id = r.id)`)
	eraseLateFirstResponses = sqldb.BulkUpdate("hookline.deliveries", "id bigint, blank bytea", "first_response = r.blank",
		`t.id = r.id AND (SELECT data IS NULL FROM hookline.events WHERE id = t.event)`)
)

// acknowledgements are the usual responses, which quote nothing and so need no erasing.
var acknowledgements = map[string]bool{"": true, "ok": true, "OK": true, "{}": true, `{"ok":true}`: true, `{"received":true}`: true}

// record writes results whose lanes are in the ledger.
func (t *Tx) record(results []*Result) {
	states := t.storedStates(results)
	lastEdits := t.lastEdits(results)
	// A batch may hold several results of one delivery, and then the one that goes further must be written later.
	t.Order(markSending, markUndelivered, markOutdated, markDeliveredAtOnce, markDelivered)
	for _, r := range results {
		lane := t.ledger[r.Lane]
		stored := states[r.Delivery]
		switch {
		case lane == nil, r.Node != 0 && r.Node != lane.owner: // The lane is gone, or has a new owner.
		case t.inDoubt(r) && r.Delivery != 0 && stored.status == "": // A failover has lost the delivery.
		case r.repeated && r.Attempt != nil && stored.attempts >= r.Attempts: // An earlier commit did happen.
		case r.Status == webhook.Sending:
			if !r.repeated {
				t.Add(markSending, int64(r.Delivery), r.Generation)
			}
		case r.FilterPassed && r.Generation > 0 && r.Attempt == nil && r.Status == webhook.Delivered:
			t.appendToFeed(r, lane)
		default:
			outdated := stored.outdates(r)
			if !outdated {
				failingBefore := lane.health.FailingSince
				lane.noteHealth(r, lastEdits[r.Lane], t.now)
				t.noticeResult(r, lane, failingBefore)
			} else if !stored.status.Finished() {
				lane.wake(t.now) // Its lane passed over the new generation while the request was open.
			}
			if r.Delivery != 0 {
				t.addState(r, outdated)
				t.addAttempt(r, lane)
			}
		}
	}
}

// appendToFeed releases an event that a filter or a transform had held back from an endpoint which
// has only the feed. Readers may have passed its number, so it takes a new one.
func (t *Tx) appendToFeed(r *Result, lane *laneRow) {
	moved := t.Exec(`UPDATE hookline.deliveries SET status = 'delivered', cause = $2, message = $3, updated_at = $4
		WHERE id = $1 AND status || '' IN ('pending', 'sending', 'retrying')`,
		r.Delivery, webhook.CauseFilter, "the event is no longer held back, and is in the feed under a new number", t.now)
	if moved == 0 {
		return
	}
	lane.lastPosition++
	t.Exec(`INSERT INTO hookline.deliveries
			(id, workspace, lane, event, position, sequence, original, profile, transform, due_at, updated_at,
			status, kind, type, subject)
		SELECT $2, workspace, lane, event, $3, $3, 0, profile, transform, 0, $4, 'delivered', kind, type, subject
		FROM hookline.deliveries WHERE id = $1`, r.Delivery, t.NewID(), lane.lastPosition, t.now)
}

// inDoubt reports whether the database has failed since a result's delivery was read.
func (t *Tx) inDoubt(r *Result) bool { return r.repeated || r.Node != 0 && r.Node != t.store.Node() }

func (l *laneRow) noteHealth(r *Result, lastEdit, now time.Time) {
	switch {
	case r.Interrupted:
		l.health.Interrupt(now)
	case r.Attempt == nil:
	case r.Attempt.Succeeded():
		l.health.Clear()
	case r.Disables && r.LastEdit.Equal(lastEdit): // The old URL's 410 says nothing of a new one.
		l.health.Reject(now, r.Attempt.StatusCode)
	case r.Unhealthy:
		l.health.Fail(now, r.DisableAfter)
	}
}

func (t *Tx) addState(r *Result, outdated bool) {
	switch {
	case outdated:
		t.Add(markOutdated, r.Delivery, r.Attempts)
	case r.fitsDeliveryRow():
		first := newFirstAttempt(r.Delivery, r.Attempt)
		t.Add(markDeliveredAtOnce, int64(r.Delivery), t.now, r.Attempts, r.Step, first.numbers, first.response)
	case r.Status == webhook.Delivered:
		t.Add(markDelivered, int64(r.Delivery), t.now, r.Attempts, r.Step)
	default:
		t.Add(markUndelivered, r.Delivery, r.Status, r.DueAt, t.now,
			r.Attempts, r.Step, r.Cause, sqldb.Storable(r.Message))
	}
	if r.Status == webhook.Failed && r.Cause == webhook.CauseFilter && !outdated { // Its event may have been erased meanwhile.
		t.Add(updateFilterErrors, r.Lane, sqldb.Storable(r.Message))
	}
	if r.Cause == webhook.CauseTransform && !outdated && r.Node != 0 { // A test tells its caller.
		t.Add(updateTransformErrors, r.Lane, sqldb.Storable(r.Message))
	}
	if r.FilterPassed {
		t.Add(markFilterPassed, r.Delivery)
	}
}

func (t *Tx) addAttempt(r *Result, lane *laneRow) {
	a := r.Attempt
	if a == nil {
		return
	}
	t.count(lane, a)
	mayQuote := !acknowledgements[string(a.Body)]
	if r.fitsDeliveryRow() { // It has been written with the state.
		if mayQuote {
			t.Add(eraseLateFirstResponses, r.Delivery, []byte{})
		}
		return
	}
	t.Add(insertAttempts, int64(r.Delivery), r.Attempts, a.StatusCode,
		a.StartedAt, a.Duration, a.Cause, sqldb.Storable(a.Message), a.Body)
	if mayQuote {
		t.Add(eraseLateResponses, r.Delivery)
	}
}

// storedState is what the database says of a delivery whose result is about to be written.
type storedState struct {
	status               webhook.Status
	generation, attempts int
}

// outdates reports whether the delivery was stopped, replayed or retried while
// its request was open. The attempt is then only logged, unless it succeeded.
func (s storedState) outdates(r *Result) bool {
	return r.Status != webhook.Delivered && (s.status.Finished() || s.generation != r.Generation)
}

// storedStates reads the deliveries whose results may be outdated or already
// written. A first report of success, which is the usual result, needs no read.
func (t *Tx) storedStates(results []*Result) map[webhook.DeliveryID]storedState {
	var ids []webhook.DeliveryID
	for _, r := range results {
		if t.inDoubt(r) || r.Status != webhook.Delivered && r.Status != webhook.Sending {
			ids = append(ids, r.Delivery)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	query := t.Query(`SELECT id, status, generation, attempts FROM hookline.deliveries WHERE id = ANY($1)`, ids)
	states, err := sqldb.Map[webhook.DeliveryID](query, func(s *storedState) []any { return []any{&s.status, &s.generation, &s.attempts} })
	t.Keep(err)
	return states
}

// lastEdits reads when the endpoints that these results would disable were last edited.
func (t *Tx) lastEdits(results []*Result) map[webhook.LaneID]time.Time {
	var ids []webhook.LaneID
	for _, r := range results {
		if r.Disables {
			ids = append(ids, r.Lane)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	query := t.Query(`SELECT id, updated_at FROM hookline.endpoints WHERE id = ANY($1)`, ids)
	edits, err := sqldb.Map[webhook.LaneID](query, func(at *time.Time) []any { return []any{at} })
	t.Keep(err)
	return edits
}
