package dispatch

import (
	"cmp"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/webhook"
)

// pace is how fast a lane may send. One node owns a lane, so limits kept here
// hold over all nodes.
type pace struct {
	reputation
	perSecond float64
	limiter   *rate.Limiter // nil with no rate limit
	// inherited is set while an earlier limiter, here or on another node, may
	// have allowed an attempt a moment ago.
	inherited bool
	notBefore time.Time
}

// set applies an endpoint's limits, with a default rate if it has none. A nil endpoint gives the limits for callbacks.
func (p *pace) set(e *webhook.Endpoint, defaultRate float64) {
	maxWidth := webhook.DefaultMaxInFlight
	perSecond := 0.0
	if e != nil {
		maxWidth = e.MaxInFlight
		perSecond = cmp.Or(float64(e.RateLimit), defaultRate)
	}
	if maxWidth != p.maxWidth {
		p.width = maxWidth
		p.maxWidth = maxWidth
	}
	if perSecond != p.perSecond {
		p.perSecond = perSecond
		p.limiter = newLimiter(perSecond, p.inherited)
	}
	p.inherited = p.limiter != nil
}

// newLimiter spreads attempts out, with a burst just large enough to make up for
// late timers. The margin keeps every second under the limit, the burst included,
// even as the receiver sees the attempts after some jitter.
func newLimiter(perSecond float64, spent bool) *rate.Limiter {
	if perSecond == 0 {
		return nil
	}
	limiter := rate.NewLimiter(rate.Limit(perSecond)/1.05, 1+int(perSecond)/100)
	if spent {
		limiter.AllowN(time.Now(), limiter.Burst())
	}
	return limiter
}

// wait returns how long the next attempt is held back, if that is above zero.
func (p *pace) wait() time.Duration {
	if wait := time.Until(p.notBefore); wait > 0 {
		return wait
	}
	if p.limiter == nil {
		return 0
	}
	return time.Duration((1 - p.limiter.Tokens()) / float64(p.limiter.Limit()) * float64(time.Second))
}

// allowed returns how many of the wanted attempts may start together, once wait has let one go.
func (p *pace) allowed(wanted int) int {
	if p.limiter == nil {
		return wanted
	}
	return min(wanted, max(int(p.limiter.Tokens()), 1))
}

// take counts attempts against the rate limit.
func (p *pace) take(attempts int) {
	if p.limiter != nil {
		p.limiter.ReserveN(time.Now(), attempts)
	}
}

// holdOff starts no attempt for a while.
func (p *pace) holdOff(d time.Duration) {
	if until := time.Now().Add(d); until.After(p.notBefore) {
		p.notBefore = until
	}
}

func (p *pace) heldOff() bool { return time.Now().Before(p.notBefore) }

// rested reports whether a fresh limiter could take over without exceeding the rate.
func (p *pace) rested() bool {
	return p.limiter == nil || p.limiter.Tokens() >= float64(p.limiter.Burst())
}
