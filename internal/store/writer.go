package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// A batch of this many events, divided by the number of nodes, shows load, under which the next one is
	// given a moment to grow: fewer commits then do the same work.
	busyBatch = 16
	// relayedGather bounds that moment with several nodes, where publishers come back by way of the others.
	relayedGather = 20 * time.Millisecond
	// Results wait this long for a publish to share a commit with.
	resultDelay = 10 * time.Millisecond
	// refusedPerRetry bounds the work that results which the database refuses cost each second.
	refusedPerRetry = 16
	// recountInterval is how often the dispatcher is reminded of every lane
	// that the database says is this node's.
	recountInterval = 30 * time.Second
)

// writer gathers everything that traffic writes. Workspaces are divided among
// its shards, each of which commits one batch at a time. So the dispatcher hears
// of a lane's publishes, results and claims in their true order. A transaction
// that holds a workspace takes its shard's place for a while (holds.go).
type writer struct {
	dispatcher Dispatcher
	shards     []*shard
	pacer      *pacer
	// turns is shared by batches that keep to their own shard's workspaces, and
	// held alone by one that does not. Those all go through the first shard.
	turns   sync.RWMutex
	holder  chan struct{} // is full during a hold, and the gap after it
	failing atomic.Bool   // the last commit failed
}

func (w *writer) init(shards int, p *pacer) {
	w.pacer = p
	p.parallel = shards > 1
	w.holder = make(chan struct{}, 1)
	for range shards {
		w.shards = append(w.shards, &shard{ready: wake.NewSignal(), gathered: wake.NewSignal()})
	}
}

func (w *writer) shardOf(workspace webhook.WorkspaceID) *shard {
	return w.shards[homeOf(workspace, len(w.shards))]
}

func (w *writer) askToClaim() { w.shards[0].add((*batch).askToClaim) }

func (w *writer) askToRecount() { w.shards[0].add(func(b *batch) { b.recount, b.wide = true, true }) }

func (w *writer) enqueue(r *request) error {
	target := w.shardOf(r.owner.ID)
	r.wide = slices.ContainsFunc(r.publications, func(p *Publication) bool { return w.shardOf(p.Workspace.ID) != target })
	if r.wide {
		target = w.shards[0]
	}
	w.pacer.offer(r)
	if !target.enqueue(r) {
		return webhook.ErrOverloaded
	}
	return nil
}

// runWriter commits until ctx ends, and then once more.
func (s *Store) runWriter(ctx context.Context) {
	var shards sync.WaitGroup
	for _, shard := range s.writer.shards {
		shards.Go(func() { s.runShard(ctx, shard) })
	}
	for wake.Sleep(ctx, recountInterval) {
		s.writer.askToRecount()
	}
	shards.Wait()
}

func (s *Store) runShard(ctx context.Context, shard *shard) {
	retriedAt := time.Now()
	var again time.Duration // when to look at the work that the last commit left, if it left any
	for running := true; running; {
		running = shard.ready.Wait(ctx, cmp.Or(again, time.Second))
		if len(shard.refused) > 0 && time.Since(retriedAt) >= time.Second {
			s.retryRefused(shard)
			retriedAt = time.Now()
		}
		if running && again == 0 && !shard.urgent() {
			shard.ready.Wait(ctx, resultDelay)
		}
		if shard.unindexed.takeDue() {
			s.db.IndexBefore(ctx, s.NewID(), &s.background)
		}
		var b *batch
		b, again = shard.take(s.writer.pacer, !running)
		if s.commitTaken(b); b.empty() {
			continue
		}
		if again > 0 {
			shard.ready.Raise() // What was left may fit in the next commit.
		}
		if s.writer.failing.Load() {
			wake.Sleep(ctx, pollInterval)
		}
	}
}

// commitTaken commits a batch, and then starts the commits of the requests that were set aside from it.
func (s *Store) commitTaken(b *batch) {
	if !b.empty() {
		b.shard.busySince.Store(int64(s.node.age()))
		s.flushInTurn(b)
		b.shard.busySince.Store(0)
	}
	s.writer.endGap(b)
	for _, r := range b.aside {
		s.background.Go(func() { s.flushAside(b.shard, r) })
	}
}

func (s *Store) flushInTurn(b *batch) {
	w := &s.writer
	if b.wide {
		w.turns.Lock()
		defer w.turns.Unlock()
		b.releases = w.dispatcher.Releases(w.pacer.held())
	} else {
		w.turns.RLock()
		defer w.turns.RUnlock()
	}
	began := time.Now()
	s.flush(b)
	w.pacer.charge(b, time.Since(began))
}

// stalled reports whether a commit has been going on for too long.
func (s *Store) stalled() bool {
	for _, shard := range s.writer.shards {
		if since := shard.busySince.Load(); since != 0 && s.node.age()-time.Duration(since) > sqldb.CallTimeout/2 {
			return true
		}
	}
	return false
}

// flush commits a batch and notifies everyone who waits for it. One item must not
// fail its neighbours, so a batch that is refused for what it holds is taken apart.
func (s *Store) flush(b *batch) {
	err := s.commitAfterRace(b)
	if !s.blamesContent(err) {
		s.settle(b, err)
		return
	}
	if results := b.results; len(results) > 0 {
		s.flushResults(b.shard, results)
		b.results = nil
		s.flush(b)
		return
	}
	requests := b.requests
	b.requests = nil
	s.settle(b, s.commit(b))
	for _, r := range requests {
		alone := &batch{shard: b.shard, requests: []*request{r}}
		s.settle(alone, s.commitAfterRace(alone))
	}
}

