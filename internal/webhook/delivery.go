package webhook

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"time"
)

// Delivery is one event on its way to one endpoint or callback URL.
type Delivery struct {
	ID       DeliveryID
	Lane     LaneID
	Event    *Event
	Kind     Kind
	Original DeliveryID // the delivery that a resend repeats
	Profile  int64      // the version of the profile that it was made under
	Sequence int64
	Status   Status
	Cause    Cause // why it ended without an attempt, if it did
	DueAt    time.Time
	Attempts int
	Step     int // attempts since its schedule last began

	// Generation counts its replays and retries by hand.
	Generation int
	// Unfiltered is set while its endpoint's filter has not passed the event,
	// because it failed on it. Until it does, nobody gets the body.
	Unfiltered bool

	// Transform is the one that its endpoint had when it was made.
	Transform TransformID
	// Transformed is the transform's value, in a copy from [Delivery.WithBody]. It is never stored.
	Transformed []byte
}

// HeldBack reports whether a filter's failure keeps the event from its endpoint, which may yet want it.
func (d *Delivery) HeldBack() bool {
	rejected := d.Status == Dropped && d.Cause == CauseFilter
	return d.Unfiltered && !rejected && d.Status != Delivered && d.Status != Cancelled && d.Cause != CauseErased
}

// Early reports whether the delivery is to be tried ahead of its schedule. It is then
// pending, and so due at once, while DueAt and Step keep its place in the schedule.
func (d *Delivery) Early() bool { return d.Status == Pending && d.Step > 0 }

// Scheduled reports whether the delivery is retried. Tests and resends get one attempt.
func (d *Delivery) Scheduled() bool {
	return d.Kind == KindEvent || d.Kind == KindCallback
}

// Attempt is one try at sending a delivery, and its outcome.
type Attempt struct {
	StartedAt time.Time
	Duration  time.Duration
	Outcome
}

// CallbackLane returns the lane that a workspace's callbacks to a host share.
// It is negative, so it never equals an endpoint's, and it is computed, so
// every node gets the same value without a query.
func CallbackLane(workspace WorkspaceID, host string) LaneID {
	hash := fnv.New64a()
	hash.Write(binary.BigEndian.AppendUint64([]byte(host), uint64(workspace)))
	return -LaneID(hash.Sum64()%math.MaxInt64) - 1
}

// IsCallbackLane reports whether a lane came from CallbackLane.
func IsCallbackLane(lane LaneID) bool { return lane < 0 }
