package dispatch

const (
	// maxQueue is the most deliveries that a lane keeps waiting in memory.
	maxQueue = 1024
	// maxFetch is the most that it reads from the database at once.
	maxFetch = 256
	// deliveryOverhead is roughly the memory of a queued delivery, apart from its data.
	deliveryOverhead = 512
)

// queue is the deliveries that a lane holds and has not started, counted
// against the memory that all lanes share.
type queue struct {
	budget *budget
	items  []*holding
}

func (q *queue) len() int       { return len(q.items) }
func (q *queue) peek() *holding { return q.items[0] }

func (q *queue) push(h *holding) {
	q.items = append(q.items, h)
	q.budget.queuedBytes.Add(int64(len(h.Event.Data) + deliveryOverhead))
}

func (q *queue) pop() *holding {
	h := q.items[0]
	q.items[0], q.items = nil, q.items[1:]
	q.budget.queuedBytes.Add(-int64(len(h.Event.Data) + deliveryOverhead))
	return h
}

// room returns how many more the queue should take. A long queue pays only for
// a receiver that has shown it can work through one.
func (q *queue) room(p pace) int {
	limit := p.width
	switch used := q.budget.queuedBytes.Load(); {
	case used > maxQueuedBytes:
		limit = 1
	case p.standing == proven && p.limiter == nil:
		limit = maxQueue
	case used > maxQueuedBytes/2:
		limit = 1
	}
	return limit - len(q.items)
}
