package dispatch

import (
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

const (
	// probes is how many requests stay open to a receiver that keeps failing.
	probes = 2
	// slowAnswer is the longest that a quick receiver takes.
	slowAnswer = time.Second
	// maxReputations bounds memory. Past it, one is forgotten at random.
	maxReputations = 100_000
)

// standing is what a lane's last attempt showed of its receiver.
type standing int

const (
	untried standing = iota
	quick
	slow
	failing
	hanging // failing, and slow to
)

// reputation is what a lane has learned of its receiver.
type reputation struct {
	standing        standing
	width, maxWidth int // requests that may be open now, and at best
}

// learn narrows the lane when its receiver is in trouble, and widens it again
// on success. A refusal of one delivery, such as a 400, shows no trouble.
func (r *reputation) learn(a *webhook.Attempt) {
	late := slow
	if a.BodyTimedOut || !a.Succeeded() && (a.StatusCode < 300 || a.StatusCode >= 500 || a.StatusCode == http.StatusTooManyRequests) {
		r.standing, r.width, late = failing, min(max(r.width/2, probes), r.maxWidth), hanging
	} else {
		r.standing, r.width = quick, min(r.width+1, r.maxWidth)
	}
	if a.Duration > slowAnswer {
		r.standing = late
	}
}

// reputations outlast their lanes. Otherwise a healthy receiver with little
// traffic would have to compete with every stranger for a connection.
type reputations map[int64]reputation

func (all reputations) keep(lane int64, r reputation) {
	for other := range all {
		if len(all) < maxReputations {
			break
		}
		delete(all, other)
	}
	all[lane] = r
}
