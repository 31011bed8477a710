package store

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

const (
	// Past these, publishing answers that the server is overloaded.
	maxWaitingBytes  = 64 << 20
	maxWaitingEvents = 50_000

	// A batch of publishes this large shows load, under which the next one is
	// given a moment to grow: fewer commits then do the same work.
	busyBatch  = 8
	gatherTime = time.Millisecond
	// Results wait this long for a publish to share a commit with.
	resultDelay = 10 * time.Millisecond
	// recountInterval is how often the dispatcher is reminded of every lane
	// that the database says is this node's.
	recountInterval = 30 * time.Second
)

// writer gathers everything that traffic writes. One goroutine commits it, so
// the dispatcher hears of publishes, results and claims in their true order.
type writer struct {
	dispatcher Dispatcher
	ready      signal
	unrecorded atomic.Int64
	failing    atomic.Bool  // the last commit failed
	busySince  atomic.Int64 // when the present commit began, by the node's monotonic time

	unfiled unfiled

	mu      sync.Mutex
	waiting batch
	closed  bool
}

// batch is the work of one commit.
type batch struct {
	requests                  []*request
	events, deliveries, bytes int
	results                   []*Result
	releases                  []Release
	claim                     bool // take lanes that are due
	recount                   bool // report the lanes already owned as well
	urgent                    bool // somebody is waiting
}

func (b *batch) empty() bool {
	return len(b.requests)+len(b.results)+len(b.releases) == 0 && !b.claim && !b.recount
}

func (w *writer) add(change func(*batch)) {
	w.mu.Lock()
	wasEmpty, wasUrgent := w.waiting.empty(), w.waiting.urgent
	change(&w.waiting)
	wake := wasEmpty || w.waiting.urgent && !wasUrgent
	w.mu.Unlock()
	if wake {
		w.ready.raise()
	}
}

func (w *writer) askToClaim() { w.add(func(b *batch) { b.claim, b.urgent = true, true }) }

func (w *writer) enqueue(r *request) (err error) {
	var size, deliveries int
	for _, p := range r.publications {
		size, deliveries = size+len(p.Event.Data), deliveries+len(p.Deliveries)
	}
	w.add(func(b *batch) {
		full := b.bytes+size > maxWaitingBytes || b.events+len(r.publications) > maxWaitingEvents
		if w.closed || full && len(b.requests) > 0 {
			err = webhook.ErrOverloaded
			return
		}
		b.requests, b.urgent = append(b.requests, r), true
		b.events, b.deliveries, b.bytes = b.events+len(r.publications), b.deliveries+deliveries, b.bytes+size
	})
	return err
}

func (w *writer) urgent() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.waiting.urgent
}

func (w *writer) take(last bool) *batch {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.waiting
	w.waiting, w.closed = batch{}, last
	return &taken
}

func (s *Store) runWriter(ctx context.Context) {
	w, counted := &s.writer, time.Now()
	for running := true; running; {
		running = w.ready.wait(ctx, time.Second)
		if running && !w.urgent() {
			w.ready.wait(ctx, resultDelay)
		}
		b := w.take(!running)
		b.releases = w.dispatcher.Releases()
		if time.Since(counted) > recountInterval {
			b.recount, counted = true, time.Now()
		}
		if w.unfiled.due() && s.file(ctx) == nil {
			w.unfiled = unfiled{}
		}
		if b.empty() {
			continue
		}
		w.busySince.Store(int64(time.Since(s.node.born)))
		s.flush(b)
		w.busySince.Store(0)
		switch {
		case w.failing.Load():
			sleep(ctx, pollInterval)
		case len(b.requests) >= busyBatch:
			time.Sleep(gatherTime)
		}
	}
}

