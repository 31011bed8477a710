package store

import (
	"sync"
	"sync/atomic"
)

// Past these, publishing answers that the server is overloaded.
const (
	maxWaitingBytes  = 64 << 20
	maxWaitingEvents = 50_000
)

// shard is where work waits for the next commit.
type shard struct {
	ready     signal
	busySince atomic.Int64 // when the present commit began, by the node's age
	unfiled   unfiled

	mu      sync.Mutex
	waiting batch
	closed  bool
}

// batch is the work of one commit.
type batch struct {
	shard                     *shard
	requests                  []*request
	events, deliveries, bytes int
	results                   []*Result
	releases                  []Release
	claim                     bool // take lanes that are due
	recount                   bool // report the lanes already owned as well
	wide                      bool // it may touch other shards' lanes
	urgent                    bool // somebody is waiting
}

func (b *batch) empty() bool { return len(b.requests)+len(b.results) == 0 && !b.wide }

func (s *shard) add(change func(*batch)) {
	s.mu.Lock()
	wasEmpty, wasUrgent := s.waiting.empty(), s.waiting.urgent
	change(&s.waiting)
	wake := wasEmpty || s.waiting.urgent && !wasUrgent
	s.mu.Unlock()
	if wake {
		s.ready.raise()
	}
}

func (s *shard) enqueue(r *request, wide bool) (taken bool) {
	var size, deliveries int
	for _, p := range r.publications {
		size, deliveries = size+len(p.Event.Data), deliveries+len(p.Deliveries)
	}
	s.add(func(b *batch) {
		full := b.bytes+size > maxWaitingBytes || b.events+len(r.publications) > maxWaitingEvents
		if taken = !s.closed && (!full || len(b.requests) == 0); taken {
			b.requests, b.wide, b.urgent = append(b.requests, r), b.wide || wide, true
			b.events, b.deliveries, b.bytes = b.events+len(r.publications), b.deliveries+deliveries, b.bytes+size
		}
	})
	return taken
}

func (s *shard) urgent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting.urgent
}

func (s *shard) take(last bool) *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.waiting
	taken.shard, s.waiting, s.closed = s, batch{}, last
	return &taken
}
