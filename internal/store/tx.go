package store

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// Tx is a write transaction. To keep clear of deadlocks, it takes its locks in
// this order: a workspace, lanes, anything else, and last the list of changes.
// Methods that only write return no error: the transaction keeps the first, as [sqldb.Tx] describes.
type Tx struct {
	sqldb.Tx
	store  *Store
	actor  string // on whose behalf, for the audit log
	now    time.Time
	ledger ledger
	// deferIndexing is set in a busy commit, whose new rows join the log's indexes later.
	deferIndexing bool
	deferred      []int64          // the ids of those rows
	revised       []webhook.LaneID // lanes
	yielded       bool             // set by yield
	gathered      int              // new rows since the last were sent
	changes       []CacheKey
	revision      int64
}

// Write runs fn in a transaction. If fn reported changes, Write returns once no
// node can still be using what they replaced.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	return s.writeWithin(ctx, sqldb.CallTimeout, fn)
}

// Exec runs one statement in a transaction of its own, and returns how many rows it changed.
func (s *Store) Exec(ctx context.Context, query string, args ...any) (changed int, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		changed = t.Exec(query, args...)
		return nil
	})
	return changed, err
}

func (s *Store) writeWithin(ctx context.Context, timeout time.Duration, fn func(*Tx) error) error {
	t := &Tx{store: s}
	err := s.transact(ctx, timeout, func(tx sqldb.Tx) error {
		t.Tx = tx
		t.now = s.Now()
		if err := fn(t); err != nil {
			return err
		}
		t.saveLanes()
		t.saveRevisions()
		t.logChanges()
		return nil
	})
	for _, key := range t.changes { // Even after an error, the commit may have happened.
		s.cache.drop(key)
	}
	if err != nil {
		return err
	}
	s.announce(t.ledger)
	if len(t.changes) > 0 {
		s.awaitNodes(ctx, t.revision)
	}
	return nil
}

// Edit is a transaction that holds one workspace, so that no other edit of it can
// come between a check and the write that relies on it.
type Edit struct {
	*Tx
	// Workspace is the present state, and this edit's own to alter, but for its endpoints, which must be copied.
	Workspace *webhook.Workspace
}

// Transact runs fn in a transaction. When it returns, every node uses the new state.
func (s *Store) Transact(ctx context.Context, actor string, fn func(*Tx) error) error {
	return s.Write(ctx, func(t *Tx) error {
		t.actor = actor
		return fn(t)
	})
}

// Edit is Transact, with a workspace held.
func (s *Store) Edit(ctx context.Context, workspace webhook.WorkspaceID, actor string, fn func(*Edit) error) error {
	return s.Transact(ctx, actor, func(t *Tx) error {
		edit, err := t.edit(`id = $1`, workspace)
		if err != nil {
			return err
		}
		return fn(edit)
	})
}

// EnsureWorkspace holds a workspace, which it creates under a profile if need be.
func (t *Tx) EnsureWorkspace(id, profile string) (edit *Edit, created bool, err error) {
	inserted := t.Exec(`INSERT INTO hookline.workspaces (id, public_id, name, profile, endpoint_limit, allowed_networks, external_id)
		VALUES ($1, $2, '', $3, 0, '[]', $4) ON CONFLICT (public_id) DO NOTHING`, t.NewID(), id, profile, rand.Text())
	edit, err = t.edit(`public_id = $1`, id)
	return edit, inserted > 0, err
}

func (t *Tx) edit(where string, arg any) (*Edit, error) {
	var id string
	var leased bool
	err := t.Query(`SELECT public_id, EXISTS (SELECT 1 FROM hookline.nodes WHERE id = $2)
		FROM hookline.workspaces WHERE `+where+` AND deleted_at = 0 FOR UPDATE`, arg, t.store.Node()).Scan(&id, &leased)
	if err != nil {
		return nil, sqldb.OrNotFound(err, "workspace")
	}
	known := t.store.cache.lastKnown(id)
	if !leased { // A failover ends every lease, and may have lost edits that are still in the cache.
		known = nil
	}
	w, err := t.store.refreshWorkspace(t.Conn, id, known)
	return &Edit{t, w}, err
}

// Store returns the store that the transaction is on.
func (t *Tx) Store() *Store { return t.store }

// Now returns the time of the transaction.
func (t *Tx) Now() time.Time { return t.now }

// NewID returns the id for a new row.
func (t *Tx) NewID() int64 { return t.store.NewID() }

// Audit records a change to the server as a whole. The changes come from [webhook.Diff] or [webhook.GivenFields].
func (t *Tx) Audit(action, target string, changes ...webhook.FieldChange) {
	t.AuditIn(0, action, target, changes...)
}

// Audit records a change to the workspace.
func (e *Edit) Audit(action, target string, changes ...webhook.FieldChange) {
	e.AuditIn(e.Workspace.ID, action, target, changes...)
}

// AuditIn records a change to a workspace, or with 0 to the server as a whole.
func (t *Tx) AuditIn(workspace webhook.WorkspaceID, action, target string, changes ...webhook.FieldChange) {
	t.Add(insertAudit, t.NewID(), workspace, t.actor, action, target,
		sqldb.ToJSON(webhook.FieldNames(changes)), sqldb.ToJSON(append([]webhook.FieldChange{}, changes...)))
}

var insertAudit = sqldb.BulkInsert("hookline.audit",
	"id bigint, workspace bigint, actor text, action text, target text, changed text, changes text", "")
