package expression

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/filter"
	"github.com/hookline/hookline/internal/schema"
	"github.com/hookline/hookline/internal/share"
)

const (
	// idleTime is how often a cache that lacks room drops what has not been used since the time before.
	idleTime = time.Minute
	// bytesPerEntry is an entry's own size, without its text and what that compiled to.
	bytesPerEntry = 200
)

// cache remembers what texts compiled to, or why they did not. Each entry counts against the tenant that first
// needed it.
//
// Nothing in use is ever evicted. A workspace whose filters do not fit compiles the rest at each use, which also
// serves it better: it runs them in a cycle, so evicting the oldest would make every one a miss.
type cache struct {
	shares  *share.Shares
	clock   *clock.Clock
	room    *share.Pool
	entries sync.Map // of *entry, by source or schemaText

	mu      sync.Mutex
	sweptAt time.Time
}

type schemaText string

// entry holds a filter, a transform, a schema or an error.
type entry struct {
	filter    *filter.Filter
	transform *filter.Transform
	schema    *schema.Schema
	err       error

	size  int64
	owner share.Tenant
	used  atomic.Bool
}

func newCache(shares *share.Shares, c *clock.Clock, capacity int64) *cache {
	return &cache{shares: shares, clock: c, room: shares.Pool(cacheResource, capacity, 0), sweptAt: c.Now()}
}

func (c *cache) get(key any) *entry {
	found, ok := c.entries.Load(key)
	if !ok {
		return nil
	}
	e := found.(*entry)
	if !e.used.Load() { // Reading first keeps processors from fighting over a popular entry.
		e.used.Store(true)
	}
	return e
}

// add keeps an entry if its tenant has room.
func (c *cache) add(tenant share.Tenant, key any, e *entry) {
	e.owner = tenant
	e.used.Store(true)
	if !c.room.TryTake(tenant, e.size) {
		c.dropIdle()
		if !c.room.TryTake(tenant, e.size) {
			c.shares.Refuse(cacheResource, tenant)
			return
		}
	}
	if _, raced := c.entries.LoadOrStore(key, e); raced {
		c.room.Release(tenant, e.size)
	}
}

func (c *cache) dropIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clock.Now().Sub(c.sweptAt) < idleTime {
		return
	}
	c.sweptAt = c.clock.Now()
	for key, found := range c.entries.Range {
		if e := found.(*entry); !e.used.Swap(false) {
			c.entries.Delete(key)
			c.room.Release(e.owner, e.size)
		}
	}
}
