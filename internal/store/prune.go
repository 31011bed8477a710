package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// How long things are kept apart from the log.
const (
	day               = 24 * time.Hour
	keptStats         = 31 * day // past the longest range that is shown
	keptTotals        = 7 * day
	keptNotifications = 90 * day  // or as long as the log, if that is longer
	keptAudit         = 400 * day // likewise
	// keptTombstones outlasts any request that began before a deletion.
	keptTombstones = 10 * time.Minute
)

const (
	// pageSize is how many rows a chore finds at once, and removes before the
	// other chores get their turn.
	pageSize = 50 * sweepSize
	// tidyInterval paces the chores that are in no hurry.
	tidyInterval = 10 * time.Minute
)

// Pruner removes rows that are no longer wanted. Every node may run one, on one
// goroutine. It searches outside transactions, so with nothing to remove it
// writes nothing.
type Pruner struct {
	store     *Store
	retention time.Duration
	tables    map[string]*table
	tidiedAt  time.Time
	bookmark  bookmark
	scrubbing scrubbing
}

// NewPruner returns a pruner that keeps the log for so long; 0 is for ever.
func (s *Store) NewPruner(retention time.Duration) *Pruner {
	return &Pruner{store: s, retention: retention}
}

// chore removes up to a page of rows, and reports whether there may be more.
type chore func(context.Context) (more bool, err error)

// Prune gives each chore one turn, and reports whether any has more to do.
func (p *Pruner) Prune(ctx context.Context) (more bool, err error) {
	if p.tables == nil {
		if p.tables, err = p.store.read(ctx).prunableTables(); err != nil {
			return false, err
		}
	}
	return takeTurns(ctx, p.purgeWorkspaces, p.pruneDeliveries, p.pruneUnwantedEvents, p.pruneExpired, p.tidy, p.scrub)
}

// takeTurns runs every chore, so that one which keeps failing holds up no other.
func takeTurns(ctx context.Context, chores ...chore) (more bool, err error) {
	for _, do := range chores {
		unfinished, failure := do(ctx)
		more, err = more || unfinished, errors.Join(err, failure)
	}
	return more, err
}

func (p *Pruner) pruneExpired(ctx context.Context) (bool, error) {
	var chores []chore
	for _, t := range p.tables {
		if t.expires && t.name != "nodes" {
			chores = append(chores, p.deleteWhere(t.name, `expires_at > 0 AND expires_at <= $1`, "expires_at", p.store.Now()))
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
		p.deleteWhere("replay_rounds", `touched_at <= $1`, "lane", now.Add(-roundTimeout)),
		p.pruneLanes,
	}
	if p.retention > 0 {
		chores = append(chores,
			p.deleteWhere("notifications", `id < $1`, "id", keyBefore(now, max(p.retention, keptNotifications))),
			p.deleteWhere("audit", `id < $1`, "id", keyBefore(now, max(p.retention, keptAudit))))
	}
	more, err := takeTurns(ctx, chores...)
	if !more && err == nil {
		p.tidiedAt = now
	}
	return more, err
}

// deleteWhere is the chore of deleting a table's rows that meet a condition on
// $1. The order is that of the index which finds them.
func (p *Pruner) deleteWhere(name, condition, order string, arg any) chore {
	key, from := p.tables[name].key, fmt.Sprintf(`FROM hookline.%s WHERE %s ORDER BY %s`, name, condition, order)
	return func(ctx context.Context) (more bool, err error) {
		if found, err := column[int](p.store.read(ctx).rows(`SELECT 1 `+from+` LIMIT 1`, arg)); len(found) == 0 {
			return false, err
		}
		total := 0
		err = p.store.sweep(ctx, func(t *tx) (bool, error) {
			deleted, err := t.change(fmt.Sprintf(`DELETE FROM hookline.%s WHERE (%s) IN (SELECT %[2]s %s LIMIT $2 FOR UPDATE SKIP LOCKED)`,
				name, key, from), arg, sweepSize)
			total, more = total+deleted, deleted >= sweepSize
			return more && total < pageSize, err
		})
		return more, err
	}
}

// table is what the schema says of one. Reading it there means that a new table
// is purged and pruned without being listed anywhere.
type table struct {
	name    string
	key     string // the columns of its primary key
	owned   bool   // it has a workspace's key in a column named workspace
	expires bool   // it has a column named expires_at
}

func (c conn) prunableTables() (map[string]*table, error) {
	type described struct {
		table, name     string
		isBigint, isKey bool
	}
	columns, err := collect(c.rows(`/*sqlite:
		SELECT t.name, c.name, c.type IN ('BIGINT', 'INTEGER'), c.pk > 0 FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' ORDER BY c.cid */ /*postgres:
		SELECT t.relname, c.attname, c.atttypid = 'bigint'::regtype, c.attnum = ANY(k.indkey)
		FROM pg_class t JOIN pg_index k ON k.indrelid = t.oid AND k.indisprimary JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum > 0
		WHERE t.relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'hookline.nodes'::regclass) ORDER BY c.attnum */`),
		func(d *described) []any { return []any{&d.table, &d.name, &d.isBigint, &d.isKey} })
	if err != nil {
		return nil, err
	}
	tables := map[string]*table{}
	for _, c := range columns {
		if tables[c.table] == nil {
			tables[c.table] = &table{name: c.table}
		}
		t := tables[c.table]
		t.owned = t.owned || c.isBigint && c.name == "workspace"
		t.expires = t.expires || c.isBigint && c.name == "expires_at"
		if c.isKey {
			t.key = strings.TrimPrefix(t.key+", "+c.name, ", ")
		}
	}
	return tables, nil
}
