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
// Holders take turns, with a gap after each in which the shards catch up.
const (
	// holdFrom is how many deliveries of one workspace make a transaction long enough to need a hold.
	holdFrom = 32
	// The gap after a hold is as long as the hold was, up to maxHoldGap.
	maxHoldGap = 100 * time.Millisecond
)

// hold waits for its turn, and then holds some workspaces until end is called.
func (w *writer) hold(workspaces ...webhook.WorkspaceID) (end func()) {
	if len(workspaces) == 0 {
		return func() {}
	}
	w.holder <- struct{}{}
	// The lock waits out a commit that is releasing lanes, which could otherwise release one after it was handed over.
	w.turns.RLock()
	defer w.turns.RUnlock()
	w.pacer.setHeld(workspaces)
	began := time.Now()
	return func() {
		w.pacer.setHeld(nil)
		w.askToClaim()
		for _, shard := range w.shards {
			shard.ready.Raise()
		}
		time.AfterFunc(min(time.Since(began), maxHoldGap), func() { <-w.holder })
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
	held := s.writer.pacer.worthHolding(planned)
	defer s.writer.hold(held...)()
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

// flushAside commits a large request beside the shards.
func (s *Store) flushAside(shard *shard, r *request) {
	defer s.writer.hold(r.owner.ID)()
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