// commitAfterRace tries twice, since the loser of a race for an idempotency key or an event's id then finds the winner.
func (s *Store) commitAfterRace(b *batch) error {
	err := s.commit(b)
	if !s.db.Conflicted(err) || len(b.requests) == 0 {
		return err
	}
	for _, r := range b.requests {
		r.doubt()
	}
	return s.commit(b)
}

// blamesContent reports whether a commit failed for what was in it, with the database well.
func (s *Store) blamesContent(err error) bool { return fault.Is(err) || s.db.Conflicted(err) }

// flushResults commits results, halving them until any that cannot be written
// stands alone. That one is tried again later, while its lane goes on with others.
func (s *Store) flushResults(shard *shard, results []*Result) {
	if len(results) == 0 {
		return
	}
	b := &batch{shard: shard, results: results}
	switch err := s.commit(b); {
	case !s.blamesContent(err):
		s.settle(b, err)
	case len(results) > 1:
		half := len(results) / 2
		s.flushResults(shard, results[:half:half])
		s.flushResults(shard, results[half:])
	default:
		r := results[0]
		if !r.repeated {
			s.log.Error("an attempt's result cannot be written; it is kept, and tried again",
				"delivery", r.Delivery.String(), "error", err)
		}
		r.repeated = true
		shard.refused = append(shard.refused, r)
	}
}

// retryRefused tries a few of the refused results again, apart from any batch.
// It goes on for as long as they are all written.
func (s *Store) retryRefused(shard *shard) {
	s.writer.turns.RLock()
	defer s.writer.turns.RUnlock()
	for len(shard.refused) > 0 {
		some := slices.Clone(shard.refused[:min(len(shard.refused), refusedPerRetry)])
		shard.refused = shard.refused[len(some):]
		left := len(shard.refused)
		if s.flushResults(shard, some); len(shard.refused) > left {
			return
		}
	}
}

// settle tells the publishers and the dispatcher how a commit went.
func (s *Store) settle(b *batch, err error) {
	// Most of the publishers that get a receipt now will publish again at once.
	expected := b.shard.publishers() + len(b.requests)*9/10
	for _, r := range b.requests {
		r.err = cmp.Or(err, r.err)
		close(r.done)
	}
	// A commit with little to write may succeed even on a full disk.
	failure := err
	if err == nil && len(b.requests) == 0 && s.writer.failing.Load() {
		failure = s.probe()
	}
	switch wasFailing := s.writer.failing.Swap(failure != nil); {
	case failure != nil && !wasFailing:
		s.log.Error("a commit failed; publishing is refused and results are kept until one succeeds", "error", failure)
	case failure == nil && wasFailing:
		s.log.Info("commits succeed again")
	}
	if err == nil {
		// Accept waiting publishers first, so that sending overlaps the next commit's fsync.
		if b.events*s.Nodes() >= busyBatch {
			b.shard.gather(expected, s.gatherTime())
		}
		s.totals.count(b.results)
		s.writer.dispatcher.Committed(b.results, b.assignments)
		return
	}
	// The write is repeated, not the requests that it records. Whether the
	// commit happened is unknown, and so is which lanes are now this node's.
	for _, result := range b.results {
		result.repeated = true
	}
	b.shard.add(func(next *batch) { next.results = append(b.results, next.results...) })
	s.writer.askToRecount()
}

// gatherTime is the longest wait for publishers to come back.
func (s *Store) gatherTime() time.Duration {
	if s.Nodes() == 1 {
		return s.db.GatherTime()
	}
	return relayedGather
}

// probe finds out whether the database takes writes. It needs more room than a
// small publish, since a full disk may still have a page or two.
func (s *Store) probe() error {
	return s.Write(context.Background(), func(t *Tx) error {
		t.putRecord("probe", strings.Repeat(" ", 256<<10))
		t.Exec(`DELETE FROM hookline.settings WHERE name = 'probe'`)
		return nil
	})
}

// commit does a batch's work in one transaction.
func (s *Store) commit(b *batch) error {
	ctx := context.Background()
	node, mayTake := s.asOwner(ctx)
	return s.Write(ctx, func(t *Tx) error {
		claims := t.lockBatch(b, node, mayTake)
		t.release(b.releases, node)
		t.record(b.results)
		if t.deferIndexing = b.deliveries >= deferIndexingFrom; t.deferIndexing {
			b.shard.unindexed.add(b.deliveries)
		}
		stored := t.publish(b.requests)
		b.assignments = t.assign(node, mayTake, claims, b.recount, stored)
		return nil
	})
}

// lockBatch locks every lane that a batch touches, and returns those to claim.
func (t *Tx) lockBatch(b *batch, node webhook.NodeID, mayTake bool) (claims []webhook.LaneID) {
	if b.claim && mayTake {
		claims = sqldb.ColumnInTx[webhook.LaneID](t.store.dueLanes(t.Conn, maxClaims))
		if len(claims) == maxClaims {
			t.store.writer.askToClaim()
		}
	}
	if b.recount {
		owned := sqldb.ColumnInTx[webhook.LaneID](t.Query(`SELECT id FROM hookline.lanes WHERE owner = $1 AND owner <> 0`, node))
		claims = append(claims, owned...)
	}
	ids := t.lanesOf(publicationsOf(b.requests))
	for _, result := range b.results {
		ids = append(ids, result.Lane)
	}
	for _, release := range b.releases {
		ids = append(ids, release.Lane)
	}
	t.LockLanes(append(ids, claims...)...)
	return claims
}
