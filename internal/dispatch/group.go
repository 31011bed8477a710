package dispatch

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// A group is the deliveries that share one request. In a batch they make one message, because their endpoint asks
// for that (batch.go). In a bulk call each is a message of its own, with its own outcome (bulk.go).
const (
	// groupOverhead is roughly what a delivery adds to a group's request, apart from its data.
	groupOverhead = 256
	// maxUnderWay is how many deliveries a lane may have in groups that are open or unrecorded, before it starts
	// no more. It bounds the lane's searches, and what a crash makes it send again.
	maxUnderWay = 2048
	// maxPreparing is how long a group may spend on its payloads, filters and transforms before it goes without the rest.
	maxPreparing = time.Second
	// A bulk call that is not full starts no sooner than minGathering after the last one, or maxGathering while one is
	// open. A quiet endpoint's messages go at once, and a busy one's share calls, which costs its service far less.
	minGathering = 50 * time.Millisecond
	maxGathering = 100 * time.Millisecond
	// limitMemory is how long a lane keeps to the size of batch that it has had to learn.
	limitMemory = 10 * time.Minute
)

func groupBytes(d store.Queued) int64 { return int64(d.Size) + groupOverhead }

func bodyBytes(d store.Queued) int64 {
	if d.Transform != 0 {
		return int64(webhook.MaxTransformed(d.Size)) + groupOverhead
	}
	return groupBytes(d)
}

// grouping is what a lane remembers between groups.
type grouping struct {
	// moreToFetch is set while another search is likely to add to the queue.
	moreToFetch bool
	// starved is set while the lane has no memory for another search.
	starved bool
	// limit is the most bytes that a batch may have, for a while after learnedAt.
	limit     int64
	learnedAt time.Time
	// startedAt is when the lane's last request began.
	startedAt time.Time
}

// group describes the deliveries at the front of the queue that can go together.
type group struct {
	count int
	// bytes is the likely size of its request. bodies is the most that its members' bodies can come to.
	bytes, bodies int64
	full          bool
	// dueAt is when the first of them has waited long enough for company.
	dueAt time.Time
}

// groupReport is what came of a group's request.
type groupReport struct {
	results []*store.Result
	// unsent are the deliveries that go back to the database as they were.
	unsent []webhook.DeliveryID
	// limit is set if the batch was too large. It is the most bytes that the next ones should have.
	limit int64
}

// nextGroup measures the group that would start now. Its first delivery goes whatever its size.
func (l *lane) nextGroup() (g group) {
	most := l.route.groupSize
	if !l.route.batched() {
		most = l.pace.allowed(most)
	}
	limit := l.budget.largestGroup
	if time.Since(l.grouping.learnedAt) < limitMemory {
		limit = min(limit, l.grouping.limit)
	}
	// A service may accept one message of a bulk call and refuse an earlier one, so each must be of another line.
	var lines map[string]bool
	if l.route.ordered() && !l.route.batched() {
		lines = map[string]bool{}
	}
	for _, h := range l.queue.items {
		line, inLine := l.lineOf(h)
		bytes := g.bytes + groupBytes(h.waiting)
		bodies := g.bodies + bodyBytes(h.waiting)
		if l.route.batched() { // Packing stops at the limit, whatever the transforms make.
			bodies = max(min(bodies, limit), g.bodies, bodyBytes(h.waiting))
		}
		if g.count > 0 && (max(bytes, bodies) > limit || inLine && lines[line]) {
			g.full = true
			break
		}
		if inLine && lines != nil {
			lines[line] = true
		}
		if dueAt := l.route.batchDueAt(h.waiting.Delivery); g.count == 0 || dueAt.Before(g.dueAt) {
			g.dueAt = dueAt
		}
		g.count++
		g.bytes = bytes
		g.bodies = bodies
		if g.full = g.count == most; g.full {
			break
		}
	}
	return g
}

// awaitGroup returns the next group, or how long to wait for it.
func (l *lane) awaitGroup() (group, time.Duration) {
	if len(l.held)-l.queue.len() >= maxUnderWay {
		return group{}, tick
	}
	l.parkBlocked()
	g := l.nextGroup()
	now := l.store.Now()
	switch behind := l.behind(now); {
	case g.full, behind && l.grouping.starved:
		return g, 0
	case !l.route.batched():
		return g, time.Until(l.grouping.startedAt.Add(l.gathering()))
	case behind && l.grouping.moreToFetch:
		return g, tick // The search comes next, in this step.
	}
	return g, g.dueAt.Sub(now)
}

// gathering returns how long after its last request a lane's next bulk call waits to fill.
func (l *lane) gathering() time.Duration {
	switch {
	case l.route.ordered(): // The next of each line waits for its predecessor already.
		return 0
	case l.open > 0:
		return maxGathering
	}
	return minGathering
}

// startGroup is start for the first count deliveries of the queue.
func (l *lane) startGroup(count int, room room) {
	route := l.route
	members := make([]store.Queued, count)
	for i := range members {
		members[i] = l.queue.pop().begin()
	}
	l.parkBlocked() // What follows these in line must not be found in the queue if they fail.
	l.noteOpen()
	l.senders.run(func() {
		var report groupReport
		if route.batched() {
			report = l.deliverBatch(l.sending, route, members)
		} else {
			report = l.deliverBulk(l.sending, route, members)
		}
		l.budget.release(room)
		l.account.freed.Raise()
		l.mailbox.reported(report)
	})
}

// prepareGroup prepares the members in turn, and offers take each that has something to send. It stops at one that
// is refused or put off, which the rest must not overtake. Those that it does not return are in the report.
func (d *Dispatcher) prepareGroup(
	ctx context.Context, route Route, members []store.Queued, report *groupReport, take func(*attempt) bool,
) []attempt {
	taken := make([]attempt, 0, len(members))
	began := time.Now()
	for i, member := range members {
		a := newAttempt(route, member.Delivery)
		err := fault.Catch(func() error { return d.prepare(ctx, route, &a) })
		switch {
		case err != nil || !a.ready:
			d.conclude(ctx, route, &a, err)
			report.results = append(report.results, a.result)
		case take(&a):
			taken = append(taken, a)
		default:
			report.giveBack(members[i:])
			return taken
		}
		if err != nil || time.Since(began) > maxPreparing {
			report.giveBack(members[i+1:])
			break
		}
	}
	return taken
}

func (r *groupReport) giveBack(members []store.Queued) {
	for _, member := range members {
		r.unsent = append(r.unsent, member.ID)
	}
}

// settleGroup passes a group's results to the store. The lane learns from the request once, not from each of them.
func (l *lane) settleGroup(report groupReport) {
	l.open--
	var telling *webhook.Attempt
	for _, r := range report.results {
		r.Node = l.node
		if a := r.Attempt; a != nil && (telling == nil || a.Verdict() == webhook.ReceiverTrouble) {
			telling = a
		}
		l.record(r)
	}
	if telling != nil {
		l.pace.learn(telling)
	}
	if g := &l.grouping; report.limit > 0 && (report.limit < g.limit || time.Since(g.learnedAt) >= limitMemory) {
		g.limit = report.limit
		g.learnedAt = time.Now()
	}
	if len(report.unsent) == 0 {
		return
	}
	// A search puts them back ahead of what is queued.
	for _, id := range report.unsent {
		delete(l.held, id)
	}
	l.forget()
	l.dueBy(l.store.Now())
}
