package prune

import (
	"context"
	"errors"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// workspacesPerTurn is how many workspaces are purged before the other chores get their turn. Those can take seconds
// on a busy server, which is longer than a host may take to delete the next workspace.
const workspacesPerTurn = 50

// tombstone is a deleted workspace. A request that began before the deletion may still add a row, so
// the workspace's own is kept for a while, blank, and the purge is repeated before it goes.
type tombstone struct {
	id      webhook.WorkspaceID
	expired bool
}

// purgeWorkspaces removes all that deleted workspaces hold, at once.
func (p *Pruner) purgeWorkspaces(ctx context.Context) (bool, error) {
	deleted, err := sqldb.Collect(p.store.DB().Read(ctx).Query(`SELECT id, deleted_at < $1 FROM hookline.workspaces
		WHERE deleted_at > 0 AND (profile <> '' OR deleted_at < $1) ORDER BY deleted_at LIMIT $2`,
		p.store.Now().Add(-store.KeptTombstones), workspacesPerTurn),
		func(w *tombstone) []any { return []any{&w.id, &w.expired} })
	if err != nil {
		return false, err
	}
	purged := 0
	for _, w := range deleted {
		switch more, err := p.purge(ctx, w); {
		case errors.Is(err, errHeld):
		case more || err != nil:
			return more, err
		default:
			purged++
		}
	}
	return purged > 0 && len(deleted) == workspacesPerTurn, nil
}

// purge is the chore of one deleted workspace.
func (p *Pruner) purge(ctx context.Context, w tombstone) (more bool, err error) {
	for _, stage := range p.purges(w.id) {
		if more, err := stage(ctx); more || err != nil {
			return more, err
		}
	}
	return false, p.store.Write(ctx, func(t *store.Tx) error {
		statement := `UPDATE hookline.workspaces SET name = '', profile = '', allowed_networks = '[]' WHERE id = $1`
		if w.expired {
			statement = `DELETE FROM hookline.workspaces WHERE id = $1`
		}
		t.Exec(statement, w.id)
		t.NoteErasure(t.Now())
		return nil
	})
}

// purges are the stages of a workspace's purge, each finished before the next.
// Lanes go before the log: without one, no delivery or attempt can be added.
func (p *Pruner) purges(workspace webhook.WorkspaceID) []chore {
	var log sqldb.Conn
	stages := []chore{
		p.keepAudit(workspace),
		func(ctx context.Context) (bool, error) {
			lanes := p.store.DB().Read(ctx).Query(`SELECT id FROM hookline.lanes WHERE workspace = $1 LIMIT $2`, workspace, pageSize)
			return p.removeLanes(ctx, lanes, deleteLanes)
		},
		func(ctx context.Context) (_ bool, err error) {
			log, err = p.store.DB().ReadLog(ctx)
			return false, err
		},
		func(ctx context.Context) (bool, error) {
			rows, err := sqldb.Collect(log.Query(`SELECT id FROM hookline.deliveries
				WHERE workspace = $1 AND `+sqldb.Indexed+` ORDER BY id LIMIT $2`, workspace, pageSize),
				func(d *doomed) []any { return []any{&d.id} })
			if err != nil {
				return false, err
			}
			return p.remove(ctx, rows, func(t *store.Tx, ids, _ []int64) { deleteDeliveries(t, `id = ANY($1)`, ids) })
		},
		func(ctx context.Context) (bool, error) {
			return p.removeEvents(ctx, log, `WHERE id IN (SELECT id FROM `+sqldb.EventIndex+`
				WHERE workspace = $1 ORDER BY id LIMIT $2)`, workspace)
		},
	}
	for name, table := range sqldb.Tables {
		if table.Purged {
			stages = append(stages, p.purgeTable(name, workspace, `DELETE FROM hookline.`+name))
		}
	}
	return stages
}

// keepAudit is the chore of moving a deleted workspace's audit log to its [webhook.KeptLog]. Targets and members' ids
// are masked along with the values, since a customer may have chosen them.
func (p *Pruner) keepAudit(workspace webhook.WorkspaceID) chore {
	return p.purgeTable("audit", workspace, `UPDATE hookline.audit SET workspace = $3, target = $4, changes = '[]',
		actor = CASE WHEN actor LIKE 'member:%' THEN $5 ELSE actor END`,
		webhook.KeptLog(workspace), webhook.Mask, "member:"+webhook.Mask)
}

// errHeld puts off the rest of a purge until the next pass.
var errHeld = errors.New("another transaction holds some of the rows")

// purgeTable is [Pruner.clear] for a workspace's rows, and is not finished while any is left.
func (p *Pruner) purgeTable(table string, workspace webhook.WorkspaceID, statement string, args ...any) chore {
	rows := selection{table, `workspace = $1`, "workspace", workspace}
	return func(ctx context.Context) (bool, error) {
		if more, err := p.clear(rows, statement, args...)(ctx); more || err != nil {
			return more, err
		}
		left, err := p.exists(ctx, rows)
		if left {
			return false, errHeld
		}
		return false, err
	}
}
