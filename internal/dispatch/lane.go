package dispatch

import (
	"math/rand/v2"
	"time"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// tick is the longest that a lane sleeps. An attempt open for longer than
	// this is shown as sending; quicker ones are spared that write.
	tick = 250 * time.Millisecond
	// linger is how long an idle lane stays, in case more work comes.
	linger = 2 * time.Second
	// turn is how long a busy lane stays while others wait for room.
	turn = 10 * time.Second
	// recheck is when a lane that cannot send is checked again, if no edit wakes it first.
	recheck = time.Minute
)

// lane sends one endpoint's deliveries, or one workspace's callbacks to one
// host. Apart from the mailbox, only its own goroutine touches it.
//
// No work is lost because each unfinished delivery is held, or covered by dueAt,
// or in line behind one that is.
type lane struct {
	*Dispatcher
	id          webhook.LaneID
	workspace   webhook.WorkspaceID
	node        webhook.NodeID
	mailbox     mailbox
	account     *account
	admittedAs  standing
	waitedSince *time.Time // set if it had to wait to run, until that is noted

	workspacePublicID string
	route             Route // as of the workspace's last edit
	pace              pace

	queue queue
	// held is every delivery that the lane has taken from the database and
	// whose result is not yet on disk. Nothing in it is taken a second time.
	held           map[webhook.DeliveryID]*holding
	open, mostOpen int
	// excess holds the results that wait for the writer beyond the workspace's share.
	excess []*holding
	// lacking is the shared resource that the last step waited for, if any.
	lacking   share.Resource
	turnStage turnStage
	// dueAt is when the database has work that the lane does not hold. While
	// that is in the past, new deliveries wait there too, behind the others.
	dueAt    time.Time
	line     line
	grouping grouping

	born, busyAt, wokenAt, markedAt, startAt, turnAt, dropAt, stuckAt time.Time // by the monotonic clock
}

func newLane(d *Dispatcher, account *account, a store.Assignment) *lane {
	l := &lane{
		Dispatcher: d, account: account, id: a.Lane, workspace: a.Workspace, node: a.Node,
		held: map[webhook.DeliveryID]*holding{}, born: time.Now(), busyAt: time.Now(),
	}
	l.mailbox.bell = wake.NewSignal()
	l.queue = queue{pool: d.budget.queue, tenant: account.tenant}
	l.pace.reputation, _ = d.reputations.Get(a.Lane)
	// A lane that comes with a backlog may have had an owner that died a moment ago.
	l.pace.inherited = isDue(a.DueAt, d.store.Now())
	if a.Planned != nil {
		l.workspacePublicID = a.Planned.PublicID
	}
	return l
}

func (l *lane) run() {
	timer := time.NewTimer(tick)
	defer timer.Stop()
	defer l.dropHeld()
	for {
		wait, done := l.step()
		if done {
			return
		}
		if wait == tick {
			wait -= rand.N(tick / 4) // Lanes that began together must not keep waking together.
		}
		if wait > 0 {
			timer.Reset(wait)
			var freed wake.Signal
			if l.lacking == sendRequests || l.lacking == sendPayloads {
				freed = l.account.freed
			}
			select {
			case <-freed:
			case <-l.mailbox.bell:
			case <-timer.C:
			}
		}
	}
}

// step reads the mail and acts on it. It returns how long to wait for more mail,
// or that the lane is finished.
func (l *lane) step() (wait time.Duration, done bool) {
	mail := l.mailbox.take() // This comes first, so that the condition is no older than the mail.
	condition := l.refresh()
	l.admit(mail, condition == able)
	l.settle(mail)
	l.countExcess()
	l.markSlowAttempts()
	l.noteLaneWaits()
	if l.lacking == "" {
		l.stuckAt = time.Time{}
	}
	l.lacking = ""

	switch condition {
	case able:
		return l.work()
	case leaving:
		// The store repeats the writes of a node that is stopping, and ignores those of one that is fenced out.
		settled := len(l.held) == 0 || l.open == 0 && (l.sending.Err() != nil || l.store.Node() != l.node)
		return tick, settled && l.pace.rested()
	case unknown:
		return tick, false
	case heldBack:
		if l.route.blocked() && l.behind(l.store.Now()) {
			l.store.Record(&store.Result{Workspace: l.workspace, Lane: l.id, Node: l.node, Interrupted: true}, false)
		}
		if !l.dueAt.IsZero() {
			l.dueAt = l.store.Now().Add(recheck) // An edit makes it due sooner.
		}
	case disabled:
		if !l.dueAt.IsZero() {
			return min(l.dropSome(), tick), false
		}
	case gone:
		l.dueAt = time.Time{}
	case paused:
	}
	return tick, l.idle()
}

// dropSome ends a few waiting deliveries, and returns how long to rest. A huge
// backlog takes minutes, so the lane reads its mail between steps.
func (l *lane) dropSome() time.Duration {
	if rest := time.Until(l.dropAt); rest > 0 {
		return rest
	}
	more, rest, err := l.store.DropSome(l.running, l.id)
	if err != nil {
		rest = tick
	} else if !more {
		l.dueAt = time.Time{}
		l.wokenAt = time.Now()
	}
	l.dropAt = time.Now().Add(rest)
	return rest
}

// work starts what attempts it may, and fetches more when the queue runs low.
func (l *lane) work() (wait time.Duration, done bool) {
	wait = min(l.startAttempts(), tick)
	now := l.store.Now()
	if l.behind(now) && len(l.excess) == 0 && l.queueIsLow() {
		limit := l.reserveFetch()
		if limit == 0 && l.route.grouped() && !l.grouping.starved {
			wait = 0 // Its group cannot grow, so it goes as it is.
		}
		l.grouping.starved = limit == 0
		if limit == 0 && l.queue.len() == 0 {
			wait = min(wait, l.waitFor(sendQueue))
		}
		if limit == 0 {
			return wait, false
		}
		if err := l.fetch(limit); err != nil {
			l.log.Debug("could not read a lane's deliveries", "lane", int64(l.id), "error", err)
			return tick, false
		}
		return 0, false
	}
	if l.dueAt.After(now) {
		wait = min(wait, l.dueAt.Sub(now))
	}
	if l.dueAt.IsZero() && len(l.held) == 0 && !l.route.ordered() {
		l.wokenAt = time.Time{} // With no work left, an edit that this node has yet to see would change nothing.
	}
	if !l.idle() || l.behind(now.Add(store.Staleness)) {
		return wait, false
	}
	switch {
	case l.line.after == 0:
		return 0, true
	case l.dueAt.IsZero(): // One search from the start proves that nothing was skipped.
		l.line = line{}
		l.dueAt = now
		return 0, false
	}
	return wait, l.crowded() // It stays if it can, since a new lane would scan the blocked backlog again.
}

// idle reports whether the lane holds nothing and has waited long enough for more.
func (l *lane) idle() bool {
	// An edit wakes its lane as it commits, which this node may not see for a moment.
	return len(l.held) == 0 && l.pace.rested() && time.Since(l.wokenAt) > store.Staleness &&
		(time.Since(l.busyAt) > linger && !l.pace.heldOff() || l.crowded())
}

func (l *lane) dueBy(at time.Time) { l.dueAt = wake.Earliest(l.dueAt, at) }

// behind reports whether the database has due work that the lane does not hold.
func (l *lane) behind(now time.Time) bool { return isDue(l.dueAt, now) }

// isDue reports whether a time has come, where zero means never.
func isDue(at, now time.Time) bool { return !at.IsZero() && !at.After(now) }
