package store

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

// shard is where work waits for the next commit.
type shard struct {
	ready     wake.Signal
	gathered  wake.Signal
	busySince atomic.Int64 // when the present commit began, by the node's age
	unindexed unindexed
	refused   []*Result // by the database, for what they hold

	mu       sync.Mutex
	waiting  batch
	expected int // publishers, while they are being gathered
	closed   bool
}

// batch is the work of one commit.
type batch struct {
	shard       *shard
	requests    []*request
	results     []*Result
	releases    []Release
	claim       bool         // take lanes that are due
	recount     bool         // report the lanes already owned as well
	wide        bool         // it may touch other shards' lanes
	urgent      bool         // somebody is waiting
	gapEndsAt   time.Time    // is set in the first wide one after a hold
	aside       []*request   // large ones, which are then committed beside the shards
	assignments []Assignment // what the commit gave this node to send

	rows               int                              // what the requests and the results cost
	portions           map[webhook.WorkspaceID]*portion // of the workspaces that are paced
	events, deliveries int                              // of all other workspaces
}

func (b *batch) empty() bool { return len(b.requests)+len(b.results) == 0 && !b.wide }

func (b *batch) askToClaim() { b.claim, b.wide, b.urgent = true, true, true }

func (s *shard) add(change func(*batch)) {
	s.mu.Lock()
	wasEmpty := s.waiting.empty()
	wasUrgent := s.waiting.urgent
	change(&s.waiting)
	wake := wasEmpty || s.waiting.urgent && !wasUrgent
	s.mu.Unlock()
	if wake {
		s.ready.Raise()
	}
}

func (s *shard) enqueue(r *request) (taken bool) {
	s.add(func(b *batch) {
		if s.closed {
			return
		}
		taken = true
		b.requests = append(b.requests, r)
		b.urgent = true
		if len(b.requests) == s.expected {
			s.gathered.Raise()
		}
	})
	return taken
}

func (s *shard) publishers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiting.requests)
}

// gather waits for a number of publishers, but no longer than limit.
func (s *shard) gather(publishers int, limit time.Duration) {
	s.mu.Lock()
	s.expected = publishers
	s.mu.Unlock()
	for deadline := time.Now().Add(limit); s.publishers() < publishers && time.Now().Before(deadline); {
		s.gathered.Wait(context.Background(), time.Until(deadline))
	}
}

func (s *shard) urgent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting.urgent
}

// take returns the next commit's work, which for the last one is all that waits.
// If it leaves any, it also returns when to come back for that.
func (s *shard) take(p *pacer, last bool) (b *batch, again time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = last
	waiting := s.waiting
	recount := waiting.recount && len(p.held()) == 0 // It locks every lane, so it would wait for the holder.
	b = &batch{shard: s, claim: waiting.claim, recount: recount, wide: waiting.wide || recount, gapEndsAt: waiting.gapEndsAt}
	s.waiting = batch{}
	if last {
		b.requests = waiting.requests
		b.results = waiting.results
		b.wide = b.wide || slices.ContainsFunc(b.requests, func(r *request) bool { return r.wide })
		return b, 0
	}
	s.waiting = batch{requests: waiting.requests, results: waiting.results, recount: waiting.recount && !recount}
	return b, p.choose(b, &s.waiting)
}
