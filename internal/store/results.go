package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Result is a delivery's new state, and the attempt that led to it.
type Result struct {
	Workspace int64
	Lane      int64
	Delivery  int64 // 0 for a test that is not logged
	// Node is the id under which the lane was owned. If it no longer is, the
	// result is ignored. It is 0 for a test, which goes around its lane.
	Node int64

	Status   resource.Status
	DueAt    time.Time
	Attempts int
	Step     int

	// Attempt is nil when no request was made. Cause and Message then say why,
	// if the delivery failed.
	Attempt *webhook.Attempt
	Cause   webhook.Cause
	Message string
	// DisableAfter is set when a failure counts against the endpoint's health.
	DisableAfter time.Duration
	// PassingFault is set when a fault of this server's own put the attempt off for a moment.
	PassingFault bool

	repeated bool // an earlier commit of it may have happened
}

// Record queues a result. The write is repeated until it succeeds, and then the
// dispatcher is told. Urgent asks for it not to wait for company.
func (s *Store) Record(result *Result, urgent bool) {
	s.writer.unrecorded.Add(1)
	s.writer.shardOf(result.Workspace).add(func(b *batch) { b.results, b.urgent = append(b.results, result), b.urgent || urgent })
}

// Unrecorded returns how many queued results are not on disk yet.
func (s *Store) Unrecorded() int { return int(s.writer.unrecorded.Load()) }

// RecordNow writes a result that belongs to no lane's owner.
func (s *Store) RecordNow(ctx context.Context, result *Result) error {
	return s.write(ctx, func(t *tx) error {
		if err := t.lockLanes(result.Lane); err != nil {
			return err
		}
		return t.record([]*Result{result})
	})
}

// stopped is true of a delivery that was ended while its request was open. Only
// a success overrides that.
const stopped = `t.status IN ('dropped', 'failed')`

// afterAnyResult also files the row on PostgreSQL, which writes it anew anyway.
const afterAnyResult = `updated_at = r.updated_at, attempts = r.attempts, step = r.step /*postgres: , filed = TRUE */`

var (
	markSending = bulkUpdate("hookline.deliveries", "id bigint", "status = 'sending'",
		"t.id = r.id AND t.status || '' IN ('pending', 'retrying')")
	markDelivered = bulkUpdate("hookline.deliveries", "id bigint, updated_at bigint, attempts integer, step integer",
		`status = 'delivered', cause = '', message = '', due_at = 0, `+afterAnyResult, "t.id = r.id")
	markUndelivered = bulkUpdate("hookline.deliveries",
		"id bigint, status text, due_at bigint, updated_at bigint, attempts integer, step integer, cause text, message text",
		`status = CASE WHEN `+stopped+` THEN t.status ELSE r.status END,
			cause = CASE WHEN `+stopped+` THEN t.cause ELSE r.cause END,
			message = CASE WHEN `+stopped+` THEN t.message ELSE r.message END,
			due_at = r.due_at, `+afterAnyResult,
		"t.id = r.id")
	insertAttempts = bulkInsert("hookline.attempts", `delivery bigint, number integer, status_code integer,
		started_at bigint, duration_ns bigint, cause text, message text, response bytea`, "ON CONFLICT DO NOTHING")
	// An answer may quote an event that was erased while the request was open.
	eraseLateAnswers = bulkUpdate("hookline.attempts", "id bigint", "response = NULL", `t.delivery = r.id AND
		(SELECT e.data IS NULL FROM hookline.deliveries d JOIN hookline.events e ON e.id = d.event WHERE d.id = r.id)`)
)

// acknowledgements are the usual answers, which quote nothing and so need no erasing.
var acknowledgements = map[string]bool{"": true, "ok": true, "OK": true, "{}": true, `{"ok":true}`: true, `{"received":true}`: true}

// record writes results whose lanes are in the ledger.
func (t *tx) record(results []*Result) error {
	written, err := t.alreadyWritten(results)
	if err != nil {
		return err
	}
	var sending, delivered, undelivered, attempts, hours, answered [][]any
	for _, r := range results {
		lane := t.ledger[r.Lane]
		if lane == nil || r.Node != 0 && r.Node != lane.owner || r.repeated && written[r.Delivery] >= r.Attempts && r.Attempt != nil {
			continue
		}
		if r.Status == resource.Sending {
			if !r.repeated {
				sending = append(sending, []any{r.Delivery})
			}
			continue
		}
		a := r.Attempt
		switch {
		case a == nil:
		case a.Succeeded():
			lane.health.Clear()
		case r.DisableAfter > 0:
			lane.health.Fail(t.now, r.DisableAfter)
		}
		if r.Delivery == 0 {
			continue
		}
		if r.Status == resource.Delivered {
			delivered = append(delivered, []any{r.Delivery, micros(t.now), int64(r.Attempts), int64(r.Step)})
		} else {
			undelivered = append(undelivered, []any{r.Delivery, string(r.Status), micros(r.DueAt), micros(t.now),
				int64(r.Attempts), int64(r.Step), string(r.Cause), storable(r.Message)})
		}
		if a != nil {
			attempts = append(attempts, []any{r.Delivery, int64(r.Attempts), int64(a.StatusCode),
				micros(a.StartedAt), int64(a.Duration), string(a.Cause), storable(a.Message), a.Body})
			hours = lane.count(a, t.now, hours)
			if !acknowledgements[string(a.Body)] {
				answered = append(answered, []any{r.Delivery})
			}
		}
	}
	if err := t.bulk(markSending, sending); err != nil {
		return err
	}
	if err := t.bulk(markUndelivered, undelivered); err != nil {
		return err
	}
	if err := t.bulk(markDelivered, delivered); err != nil {
		return err
	}
	if err := t.bulk(insertAttempts, attempts); err != nil {
		return err
	}
	if err := t.bulk(insertStats, hours); err != nil {
		return err
	}
	return t.bulk(eraseLateAnswers, answered)
}

// alreadyWritten returns how many attempts are stored for each repeated result,
// so that a commit whose answer was lost is not counted twice.
func (t *tx) alreadyWritten(results []*Result) (map[int64]int, error) {
	var ids []int64
	for _, r := range results {
		if r.repeated {
			ids = append(ids, r.Delivery)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	written := map[int64]int{}
	return written, t.rows(`SELECT id, attempts FROM hookline.deliveries WHERE id = ANY($1)`, ids).each(func(rows *sql.Rows) error {
		var id int64
		var attempts int
		err := rows.Scan(&id, &attempts)
		written[id] = attempts
		return err
	})
}
