package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

// Conditions that repeat those of the partial indexes, so that SQLite uses them.
const (
	unfinished  = `status IN ('pending', 'sending', 'retrying')`
	timed       = `status IN ('sending', 'retrying')`
	Undelivered = `status <> 'delivered'`
)

// blockedStride is how many pending deliveries a search by subject looks at once
// it has met nothing but blocked ones.
const blockedStride = 1000

// Search says which of a lane's deliveries its owner wants next.
type Search struct {
	Lane     webhook.LaneID
	Ordering string
	Limit    int
	Held     []webhook.DeliveryID // already in the owner's hands

	// Under ordering by subject, pending deliveries up to position After have
	// been passed over, and can only be next if their subject is among Freed.
	// So a blocked backlog is looked at once, not on every search.
	// With no ordering, it spares each search of a backlog from stepping over all that is Held.
	After int64
	Freed []string

	// Batch is the size of an ordered endpoint's batches, if it has any. Several deliveries
	// of a line may then go together, behind those of Held that are Queued and not yet started.
	Batch  int
	Queued []webhook.DeliveryID
}

// Found is the result of a Search.
type Found struct {
	Deliveries []Queued
	NextDueAt  time.Time // when to search again; zero if there is nothing more
	After      int64     // for the next search
}

// Queued is a stored delivery. Its event's data is nil if it is large.
type Queued struct {
	*webhook.Delivery
	Size int
}

// Erased reports whether its event's data is gone, and not merely unread.
func (q Queued) Erased() bool { return q.Event.Data == nil && q.Size == 0 }

// candidate is a delivery that may be next.
type candidate struct {
	id       webhook.DeliveryID
	position int64
	dueAt    time.Time // zero for a pending one, which is always due
	blocked  bool
}

const candidateColumns = `d.id, d.position, CASE WHEN d.status = 'pending' THEN 0 ELSE d.due_at END, `

// behindSubject is true of a delivery, d, that must wait for an earlier one of its subject.
const behindSubject = `(d.kind = 'event' AND d.subject <> '' AND EXISTS (SELECT 1 FROM hookline.deliveries
	/*sqlite: INDEXED BY deliveries_in_line */
	WHERE lane = d.lane AND subject = d.subject AND subject <> '' AND ` + unfinished + ` AND position < d.position AND kind = 'event'))`

func candidates(c sqldb.Conn, text string, args ...any) ([]candidate, error) {
	return sqldb.Collect(c.Query(`SELECT `+candidateColumns+text, args...),
		func(c *candidate) []any { return []any{&c.id, &c.position, &c.dueAt, &c.blocked} })
}

// Due finds deliveries that may be sent now.
func (s *Store) Due(ctx context.Context, search Search) (Found, error) {
	f := finder{Conn: s.db.ReadIndexed(ctx), Search: search, now: s.Now(), found: Found{After: search.After}}
	f.Held = append([]webhook.DeliveryID{0}, search.Held...) // The list is never empty, so that it cannot be taken for NULL.
	var err error
	switch search.Ordering {
	case webhook.OrderEndpoint:
		err = f.head()
	case webhook.OrderSubject:
		err = cmp.Or(f.retries(behindSubject), f.subjectHeads(), f.freedHeads())
	default:
		// Both are taken from, so that neither starves the other.
		err = cmp.Or(f.retries("FALSE"), f.firstAttempts())
	}
	if err == nil && search.Batch > 1 {
		err = f.followers()
	}
	if err == nil && len(f.due) > 0 {
		f.found.Deliveries, err = s.LoadDeliveries(f.Conn, `d.id = ANY($1) AND d.status || '' IN ('pending', 'sending', 'retrying')
			ORDER BY d.position, d.id`, f.due)
	}
	return f.found, err
}

// finder is a search under way.
type finder struct {
	sqldb.Conn
	Search
	now   time.Time
	due   []webhook.DeliveryID
	found Found
}

// consider sorts candidates into those due now and those to come back for. A
// list that was cut off by the limit while still due calls for another search.
func (f *finder) consider(candidates []candidate, cutOff bool) {
	for _, c := range candidates {
		switch {
		case c.blocked || slices.Contains(f.Held, c.id):
		case c.dueAt.After(f.now):
			f.againBy(c.dueAt)
		default:
			f.due = append(f.due, c.id)
		}
	}
	if cutOff && !candidates[len(candidates)-1].dueAt.After(f.now) {
		f.againBy(f.now)
	}
}

func (f *finder) againBy(at time.Time) { f.found.NextDueAt = wake.Earliest(f.found.NextDueAt, at) }

func (f *finder) retries(blocked string) error {
	found, err := candidates(f.Conn, `FALSE FROM hookline.deliveries d /*sqlite: INDEXED BY deliveries_timed */
		WHERE lane = $1 AND `+timed+` AND NOT id = ANY($2) AND NOT `+blocked+` ORDER BY due_at LIMIT $3`, f.Lane, f.Held, f.Limit)
	f.consider(found, len(found) == f.Limit)
	return err
}

func (f *finder) pending(blocked string, limit int) ([]candidate, error) {
	return candidates(f.Conn, blocked+` FROM hookline.deliveries d /*sqlite: INDEXED BY deliveries_queue */
		WHERE lane = $1 AND status = 'pending' AND `+Undelivered+` AND position > $2 AND NOT id = ANY($3) ORDER BY position LIMIT $4`,
		f.Lane, f.After, f.Held, limit)
}

