package dispatch

import (
	"slices"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// holding is a delivery that a lane has taken from the database.
type holding struct {
	id         webhook.DeliveryID
	generation int
	kind       webhook.Kind
	subject    string
	early      bool
	// waiting is cleared when the attempt starts, so that a result which cannot
	// be written keeps no payload in memory.
	waiting   store.Queued
	stage     stage
	startedAt time.Time
	// resultCost is what its result holds of the workspace's share, unless it is in the lane's excess.
	resultCost int64
}

type stage int

const (
	stageWaiting stage = iota
	stageOpen
	stageMarked // open, and shown as sending
	stageFinished
)

// startAttempts starts as many queued deliveries as the limits allow. It returns
// how long to wait before trying again, unless mail arrives first.
func (l *lane) startAttempts() time.Duration {
	for l.queue.len() > 0 && l.open < l.pace.width {
		if len(l.excess) > 0 {
			l.waitFor(sendResults)
			return tick
		}
		next := l.queue.peek()
		if l.route.ordered() && l.lineIsBusy(next) {
			l.park(l.queue.pop())
			continue
		}
		if wait := l.pace.wait(); wait > 0 {
			return wait
		}
		g := group{count: 1}
		room := l.budget.roomFor(l.account.tenant, next.waiting)
		if l.route.grouped() {
			var wait time.Duration
			if g, wait = l.awaitGroup(); wait > 0 {
				return wait
			}
			room = l.budget.roomForGroup(l.account.tenant, g)
		}
		if wait := l.awaitTurn(); wait > 0 {
			return wait
		}
		l.turnStage = inWorkspace // The turn is spent even with no room, or the lanes that found none would later start together.
		if lacking := l.budget.acquire(room, next.id, l.pace.standing.part(l.open == 0)); lacking != "" {
			return l.waitFor(lacking)
		}
		l.stuckAt = time.Time{}
		switch {
		case l.route.batched(): // To its receiver, a batch is one request.
			l.pace.take(1)
			l.startGroup(g.count, room)
		case g.count > 1:
			l.pace.take(g.count)
			l.startGroup(g.count, room)
		default:
			l.pace.take(1)
			l.start(l.queue.pop(), room)
		}
	}
	return tick
}

// begin marks the attempt as open, and hands over its delivery.
func (h *holding) begin() store.Queued {
	d := h.waiting
	h.waiting = store.Queued{}
	h.stage = stageOpen
	h.startedAt = time.Now()
	return d
}

func (l *lane) noteOpen() {
	l.open++
	l.grouping.startedAt = time.Now()
	if l.open > l.mostOpen {
		l.mostOpen = l.open
		l.startAt = time.Time{}
	}
}

func (l *lane) start(h *holding, room room) {
	route := l.route
	d := h.begin()
	l.noteOpen()
	l.senders.run(func() {
		result := l.deliver(l.sending, route, d.Delivery)
		result.Node = l.node
		l.budget.release(room)
		l.account.freed.Raise()
		l.mailbox.finished(result)
	})
}

// settle passes finished attempts to the store, and releases the deliveries whose results are on disk.
func (l *lane) settle(mail mail) {
	for _, r := range mail.finished {
		l.open--
		if r.Attempt != nil {
			l.pace.learn(r.Attempt)
		}
		l.record(r)
	}
	for _, report := range mail.reports {
		l.settleGroup(report)
	}
	if len(mail.recorded) == 0 {
		return
	}
	for _, r := range mail.recorded {
		if r.Status == webhook.Retrying {
			l.dueBy(r.DueAt)
		}
		if r.Status == webhook.Pending {
			l.dueBy(l.store.Now())
			l.rewind()
		}
		if l.route.ordered() {
			l.free(l.held[r.Delivery])
		}
		l.uncountResult(l.held[r.Delivery])
		delete(l.held, r.Delivery)
	}
	l.busyAt = time.Now()
}

func (l *lane) record(r *store.Result) {
	l.countResult(l.held[r.Delivery], r)
	if r.Attempt == nil && r.PassingFault {
		l.pace.holdOff(ownFaultDelay) // The rest of the backlog would meet the same fault.
	}
	if r.Attempt != nil && r.Attempt.HoldOff > 0 {
		l.pace.holdOff(r.Attempt.HoldOff)
	}
	l.store.Record(r, l.route.ordered())
}

// countResult charges a result to the workspace until it is on disk. One that
// does not fit is kept all the same, and the lane starts nothing meanwhile.
func (l *lane) countResult(h *holding, r *store.Result) {
	h.stage = stageFinished
	h.resultCost = resultOverhead
	if r.Attempt != nil {
		h.resultCost += int64(len(r.Attempt.Body))
	}
	if !l.takeResultRoom(h) {
		l.excess = append(l.excess, h)
	}
}

func (l *lane) takeResultRoom(h *holding) bool {
	return l.budget.results.TryTake(l.account.tenant, h.resultCost)
}

// countExcess charges the results that now fit. One that the database keeps refusing would otherwise stop the lane.
func (l *lane) countExcess() { l.excess = slices.DeleteFunc(l.excess, l.takeResultRoom) }

func (l *lane) uncountResult(h *holding) {
	if h == nil || h.stage != stageFinished {
		return
	}
	if i := slices.Index(l.excess, h); i >= 0 {
		l.excess = slices.Delete(l.excess, i, i+1)
	} else {
		l.budget.results.Release(l.account.tenant, h.resultCost)
	}
}

// dropHeld gives back what a lane holds as it ends: results that a stopping or fenced-out node does not wait for.
func (l *lane) dropHeld() {
	for _, h := range l.held {
		l.uncountResult(h)
	}
}

func (l *lane) markSlowAttempts() {
	if l.open == 0 || time.Since(l.markedAt) < tick/2 {
		return
	}
	l.markedAt = time.Now()
	for _, h := range l.held {
		// An early attempt stays pending. Stored as sending, it would wait for its usual time after a crash.
		if h.stage == stageOpen && !h.early && l.markedAt.Sub(h.startedAt) >= tick {
			h.stage = stageMarked
			l.store.Record(&store.Result{Workspace: l.workspace, Lane: l.id, Delivery: h.id, Node: l.node,
				Generation: h.generation, Status: webhook.Sending}, false)
		}
	}
}
