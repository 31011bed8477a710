package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// maxCommitRows keeps a commit well within its time limit, however much waits.
	maxCommitRows = 20_000
	// maxHoldBack is how long a request is held back before it is refused. It is longer than
	// share.Lately, so that only a workspace whose neighbours go on publishing is ever refused.
	maxHoldBack = share.Lately + time.Second
	// excuseInterval is how often one large event from the API goes in despite a debt, since it cannot be split.
	excuseInterval = 10 * time.Second
)

// portion is a paced workspace's part of one commit.
type portion struct {
	account   share.Tenant
	timeDebt  time.Duration // until it is paid, the workspace gets nothing
	stallDebt time.Duration // until it is paid, the workspace gets no large request in

	rows, largeRows int
	// closed is set once a request is left waiting for its portion. The workspace's later ones then keep their place
	// behind it. They may pass one that waits out a stall debt, since requests that overlap have no order.
	closed bool
}

// choose moves the next commit's work from waiting to b. If it holds any back, it returns when to look again.
func (p *pacer) choose(b, waiting *batch) (again time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.clock.Now()
	p.forget(now)
	lightRows := p.findPaced(b, waiting, now)
	// When the others keep the writer busy, a commit is long anyway, and the portions grow with it.
	size := max(max(portionRows, lightRows)/max(len(b.portions), 1), 2)

	// Results get half of a portion and then what requests leave, so that neither can starve the other.
	p.chooseResults(b, waiting, size/2)
	waiting.requests = slices.DeleteFunc(waiting.requests, func(r *request) bool { return p.chooseRequest(b, r, size, now) })
	p.chooseResults(b, waiting, size)

	if len(waiting.requests)+len(waiting.results) == 0 {
		return 0
	}
	again = resultDelay
	for _, portion := range b.portions {
		if portion.timeDebt > 0 {
			again = min(again, portion.timeDebt)
		}
	}
	return again
}

// findPaced gives b an empty portion for each workspace to be held back, and returns how many rows the others have.
func (p *pacer) findPaced(b, waiting *batch, now time.Time) (lightRows int) {
	consider := func(workspace webhook.WorkspaceID, rows int, large bool) {
		if b.portions[workspace] != nil {
			return
		}
		l := p.count(workspace, 0)
		// The results of a large request come in a burst, from a load that may be modest.
		recentlyLarge := l.rows > largeRows && p.shares.Crowded(l.tenant) && (large || p.stalls.Debt(l.account) > 0)
		if !recentlyLarge && !p.heavy(l, now) {
			lightRows += rows
			return
		}
		if b.portions == nil {
			b.portions = map[webhook.WorkspaceID]*portion{}
		}
		b.portions[workspace] = &portion{account: l.account, timeDebt: p.time.Debt(l.account), stallDebt: p.stalls.Debt(l.account)}
	}
	for _, r := range waiting.requests {
		// A request that waits is load still, however long ago it was offered.
		if l := p.count(r.owner.ID, 0); l.rows < r.ownRows {
			p.count(r.owner.ID, r.ownRows-l.rows)
		}
		consider(r.owner.ID, r.rows, r.large())
	}
	for _, result := range waiting.results {
		consider(result.Workspace, 1, false)
	}
	return lightRows
}

func (p *pacer) chooseResults(b, waiting *batch, size int) {
	waiting.results = slices.DeleteFunc(waiting.results, func(result *Result) bool {
		if slices.Contains(p.holds, result.Workspace) {
			return false
		}
		if portion := b.portions[result.Workspace]; portion != nil {
			if portion.timeDebt > 0 || portion.rows >= size {
				return false
			}
			portion.rows++
		}
		p.count(result.Workspace, 1)
		b.results = append(b.results, result)
		b.rows++
		return true
	})
}

// chooseRequest adds a request to b or refuses it, and returns false if it must go on waiting instead.
func (p *pacer) chooseRequest(b *batch, r *request, size int, now time.Time) bool {
	portion := b.portions[r.owner.ID]
	overdue := now.Sub(r.offeredAt).Abs() >= maxHoldBack
	if portion != nil && overdue && !r.excused {
		r.excused = p.excuse(r, now)
	}
	switch {
	case b.rows >= maxCommitRows && len(b.requests) > 0, p.keptOut(r):
		return false
	case portion == nil:
		b.events += len(r.publications)
		b.deliveries += r.deliveries
	case r.large() && portion.stallDebt > 0 && !r.excused:
		if overdue {
			p.refuseLarge(r, portion.stallDebt, now)
		}
		return overdue
	case portion.closed || portion.timeDebt > 0 || portion.rows >= size:
		if overdue && !r.excused {
			p.refuse(r, commitTime, webhook.Throttled(time.Second, "this workspace is publishing faster than its share "+
				"of the server allows; try again after Retry-After, with the same idempotency key"))
			return true
		}
		portion.closed = true
		return false
	case p.goesAside(r):
		if p.aside[r.owner.ID] {
			return false
		}
		p.aside[r.owner.ID] = true
		b.aside = append(b.aside, r)
		return true
	default:
		portion.rows += r.ownRows
		if r.large() {
			portion.largeRows += r.ownRows
			portion.closed = true
		}
	}
	b.requests = append(b.requests, r)
	b.rows += r.rows
	b.wide = b.wide || r.wide
	return true
}

// goesAside reports whether a paced request can be committed beside the shards, where it stalls nobody.
func (p *pacer) goesAside(r *request) bool {
	return p.parallel && r.large() && r.ownRows == r.rows && !r.missedTurn
}

// excuse reports whether a request that has been held back for too long is to be stored all the same.
// It still adds to its workspace's debt.
func (p *pacer) excuse(r *request, now time.Time) bool {
	if r.inbound() {
		p.shares.Refuse(commitTime, share.Tenant(r.owner.PublicID)) // The wait is recorded.
		return true
	}
	l := p.count(r.owner.ID, 0)
	if !r.large() || len(r.publications) > 1 || l.untilExcuse(now) > 0 {
		return false
	}
	l.excusedAt = now
	return true
}

func (p *pacer) refuseLarge(r *request, wait time.Duration, now time.Time) {
	advice := fmt.Sprintf("or send batches that make at most %d deliveries", portionRows)
	if len(r.publications) == 1 {
		wait = min(wait, p.count(r.owner.ID, 0).untilExcuse(now))
		advice = "with the same idempotency key"
	}
	p.refuse(r, largeCommits, webhook.Throttled(wait,
		"this workspace's large requests have held up other workspaces; try again after Retry-After, %s", advice))
}

func (p *pacer) refuse(r *request, lacking share.Resource, err error) {
	p.shares.Refuse(lacking, share.Tenant(r.owner.PublicID))
	r.err = err
	close(r.done)
}
