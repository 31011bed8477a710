package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// Publication is an event and the deliveries planned for it.
type Publication struct {
	Workspace   *webhook.Workspace
	Event       *webhook.Event
	Idempotency *Idempotency
	// Deliveries have their lane, kind, profile and status. Storing gives them
	// their ids and numbers.
	Deliveries []*webhook.Delivery
	// filterErrors holds, by lane, why a filter could not judge the event.
	filterErrors map[webhook.LaneID]string
	payload      StoredPayload // set by compress
	// plannedID is the event's id if it has been handed from one node to another.
	// InDoubt is then set if the other may have stored it.
	plannedID webhook.EventID
	inDoubt   bool
	// due is set if the event is stored already, and has been waiting for its time.
	due bool

	// Receipt is set once the event is stored. Repeat is set if it is the receipt of an earlier publication.
	Receipt webhook.Receipt
	Repeat  bool
}

// NoteFilterError has an endpoint flagged, as the event is stored, because its filter failed on it.
func (p *Publication) NoteFilterError(lane webhook.LaneID, err error) {
	if p.filterErrors == nil {
		p.filterErrors = map[webhook.LaneID]string{}
	}
	p.filterErrors[lane] = fmt.Sprintf("%.300s", err)
}

// Publish stores the publications, all or none, and fills in their receipts.
// When it returns nil they are on disk. The caller bounds the memory of what waits.
func (s *Store) Publish(ctx context.Context, publications ...*Publication) error {
	if len(publications) == 0 {
		return nil
	}
	if s.stalled() {
		return webhook.ErrOverloaded
	}
	for _, p := range publications {
		s.compress(ctx, p)
	}
	r := newRequest(publications...)
	if err := s.writer.enqueue(r); err != nil {
		return err
	}
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return sqldb.Unavailable(ctx.Err())
	}
}

// publishNow stores requests as a part of some other transaction. Their
// deliveries reach the dispatcher through the database.
func (t *Tx) publishNow(requests ...*request) {
	for _, p := range t.lockAndPublish(requests) {
		t.leaveDue(p)
	}
}

func (t *Tx) lockAndPublish(requests []*request) (stored []*Publication) {
	t.LockLanes(t.lanesOf(publicationsOf(requests))...)
	return t.publish(requests)
}

// leaveDue marks the lanes of a stored publication as due, for their owners to find.
func (t *Tx) leaveDue(p *Publication) {
	for _, d := range p.Deliveries {
		if !d.Status.Finished() {
			t.ledger[d.Lane].wake(d.DueAt)
		}
	}
}

var insertLanes = sqldb.BulkInsert("hookline.lanes", "id bigint, workspace bigint, last_position bigint", "ON CONFLICT DO NOTHING")

// lanesOf lists the lanes that publications deliver to. Callback lanes are made here, on first use.
func (t *Tx) lanesOf(publications []*Publication) (ids []webhook.LaneID) {
	callbacks := map[webhook.LaneID]webhook.WorkspaceID{}
	for _, p := range publications {
		for _, d := range p.Deliveries {
			if ids = append(ids, d.Lane); webhook.IsCallbackLane(d.Lane) {
				callbacks[d.Lane] = p.Workspace.ID
			}
		}
	}
	for _, lane := range slices.Sorted(maps.Keys(callbacks)) {
		t.Add(insertLanes, lane, callbacks[lane], 0)
	}
	return ids
}

var (
	insertEvents = sqldb.BulkInsert("hookline.events", `id bigint, workspace bigint, type text, subject text, source text,
		content_type text, headers text, callback_url text, trace text, is_test boolean, deliveries bigint,
		full_size integer, data bytea, labels text, deliver_at bigint`, "")
	insertDeliveries = sqldb.BulkInsert("hookline.deliveries", `id bigint, workspace bigint, lane bigint, event bigint,
		position bigint, sequence bigint, original bigint, profile bigint, transform bigint, due_at bigint, updated_at bigint,
		filed boolean, unfiltered boolean, status text, kind text, type text, subject text`, "")
	insertExpiries     = sqldb.BulkInsert("hookline.payload_expiries", "event bigint, workspace bigint, erase_at bigint", "")
	updateFilterErrors = sqldb.BulkUpdate("hookline.lanes", "id bigint, message text", "filter_error = r.message", "t.id = r.id")
)

var errLaneGone = sqldb.Unavailable(errors.New("an endpoint was purged while an event was on its way to it"))

