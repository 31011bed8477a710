// Package dispatch sends deliveries: it schedules them, makes each attempt,
// decides what follows, and has the result recorded.
//
// Each endpoint with work is a lane (lane.go): a goroutine with its own queue
// and limits, so that a slow receiver holds up nobody else. What a lane has in
// memory is only a shortcut. The backlog lives in the database, and a lane can
// forget everything but its open requests at any moment.
//
// Each step of a lane checks that it may send (condition.go), takes in work
// (admit.go), and starts what its order (line.go), its limits (pace.go) and the
// workspace's share (budget.go, turns.go) allow (attempts.go). Every kind of attempt
// takes the one path in send.go, alone or in a group that shares a request (group.go).
// Lanes beyond that share wait to run (waiting.go).
package dispatch

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/expression"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/telemetry"
	"github.com/hookline/hookline/internal/webhook"
)

// Dispatcher runs the lanes that this node owns.
type Dispatcher struct {
	// Kinds is every kind of destination that this node knows.
	Kinds destination.Kinds
	// Expressions runs the filters that have not yet passed their events.
	Expressions *expression.Evaluator

	store     Store
	telemetry *telemetry.Telemetry
	log       *slog.Logger
	budget    *budget
	senders   senders

	// The running context ends when lanes must start nothing more, and the
	// sending context when open requests must be abandoned.
	running, sending context.Context
	stop, abandon    context.CancelFunc
	group            sync.WaitGroup
	count            atomic.Int64 // of running lanes
	// fairLanes is the fewest lanes that a workspace with waiting ones has running.
	fairLanes atomic.Int64

	mu       sync.Mutex
	lanes    map[webhook.LaneID]*lane
	waiting  map[webhook.LaneID]*waitingLane
	accounts map[webhook.WorkspaceID]*account
	wanting  []*account // those with waiting lanes, the longest unserved first
	// putOff holds the lanes that had no room even to wait, and go back to the database.
	putOff   map[webhook.LaneID]store.Release
	putOffAt time.Time // when that was last recorded
	// ended holds the lanes that have stopped and are not yet released in the database.
	ended []*lane
	// reputations outlast their lanes. Otherwise a healthy receiver with little
	// traffic would have to compete with every unknown one for a connection.
	reputations *simplelru.LRU[webhook.LaneID, reputation]
}

// New returns a dispatcher, which is idle until the store assigns it work.
func New(
	s Store, kinds destination.Kinds, shares *share.Shares, limits Limits, t *telemetry.Telemetry, log *slog.Logger,
) *Dispatcher {
	d := &Dispatcher{
		Kinds: kinds, store: s, telemetry: t, log: log,
		budget:   newBudget(shares, limits, MaxOpenRequests()),
		senders:  make(senders),
		lanes:    map[webhook.LaneID]*lane{},
		waiting:  map[webhook.LaneID]*waitingLane{},
		putOff:   map[webhook.LaneID]store.Release{},
		accounts: map[webhook.WorkspaceID]*account{},
	}
	d.fairLanes.Store(math.MaxInt64)
	remembered := int(min(limits.Memory/memoryPerReputation+1, maxReputations))
	d.reputations, _ = simplelru.NewLRU[webhook.LaneID, reputation](remembered, nil) // Only a size below 1 is an error.
	d.running, d.stop = context.WithCancel(context.Background())
	d.sending, d.abandon = context.WithCancel(context.Background())
	return d
}

// Stop starts no more attempts and waits for the open ones. Any that are still
// open when ctx ends are abandoned, and spend no retry.
func (d *Dispatcher) Stop(ctx context.Context) {
	d.store.Resign()
	d.mu.Lock()
	d.stop()
	for _, l := range d.lanes {
		l.mailbox.bell.Raise()
	}
	d.mu.Unlock()
	defer context.AfterFunc(ctx, d.abandon)()
	d.group.Wait()
}

// Running implements [store.Dispatcher].
func (d *Dispatcher) Running() bool { return d.running.Err() == nil }

// Committed implements [store.Dispatcher].
func (d *Dispatcher) Committed(results []*store.Result, assignments []store.Assignment) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range results {
		if l := d.lanes[r.Lane]; l != nil && l.node == r.Node {
			l.mailbox.recorded(r)
		}
	}
	var p parcel
	for _, a := range assignments {
		p = p.next(a)
		if l := d.lanes[a.Lane]; l != nil && l.node == a.Node {
			l.mailbox.assign(p)
		} else if w := d.waiting[a.Lane]; w != nil {
			w.assign(a)
		} else if d.Running() && !d.isPutOff(a) { // The store frees the lane as this node leaves.
			d.admitLane(p)
		}
	}
}

// isPutOff reports whether a lane is about to be released, and so must not start.
func (d *Dispatcher) isPutOff(a store.Assignment) bool {
	r, found := d.putOff[a.Lane]
	return found && r.Node == a.Node
}

// Releases implements [store.Dispatcher]. Nothing is assigned while it runs, so
// work that reached a lane as it stopped is accounted for here.
func (d *Dispatcher) Releases(except []webhook.WorkspaceID) (releases []store.Release) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var kept []*lane
	for _, l := range d.ended {
		if slices.Contains(except, l.workspace) {
			kept = append(kept, l)
			continue
		}
		if d.lanes[l.id] == l {
			delete(d.lanes, l.id)
		}
		d.reputations.Add(l.id, l.pace.reputation)
		unread := l.mailbox.take()
		for _, a := range unread.assignments {
			l.dueBy(a.Delivery.DueAt)
		}
		l.dueBy(unread.dueAt)
		releases = append(releases, store.Release{Lane: l.id, Workspace: l.workspace, Node: l.node, DueAt: l.dueAt})
		d.endLane(l)
	}
	d.ended = kept
	for id, r := range d.putOff {
		if !slices.Contains(except, r.Workspace) {
			releases = append(releases, r)
			delete(d.putOff, id)
		}
	}
	d.startWaiting()
	return releases
}
