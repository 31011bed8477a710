package dispatch

import (
	"maps"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// admit takes in new work. It comes before settle: a delivery may have been
// found in the database and sent before its announcement was read.
func (l *lane) admit(mail mail, able bool) {
	if !mail.dueAt.IsZero() {
		l.dueBy(mail.dueAt)
		l.wokenAt = time.Now()
		l.rewind()
	}
	if len(mail.assignments) == 0 {
		return
	}
	now := l.store.Now()
	direct := able && !l.route.ordered()
	for _, a := range mail.assignments {
		switch d := a.Delivery; {
		case l.held[d.ID] != nil:
		case direct && l.route.sameRevision(a.Planned) && l.reserve(d, now):
			l.hold(store.Queued{Delivery: a.detach(), Size: len(d.Event.Data)})
		default:
			l.dueBy(now)
		}
	}
}

// reserve takes memory for a new delivery, if it may join the queue without overtaking others.
func (l *lane) reserve(d *webhook.Delivery, now time.Time) bool {
	first := l.queue.len() == 0 && len(d.Event.Data) <= store.SmallPayload
	return !l.behind(now) && l.queue.len() < l.queueLimit() && l.takeQueueRoom(queueCost(d), first)
}

// takeQueueRoom gives less to a lane that is not brisk, so that it cannot use up the memory of those that are.
func (l *lane) takeQueueRoom(amount int64, first bool) bool {
	s := l.pace.standing
	if s == quick && !l.brisk() && !first {
		s = slow
	}
	return l.budget.queue.TryTakePart(l.account.tenant, amount, s.part(first))
}

// reserveFetch takes memory for the largest search that it can, and returns that search's limit, or 0.
func (l *lane) reserveFetch() int {
	limit := min(max(l.queueLimit()-l.queue.len(), probes), maxFetch)
	for limit > 0 && !l.takeQueueRoom(fetchCost(limit), limit == 1 && l.queue.len() == 0) {
		limit /= 2
	}
	return limit
}

// fetch takes due deliveries from the database, into the memory that reserveFetch took.
func (l *lane) fetch(limit int) error {
	unused := fetchCost(limit)
	defer func() { l.budget.queue.Release(l.account.tenant, unused) }()
	endTurn := l.awaitSearch()
	defer endTurn()
	search := store.Search{
		Lane: l.id, Ordering: l.route.ordering(), Limit: limit,
		Held: slices.Collect(maps.Keys(l.held)), After: l.line.after, Freed: l.line.freed,
	}
	if l.route.batched() && l.route.ordered() {
		search.Batch = l.route.groupSize
		search.Queued = l.queue.ids()
	}
	found, err := l.store.Due(l.running, search)
	if err != nil {
		return err
	}
	l.dueAt = found.NextDueAt
	l.line.after = found.After
	l.line.freed = nil
	for _, d := range found.Deliveries {
		if queueCost(d.Delivery) > unused { // The next of each freed subject comes on top of the limit.
			l.line.after = 0
			l.dueBy(l.store.Now())
			break
		}
		unused -= queueCost(d.Delivery)
		l.hold(d)
	}
	l.grouping.moreToFetch = len(found.Deliveries) > 0 && l.behind(l.store.Now())
	return nil
}

// queueIsLow reports whether it is time to fetch more.
func (l *lane) queueIsLow() bool {
	if l.route.grouped() {
		return !l.nextGroup().full
	}
	return l.queue.len() <= min(l.queueLimit(), l.pace.width)/2
}

// brisk reports whether the lane can be expected to work through a long queue.
func (l *lane) brisk() bool {
	return l.pace.standing == quick && l.pace.limiter == nil && !l.route.ordered() &&
		(!l.route.batched() || l.route.endpoint.Batch.MaxWait == 0)
}

// queueLimit returns how many deliveries the lane may keep waiting in memory.
func (l *lane) queueLimit() int {
	if l.brisk() {
		return maxQueue
	}
	if l.route.grouped() {
		return min(l.pace.width*l.route.groupSize, maxQueue)
	}
	return l.pace.width
}

func (l *lane) hold(d store.Queued) {
	h := &holding{id: d.ID, generation: d.Generation, kind: d.Kind, subject: d.Event.Subject, early: d.Early(), waiting: d}
	l.held[d.ID] = h
	l.queue.push(h)
}

// forget leaves to the database every delivery that has not been started.
func (l *lane) forget() {
	for l.queue.len() > 0 {
		delete(l.held, l.queue.pop().id)
		l.dueBy(l.store.Now())
	}
	l.unpark()
	l.line = line{}
}
