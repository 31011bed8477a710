package dispatch

import (
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/webhook"
)

// probes is how many requests stay open to a receiver that keeps failing.
const probes = 2

// standing is what a lane's last attempt showed of its receiver.
type standing int

const (
	untried standing = iota
	proven
	failing
)

// pace is how fast a lane may send. One node owns a lane, so limits kept here
// hold over all nodes.
type pace struct {
	width     int // requests that may be open now
	maxWidth  int
	standing  standing
	perSecond int
	limiter   *rate.Limiter // nil with no rate limit
}

// set applies an endpoint's settings, or with nil those for callbacks.
func (p *pace) set(e *webhook.Endpoint) {
	maxWidth, perSecond := webhook.DefaultMaxInFlight, 0
	if e != nil {
		maxWidth, perSecond = e.MaxInFlight, e.RateLimit
	}
	if maxWidth != p.maxWidth {
		p.width, p.maxWidth = maxWidth, maxWidth
	}
	if perSecond == p.perSecond {
		return
	}
	limited := p.limiter != nil
	if p.perSecond, p.limiter = perSecond, nil; perSecond > 0 {
		// Attempts are spread out, with a burst just large enough to make up
		// for late timers. The margin keeps every second under the limit, the
		// burst included, even as the receiver sees them after some jitter.
		p.limiter = rate.NewLimiter(rate.Limit(perSecond)/1.05, 1+perSecond/100)
		if limited {
			p.spend()
		}
	}
}

// wait returns how long the rate limit holds back the next attempt.
func (p *pace) wait() time.Duration {
	if p.limiter == nil {
		return 0
	}
	return time.Duration((1 - p.limiter.Tokens()) / float64(p.limiter.Limit()) * float64(time.Second))
}

// take counts an attempt against the rate limit.
func (p *pace) take() {
	if p.limiter != nil {
		p.limiter.Reserve()
	}
}

// spend uses up the burst, as if attempts had just been made.
func (p *pace) spend() {
	if p.limiter != nil {
		p.limiter.AllowN(time.Now(), p.limiter.Burst())
	}
}

// rested reports whether a fresh limiter could take over without exceeding the rate.
func (p *pace) rested() bool {
	return p.limiter == nil || p.limiter.Tokens() >= float64(p.limiter.Burst())
}

// learn narrows the lane when its receiver is in trouble, and widens it again
// on success. A refusal of one delivery, such as a 400, shows no trouble.
func (p *pace) learn(a *webhook.Attempt) {
	switch {
	case a == nil:
	case a.BodyTimedOut || !a.Succeeded() && (a.StatusCode < 300 || a.StatusCode >= 500 || a.StatusCode == http.StatusTooManyRequests):
		p.standing, p.width = failing, min(max(p.width/2, probes), p.maxWidth)
	default:
		p.standing, p.width = proven, min(p.width+1, p.maxWidth)
	}
}
