package prune

import (
	"context"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// pruneSharedPayloads deletes the payloads of finished broadcasts whose events have all been erased or removed.
// It looks at a few in each turn, and goes round them all.
func (p *Pruner) pruneSharedPayloads(ctx context.Context) (bool, error) {
	type payload struct {
		broadcast int64
		unused    bool
	}
	payloads, err := sqldb.Collect(p.store.DB().Read(ctx).Query(`SELECT p.broadcast,
			(SELECT finished_at FROM hookline.broadcasts WHERE id = p.broadcast) > 0
			AND (SELECT min(broadcast) FROM hookline.broadcast_events WHERE broadcast = p.broadcast) IS NULL
		FROM hookline.broadcast_payloads p WHERE p.broadcast > $1 ORDER BY p.broadcast LIMIT $2`, p.lastBroadcast, store.SweepSize),
		func(b *payload) []any { return []any{&b.broadcast, &b.unused} })
	if err != nil {
		return false, err
	}
	if p.lastBroadcast = 0; len(payloads) == store.SweepSize {
		p.lastBroadcast = payloads[len(payloads)-1].broadcast
	}
	for _, b := range payloads {
		if !b.unused {
			continue
		}
		err := p.store.Write(ctx, func(t *store.Tx) error {
			t.Exec(`DELETE FROM hookline.broadcast_payloads WHERE broadcast = $1`, b.broadcast)
			if p.retention == 0 || b.broadcast >= idBefore(t.Now(), p.retention) { // Retention cannot have been the cause.
				t.NoteErasure(t.Now())
			}
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// pruneBroadcasts removes the records of old broadcasts whose payloads have gone. Each outlasts its idempotency key.
func (p *Pruner) pruneBroadcasts(ctx context.Context) (bool, error) {
	const old = `finished_at > 0 AND finished_at < $1
		AND NOT EXISTS (SELECT 1 FROM hookline.broadcast_payloads WHERE broadcast = id)`
	cutoff := p.store.Now().Add(-max(p.retention, webhook.IdempotencyWindow))
	more, err := p.deleteWhere("broadcast_refusals", `broadcast IN (SELECT id FROM hookline.broadcasts WHERE `+old+`)`,
		"broadcast", cutoff)(ctx)
	if more || err != nil {
		return more, err
	}
	return p.deleteWhere("broadcasts", old+` AND NOT EXISTS (SELECT 1 FROM hookline.broadcast_refusals WHERE broadcast = id)`,
		"finished_at", cutoff)(ctx)
}
