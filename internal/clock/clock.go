// Package clock tells a node the time.
package clock

import (
	"sync/atomic"
	"time"
)

// Clock is the machine's clock, corrected toward a reference. The zero value is
// ready to use. It has no timers: whoever waits for a moment checks it again
// several times a second, so a jump takes effect without being announced.
type Clock struct {
	reference atomic.Pointer[reading]
	ahead     atomic.Int64
}

// reading is what the reference said, and when by the monotonic clock.
type reading struct{ said, at time.Time }

// Now returns the current time, in UTC.
func (c *Clock) Now() time.Time {
	now := time.Now()
	if r := c.reference.Load(); r != nil {
		now = r.said.Add(now.Sub(r.at))
	}
	return now.Add(time.Duration(c.ahead.Load())).UTC()
}

// Follow sets the clock by a reference that reads now at this moment. Nodes
// follow their shared database, so that skew between them does no harm.
func (c *Clock) Follow(now time.Time) {
	c.reference.Store(&reading{said: now, at: time.Now()})
}

// Advance moves the clock ahead of its reference for good, so that tests and
// the demo can live through days in a moment.
func (c *Clock) Advance(d time.Duration) { c.ahead.Add(int64(d)) }
