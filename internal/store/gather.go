package store

import (
	"context"
	"sync"
)

const (
	// maxGathered is how many keys one read takes.
	maxGathered = 256
	// gatherTurns is how many reads run at once, so that one slow read does not hold up the rest.
	gatherTurns = 2
)

// gatherer makes one read of many keys out of concurrent reads of one. A key
// waits only while earlier reads have every turn, and its read begins after it was asked for.
type gatherer[K comparable, V any] struct {
	read  func(context.Context, []K) (map[K]V, error)
	turns chan struct{}

	mu   sync.Mutex
	next *gathering[K, V]
}

type gathering[K comparable, V any] struct {
	keys  []K
	done  chan struct{}
	found map[K]V
	err   error
}

func newGatherer[K comparable, V any](read func(context.Context, []K) (map[K]V, error)) *gatherer[K, V] {
	return &gatherer[K, V]{read: read, turns: make(chan struct{}, gatherTurns)}
}

// get returns errNoRows for a key that the read did not find.
func (g *gatherer[K, V]) get(ctx context.Context, key K) (V, error) {
	shared, first := g.join(key)
	if first {
		g.run(ctx, shared)
	}
	<-shared.done
	value, found := shared.found[key]
	if shared.err == nil && !found {
		return value, errNoRows
	}
	return value, shared.err
}

func (g *gatherer[K, V]) join(key K) (shared *gathering[K, V], first bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.next == nil || len(g.next.keys) == maxGathered {
		g.next = &gathering[K, V]{done: make(chan struct{})}
	}
	g.next.keys = append(g.next.keys, key)
	return g.next, len(g.next.keys) == 1
}

// run outlasts its caller, since others depend on it.
func (g *gatherer[K, V]) run(ctx context.Context, shared *gathering[K, V]) {
	defer close(shared.done)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	g.turns <- struct{}{}
	defer func() { <-g.turns }()

	g.mu.Lock()
	if g.next == shared { // no more may join
		g.next = nil
	}
	g.mu.Unlock()
	shared.found, shared.err = g.read(ctx, shared.keys)
}
