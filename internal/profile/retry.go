package profile

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

// Retry says which failures are tried again, and when.
type Retry struct {
	// Schedule holds the delays between attempts, so there is at most one more
	// attempt than it has entries.
	Schedule []time.Duration `json:"schedule_ns,omitempty"`
	// When lists the failures to retry: "any", "network", "timeout", a class
	// such as "5xx", or a status such as "429".
	When []string `json:"when,omitempty"`
	// Jitter is the share by which a delay varies either way.
	Jitter float64 `json:"jitter,omitempty"`
	// RetryAfter lets the receiver's header of that name up to double a delay.
	RetryAfter bool `json:"retry_after,omitempty"`
	// Floor is the least wait after a 429 or a timeout.
	Floor time.Duration `json:"floor_ns,omitempty"`
}

// NextAttempt returns when to try again, or false to stop. attempt counts from
// 1 and is the one that ended at now with the judged outcome o. random is in
// [0, 1).
func (p *Profile) NextAttempt(o webhook.Outcome, attempt int, now time.Time, random float64) (time.Time, bool) {
	r := p.Retry
	if attempt < 1 || attempt > len(r.Schedule) || !r.covers(o) || p.Disables(o) {
		return time.Time{}, false
	}
	delay := r.Schedule[attempt-1]
	wait := delay + time.Duration(float64(delay)*r.Jitter*(2*random-1))
	if asked, ok := parseRetryAfter(o.RetryAfter, now); ok && r.RetryAfter {
		wait = min(max(asked, delay), 2*delay)
	}
	if o.StatusCode == http.StatusTooManyRequests || o.Cause == webhook.CauseThrottled || o.Cause == webhook.CauseTimeout {
		wait = max(wait, r.Floor)
	}
	return now.Add(wait), true
}

// likeStatus gives, for each cause that a service reports, the status under which a profile lists it.
var likeStatus = map[webhook.Cause]int{
	webhook.CauseRejected:    http.StatusBadRequest,
	webhook.CauseDenied:      http.StatusForbidden,
	webhook.CauseNotFound:    http.StatusNotFound,
	webhook.CauseUnroutable:  http.StatusNotFound,
	webhook.CauseTooLarge:    http.StatusRequestEntityTooLarge,
	webhook.CauseThrottled:   http.StatusTooManyRequests,
	webhook.CauseUnavailable: http.StatusServiceUnavailable,
}

func (r Retry) covers(o webhook.Outcome) bool {
	listed := func(kind string) bool { return slices.Contains(r.When, kind) }
	if status, ok := likeStatus[o.Cause]; ok {
		return listed("any") || Statuses(r.When).Has(status)
	}
	switch o.Cause {
	case "", webhook.CausePayload, webhook.CauseErased, webhook.CauseGivenUp:
		return false // It was delivered, or it never can be sent.
	case webhook.CauseStatus, webhook.CauseRedirect:
		return listed("any") || Statuses(r.When).Has(o.StatusCode)
	case webhook.CauseTimeout:
		return listed("any") || listed("timeout")
	default:
		return listed("any") || listed("network")
	}
}

var secondsPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)

// parseRetryAfter reads an HTTP date, or seconds. HTTP allows only whole ones, but many rate limiters send a fraction.
func parseRetryAfter(value string, now time.Time) (time.Duration, bool) {
	if secondsPattern.MatchString(value) {
		seconds, _ := strconv.ParseFloat(value, 64) // Out of range, it gives infinity.
		return time.Duration(min(seconds, 2*maxDuration.Seconds()) * float64(time.Second)), true
	}
	date, err := http.ParseTime(value)
	return date.Sub(now), err == nil
}
