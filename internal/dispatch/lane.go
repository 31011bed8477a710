package dispatch

import (
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// tick is the longest that a lane sleeps. An attempt open for longer than
	// this is shown as sending; quicker ones are spared that write.
	tick = 250 * time.Millisecond
	// linger is how long an idle lane stays, in case more comes.
	linger = 2 * time.Second
	// turn is how long a busy lane stays while others wait for room.
	turn = 10 * time.Second
	// recheck is when a lane that cannot send is looked at again, should no edit wake it.
	recheck = time.Minute
	// maxHeld stops a lane from sending on and on while its results cannot be written.
	maxHeld = 4096
)

// lane sends one endpoint's deliveries, or one workspace's callbacks to one
// host. Apart from the mailbox, only its own goroutine touches it.
type lane struct {
	*Dispatcher
	id, workspace, node int64
	mailbox             mailbox

	workspaceID string
	route       Route // as of the workspace's last edit
	pace        pace

	queue queue
	// held is every delivery that the lane has taken from the database and
	// whose result is not yet on disk. Nothing in it is taken a second time.
	held map[int64]*holding
	open int
	// dueAt is when the database has work that the lane does not hold. While
	// that is in the past, new deliveries wait there too, behind the others.
	dueAt time.Time
	line  line

	born, busyAt, wokenAt, markedAt time.Time // by the monotonic clock
}

// holding is a delivery in a lane's hands.
type holding struct {
	store.Queued
	stage     stage
	startedAt time.Time
}

type stage int

const (
	stageQueued stage = iota
	stageOpen
	stageMarked // open, and shown as sending
	stageFinished
)

func newLane(d *Dispatcher, a store.Assignment) *lane {
	l := &lane{Dispatcher: d, id: a.Lane, workspace: a.Workspace, node: a.Node, held: map[int64]*holding{}, born: time.Now()}
	l.mailbox.bell, l.queue.budget, l.busyAt = make(chan struct{}, 1), &d.budget, l.born
	if a.Planned != nil {
		l.workspaceID = a.Planned.ID
	}
	return l
}

func (l *lane) run() {
	timer := time.NewTimer(tick)
	defer timer.Stop()
	for {
		wait, done := l.step()
		if done {
			l.forget()
			return
		}
		if wait > 0 {
			timer.Reset(wait)
			select {
			case <-l.mailbox.bell:
			case <-timer.C:
			}
		}
	}
}

// step reads the mail and does what can be done. It returns how long to wait for
// more, or that the lane is finished.
func (l *lane) step() (wait time.Duration, done bool) {
	mail := l.mailbox.take()
	leaving := l.mustLeave()
	condition := unknown
	if !leaving {
		condition = l.refresh()
	}
	l.read(mail, condition == able)
	l.markSlowAttempts()

	switch {
	case leaving:
		l.forget()
		// The store repeats the writes of a node that is stopping, and ignores those of one that is fenced out.
		settled := len(l.held) == 0 || l.open == 0 && (l.sending.Err() != nil || l.store.Node() != l.node)
		return tick, settled && l.pace.rested()
	case condition == able:
		return l.work()
	case condition == disabled && !l.dueAt.IsZero():
		if err := l.store.DropWaiting(l.running, l.id); err == nil {
			l.dueAt, l.wokenAt = time.Time{}, time.Now()
		}
	case condition == gone:
		l.dueAt = time.Time{}
	}
	if condition == unknown || !l.idle() {
		return tick, false
	}
	if condition == heldBack && !l.dueAt.IsZero() {
		l.dueAt = l.store.Now().Add(recheck)
	}
	return 0, true
}

func (l *lane) mustLeave() bool {
	return l.store.Node() != l.node || !l.store.Home(l.id) || l.count.Load() >= maxLanes && time.Since(l.born) > turn
}

// idle reports whether the lane holds nothing and has waited long enough for more.
func (l *lane) idle() bool {
	// An edit wakes its lane as it commits, which this node may not see for a moment.
	return len(l.held) == 0 && l.pace.rested() && time.Since(l.wokenAt) > store.Staleness &&
		(time.Since(l.busyAt) > linger || l.count.Load() > manyLanes)
}

// condition says whether a lane may send.
type condition int

const (
	unknown  condition = iota // the database cannot be asked
	able                      // it may
	paused                    // the whole server is paused
	heldBack                  // its endpoint is paused, or a secret is unreadable
	disabled                  // its endpoint is disabled or deleted
	gone                      // its workspace is deleted
)

// refresh brings the lane up to date with every edit that has been answered.
func (l *lane) refresh() condition {
	condition, err := l.findCondition()
	if webhook.IsNotFound(err) {
		condition = gone
	}
	if condition != able {
		l.forget()
	}
	return condition
}