// firstAttempts goes on through the pending deliveries. At their end it
// calls for a search from the start, which finds any that were replayed behind it.
func (f *finder) firstAttempts() error {
	found, err := f.pending("FALSE", f.Limit)
	cutOff := len(found) == f.Limit
	f.consider(found, cutOff)
	switch {
	case cutOff:
		f.found.After = found[len(found)-1].position - 1 // A resend may share that position.
	case f.After > 0:
		f.found.After = 0
		f.againBy(f.now)
	}
	return err
}

// subjectHeads goes on through the pending deliveries, taking those that are first of their subject.
func (f *finder) subjectHeads() error {
	limit := f.Limit + 1 // the first may be the last of the search before
	found, err := f.pending(behindSubject, limit)
	if len(found) == limit && !slices.ContainsFunc(found, func(c candidate) bool { return !c.blocked }) {
		limit = blockedStride
		found, err = f.pending(behindSubject, limit)
	}
	if len(found) == 0 {
		return err
	}
	seen := 0
	for room := f.Limit; seen < len(found) && room > 0; seen++ {
		if !found[seen].blocked {
			room--
		}
	}
	f.consider(found[:seen], seen < len(found) || seen == limit)
	// A resend shares the newest position, so that one is looked at again.
	f.found.After = max(f.After, found[seen-1].position-1)
	return err
}

// freedHeads finds the next of each freed subject, which may have been passed over.
func (f *finder) freedHeads() error {
	for _, subject := range f.Freed {
		head, err := candidates(f.Conn, `FALSE FROM hookline.deliveries d /*sqlite: INDEXED BY deliveries_in_line */
			WHERE lane = $1 AND subject = $2 AND subject <> '' AND `+unfinished+` AND kind = 'event' ORDER BY position LIMIT 1`,
			f.Lane, subject)
		if err != nil {
			return err
		}
		f.consider(head, false)
	}
	return nil
}

// lowestUnfinished selects the id of the delivery at the head of lane $1.
var lowestUnfinished = `SELECT id FROM (` + lowestWith("pending") + ` UNION ALL ` + lowestWith("sending") +
	` UNION ALL ` + lowestWith("retrying") + `) heads ORDER BY position LIMIT 1`

func lowestWith(status string) string {
	return `SELECT * FROM (SELECT id, position FROM hookline.deliveries /*sqlite: INDEXED BY deliveries_queue */
		WHERE lane = $1 AND status = '` + status + `' AND ` + Undelivered + ` AND kind = 'event' ORDER BY position LIMIT 1) head`
}

// head finds the lowest unfinished number, and the tests and resends that need not
// wait for it. The owner of an ordered lane searches again after every result.
func (f *finder) head() error {
	found, err := candidates(f.Conn, `FALSE FROM hookline.deliveries d WHERE id = (`+lowestUnfinished+`)
		UNION ALL SELECT * FROM (SELECT `+candidateColumns+`FALSE FROM hookline.deliveries d /*sqlite: INDEXED BY deliveries_out_of_line */
			WHERE lane = $1 AND kind IN ('test', 'resend') AND `+unfinished+` AND NOT id = ANY($2) ORDER BY due_at LIMIT $3) around`,
		f.Lane, f.Held, f.Limit)
	f.consider(found, false)
	if len(f.due) >= f.Limit {
		f.againBy(f.now)
	}
	return err
}

// LoadDeliveries reads deliveries, d, with their events.
func (s *Store) LoadDeliveries(c sqldb.Conn, where string, args ...any) (all []Queued, err error) {
	err = c.Query(`SELECT d.id, d.lane, d.kind, d.original, d.profile, d.sequence, d.status, d.due_at, d.attempts, d.step,
			d.generation, d.unfiltered, coalesce(d.transform, 0), d.cause,
			e.id, e.type, e.subject, e.source, e.content_type, e.callback_url, e.trace, e.is_test,
			e.headers, e.deliver_at, `+PayloadSize+`, `+smallPayloadColumns+`, s.sealed
		FROM hookline.deliveries d
		JOIN hookline.events e ON e.id = d.event
		LEFT JOIN hookline.secrets s ON e.callback_url <> '' AND s.owner = e.id AND s.kind = '`+string(SecretCallbackURL)+`'
		WHERE `+where, args...).Each(func(rows sqldb.Row) error {
		e := &webhook.Event{}
		d := Queued{Delivery: &webhook.Delivery{Event: e}}
		var payload StoredPayload
		var sealed []byte
		err := rows.Scan(&d.ID, &d.Lane, &d.Kind, &d.Original, &d.Profile, &d.Sequence, &d.Status, &d.DueAt, &d.Attempts, &d.Step,
			&d.Generation, &d.Unfiltered, &d.Transform, &d.Cause,
			&e.ID, &e.Type, &e.Subject, &e.Source, &e.ContentType, &e.CallbackURL,
			&e.Trace, &e.Test, &e.Headers, &e.DeliverAt, &d.Size, &payload.fullSize, &payload.data, &sealed)
		// A damaged payload stays unread, so that it fails in its own turn and holds up no other delivery.
		e.Data, _ = payload.Bytes()
		e.CallbackCredentials.Unreadable = !s.OpenSecret(sealed, int64(e.ID), SecretCallbackURL, &e.CallbackCredentials)
		all = append(all, d)
		return err
	})
	return all, err
}
