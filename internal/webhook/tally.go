package webhook

import (
	"time"

	"github.com/hookline/hookline/resource"
)

// Tally is a running total of attempts.
type Tally struct {
	Attempts  int64
	Succeeded int64
	Duration  time.Duration
}

// Count adds one attempt.
func (t *Tally) Count(a *Attempt) {
	t.Attempts++
	t.Duration += a.Duration
	if a.Succeeded() {
		t.Succeeded++
	}
}

// Add adds another tally.
func (t *Tally) Add(other Tally) {
	t.Attempts += other.Attempts
	t.Succeeded += other.Succeeded
	t.Duration += other.Duration
}

// Totals returns the tally with its rate and mean.
func (t Tally) Totals() resource.Totals {
	totals := resource.Totals{Attempts: t.Attempts, Succeeded: t.Succeeded}
	if t.Attempts > 0 {
		totals.SuccessRate = new(float64(t.Succeeded) / float64(t.Attempts))
		totals.LatencyMS = float64(t.Duration.Microseconds()/t.Attempts) / 1000
	}
	return totals
}
