package dispatch

import (
	"time"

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
	// limitMemory is how long a lane keeps to the size of batch that it has had to learn.
	limitMemory = 10 * time.Minute
)

func groupBytes(d store.Queued) int64 { return int64(d.Size) + groupOverhead }

// grouping is what a lane remembers between groups.
type grouping struct {
	// moreToFetch is set while another search is likely to add to the queue.
	moreToFetch bool
	// starved is set while the lane has no memory for another search.
	starved bool
	// limit is the most bytes that a batch may have, for a while after learnedAt.
	limit     int64
	learnedAt time.Time
}

// group describes the deliveries at the front of the queue that can go together.
type group struct {
	count int
	bytes int64
	// growth is how much larger than their data transforms may make the bodies.
	growth int64
	full   bool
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
		if g.count > 0 && (g.bytes+groupBytes(h.waiting) > limit || inLine && lines[line]) {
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
		g.bytes += groupBytes(h.waiting)
		if h.waiting.Transform != 0 {
			g.growth += int64(webhook.MaxTransformed(h.waiting.Size) - h.waiting.Size)
		}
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
	if !l.route.batched() || g.full {
		return g, 0
	}
	now := l.store.Now()
	switch behind := l.behind(now); {
	case behind && l.grouping.starved:
		return g, 0
	case behind && l.grouping.moreToFetch:
		return g, tick // The search comes next, in this step.
	}
	return g, g.dueAt.Sub(now)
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
