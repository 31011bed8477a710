package dispatch

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// These are what a workspace's deliveries can be kept waiting for.
const (
	sendRequests share.Resource = "send_requests"
	sendPayloads share.Resource = "send_payloads"
	sendQueue    share.Resource = "send_queue"
	sendResults  share.Resource = "send_results"
	sendStarts   share.Resource = "send_starts"
	runningLanes share.Resource = "lanes"
	waitingLanes share.Resource = "waiting_lanes"
)

const (
	// maxMemory is the most of the server's memory that sending is sized by. More would not make it faster.
	maxMemory = 4 << 30
	// requestOverhead is roughly the memory of an open request apart from its
	// payload: a goroutine's stack, the headers, and the connection's buffers.
	requestOverhead = 32 << 10
	// laneOverhead is roughly the memory of a running lane, which is mostly its stack.
	laneOverhead = 8 << 10
	// resultOverhead is roughly the memory of a result, apart from the response's body.
	resultOverhead = 512
	// maxUnrecorded keeps sending from running far ahead of the writer. It bounds
	// memory, the length of a commit, and what a crash makes us send again.
	maxUnrecorded = 2048 * resultOverhead
	// reservationTime is how long a large payload keeps its place without asking again.
	reservationTime = 2 * tick
)

// Limits size what the lanes share.
type Limits struct {
	// Memory is what the whole server may use, in bytes.
	Memory int64
	// MaxEventSize and MaxInboundSize are the largest payloads that are accepted.
	MaxEventSize, MaxInboundSize int64
}

// MaxOpenRequests is how many requests may be open at once. As many connections
// again may lie idle, which leaves a third of the process's files for the API
// and the database.
func MaxOpenRequests() int { return min(fileLimit()/3, 6000) }

// SpareFiles is how many of the process's files sending never takes.
func SpareFiles() int { return fileLimit() - 2*MaxOpenRequests() }

// IdleMemory is how much of the server's memory idle connections may hold.
func IdleMemory(memory int64) int64 { return min(memory, maxMemory) * 3 / 128 }

// BrokerConnections is how many connections to brokers may be open, idle or not.
func BrokerConnections(memory int64) int {
	return min(MaxOpenRequests()/6, int(min(memory, maxMemory)/(512<<10)))
}

// budget is the connections and memory that all lanes share, by workspace.
type budget struct {
	shares *share.Shares
	// Large payloads have a pool of their own, so that waiting for room for one holds up no small one.
	requests, payloads *share.Pool
	queue, results     *share.Pool
	running, waiting   *share.Pool // of lanes

	// leastCost is what any request counts as. It is high enough that the files cannot run out.
	leastCost          int64
	largeFrom, largest int64
	largestGroup       int64 // in bytes of its request
	maxLanes           int64
	turns, searches    *rate.Limiter
	open               atomic.Int64

	mu sync.Mutex
	// next is the large payload that no other may overtake.
	next       reservation
	payloadsOf map[share.Tenant]*openPayloads
}

// openPayloads is the room that a workspace's large payloads hold.
type openPayloads struct {
	bytes int64
	// next is the payload that no other of the workspace may overtake.
	next reservation
}

// reservation is a large payload's place in line. It lapses unless the payload keeps asking.
type reservation struct {
	delivery webhook.DeliveryID
	askedAt  time.Time
}

func (r reservation) live() bool { return time.Since(r.askedAt) < reservationTime }

func (r reservation) keepsOut(delivery webhook.DeliveryID) bool {
	return r.delivery != delivery && r.live()
}

