package store

import (
	"cmp"
	"context"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// Delivery returns a workspace's delivery, without its event's data if that is large.
func (s *Store) Delivery(ctx context.Context, workspace webhook.WorkspaceID, id webhook.DeliveryID) (Queued, error) {
	found, err := s.LoadDeliveries(s.db.Read(ctx), `d.id = $1 AND d.workspace = $2`, id, workspace)
	if err != nil || len(found) == 0 {
		return Queued{}, cmp.Or(err, webhook.NotFound("delivery"))
	}
	return found[0], nil
}

// Retry makes a retrying or failed delivery due now, and reports whether it was either.
func (e *Edit) Retry(d *webhook.Delivery) (queued bool) {
	return e.move(d, `status = 'retrying', due_at = $2, generation = generation + 1, cause = '', message = '',
		transform = `+transformToSendAgain, `status IN ('retrying', 'failed')`)
}

// GiveUp fails a delivery that is not finished, and reports whether it was not.
func (e *Edit) GiveUp(d *webhook.Delivery) bool {
	return e.move(d, `status = 'failed', cause = '`+string(webhook.CauseGivenUp)+`', message = 'stopped by hand'`, unfinished)
}

// move changes a delivery's state by hand, if it is in the state expected.
func (e *Edit) move(d *webhook.Delivery, set, expected string) (moved bool) {
	e.wakeLanes(d.Lane)
	changed := e.Exec(`UPDATE hookline.deliveries AS d SET `+set+`, updated_at = $2 WHERE id = $1 AND `+expected, d.ID, e.Now())
	if changed > 0 {
		e.revise(d.Lane) // Its lane may have it, or those behind it, in memory.
	}
	return changed > 0
}

// Resend stores a new delivery of an event that is already stored.
func (e *Edit) Resend(d *webhook.Delivery) {
	e.wakeLanes(d.Lane)
	// The lock keeps retention from taking the event from under its new delivery.
	kept := sqldb.ColumnInTx[webhook.EventID](e.Query(`SELECT id FROM hookline.events
		WHERE id = $1 AND data IS NOT NULL FOR UPDATE`, d.Event.ID))
	if len(kept) == 0 || e.ledger[d.Lane] == nil {
		e.Keep(webhook.NotFound("delivery"))
		return
	}
	e.addDelivery(d)
}

// ResendAll resends those of some deliveries in a lane whose events have not been erased, and returns how many.
func (e *Edit) ResendAll(lane webhook.LaneID, ids []webhook.DeliveryID) (resent int) {
	if e.lockLane(lane); e.Err() != nil {
		return 0
	}
	e.wakeLanes(lane)
	// The lock keeps retention from taking an event from under its new delivery.
	e.Exec(`SELECT 1 FROM hookline.events WHERE id IN (SELECT event FROM hookline.deliveries WHERE id = ANY($1))
		ORDER BY id FOR UPDATE`, ids)
	resends, err := sqldb.Collect(e.Query(`SELECT d.id, d.profile, coalesce(`+transformToSendAgain+`, 0), d.sequence, d.unfiltered,
			e.id, e.type, e.subject
		FROM hookline.deliveries d JOIN hookline.events e ON e.id = d.event
		WHERE d.id = ANY($1) AND d.lane + 0 = $2 AND e.data IS NOT NULL ORDER BY d.id`, ids, lane),
		func(d *webhook.Delivery) []any {
			*d = webhook.Delivery{Lane: lane, Event: &webhook.Event{}, Kind: webhook.KindResend, Status: webhook.Pending}
			return []any{&d.Original, &d.Profile, &d.Transform, &d.Sequence, &d.Unfiltered,
				&d.Event.ID, &d.Event.Type, &d.Event.Subject}
		})
	if e.Keep(err); err != nil {
		return 0
	}
	for i := range resends {
		e.addDelivery(&resends[i])
	}
	return len(resends)
}

// EraseResponse removes the body of the response to an attempt of one of the workspace's deliveries.
func (e *Edit) EraseResponse(a webhook.BrowsedAttempt) {
	erased := []byte(webhook.ErasedResponse)
	if a.Number == 1 && a.Delivery.First != nil {
		e.Exec(`UPDATE hookline.deliveries SET first_response = $2 WHERE id = $1`, a.Delivery.ID(), erased)
	}
	e.Exec(`UPDATE hookline.attempts SET response = $3 WHERE delivery = $1 AND number = $2`, a.Delivery.ID(), a.Number, erased)
	e.NoteErasure(e.now)
}

// EraseEvents removes the payloads of some of the workspace's events, and the responses that may quote them.
// Their deliveries stay in the log, but are never sent again. It returns how many had not been erased before.
func (e *Edit) EraseEvents(ids ...webhook.EventID) (erased int) {
	e.cancelWaiting(ids) // This comes first, so that the lanes include those of an event that has just become due.
	lanes := sqldb.ColumnInTx[webhook.LaneID](e.Query(`SELECT DISTINCT lane FROM hookline.deliveries
		WHERE event = ANY($1) AND workspace + 0 = $2`, ids, e.Workspace.ID))
	e.wakeLanes(lanes...) // The events may have held up later ones.
	e.revise(lanes...)
	ids = sqldb.ColumnInTx[webhook.EventID](e.Query(`SELECT id FROM hookline.events
		WHERE id = ANY($1) AND workspace + 0 = $2 ORDER BY id FOR UPDATE`, ids, e.Workspace.ID))
	e.eraseLaneErrors("filter", `unfiltered`, ids)
	e.eraseLaneErrors("transform", `transform <> 0 AND status || '' <> 'delivered'`, ids)
	e.Exec(`UPDATE hookline.deliveries SET status = CASE WHEN status IN ('failed', 'cancelled') THEN status ELSE 'dropped' END,
		cause = $2, message = $3, updated_at = $4 WHERE event = ANY($1) AND status || '' <> 'delivered'`,
		ids, webhook.CauseErased, webhook.ErasedMessage, e.now)
	e.NoteErasure(e.now)
	return e.ErasePayloads(ids)
}

// eraseLaneErrors replaces the error that an endpoint shows for its filter or its transform, since that may quote the
// data. mayHaveFailed is true of the events' deliveries that the error can have come from.
func (e *Edit) eraseLaneErrors(expression, mayHaveFailed string, ids []webhook.EventID) {
	column := expression + "_error"
	e.Exec(`UPDATE hookline.lanes SET `+column+` = $2 WHERE `+column+` <> ''
		AND id IN (SELECT lane FROM hookline.deliveries WHERE event = ANY($1) AND `+mayHaveFailed+`)`,
		ids, ErasedError(expression))
}

// ErasedError takes the place of a filter's or a transform's error.
func ErasedError(expression string) string {
	return "the " + expression + " failed on an event that has since been erased"
}

// ErasePayloads is [Edit.EraseEvents] for locked events that have no delivery to stop.
func (t *Tx) ErasePayloads(ids []webhook.EventID) (erased int) {
	erased = t.Exec(`UPDATE hookline.events SET `+erasePayload+` WHERE id = ANY($1) AND data IS NOT NULL`, ids)
	t.Exec(`DELETE FROM hookline.broadcast_events WHERE event = ANY($1)`, ids)
	t.Exec(`DELETE FROM hookline.secrets WHERE owner = ANY($1) AND kind = $2`, ids, SecretCallbackURL)
	t.Exec(`UPDATE hookline.deliveries SET first_response = $2 WHERE event = ANY($1) AND first_response <> $2`, ids, []byte{})
	t.Exec(`UPDATE hookline.attempts SET response = NULL
		WHERE delivery IN (SELECT id FROM hookline.deliveries WHERE event = ANY($1))`, ids)
	return erased
}
