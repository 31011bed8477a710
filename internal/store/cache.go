package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// maxCached bounds the cache. Past it, the oldest entries leave.
	maxCached = 50_000
	// keptOutdated is how long a dropped value can still be brought up to date. It is
	// less than keptTombstones, so that the endpoints deleted meanwhile are still there to read.
	keptOutdated = KeptTombstones / 2
)

// CacheKey names something cached. An empty id, when dropped, stands for all of its kind.
type CacheKey struct{ Kind, ID string }

// cache holds configuration that every publish or attempt needs. Its entries
// may be used only while the node is current (see Store.Current).
type cache struct {
	clock   *clock.Clock
	mu      sync.RWMutex
	entries *simplelru.LRU[CacheKey, *cacheEntry]
}

// cacheEntry exists from before its value is read, so a drop during the read
// takes the value with it, and concurrent misses share one read.
type cacheEntry struct {
	once   sync.Once
	loaded atomic.Bool
	value  any
	err    error

	// outdated is the workspace that the entry replaces, and outdatedAt when that was dropped.
	outdated   *webhook.Workspace
	outdatedAt time.Time
}

func (e *cacheEntry) fill(load func() (any, error)) {
	e.once.Do(func() {
		e.value, e.err = load()
		e.loaded.Store(e.err == nil)
	})
}

// Cached returns a value that reflects every edit that has been acknowledged.
// Errors, a missing row among them, are not kept.
func Cached[T any](ctx context.Context, s *Store, key CacheKey, load func(sqldb.Conn) (T, error)) (T, error) {
	var none T
	if s.node.membership.Load() == nil { // Only a node is told of changes.
		return load(s.db.Read(ctx))
	}
	for {
		if err := s.awaitCurrent(ctx); err != nil {
			return none, err
		}
		entry := s.cache.entry(key)
		entry.fill(func() (any, error) { return load(s.db.Read(context.WithoutCancel(ctx))) })
		if entry.err != nil {
			s.cache.discard(key, entry)
			return none, entry.err
		}
		if s.cache.lookup(key) == entry && s.Current() {
			return entry.value.(T), nil
		}
	}
}

// lookup leaves the order of eviction alone, so that readers share the lock.
func (c *cache) lookup(key CacheKey) *cacheEntry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	entry, _ := c.entries.Peek(key)
	return entry
}

// lastKnown returns a workspace that may be outdated, or nil.
func (c *cache) lastKnown(id string) *webhook.Workspace {
	switch entry := c.lookup(workspaceKey(id)); {
	case entry != nil && entry.loaded.Load():
		return entry.value.(*webhook.Workspace)
	case entry != nil && c.clock.Now().Sub(entry.outdatedAt) < keptOutdated:
		return entry.outdated
	}
	return nil
}

func (c *cache) entry(key CacheKey) *cacheEntry {
	if entry := c.lookup(key); entry != nil {
		return entry
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.entries.Peek(key)
	if !found {
		entry = &cacheEntry{}
		c.entries.Add(key, entry)
	}
	return entry
}

func (c *cache) discard(key CacheKey, entry *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if present, _ := c.entries.Peek(key); present == entry {
		c.entries.Remove(key)
	}
}

func (c *cache) drop(key CacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch old, found := c.entries.Peek(key); {
	case key == deletedWorkspaceKey(key.ID):
		c.entries.Remove(workspaceKey(key.ID))
	case key.ID == "":
		for _, other := range c.entries.Keys() {
			if other.Kind == key.Kind {
				c.entries.Remove(other)
			}
		}
	case !found || key != workspaceKey(key.ID):
		c.entries.Remove(key)
	case old.loaded.Load():
		c.entries.Add(key, &cacheEntry{outdated: old.value.(*webhook.Workspace), outdatedAt: c.clock.Now()})
	default:
		c.entries.Add(key, &cacheEntry{outdated: old.outdated, outdatedAt: old.outdatedAt})
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}

// Changed reports that the transaction outdates something that nodes may have cached.
func (t *Tx) Changed(key CacheKey) {
	if n := len(t.changes); n == 0 || t.changes[n-1] != key {
		t.changes = append(t.changes, key)
	}
}

// keptChanges is how far a node may fall behind before it must drop its whole cache.
const keptChanges = 1000

// logChanges numbers the changes under a lock, so revisions commit in order. It
// refuses an edit by a program that has not yet noticed a newer schema.
func (t *Tx) logChanges() {
	if len(t.changes) == 0 {
		return
	}
	t.Keep(t.Check())
	t.Lock("changes")
	for _, key := range t.changes {
		t.Keep(t.Query(`INSERT INTO hookline.changes (revision, kind, name)
			VALUES ((SELECT coalesce(max(revision), 0) + 1 FROM hookline.changes), $1, $2) RETURNING revision`,
			key.Kind, key.ID).Scan(&t.revision))
	}
	t.Exec(`DELETE FROM hookline.changes WHERE revision <= $1`, t.revision-keptChanges)
}

// awaitNodes returns when every other node has applied a revision, or has been
// out of touch for so long that it no longer trusts its cache.
func (s *Store) awaitNodes(ctx context.Context, revision int64) {
	if !s.db.Shared() && s.Node() != 0 {
		return
	}
	s.db.Hint(sqldb.HintChange)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Staleness)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, 25*time.Millisecond) {
		var behind int
		err := s.db.Read(ctx).Query(`SELECT count(*) FROM hookline.nodes WHERE seen < $1 AND id <> $2`, revision, s.Node()).Scan(&behind)
		if err == nil && behind == 0 || !wake.Sleep(ctx, pause) {
			return
		}
	}
}

// maxNamed is how many changed things of one kind a transaction lists one by
// one. Past it, nodes drop them all, which keeps the list of changes short.
const maxNamed = 16

func (t *Tx) changedEach(keyOf func(string) CacheKey, ids []string) {
	if len(ids) > maxNamed {
		ids = []string{""}
	}
	for _, id := range ids {
		t.Changed(keyOf(id))
	}
}

// revise gives the endpoints of some lanes a new revision as the transaction
// commits. Every node then reads them again, and their lanes forget what they have
// queued in memory. Their workspaces must be locked.
func (t *Tx) revise(lanes ...webhook.LaneID) { t.revised = append(t.revised, lanes...) }

func (t *Tx) saveRevisions() {
	if len(t.revised) == 0 {
		return
	}
	// A revision is at least the time, so that none is used twice after a failover has lost some.
	workspaces := sqldb.ColumnInTx[string](t.Query(`UPDATE hookline.workspaces
		SET revision = CASE WHEN revision < $2 THEN $2 ELSE revision + 1 END
		WHERE id IN (SELECT workspace FROM hookline.lanes WHERE id = ANY($1)) AND deleted_at + 0 = 0
		RETURNING public_id`, t.revised, t.now))
	t.changedEach(workspaceKey, workspaces)
	t.Exec(`UPDATE hookline.endpoints AS e
		SET revision = (SELECT revision FROM hookline.workspaces WHERE id = e.workspace) WHERE id = ANY($1)`, t.revised)
}

// lockWorkspaces holds workspaces against edits, in the order that every transaction takes them.
func (t *Tx) lockWorkspaces(ids ...webhook.WorkspaceID) {
	t.Exec(`SELECT 1 FROM hookline.workspaces WHERE id = ANY($1) ORDER BY id FOR UPDATE`, ids)
}
