package aws

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxMemoEntries = 4096
	// doubtedLife is the most that a doubted result is kept.
	doubtedLife = 5 * time.Second
)

// memo keeps results for a time. It is safe for concurrent use: the callers for one key wait while one of
// them fetches, and those for other keys do not.
type memo[K comparable, V any] struct {
	now     func() time.Time
	entries *lru.Cache[K, *memoEntry[V]]
}

type memoEntry[V any] struct {
	turn chan struct{} // Whoever has put into it may fetch, and use value and err.

	value V
	err   error

	mu      sync.Mutex
	expires time.Time
}

func newMemo[K comparable, V any](now func() time.Time) *memo[K, V] {
	entries, _ := lru.New[K, *memoEntry[V]](maxMemoEntries) // It refuses only a size below 1.
	return &memo[K, V]{now: now, entries: entries}
}

// get returns the kept result, or else that of fetch, which also says how long to keep it.
func (m *memo[K, V]) get(ctx context.Context, key K, fetch func() (V, time.Duration, error)) (value V, err error) {
	entry, found := m.entries.Get(key)
	if !found {
		entry = &memoEntry[V]{turn: make(chan struct{}, 1)}
		if earlier, found, _ := m.entries.PeekOrAdd(key, entry); found {
			entry = earlier
		}
	}
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	now := m.now().Round(0) // The wall clock goes on while a machine is suspended, as AWS's does.
	if entry.isFresh(now) {
		return entry.value, entry.err
	}
	value, life, err := fetch()
	if ctx.Err() == nil { // One caller's deadline says nothing to the next.
		entry.value = value
		entry.err = err
		entry.mu.Lock()
		defer entry.mu.Unlock()
		entry.expires = now.Add(life)
	}
	return value, err
}

func (e *memoEntry[V]) isFresh(now time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return now.Before(e.expires)
}

// doubt has a result fetched again soon, but not at once, since every attempt may be doubting it.
func (m *memo[K, V]) doubt(key K) {
	if entry, found := m.entries.Peek(key); found {
		entry.mu.Lock()
		defer entry.mu.Unlock()
		if soon := m.now().Add(doubtedLife); soon.Before(entry.expires) {
			entry.expires = soon
		}
	}
}