func newBudget(shares *share.Shares, limits Limits, maxOpen int) *budget {
	memory := min(limits.Memory, maxMemory)
	requests := memory * 7 / 128
	b := &budget{
		shares:     shares,
		leastCost:  max(requests/int64(maxOpen), requestOverhead),
		largeFrom:  requests / 32,
		largest:    max(2*limits.MaxEventSize, limits.MaxInboundSize),
		maxLanes:   min(memory*5/128/laneOverhead, 10_000),
		turns:      rate.NewLimiter(turnsPerSecond, 1),
		searches:   rate.NewLimiter(rate.Limit(searchesPerCore*share.Processors()), 1),
		payloadsOf: map[share.Tenant]*openPayloads{},
	}
	b.largestGroup = min(webhook.MaxBatchBytes, max(b.largeFrom, b.largest)/2)
	b.requests = shares.Pool(sendRequests, requests, b.leastCost+b.largeFrom)
	b.payloads = shares.Pool(sendPayloads, memory/16, b.largest)
	b.queue = shares.Pool(sendQueue, memory*2/128, fetchCost(1))
	b.results = shares.Pool(sendResults, 0, maxUnrecorded)
	b.running = shares.Pool(runningLanes, b.maxLanes, 1)
	b.waiting = shares.Pool(waitingLanes, memory/(8<<10), 1)
	shares.Declare(sendStarts)
	return b
}

// parts says how much of its share a workspace may hold, in percent, for a lane
// to take its first request or queued delivery, or a further one. Receivers that
// hang can take only a part, so there is always some for one that responds; and
// the first gets more than the rest, so that no lane is shut out.
var parts = [...]struct{ first, further int64 }{
	untried: {90, 25},
	quick:   {100, 85},
	slow:    {80, 50},
	failing: {60, 25},
	hanging: {60, 25},
}

func (s standing) part(first bool) int64 {
	if first {
		return parts[s].first
	}
	return parts[s].further
}

// room is what one open request holds.
type room struct {
	tenant           share.Tenant
	request, payload int64
}

// roomFor returns what a delivery's request will hold. Its payload need not have been read.
func (b *budget) roomFor(tenant share.Tenant, d store.Queued) room {
	size := int64(d.Size)
	if d.Transform != 0 {
		size += int64(webhook.MaxTransformed(d.Size))
	} else if d.Event.ContentType == "" {
		size *= 2 // The body is a copy of the data, in an envelope.
	}
	return b.roomOf(tenant, size)
}

// roomForGroup returns what a group's request will hold: the payloads, and the bodies that are made of them.
func (b *budget) roomForGroup(tenant share.Tenant, g group) room {
	return b.roomOf(tenant, g.bytes+g.bodies+int64(g.count)*deliveryOverhead)
}

func (b *budget) roomOf(tenant share.Tenant, size int64) room {
	if size > b.largeFrom {
		// A payload that was accepted under a higher limit must still go.
		return room{tenant: tenant, request: b.leastCost, payload: min(size, b.largest)}
	}
	return room{tenant: tenant, request: max(requestOverhead+size, b.leastCost)}
}

// acquire takes room for a request, or returns what is lacking.
func (b *budget) acquire(r room, delivery webhook.DeliveryID, percent int64) (lacking share.Resource) {
	if !b.requests.TryTakePart(r.tenant, r.request, percent) {
		return sendRequests
	}
	if r.payload > 0 && !b.acquirePayload(r, delivery, percent) {
		b.requests.Release(r.tenant, r.request)
		return sendPayloads
	}
	b.open.Add(1)
	return ""
}

// acquirePayload lets a payload that finds no room go next, or a stream of smaller ones could keep it out for ever.
// While its own workspace holds any room, that may be the obstacle, so it goes next only within the workspace.
func (b *budget) acquirePayload(r room, delivery webhook.DeliveryID, percent int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	own := cmp.Or(b.payloadsOf[r.tenant], &openPayloads{})
	if own.next.keepsOut(delivery) {
		return false
	}
	own.next = reservation{}
	if !b.next.keepsOut(delivery) {
		b.next = reservation{}
		if b.payloads.TryTakePart(r.tenant, r.payload, percent) {
			own.bytes += r.payload
			b.payloadsOf[r.tenant] = own
			return true
		}
	}
	switch place := (reservation{delivery, time.Now()}); {
	case own.bytes == 0 && !b.next.live():
		b.next = place
	case own.bytes < r.payload:
		own.next = place
	}
	return false
}

func (b *budget) release(r room) {
	b.open.Add(-1)
	b.requests.Release(r.tenant, r.request)
	if r.payload == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.payloads.Release(r.tenant, r.payload)
	own := b.payloadsOf[r.tenant]
	if own.bytes -= r.payload; own.bytes > 0 {
		return
	}
	delete(b.payloadsOf, r.tenant)
	if !b.next.live() {
		b.next = own.next
	}
}
