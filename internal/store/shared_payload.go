package store

import (
	"cmp"
	"context"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// A broadcast's events are ordinary rows, except that they share one payload. Each is listed in broadcast_events
// until it is erased or removed, and the pruner deletes a payload that none needs.

var (
	insertSharers = sqldb.BulkInsert("hookline.broadcast_events", "event bigint, broadcast bigint", "")
	deleteSharers = sqldb.BulkDelete("hookline.broadcast_events", "event bigint", "t.event = r.event")
)

// SharedEvent is an event in the form that a broadcast stores.
type SharedEvent struct {
	*webhook.Event
	payload StoredPayload
}

// NewSharedEvent compresses an event's data, which is best done before a transaction begins.
func NewSharedEvent(e *webhook.Event) SharedEvent { return SharedEvent{e, compress(e.Data)} }

func referenceTo(id webhook.BroadcastID) []byte { return []byte(id.String()) }

// PutSharedEvent stores what a broadcast says.
func (t *Tx) PutSharedEvent(id webhook.BroadcastID, e SharedEvent) {
	t.Exec(`INSERT INTO hookline.broadcast_payloads (broadcast, reference, subject, labels, full_size, data)
		VALUES ($1, $2, $3, $4, $5, $6)`,
		id, referenceTo(id), e.Subject, storedLabels(e.Labels), e.payload.fullSize, e.payload.data)
}

// SharedEvent reads what a broadcast says.
func (s *Store) SharedEvent(ctx context.Context, b webhook.Broadcast) (webhook.Event, error) {
	e := webhook.Event{Type: b.Type}
	var payload StoredPayload
	err := s.db.ReadIndexed(ctx).Query(`SELECT subject, labels, full_size, data FROM hookline.broadcast_payloads
		WHERE broadcast = $1`, b.ID).Scan(&e.Subject, ScanLabels(&e.Labels), &payload.fullSize, &payload.data)
	if err != nil {
		return e, sqldb.OrNotFound(err, "broadcast")
	}
	e.Data, err = payload.Bytes()
	return e, err
}

// PublishShared stores some of a broadcast's events as a part of the transaction, without their data.
func (t *Tx) PublishShared(id webhook.BroadcastID, publications []*Publication) error {
	for _, p := range publications {
		p.payload = StoredPayload{fullSize: -len(p.Event.Data), data: referenceTo(id)}
	}
	r := &request{publications: publications}
	t.publishNow(r)
	if err := cmp.Or(t.Err(), r.err); err != nil {
		return err
	}
	for _, p := range publications {
		t.Add(insertSharers, int64(p.Event.ID), int64(id))
	}
	return nil
}

// ReleaseSharedPayload records that an event no longer needs its broadcast's payload.
func (t *Tx) ReleaseSharedPayload(id webhook.EventID) { t.Add(deleteSharers, int64(id)) }
