package store

import (
	"context"
	"sync"

	"github.com/hookline/hookline/internal/sqldb"
)

const (
	// maxCoalesced is how many keys one read takes.
	maxCoalesced = 256
	// coalescedTurns is how many reads run at once, so that one slow read does not hold up the rest.
	coalescedTurns = 2
)

// Coalescer makes one read of many keys out of concurrent reads of one. A key
// waits only while earlier reads have every turn, and its read begins after it was asked for.
type Coalescer[K comparable, V any] struct {
	read  func(context.Context, []K) (map[K]V, error)
	turns chan struct{}

	mu   sync.Mutex
	next *sharedRead[K, V]
}

type sharedRead[K comparable, V any] struct {
	keys  []K
	done  chan struct{}
	found map[K]V
	err   error
}

// NewCoalescer returns a Coalescer of read, which leaves out the keys that it does not find.
func NewCoalescer[K comparable, V any](read func(context.Context, []K) (map[K]V, error)) *Coalescer[K, V] {
	return &Coalescer[K, V]{read: read, turns: make(chan struct{}, coalescedTurns)}
}

// Get returns sqldb.ErrNoRows for a key that the read did not find.
func (c *Coalescer[K, V]) Get(ctx context.Context, key K) (V, error) {
	shared, first := c.join(key)
	if first {
		c.run(ctx, shared)
	}
	<-shared.done
	value, found := shared.found[key]
	if shared.err == nil && !found {
		return value, sqldb.ErrNoRows
	}
	return value, shared.err
}

func (c *Coalescer[K, V]) join(key K) (shared *sharedRead[K, V], first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil || len(c.next.keys) == maxCoalesced {
		c.next = &sharedRead[K, V]{done: make(chan struct{})}
	}
	c.next.keys = append(c.next.keys, key)
	return c.next, len(c.next.keys) == 1
}

// run outlasts its caller, since others depend on it.
func (c *Coalescer[K, V]) run(ctx context.Context, shared *sharedRead[K, V]) {
	defer close(shared.done)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sqldb.CallTimeout)
	defer cancel()
	c.turns <- struct{}{}
	defer func() { <-c.turns }()

	c.mu.Lock()
	if c.next == shared { // No more keys may join this read.
		c.next = nil
	}
	c.mu.Unlock()
	shared.found, shared.err = c.read(ctx, shared.keys)
}
