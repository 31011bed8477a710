// Package broadcasts stores the events that go to every workspace, and how far each has come.
package broadcasts

import (
	"bytes"
	"cmp"
	"context"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// keyScope is the scope of broadcasts' idempotency keys. No workspace or source has it as its id.
const keyScope = 0

// audience is true of the workspaces that get broadcasts, where $1 is the id of the operations workspace.
const audience = `deleted_at = 0 AND public_id <> $1`

func read(c sqldb.Conn, where string, args ...any) ([]webhook.Broadcast, error) {
	return sqldb.Collect(c.Query(`SELECT id, type, status, reached, last_workspace, workspaces, published, refused,
		deliveries, finished_at FROM hookline.broadcasts WHERE `+where, args...), func(b *webhook.Broadcast) []any {
		return []any{&b.ID, &b.Type, &b.Status, &b.Reached, &b.Last, &b.Workspaces, &b.Published, &b.Refused,
			&b.Deliveries, &b.FinishedAt}
	})
}

func readOne(c sqldb.Conn, where string, args ...any) (webhook.Broadcast, error) {
	found, err := read(c, where, args...)
	if err != nil || len(found) == 0 {
		return webhook.Broadcast{}, cmp.Or(err, webhook.NotFound("broadcast"))
	}
	return found[0], nil
}

// Find returns a broadcast.
func Find(ctx context.Context, s *store.Store, id webhook.BroadcastID) (webhook.Broadcast, error) {
	return readOne(s.DB().Read(ctx), `id = $1`, id)
}

// List returns broadcasts, newest first.
func List(ctx context.Context, s *store.Store, paging webhook.Paging) (none webhook.Page[webhook.Broadcast], _ error) {
	p, err := webhook.NewPager(paging)
	if err != nil {
		return none, err
	}
	found, err := read(s.DB().Read(ctx), `id < $1 ORDER BY id DESC LIMIT $2`, p.Before.ID, p.Limit())
	return webhook.PageOf(p, found, func(b webhook.Broadcast) webhook.BroadcastID { return b.ID }), err
}

// Refusals lists the workspaces that could not take a broadcast, newest first.
func Refusals(
	ctx context.Context, s *store.Store, id webhook.BroadcastID, paging webhook.Paging,
) (none webhook.Page[webhook.BroadcastRefusal], _ error) {
	p, err := webhook.NewPager(paging)
	if err != nil {
		return none, err
	}
	found, err := sqldb.Collect(s.DB().Read(ctx).Query(`SELECT r.workspace, w.public_id, r.reason
		FROM hookline.broadcast_refusals r JOIN hookline.workspaces w ON w.id = r.workspace AND w.deleted_at = 0
		WHERE r.broadcast = $1 AND r.workspace < $2 ORDER BY r.workspace DESC LIMIT $3`, id, p.Before.ID, p.Limit()),
		func(r *webhook.BroadcastRefusal) []any { return []any{&r.Workspace, &r.PublicID, &r.Reason} })
	return webhook.PageOf(p, found, func(r webhook.BroadcastRefusal) webhook.WorkspaceID { return r.Workspace }), err
}

// Idempotency returns what makes a broadcast happen once under a key, or nil for no key.
func Idempotency(key string, event *webhook.Event) *store.Idempotency {
	if key == "" {
		return nil
	}
	return store.NewIdempotency(keyScope, key, event.Fingerprint(), webhook.IdempotencyWindow)
}

// Create stores a broadcast for the workspaces that exist now, other than the operations workspace.
// If its key is known, it returns the broadcast that first had it.
func Create(
	ctx context.Context, s *store.Store, actor string, event *webhook.Event, once *store.Idempotency, operations string,
) (b webhook.Broadcast, err error) {
	var count int
	var last webhook.WorkspaceID
	err = s.DB().Read(ctx).Query(`SELECT count(*), coalesce(max(id), 0) FROM hookline.workspaces WHERE `+audience, operations).
		Scan(&count, &last)
	if err != nil {
		return b, err
	}
	shared := store.NewSharedEvent(event)
	err = s.Transact(ctx, actor, func(t *store.Tx) error {
		id := webhook.BroadcastID(t.NewID())
		first, err := claimKey(t, once, id)
		if err != nil {
			return err
		}
		if first == id {
			t.Exec(`INSERT INTO hookline.broadcasts (id, type, status, last_workspace, workspaces) VALUES ($1, $2, $3, $4, $5)`,
				id, event.Type, webhook.BroadcastSpreading, last, count)
			t.PutSharedEvent(id, shared)
			t.Audit("broadcast.created", id.String())
		}
		b, err = readOne(t.Conn, `id = $1`, first)
		return err
	})
	return b, err
}

// claimKey gives a key to a broadcast unless another has it, and returns the one that has it now.
func claimKey(t *store.Tx, once *store.Idempotency, id webhook.BroadcastID) (first webhook.BroadcastID, _ error) {
	if once == nil {
		return id, nil
	}
	key := []byte(once.ID)
	t.Exec(`DELETE FROM hookline.idempotency_keys WHERE id = $1 AND expires_at <= $2`, key, t.Now())
	t.Exec(`INSERT INTO hookline.idempotency_keys (id, fingerprint, event, deliveries, expires_at)
		VALUES ($1, $2, $3, 0, $4) ON CONFLICT DO NOTHING`, key, once.Fingerprint, id, t.Now().Add(once.Window))
	var fingerprint []byte
	err := t.Query(`SELECT event, fingerprint FROM hookline.idempotency_keys WHERE id = $1`, key).Scan(&first, &fingerprint)
	if err == nil && !bytes.Equal(fingerprint, once.Fingerprint) {
		err = webhook.Conflict(store.CodeKeyReused,
			"this idempotency key was used for a different broadcast; give each broadcast a key of its own")
	}
	return first, err
}

// Cancel keeps a broadcast from the workspaces that it has not reached. One that has finished stays as it is.
func Cancel(ctx context.Context, s *store.Store, actor string, id webhook.BroadcastID) (b webhook.Broadcast, err error) {
	err = s.Transact(ctx, actor, func(t *store.Tx) error {
		if t.Exec(`UPDATE hookline.broadcasts SET status = $2, finished_at = $3 WHERE id = $1 AND finished_at = 0`,
			id, webhook.BroadcastCancelled, t.Now()) > 0 {
			t.Audit("broadcast.cancelled", id.String())
		}
		b, err = readOne(t.Conn, `id = $1`, id)
		return err
	})
	return b, err
}
