package dispatch

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/share"
)

const (
	// A request that needs a new connection costs far more processor time than one
	// that finds it open. A workspace starts these at a rate that takes about half of
	// the cores, so that another's one delivery does not wait behind a thousand handshakes.
	startsPerCore = 2000
	startsAtOnce  = 128
	startsForTLS  = 4
	// While other workspaces publish, each start counts this many times over, since half of the cores is then too much.
	startsInCrowd = 4

	// A search of the database costs as much as several deliveries, and a wide workspace's lanes often each make one
	// for a single delivery. While other workspaces publish, those with this many lanes running share a rate of searches.
	// An ordered lane is exempt: it searches once for each result, and the writer paces those.
	wideFrom        = 32
	searchesPerCore = 200

	// With this many requests open, those that are likely to hang take turns.
	// Started together they would time out together, and the burst of results,
	// searches and new connections would hold up every other lane.
	congestion     = 128
	turnsPerSecond = 100
)

// turnStage is the next line that a lane's request must pass through. A workspace's likely hangs
// line up among themselves first, so that they cannot fill the line that all workspaces share.
type turnStage int

const (
	inWorkspace turnStage = iota
	inServer
	throughAll
)

// mustTakeTurns reports whether a request is likely to hang, at a time when that matters.
func (b *budget) mustTakeTurns(s standing, first bool) bool {
	return (s == hanging || s == untried && !first) && b.open.Load() >= congestion
}

// awaitTurn returns how long the lane's next request must wait behind others.
func (l *lane) awaitTurn() time.Duration {
	if wait := l.awaitStart(); wait > 0 {
		return wait
	}
	if !l.budget.mustTakeTurns(l.pace.standing, l.open == 0) {
		return 0
	}
	if l.turnStage == inWorkspace {
		l.turnStage = inServer
		l.turnAt = lineUp(l.account.turns, 1)
	}
	if l.turnStage == inServer && time.Until(l.turnAt) <= 0 {
		l.turnStage = throughAll
		l.turnAt = lineUp(l.budget.turns, 1)
	}
	return time.Until(l.turnAt)
}

// awaitStart returns how long the lane must wait to have one more request open than it ever had.
// It keeps its place in that line, and meanwhile goes on with the connections that it has.
func (l *lane) awaitStart() time.Duration {
	if l.open < l.mostOpen {
		if time.Since(l.startAt) > tick { // Lanes that saved up unused turns could later all connect at once.
			l.startAt = time.Time{}
		}
		return 0
	}
	if l.startAt.IsZero() {
		l.startAt = lineUp(l.account.starts, l.startCost())
	}
	if wait := time.Until(l.startAt); wait > 0 {
		return min(wait, l.waitFor(sendStarts))
	}
	return 0
}

// lineUp takes a place in a line, and returns when its turn comes.
func lineUp(line *rate.Limiter, cost int) time.Time {
	now := time.Now()
	return now.Add(line.ReserveN(now, cost).DelayFrom(now))
}

// awaitSearch waits until the lane may search the database, and returns the function that ends its turn.
// Only a few lanes of each workspace wait for the shared rate at a time, so the workspaces take turns.
func (l *lane) awaitSearch() (end func()) {
	l.account.searches <- struct{}{}
	if l.account.running.Load() >= wideFrom && !l.route.ordered() && l.crowdedByOthers() {
		_ = l.budget.searches.Wait(l.running) // If the server is stopping, the search fails too.
	}
	return func() { <-l.account.searches }
}

func (l *lane) crowdedByOthers() bool {
	return l.budget.shares.Crowded(share.Tenant(l.workspacePublicID))
}

func (l *lane) startCost() int {
	cost := startsForTLS
	if l.route.url != nil && l.route.url.Scheme == "http" {
		cost = 1
	}
	if l.crowdedByOthers() {
		cost *= startsInCrowd
	}
	return cost
}
