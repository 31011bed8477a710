package webhook

import "time"

const (
	// MaxBatchBytes is the largest body that carries more than one delivery. It is what nginx accepts by default.
	MaxBatchBytes = 1 << 20
	// BatchType stands for the event's type in the headers of a batch.
	BatchType = "batch"
	// BatchIDPrefix begins the id of a batch's request.
	BatchIDPrefix = "batch_"
)

// Batch says how an endpoint's deliveries share requests. The zero value gives each its own.
type Batch struct {
	MaxEvents int `json:"max_events"`
	MaxWait   int `json:"max_wait"` // in seconds
}

// On reports whether deliveries are sent in batches.
func (b Batch) On() bool { return b.MaxEvents > 0 }

// Wait returns how long a delivery may wait for its batch to fill.
func (b Batch) Wait() time.Duration { return time.Duration(b.MaxWait) * time.Second }

func (b Batch) check() error {
	if b.MaxWait > 0 && !b.On() {
		return Invalid("batch.max_events", "is required for events to wait for a batch")
	}
	return nil
}
