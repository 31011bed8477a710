package store

import (
	"context"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

// A large request, or one event from the outbox, can keep hundreds of a workspace's lanes locked for a long time. While
// others are publishing, such a transaction runs beside the shards and holds its workspace. Their commits then leave out
// that workspace's publishes, results, claims and releases, and so do not wait for it.
//
// The holder stands in for the workspace's shard, and hands the new deliveries to the dispatcher before it lets go.
// Holders take turns, with a gap after each in which the shards catch up on what they left out.
const (
	// holdFrom is how many deliveries of one workspace make a transaction long enough to need a hold.
	holdFrom = 32
	// A gap lasts until lanes have been claimed and released, and at least as long as the hold did, up to maxHoldGap.
	maxHoldGap = 100 * time.Millisecond
	// maxHoldWait is how long a transaction waits for its turn, before it does without a hold.
	maxHoldWait = time.Second
)

// hold waits for its turn, and then holds some workspaces until end is called. It fails if the turn does not come.
func (w *writer) hold(workspaces ...webhook.WorkspaceID) (end func(), ok bool) {
	select {
	case w.holder <- struct{}{}:
	case <-time.After(maxHoldWait):
		return nil, false
	}
	// The lock waits out a commit that is releasing lanes, which could otherwise release one after it was handed over.
	w.turns.RLock()
	defer w.turns.RUnlock()
	w.pacer.setHeld(workspaces)
	began := time.Now()
	return func() {
		w.pacer.setHeld(nil)
		gapEndsAt := time.Now().Add(min(time.Since(began), maxHoldGap))
		w.shards[0].add(func(b *batch) {
			b.gapEndsAt = gapEndsAt
			b.askToClaim()
		})
		for _, shard := range w.shards {
			shard.ready.Raise()
		}
	}, true
}

// endGap gives the next holder its turn, if a batch was the first to claim and release lanes after a hold.
func (w *writer) endGap(committed *batch) {
	if !committed.gapEndsAt.IsZero() {
		time.AfterFunc(time.Until(committed.gapEndsAt), func() { <-w.holder })
	}
}

// worthHolding lists the workspaces that have many deliveries among some publications, while others are publishing.
func (p *pacer) worthHolding(publications []*Publication) (workspaces []webhook.WorkspaceID) {
	deliveries := map[webhook.WorkspaceID]int{}
	for _, publication := range publications {
		w := publication.Workspace
		deliveries[w.ID] += len(publication.Deliveries)
		if deliveries[w.ID] >= holdFrom && !slices.Contains(workspaces, w.ID) && p.shares.Crowded(share.Tenant(w.PublicID)) {
			workspaces = append(workspaces, w.ID)
		}
	}
	return workspaces
}

// writeHolding is Write for a transaction that stores planned publications. Publish returns those that it has stored.
func (s *Store) writeHolding(ctx context.Context, planned []*Publication, publish func(*Tx) []*Publication) error {
	var held []webhook.WorkspaceID
	if wanted := s.writer.pacer.worthHolding(planned); len(wanted) > 0 {
		if end, ok := s.writer.hold(wanted...); ok {
			defer end()
			held = wanted
		}
	}
	node, mayTake := s.asOwner(ctx)
	var assignments []Assignment
	err := s.Write(ctx, func(t *Tx) error {
		var handed []*Publication
		for _, p := range publish(t) {
			if slices.Contains(held, p.Workspace.ID) {
				handed = append(handed, p)
			} else {
				t.leaveDue(p)
			}
		}
		assignments = t.assign(node, mayTake, nil, false, handed)
		return nil
	})
	switch {
	case len(assignments) == 0:
	case err == nil:
		s.writer.dispatcher.Committed(nil, assignments)
	default: // The commit may have happened.
		s.writer.askToRecount()
	}
	return err
}

// flushAside commits a large request beside the shards, or gives it back to its own if it gets no turn.
func (s *Store) flushAside(shard *shard, r *request) {
	end, ok := s.writer.hold(r.owner.ID)
	if !ok {
		s.writer.pacer.endAside(r, 0)
		if r.missedTurn = true; !shard.enqueue(r) {
			r.err = webhook.ErrOverloaded
			close(r.done)
		}
		return
	}
	defer end()
	began := time.Now()
	s.flush(&batch{shard: shard, requests: []*request{r}})
	s.writer.pacer.endAside(r, time.Since(began))
}

func (p *pacer) setHeld(workspaces []webhook.WorkspaceID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holds = workspaces
}

// held lists the workspaces whose lanes a commit must neither claim nor release.
func (p *pacer) held() []webhook.WorkspaceID {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.holds
}

// keptOut reports whether any of a request's workspaces is held. The caller has the pacer's lock.
func (p *pacer) keptOut(r *request) bool {
	return len(p.holds) > 0 &&
		slices.ContainsFunc(r.publications, func(one *Publication) bool { return slices.Contains(p.holds, one.Workspace.ID) })
}