func (l *lane) findCondition() (_ condition, err error) {
	if l.workspaceID == "" {
		if l.workspaceID, err = l.store.WorkspaceID(l.running, l.workspace); err != nil {
			return unknown, err
		}
	}
	serverPaused, err := l.store.Paused(l.running)
	if err != nil {
		return unknown, err
	}
	w, err := l.store.Workspace(l.running, l.workspaceID)
	if err != nil {
		return unknown, err
	}
	if w.Key != l.workspace { // another has taken its id
		return gone, nil
	}
	if w != l.route.workspace {
		if l.route.workspace != nil { // anything may have changed, the deliveries included
			l.forget()
			l.dueBy(l.store.Now())
		}
		l.route = NewRoute(w, w.EndpointOf(l.id))
		l.pace.set(l.route.endpoint)
	}
	switch e := l.route.endpoint; {
	case e == nil && !webhook.IsCallbackLane(l.id), e != nil && e.Disabled():
		return disabled, nil
	case l.route.Unreadable(), e != nil && e.Paused:
		return heldBack, nil
	case serverPaused:
		return paused, nil
	}
	return able, nil
}

// read takes in the mail. New deliveries come before recorded results: one may
// have been found in the database and sent before its announcement arrived.
func (l *lane) read(mail mail, accepting bool) {
	now := l.store.Now()
	if !mail.dueAt.IsZero() {
		if l.wokenAt.IsZero() && !mail.dueAt.After(now) {
			l.pace.spend() // its last owner may have sent a moment ago
		}
		l.dueBy(mail.dueAt)
		l.wokenAt = time.Now()
	}
	for _, a := range mail.assignments {
		switch d := a.Delivery; {
		case l.held[d.Key] != nil:
		case accepting && a.Planned == l.route.workspace && !l.route.ordered() && !l.behind(now) && l.queue.room(l.pace) > 0:
			l.hold(store.Queued{Delivery: d, Size: len(d.Event.Data)})
		default:
			l.dueBy(now)
		}
	}
	for _, r := range mail.finished {
		l.open--
		l.held[r.Delivery].stage = stageFinished
		l.pace.learn(r.Attempt)
		l.store.Record(r, l.route.ordered())
	}
	for _, r := range mail.recorded {
		if r.Status == resource.Retrying {
			l.dueBy(r.DueAt)
		}
		if l.route.ordered() {
			l.line.free(l.held[r.Delivery].Delivery)
			l.dueBy(now)
		}
		delete(l.held, r.Delivery)
		l.busyAt = time.Now()
	}
}

func (l *lane) dueBy(at time.Time) { l.dueAt = earliest(l.dueAt, at) }

func (l *lane) behind(now time.Time) bool { return !l.dueAt.IsZero() && !l.dueAt.After(now) }

func (l *lane) hold(d store.Queued) {
	h := &holding{Queued: d}
	l.held[d.Key] = h
	l.queue.push(h)
}

// forget leaves the queued deliveries to the database.
func (l *lane) forget() {
	for l.queue.len() > 0 {
		delete(l.held, l.queue.pop().Key)
		l.dueBy(l.store.Now())
	}
	l.line = line{}
}

// work starts what attempts it may, and fetches more when the queue runs low.
func (l *lane) work() (wait time.Duration, done bool) {
	wait = min(l.startAttempts(), tick)
	now := l.store.Now()
	if l.behind(now) && l.queue.len() <= l.pace.width/2 && len(l.held) < maxHeld {
		if err := l.fetch(); err != nil {
			l.log.Debug("could not read a lane's deliveries", "lane", l.id, "error", err)
			return tick, false
		}
		return 0, false
	}
	if l.dueAt.After(now) {
		wait = min(wait, l.dueAt.Sub(now))
	}
	return wait, l.idle() && !l.behind(now.Add(store.Staleness))
}

func (l *lane) fetch() error {
	search := store.Search{Lane: l.id, Ordering: l.route.ordering(), Limit: min(max(l.queue.room(l.pace), 2), maxFetch),
		After: l.line.after, Freed: l.line.freed}
	for key := range l.held {
		search.Held = append(search.Held, key)
	}
	found, err := l.store.Due(l.running, search)
	if err != nil {
		return err
	}
	l.dueAt, l.line = found.NextDueAt, line{after: found.After}
	for _, d := range found.Deliveries {
		l.hold(d)
	}
	return nil
}

// startAttempts returns how soon it is worth trying again with no other news.
func (l *lane) startAttempts() time.Duration {
	for l.queue.len() > 0 && l.open < l.pace.width && len(l.held)-l.queue.len() < maxHeld {
		next := l.queue.peek()
		if l.route.ordered() && l.lineIsBusy(next.Delivery) {
			delete(l.held, l.queue.pop().Key) // found again when the line is free
			continue
		}
		if wait := l.pace.wait(); wait > 0 {
			return wait
		}
		if !l.budget.acquire(l.pace.standing, l.open == 0, next.Size) {
			return tick / 10
		}
		l.pace.take()
		l.queue.pop()
		l.open++
		next.stage, next.startedAt = stageOpen, time.Now()
		route := l.route
		go func() {
			result := l.Deliver(l.sending, route, next.Delivery)
			result.Node = l.node
			l.budget.release(next.Size)
			l.mailbox.finished(result)
		}()
	}
	return tick
}

func (l *lane) markSlowAttempts() {
	if l.open == 0 || time.Since(l.markedAt) < tick/2 {
		return
	}
	l.markedAt = time.Now()
	for _, h := range l.held {
		if h.stage == stageOpen && l.markedAt.Sub(h.startedAt) >= tick {
			h.stage = stageMarked
			l.store.Record(&store.Result{Lane: l.id, Delivery: h.Key, Node: l.node, Status: resource.Sending}, false)
		}
	}
}
