package store

import (
	"context"
	"math"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookline/hookline/internal/webhook"
)

const (
	// maxPageBytes is about how much payload one page of events or of a feed holds.
	maxPageBytes = 8 << 20
	// unbudgetedBytes is how much payload any request may read, in the room that it was let in with.
	unbudgetedBytes = 128 << 10
	// budgetWait is how long a request waits for room for its first payload.
	budgetWait = time.Second / 2
)

// payloadBudget is the memory for the payloads that requests are reading.
// Sending has a budget of its own.
type payloadBudget struct {
	size int64
	free *semaphore.Weighted
}

// newPayloadBudget takes a small share of memory, since an answer holds several copies of its payloads.
func newPayloadBudget(memory int64) payloadBudget {
	if memory == 0 {
		memory = math.MaxInt64
	}
	size := min(memory/32, 128<<20)
	return payloadBudget{size, semaphore.NewWeighted(size)}
}

// reserve takes room until ctx ends for payloads of the given sizes, and returns
// for how many of them there is some: at least the first, and at most a page.
func (b payloadBudget) reserve(ctx context.Context, sizes ...int64) (count int, err error) {
	var total, held int64
	for ; count < len(sizes) && total < maxPageBytes; count++ {
		total += sizes[count]
		need := max(total-unbudgetedBytes, 0) - held
		if count == 0 {
			need = min(need, b.size) // the largest that is allowed always fits
			if !b.await(ctx, need) {
				return 0, webhook.ErrOverloaded
			}
		} else if need > 0 && !b.free.TryAcquire(need) {
			break
		}
		held += need
	}
	if held > 0 {
		context.AfterFunc(ctx, func() { b.free.Release(held) })
	}
	return count, nil
}

func (b payloadBudget) await(ctx context.Context, size int64) bool {
	if size == 0 { // it must not queue behind those that need some
		return true
	}
	waiting, cancel := context.WithTimeout(ctx, budgetWait)
	defer cancel()
	return b.free.Acquire(waiting, size) == nil
}

// Payload reads an event's data if it is not in memory. It stays nil if the event is erased.
func (s *Store) Payload(ctx context.Context, event *webhook.Event) error {
	if event.Data != nil {
		return nil
	}
	return optional(s.readIndexed(ctx).row(`SELECT data FROM hookline.events WHERE id = $1`, event.Key).scan(&event.Data))
}
