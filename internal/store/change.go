package store

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

// Change is a transaction that alters configuration on someone's behalf.
type Change struct {
	tx    *tx
	actor string
}

// Edit is a Change that holds one workspace, so that no other edit of it can
// come between a check and the write that relies on it.
type Edit struct {
	*Change
	// Workspace is the present state, and this edit's own to alter.
	Workspace *webhook.Workspace
}

// Change runs fn in a transaction. When it returns, every node uses the new state.
func (s *Store) Change(ctx context.Context, actor string, fn func(*Change) error) error {
	return s.write(ctx, func(t *tx) error { return fn(&Change{t, actor}) })
}

// Edit is Change, with a workspace held.
func (s *Store) Edit(ctx context.Context, workspace int64, actor string, fn func(*Edit) error) error {
	return s.Change(ctx, actor, func(c *Change) error {
		edit, err := c.edit(`id = $1`, workspace)
		if err != nil {
			return err
		}
		return fn(edit)
	})
}

// EnsureWorkspace holds a workspace, which it creates under a profile if need be.
func (c *Change) EnsureWorkspace(id, profile string) (edit *Edit, created bool, err error) {
	inserted, err := c.tx.change(`INSERT INTO hookline.workspaces (id, public_id, name, profile, endpoint_limit, allowed_networks)
		VALUES ($1, $2, '', $3, 0, '[]') ON CONFLICT (public_id) DO NOTHING`, c.NewKey(), id, profile)
	if err != nil {
		return nil, false, err
	}
	edit, err = c.edit(`public_id = $1`, id)
	return edit, inserted > 0, err
}

func (c *Change) edit(where string, arg any) (*Edit, error) {
	var id string
	err := c.tx.row(`SELECT public_id FROM hookline.workspaces WHERE `+where+` AND deleted_at = 0 FOR UPDATE`, arg).scan(&id)
	if err != nil {
		return nil, orNotFound(err, "workspace")
	}
	found, err := c.tx.store.loadWorkspaces(c.tx.conn, []string{id})
	return &Edit{c, found[id]}, err
}

// Now returns the time of the transaction.
func (c *Change) Now() time.Time { return c.tx.now }

// NewKey returns the key for a new row.
func (c *Change) NewKey() int64 { return c.tx.newKey() }

// changed makes every node read the workspace again, and so makes each of its
// lanes forget what it has queued in memory.
func (e *Edit) changed() { e.tx.changed(workspaceKey(e.Workspace.ID)) }