// flush commits a batch and answers everyone who waits for it.
func (s *Store) flush(b *batch) {
	err := s.commit(b)
	if err != nil && s.engine.conflicted(err) {
		// One item must not fail its neighbours. Alone, the loser of a race
		// for an idempotency key also finds the winner.
		requests := b.requests
		b.requests = nil
		err = s.commit(b)
		for _, r := range requests {
			alone := &batch{requests: []*request{r}}
			err := s.commit(alone)
			if err != nil && s.engine.conflicted(err) {
				err = s.commit(alone)
			}
			s.settle(alone, err)
		}
	}
	s.settle(b, err)
}

func (s *Store) settle(b *batch, err error) {
	for _, r := range b.requests {
		if err != nil {
			r.err = err
		}
		close(r.done)
	}
	// A commit with little to write may succeed even on a full disk.
	fault := err
	if err == nil && len(b.requests) == 0 && s.writer.failing.Load() {
		fault = s.probe()
	}
	switch wasFailing := s.writer.failing.Swap(fault != nil); {
	case fault != nil && !wasFailing:
		s.log.Error("a commit failed; publishing is refused and results are kept until one succeeds", "error", fault)
	case fault == nil && wasFailing:
		s.log.Info("commits succeed again")
	}
	if err == nil {
		return
	}
	// The write is repeated, not the requests that it records. Whether the
	// commit happened is unknown, and so is which lanes are now this node's.
	for _, result := range b.results {
		result.repeated = true
	}
	s.writer.add(func(next *batch) { next.results, next.recount = append(b.results, next.results...), true })
}

// probe finds out whether the database takes writes. It needs more room than a
// small publish, since a full disk may still have a page or two.
func (s *Store) probe() error {
	return s.write(context.Background(), func(t *tx) error {
		if err := t.putSetting("probe", strings.Repeat(" ", 256<<10)); err != nil {
			return err
		}
		return t.exec(`DELETE FROM hookline.settings WHERE name = 'probe'`)
	})
}

// commit does a batch's work in one transaction, then tells the dispatcher.
func (s *Store) commit(b *batch) error {
	ctx, node := context.Background(), s.Node()
	var room int
	if paused, err := s.Paused(ctx); err == nil && !paused {
		room = s.writer.dispatcher.Room()
	}
	var assignments []Assignment
	err := s.write(ctx, func(t *tx) error {
		claims, err := t.lockBatch(b, node, room)
		if err != nil {
			return err
		}
		t.release(b.releases, node)
		if err := t.record(b.results); err != nil {
			return err
		}
		if t.unfiled = s.engine.writesPages() && b.deliveries >= deferFiling; t.unfiled {
			s.writer.unfiled.add(b.deliveries)
		}
		stored, err := t.publish(b.requests)
		if err != nil {
			return err
		}
		assignments = t.assign(node, room > 0, claims, b.recount, stored)
		return nil
	})
	if err == nil {
		s.totals.count(b.results)
		s.writer.unrecorded.Add(-int64(len(b.results)))
		s.writer.dispatcher.Committed(b.results, assignments)
	}
	return err
}

// lockBatch locks every lane that a batch touches, and returns those to claim.
func (t *tx) lockBatch(b *batch, node int64, room int) (claims []int64, err error) {
	if b.claim && room > 0 {
		if claims, err = t.store.dueLanes(t.conn, min(room, maxClaims)); err != nil {
			return nil, err
		}
		if len(claims) == maxClaims {
			t.store.writer.askToClaim()
		}
	}
	if b.recount {
		owned, err := column[int64](t.rows(`SELECT id FROM hookline.lanes WHERE owner = $1 AND owner <> 0`, node))
		if err != nil {
			return nil, err
		}
		claims = append(claims, owned...)
	}
	ids, err := t.lanesOf(b.requests)
	if err != nil {
		return nil, err
	}
	for _, result := range b.results {
		ids = append(ids, result.Lane)
	}
	for _, release := range b.releases {
		ids = append(ids, release.Lane)
	}
	return claims, t.lockLanes(append(ids, claims...)...)
}
