package dispatch

import (
	"slices"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// maxQueue is the most deliveries that a lane keeps waiting in memory.
	maxQueue = 1024
	// maxFetch is the most that it reads from the database at once.
	maxFetch = 256
	// deliveryOverhead is roughly the memory of a queued delivery, apart from its data.
	deliveryOverhead = 768
)

func queueCost(d *webhook.Delivery) int64 { return int64(len(d.Event.Data)) + deliveryOverhead }

// fetchCost is the most memory that a search can need. It finds up to its limit of retries, and of first attempts.
func fetchCost(limit int) int64 { return 2 * int64(limit) * (store.SmallPayload + deliveryOverhead) }

// queue is the deliveries that a lane holds and has not started. Their memory is
// taken from the pool before they are pushed, and goes back as they are popped.
type queue struct {
	pool   *share.Pool
	tenant share.Tenant
	items  []*holding
}

func (q *queue) len() int        { return len(q.items) }
func (q *queue) peek() *holding  { return q.items[0] }
func (q *queue) push(h *holding) { q.items = append(q.items, h) }

func (q *queue) pop() *holding {
	h := q.items[0]
	q.items[0] = nil
	q.items = q.items[1:]
	q.pool.Release(q.tenant, queueCost(h.waiting.Delivery))
	return h
}

// remove takes out the deliveries that match, wherever they are, and passes each to removed.
func (q *queue) remove(matches func(*holding) bool, removed func(*holding)) {
	q.items = slices.DeleteFunc(q.items, func(h *holding) bool {
		if !matches(h) {
			return false
		}
		q.pool.Release(q.tenant, queueCost(h.waiting.Delivery))
		removed(h)
		return true
	})
}

func (q *queue) ids() []webhook.DeliveryID {
	return webhook.Map(q.items, func(h *holding) webhook.DeliveryID { return h.id })
}
