package store

import (
	"maps"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

// A publish waits for the commit that is under way, and then for everything else in its own. So while lighter
// workspaces are publishing, the pacer holds a heavy one back in two ways:
//
//   - It gets a small portion of each commit, and all heavy workspaces together get half of the writer's time.
//   - A large request cannot be split, and stalls everybody. Its debt keeps such stalls to a hundredth of the time.
//     If the database takes several writers, it is committed beside the others instead, and its debt is far smaller.
//
// A workspace that is alone, or among equals, is not held back at all. Work is counted in rows.
const (
	// bytesPerRow is how much of an event's data costs as much to write as a row.
	bytesPerRow = 4 << 10
	// portionRows is about what can be written in the time that syncing a commit takes anyway.
	portionRows = 128
	// largeRows is the size past which a request is large.
	largeRows = 2 * portionRows

	// A workspace is heavy if its load is at least heavyLoad, a part of the total, and a multiple of the lightest.
	heavyLoad     = 1000
	heavyPart     = 16
	heavyMultiple = 4
	// loadHalfLife is how quickly a load is forgotten.
	loadHalfLife = time.Second

	// maxRowTime keeps a slow disk, or the cost that even an empty commit has, from being blamed on a workspace.
	maxRowTime = 100 * time.Microsecond
	// asideRest is how many times as long as a commit beside the shards took its workspace then owes.
	asideRest = 3
	// writerBurst lets a heavy workspace that leaves the writer mostly idle go without waiting.
	writerBurst = 10 * time.Millisecond
)

// These are the resources that the pacer shares out.
const (
	commitTime   share.Resource = "commit_time"
	largeCommits share.Resource = "large_commits"
)

// pacer decides how much of the writer each workspace gets. Its lock is taken after a shard's.
type pacer struct {
	clock  *clock.Clock
	shares *share.Shares
	time   *share.Meter
	stalls *share.Meter
	// parallel is set if the database takes several writers.
	parallel bool

	mu       sync.Mutex
	loads    map[webhook.WorkspaceID]*load
	holds    []webhook.WorkspaceID
	aside    map[webhook.WorkspaceID]bool // those with a request on its way to a commit beside the shards
	total    int
	halvedAt time.Time
	lightest *load // of the workspaces that have published lately
}

// load is what a workspace has asked of the writer lately.
type load struct {
	account     share.Tenant
	tenant      share.Tenant // empty until it has published
	rows        int
	publishedAt time.Time // when it last made a request that was neither large nor shared with other workspaces
	excusedAt   time.Time // when a large event from the API was last let in despite the debt
}

func newPacer(c *clock.Clock, shares *share.Shares) *pacer {
	return &pacer{clock: c, shares: shares, loads: map[webhook.WorkspaceID]*load{}, aside: map[webhook.WorkspaceID]bool{},
		time: shares.Meter(commitTime, writerBurst), stalls: shares.Meter(largeCommits, 0)}
}

// protected reports whether the workspace has published lately.
func (l *load) protected(now time.Time) bool {
	return l != nil && now.Sub(l.publishedAt).Abs() < share.Lately
}

// untilExcuse returns how long it is before another of the workspace's large events may go in despite its debt.
func (l *load) untilExcuse(now time.Time) time.Duration {
	return max(excuseInterval-now.Sub(l.excusedAt).Abs(), 0)
}

// offer counts a request, whether or not it will be stored.
func (p *pacer) offer(r *request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	p.forget(now)
	r.offeredAt = now
	l := p.count(r.owner.ID, r.ownRows)
	l.tenant = share.Tenant(r.owner.PublicID)
	if r.large() || r.ownRows < r.rows {
		return
	}
	l.publishedAt = now
	if !p.lightest.protected(now) || l.rows < p.lightest.rows {
		p.lightest = l
	}
	p.shares.NotePublish(l.tenant)
}

func (p *pacer) count(workspace webhook.WorkspaceID, rows int) *load {
	l := p.loads[workspace]
	if l == nil {
		l = &load{account: share.Account(workspace)}
		p.loads[workspace] = l
	}
	l.rows += rows
	p.total += rows
	return l
}

// forget halves the loads once for each half-life that has passed.
func (p *pacer) forget(now time.Time) {
	halvings := now.Sub(p.halvedAt).Abs() / loadHalfLife
	if halvings == 0 {
		return
	}
	p.halvedAt = now
	p.total = 0
	for _, l := range p.loads {
		l.rows >>= halvings
		p.total += l.rows
	}
	maps.DeleteFunc(p.loads, func(_ webhook.WorkspaceID, l *load) bool {
		return l.rows == 0 && !l.protected(now) && l.untilExcuse(now) == 0
	})
}

func (p *pacer) heavy(l *load, now time.Time) bool {
	return l.rows >= heavyLoad && l.rows >= p.total/heavyPart &&
		p.lightest.protected(now) && l.rows >= heavyMultiple*p.lightest.rows
}

// charge counts the time that a commit took against the workspaces that were paced in it.
func (p *pacer) charge(b *batch, took time.Duration) {
	for _, portion := range b.portions {
		perRow := min(took/time.Duration(max(b.rows, 1)), maxRowTime)
		if portion.rows > 0 {
			// Together they get half of the time, so each earns its part of that.
			p.time.Charge(portion.account, perRow*time.Duration(portion.rows*2*len(b.portions)))
		}
		p.stalls.ChargeStall(portion.account, perRow*time.Duration(portion.largeRows))
	}
}

// endAside charges for a commit beside the shards, and lets its workspace have another.
func (p *pacer) endAside(r *request, took time.Duration) {
	p.stalls.Charge(share.Account(r.owner.ID), asideRest*min(took, maxRowTime*time.Duration(r.rows)))
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.aside, r.owner.ID)
}
