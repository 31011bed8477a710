// Package expression runs filters, transforms and schemas within each workspace's share of the server.
//
// Work is counted from what an expression did, and not by a clock, so that a busy machine
// costs no workspace its share.
package expression

import (
	"bytes"
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/share"
)

const (
	timeResource     share.Resource = "expression_time"
	memoryResource   share.Resource = "expression_memory"
	cacheResource    share.Resource = "expression_cache"
	costResource     share.Resource = "expression_cost" // the fixed limits on one filter or check
	mismatchResource share.Resource = "large_mismatches"

	// A workspace earns a second of work every two seconds, and saves up to five.
	timeToEarn = 2
	burst      = 5 * time.Second * timeToEarn
	// mismatchBurst lets a workspace send a large event that does not match now and then, and not wait for it.
	mismatchBurst = 5 * time.Second
	// patience is how long an evaluation waits for memory, or for its turn.
	patience = 5 * time.Second
	// smallData is the decoded size that is not worth counting.
	smallData = 64 << 10
)

// Evaluator holds a node's compiled expressions, and what they may use. It is safe for concurrent use.
type Evaluator struct {
	shares   *share.Shares
	time     *share.Meter
	decoded  *share.Pool
	mostData int64 // what one event counts for at most, so that the largest can run, though only one at a time
	cache    *cache
	stalls   *share.Meter
	// A workspace has one turn, which a costly event keeps until all of its filters have run.
	// The workspaces with an event under way share the processors, a short slice at a time.
	turns      share.Turns
	processors *semaphore.Weighted
}

// New returns an evaluator for a server that may use the given bytes of memory.
func New(shares *share.Shares, c *clock.Clock, memory int64) *Evaluator {
	decoded := min(memory/32, 256<<20)
	shares.Declare(costResource)
	return &Evaluator{
		shares:     shares,
		time:       shares.Meter(timeResource, burst),
		decoded:    shares.Pool(memoryResource, decoded, 0),
		mostData:   decoded / 2,
		cache:      newCache(shares, c, min(memory/16, 128<<20)),
		stalls:     shares.Meter(mismatchResource, mismatchBurst),
		processors: semaphore.NewWeighted(int64(max(share.Processors()/2, 1))),
	}
}

func (e *Evaluator) charge(tenant share.Tenant, work time.Duration) {
	if work > 0 {
		e.time.Charge(tenant, work*timeToEarn)
	}
}

// takeProcessor waits for one of the expressions' processors, and reports whether it got one.
func (e *Evaluator) takeProcessor(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return e.processors.TryAcquire(1) || e.processors.Acquire(ctx, 1) == nil // A free one is given even if ctx has ended.
}

// roomFor waits until there is memory for decoded data of a size, and returns the function that gives it back.
func (e *Evaluator) roomFor(ctx context.Context, tenant share.Tenant, size int64) (release func(), _ error) {
	if size <= smallData {
		return func() {}, nil
	}
	if size > 2*e.mostData { // It is more than the whole pool, so the server has too little memory for such data.
		e.shares.Refuse(memoryResource, tenant)
	}
	size = min(size, e.mostData)
	if err := e.decoded.WaitRecorded(ctx, tenant, size, patience); err != nil {
		return nil, err
	}
	return func() { e.decoded.Release(tenant, size) }, nil
}

// decodedSize estimates the memory of JSON or a form, once decoded, from its punctuation.
func decodedSize(data []byte) int64 {
	count := func(mark byte) int64 { return int64(bytes.Count(data, []byte{mark})) }
	return 2*int64(len(data)) + 50*(count(',')+count('[')) + 350*count('{') + 150*count('&')
}
