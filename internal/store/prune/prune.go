// Package prune removes what has been deleted, has expired or is past retention.
package prune

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
)

// How long things are kept apart from the log.
const (
	day               = 24 * time.Hour
	keptStats         = 31 * day // past the longest range that is shown
	keptTotals        = 7 * day
	keptNotifications = 90 * day  // or as long as the log, if that is longer
	keptAudit         = 400 * day // likewise
)

const (
	// pageSize is how many rows a chore finds at once, and removes before the
	// other chores get their turn.
	pageSize = 50 * store.SweepSize
	// tidyInterval paces the chores that are in no hurry.
	tidyInterval = 10 * time.Minute
)

// Pruner removes rows that are no longer wanted. Every node may run one, on one
// goroutine. It searches outside transactions, so with nothing to remove it
// writes nothing.
type Pruner struct {
	store     *store.Store
	retention time.Duration
	tidiedAt  time.Time
	bookmark  bookmark
	cancelled walk
	// lastScheduled is the newest scheduled event that the search for unwanted ones has passed over.
	lastScheduled int64
	// lastBroadcast is how far the search for unused shared payloads has come in this round.
	lastBroadcast int64
}

// New returns a pruner that keeps the log for so long; 0 is for ever.
func New(s *store.Store, retention time.Duration) *Pruner {
	return &Pruner{store: s, retention: retention}
}

// chore removes up to a page of rows, and reports whether there may be more.
type chore func(context.Context) (more bool, err error)

// Prune gives each chore one turn, and reports whether any has more to do.
func (p *Pruner) Prune(ctx context.Context) (more bool, err error) {
	more, err = takeTurns(ctx, p.purgeWorkspaces, p.pruneDeliveries, p.pruneCancelled,
		p.pruneUnwantedEvents, p.pruneScheduled, p.expirePayloads, p.pruneSharedPayloads, p.pruneExpired, p.tidy, p.scrub)
	if more { // Shrinking now would move rows that are about to go.
		return true, err
	}
	more, shrinkErr := p.shrink(ctx)
	return more, errors.Join(err, shrinkErr)
}

// takeTurns runs every chore, so that one which keeps failing holds up no other.
func takeTurns(ctx context.Context, chores ...chore) (more bool, err error) {
	for _, do := range chores {
		unfinished, failure := do(ctx)
		more = more || unfinished
		err = errors.Join(err, failure)
	}
	return more, err
}

func (p *Pruner) scrub(ctx context.Context) (bool, error) { return false, p.store.DB().Scrub(ctx) }

func (p *Pruner) shrink(ctx context.Context) (bool, error) {
	return p.store.DB().Shrink(ctx, func(step func(sqldb.Tx) bool) error {
		return p.store.Sweep(ctx, func(t *store.Tx) bool { return step(t.Tx) })
	})
}

func (p *Pruner) pruneExpired(ctx context.Context) (bool, error) {
	var chores []chore
	for name, table := range sqldb.Tables {
		if table.Expires {
			chores = append(chores, p.deleteWhere(name, `expires_at > 0 AND expires_at <= $1`, "expires_at", p.store.Now()))
		}
	}
	return takeTurns(ctx, chores...)
}

func (p *Pruner) tidy(ctx context.Context) (bool, error) {
	now := p.store.Now()
	if now.Sub(p.tidiedAt).Abs() < tidyInterval {
		return false, nil
	}
	chores := []chore{
		p.deleteWhere("stats", `hour < $1`, "hour", now.Add(-keptStats)),
		p.deleteWhere("totals", `minute < $1`, "minute", now.Add(-keptTotals)),
		p.deleteWhere("replay_rounds", `touched_at <= $1`, "lane", now.Add(-store.RoundTimeout)),
		p.deleteWhere("downtime", `ended_at > 0 AND ended_at < $1`, "lane", now.Add(-keptAudit)),
		p.pruneLanes,
	}
	if p.retention > 0 {
		chores = append(chores, p.pruneBroadcasts,
			p.deleteWhere("notifications", `id < $1`, "id", idBefore(now, max(p.retention, keptNotifications))),
			p.deleteWhere("notification_marks", `notification < $1`, "notification", idBefore(now, max(p.retention, keptNotifications))),
			p.deleteWhere("audit", `id < $1`, "id", idBefore(now, max(p.retention, keptAudit))))
	}
	more, err := takeTurns(ctx, chores...)
	if !more && err == nil {
		p.tidiedAt = now
	}
	return more, err
}

// selection is a table's rows that meet a condition on $1. The order is that of the index which finds them.
type selection struct {
	table, condition, order string
	arg                     any
}

func (s selection) from() string {
	return fmt.Sprintf(`FROM hookline.%s WHERE %s ORDER BY %s`, s.table, s.condition, s.order)
}

func (p *Pruner) exists(ctx context.Context, rows selection) (bool, error) {
	found, err := sqldb.Column[int](p.store.DB().Read(ctx).Query(`SELECT 1 `+rows.from()+` LIMIT 1`, rows.arg))
	return len(found) > 0, err
}

// deleteWhere is the chore of deleting a selection.
func (p *Pruner) deleteWhere(table, condition, order string, arg any) chore {
	return p.clear(selection{table, condition, order, arg}, `DELETE FROM hookline.`+table)
}

// clear is the chore of running a statement that takes rows out of a selection. It passes over those that another
// transaction holds. The statement has no WHERE clause, and its own arguments begin at $3.
func (p *Pruner) clear(rows selection, statement string, args ...any) chore {
	statement += fmt.Sprintf(` WHERE (%s) IN (SELECT %[1]s %s LIMIT $2 FOR UPDATE SKIP LOCKED)`,
		sqldb.Tables[rows.table].PrimaryKey, rows.from())
	args = append([]any{rows.arg, store.SweepSize}, args...)
	return func(ctx context.Context) (more bool, err error) {
		if found, err := p.exists(ctx, rows); !found {
			return false, err
		}
		total := 0
		err = p.store.Sweep(ctx, func(t *store.Tx) bool {
			changed := t.Exec(statement, args...)
			total += changed
			more = changed >= store.SweepSize
			return more && total < pageSize
		})
		return more, err
	}
}