// publish stores the requests whose lanes are in the ledger. It sets the error
// of each that it refuses, and returns the publications that are new.
func (t *Tx) publish(requests []*request) (stored []*Publication) {
	all := publicationsOf(requests)
	t.undropEnabled(all)
	known := t.recall(all)
	elsewhere := t.storedElsewhere(all)
	uids := t.findUIDs(all)
	waiting := t.lockWaiting(all)
	for _, r := range requests {
		if r.err = t.admit(r, known); r.err == nil {
			r.err = uids.take(r.publications, known, elsewhere)
		}
		if r.err != nil {
			continue
		}
		for _, p := range r.publications {
			switch {
			case elsewhere[p.plannedID]:
				p.Receipt = webhook.Receipt{Event: p.plannedID, Deliveries: len(p.Deliveries)}
			case p.due:
				if p.Repeat = !waiting[p.Event.ID]; !p.Repeat {
					delete(waiting, p.Event.ID)
					t.endWait(p)
					stored = append(stored, p)
				}
			default:
				if p.Repeat = known.repeats(p); !p.Repeat {
					t.addEvent(p, known)
					stored = append(stored, p)
				}
			}
		}
	}
	t.DeferIndexing(t.deferred)
	return stored
}

// addEvent gives a new publication its ids and its receipt, and gathers its rows.
func (t *Tx) addEvent(p *Publication, known *knownKeys) {
	e := p.Event
	workspace := p.Workspace.ID
	if e.ID = p.plannedID; e.ID == 0 {
		e.ID = webhook.EventID(t.newLogID())
	}
	p.Receipt = webhook.Receipt{Event: e.ID, Deliveries: len(p.Deliveries)}
	known.keep(t, p)
	payload := p.stored()
	t.Add(insertEvents, int64(e.ID), int64(workspace), e.Type, e.Subject, e.Source, e.ContentType, string(e.Headers),
		e.CallbackURL, e.Trace, e.Test, len(p.Deliveries), int64(payload.fullSize), payload.data,
		storedLabels(e.Labels), sqldb.Micros(e.DeliverAt))
	t.IndexEvent(workspace, e.ID, t.deferIndexing)
	t.indexLabels(workspace, e)
	if !e.DeliverAt.IsZero() {
		t.Add(insertScheduled, int64(e.ID), int64(workspace), e.DeliverAt, true)
	}
	if e.PayloadLifetime > 0 {
		t.Add(insertExpiries, int64(e.ID), int64(workspace), e.DueAt().Add(e.PayloadLifetime))
	}
	if !e.CallbackCredentials.Empty() {
		t.addSecret(workspace, int64(e.ID), SecretCallbackURL, e.CallbackCredentials)
	}
	t.gatheredRows(p.Rows() - len(p.Deliveries))
	t.addDeliveries(p)
}

// addDeliveries gathers the rows of a publication whose event has its id.
func (t *Tx) addDeliveries(p *Publication) {
	for _, d := range p.Deliveries {
		d.Event = p.Event
		t.addDelivery(d)
		t.gatheredRows(1)
	}
	for lane, message := range p.filterErrors {
		t.Add(updateFilterErrors, lane, sqldb.Storable(message))
	}
}

// maxGatheredRows bounds the memory of a large commit. A gathered row takes several times as much as its delivery.
const maxGatheredRows = 1000

func (t *Tx) gatheredRows(rows int) {
	t.gathered += rows
	if t.gathered >= maxGatheredRows {
		t.Send()
		t.gathered = 0
	}
}

// newLogID returns the id for an event or a delivery, and notes it if its row is to be indexed later.
func (t *Tx) newLogID() int64 {
	id := t.NewID()
	if t.deferIndexing {
		t.deferred = append(t.deferred, id)
	}
	return id
}

// admit decides on a whole request before any of it takes a number.
func (t *Tx) admit(r *request, known *knownKeys) error {
	for _, p := range r.publications {
		for _, d := range p.Deliveries {
			if t.ledger[d.Lane] == nil {
				return errLaneGone
			}
		}
	}
	return known.check(r.publications)
}

// addDelivery gives a new delivery its id and its place in its lane, and gathers its row.
func (t *Tx) addDelivery(d *webhook.Delivery) {
	lane := t.ledger[d.Lane]
	switch d.Kind {
	case webhook.KindResend: // A resend keeps its original's number.
	case webhook.KindCallback:
		lane.lastPosition++
		d.Sequence = 1
	default:
		lane.lastPosition++
		d.Sequence = lane.lastPosition
	}
	d.ID = webhook.DeliveryID(t.newLogID())
	if d.Status != webhook.Sending {
		d.DueAt = t.now
	}
	t.Add(insertDeliveries, int64(d.ID), int64(lane.workspace), int64(d.Lane), int64(d.Event.ID), lane.lastPosition, d.Sequence,
		d.Original, d.Profile, storedTransform(d), d.DueAt, t.now, !t.deferIndexing, d.Unfiltered,
		d.Status, d.Kind, d.Event.Type, d.Event.Subject)
}

// PublishTest stores a test event whose one delivery the caller sends itself.
// Its lane takes the delivery up only if no result has come by its due time.
func (s *Store) PublishTest(ctx context.Context, p *Publication) error {
	return s.Write(ctx, func(t *Tx) error { return t.Publish(p) })
}

// Publish stores an event as a part of the transaction.
func (t *Tx) Publish(p *Publication) error {
	r := &request{publications: []*Publication{p}}
	t.publishNow(r)
	return cmp.Or(t.Err(), r.err)
}
