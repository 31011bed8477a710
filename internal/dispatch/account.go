package dispatch

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// maxSearches is how many of a workspace's lanes may search the database at
	// once, so that another's search never waits behind hundreds.
	maxSearches = 4
	// notableWait is how long a wait for room lasts before it is recorded, and
	// the least time between two records of one workspace and resource.
	notableWait = time.Second
)

// account is what one workspace's lanes have in common. It lasts while any of them runs or waits.
type account struct {
	workspace webhook.WorkspaceID
	tenant    share.Tenant
	// freed wakes one lane that waits for room, as one of the workspace's requests ends. It has no
	// buffer, so raising it does nothing while none waits.
	freed         wake.Signal
	searches      chan struct{}
	starts, turns *rate.Limiter
	running       atomic.Int64
	// waitingSince is set while any of its lanes waits to run.
	waitingSince atomic.Pointer[time.Time]

	// These are by standing, and the dispatcher's mutex guards them.
	runningBy [len(parts)]int64
	waitingBy [len(parts)][]*waitingLane

	mu      sync.Mutex
	notedAt map[share.Resource]time.Time
}

func newAccount(workspace webhook.WorkspaceID) *account {
	return &account{
		workspace: workspace,
		tenant:    share.Account(workspace),
		freed:     make(wake.Signal),
		searches:  make(chan struct{}, maxSearches),
		starts:    rate.NewLimiter(rate.Limit(startsPerCore*share.Processors()), startsAtOnce),
		turns:     rate.NewLimiter(turnsPerSecond, 1),
	}
}

// noteWait records that the lane's workspace has lacked a resource since a time, if that is notable.
func (l *lane) noteWait(lacking share.Resource, since time.Time) {
	if time.Since(since) < notableWait || l.workspacePublicID == "" {
		return
	}
	a := l.account
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.notedAt[lacking]) < notableWait {
		return
	}
	if a.notedAt == nil {
		a.notedAt = map[share.Resource]time.Time{}
	}
	a.notedAt[lacking] = time.Now()
	l.budget.shares.Refuse(lacking, share.Tenant(l.workspacePublicID))
}

// waitFor notes that the lane can start nothing for lack of a resource, and returns when to ask again.
func (l *lane) waitFor(lacking share.Resource) time.Duration {
	l.lacking = lacking
	if l.stuckAt.IsZero() {
		l.stuckAt = time.Now()
	}
	l.noteWait(lacking, l.stuckAt)
	if l.pace.standing == quick {
		return tick / 10
	}
	return tick // Thousands of lanes may be waiting like this.
}
