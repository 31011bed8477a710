// Package memo keeps what a kind of destination must ask its service for before it can send, such as a token.
package memo

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// maxEntries bounds a cache. Losing an entry costs one fetch.
	maxEntries = 2048
	// DoubtedLife is the most that a doubted result is kept.
	DoubtedLife = 5 * time.Second
)

// Cache keeps results for a time. It is safe for concurrent use: the callers for one key wait while one of
// them fetches, and those for other keys do not.
type Cache[K, V comparable] struct {
	now     func() time.Time
	entries *lru.Cache[K, *entry[V]]
}

type entry[V any] struct {
	turn chan struct{} // Whoever has put into it may fetch.

	mu sync.Mutex
	result[V]
}

type result[V any] struct {
	value   V
	err     error
	expires time.Time
}

// New returns an empty cache.
func New[K, V comparable](now func() time.Time) *Cache[K, V] {
	entries, _ := lru.New[K, *entry[V]](maxEntries) // It refuses only a size below 1.
	return &Cache[K, V]{now: now, entries: entries}
}

// Get returns the kept result, or else that of fetch, which also says how long to keep it.
func (c *Cache[K, V]) Get(ctx context.Context, key K, fetch func() (V, time.Duration, error)) (value V, err error) {
	e, found := c.entries.Get(key)
	if !found {
		e = &entry[V]{turn: make(chan struct{}, 1)}
		if earlier, found, _ := c.entries.PeekOrAdd(key, e); found {
			e = earlier
		}
	}
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	now := c.now().Round(0) // The wall clock goes on while a machine is suspended, as the service's does.
	e.mu.Lock()
	kept := e.result
	e.mu.Unlock()
	if now.Before(kept.expires) {
		return kept.value, kept.err
	}
	value, life, err := fetch()
	if ctx.Err() == nil { // One caller's deadline says nothing to the next.
		e.mu.Lock()
		e.result = result[V]{value, err, now.Add(life)}
		e.mu.Unlock()
	}
	return value, err
}

// Doubt has a result fetched again soon, but not at once, since every attempt may be doubting it.
func (c *Cache[K, V]) Doubt(key K) {
	if e, found := c.entries.Peek(key); found {
		e.mu.Lock()
		defer e.mu.Unlock()
		if soon := c.now().Add(DoubtedLife); soon.Before(e.expires) {
			e.expires = soon
		}
	}
}

// Reject forgets a value if it is still the one kept, so many callers that reject it cause one fetch between them.
func (c *Cache[K, V]) Reject(key K, value V) {
	if e, found := c.entries.Peek(key); found {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.value == value {
			e.result = result[V]{}
		}
	}
}
