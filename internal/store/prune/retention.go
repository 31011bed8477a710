package prune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// finished repeats the condition of the index deliveries_finished.
const finished = `(status = 'delivered' OR status = 'failed' OR status = 'dropped')`

// pastRetention is true of a delivery, d, that finished before $1 and that no
// replay round in use since $2 has yet to reach.
var pastRetention = fmt.Sprintf(`d.updated_at < $1 AND (d.status = 'delivered' OR NOT EXISTS (SELECT 1 FROM hookline.replay_rounds r
	WHERE r.lane = d.lane AND r.touched_at > $2 AND r.position < d.position AND r.since <= (d.id >> %d)))`, webhook.NodeBits)

// stepBytes bounds the payloads removed in one step, since SQLite overwrites them.
const stepBytes = 4 << 20

func idBefore(now time.Time, age time.Duration) int64 { return webhook.IDAt(now.Add(-age)) }

// doomed is a delivery, an event or a lane that a search has picked for removal.
type doomed struct {
	id, event int64
	lane      webhook.LaneID // to lock first; 0 if nothing can revive the row
	size      int64          // of its payload
	at        time.Time
}

// remove calls step in one transaction after another, each time with a few of
// the rows, and reports whether they were a full page.
func (p *Pruner) remove(ctx context.Context, rows []doomed, step func(t *store.Tx, ids, events []int64)) (more bool, err error) {
	if len(rows) == 0 {
		return false, nil
	}
	return len(rows) == pageSize, p.store.Sweep(ctx, func(t *store.Tx) bool {
		var ids, events []int64
		var lanes []webhook.LaneID
		for size := int64(0); len(rows) > 0 && len(ids) < p.stepRows(lanes, rows[0]) && size < stepBytes; rows = rows[1:] {
			row := rows[0]
			ids = append(ids, row.id)
			events = append(events, row.event)
			size += row.size
			if row.lane != 0 {
				lanes = append(lanes, row.lane)
			}
		}
		t.LockLanes(lanes...)
		step(t, ids, events)
		return len(rows) > 0
	})
}

// stepRows is how many rows a step may remove, if it has locked some lanes and takes the next row too. With several
// writers, no publish waits for a step that locks no lane, so that one is larger, to spare round trips and commits.
func (p *Pruner) stepRows(locked []webhook.LaneID, next doomed) int {
	if p.store.DB().Writers() > 1 && len(locked) == 0 && next.lane == 0 {
		return 10 * store.SweepSize
	}
	return store.SweepSize
}

// bookmark is how far the search for old deliveries has got while the same
// replay rounds have been open, so that what they keep is passed over only once.
type bookmark struct {
	rounds []webhook.LaneID
	at     time.Time
}

func (p *Pruner) pruneDeliveries(ctx context.Context) (bool, error) {
	if p.retention == 0 {
		return false, nil
	}
	c := p.store.DB().Read(ctx)
	now := p.store.Now()
	cutoff := now.Add(-p.retention)
	roundsSince := now.Add(-store.RoundTimeout)
	rounds, err := sqldb.Column[webhook.LaneID](c.Query(`SELECT lane FROM hookline.replay_rounds
		WHERE touched_at > $1 ORDER BY lane`, roundsSince))
	if err != nil {
		return false, err
	}
	if len(rounds) == 0 || !slices.Equal(rounds, p.bookmark.rounds) {
		p.bookmark = bookmark{rounds: rounds}
	}
	// Nothing revives a delivered row, so publishing to its lane need not wait.
	rows, err := sqldb.Collect(c.Query(`SELECT d.id, d.event, CASE WHEN d.status = 'delivered' THEN 0 ELSE d.lane END, d.updated_at,
			coalesce((SELECT length(data) FROM hookline.events WHERE id = d.event), 0)
		FROM hookline.deliveries d /*sqlite: INDEXED BY deliveries_finished */
		WHERE `+finished+` AND d.updated_at >= $3 AND `+pastRetention+` ORDER BY d.updated_at LIMIT $4`,
		cutoff, roundsSince, p.bookmark.at, pageSize),
		func(d *doomed) []any { return []any{&d.id, &d.event, &d.lane, &d.at, &d.size} })
	if err != nil {
		return false, err
	}
	more, err := p.remove(ctx, rows, func(t *store.Tx, ids, events []int64) {
		lockEvents(t, events)
		deleteDeliveries(t, `d.id = ANY($3) AND d.status || '' IN ('delivered', 'failed', 'dropped') AND `+pastRetention,
			cutoff, roundsSince, ids)
		deleteEvents(t, events)
	})
	if err != nil {
		return false, err
	}
	if p.bookmark.at = cutoff; more {
		p.bookmark.at = rows[len(rows)-1].at
	}
	return more, nil
}

// lockEvents takes events in a statement of its own, so that the later ones see
// a resend, or another node's step, that this one had to wait for.
func lockEvents(t *store.Tx, ids []int64) {
	t.Exec(`SELECT 1 FROM hookline.events WHERE id = ANY($1) ORDER BY id FOR UPDATE`, ids)
}

// deleteDeliveries deletes deliveries, d, with their attempts.
func deleteDeliveries(t *store.Tx, where string, args ...any) {
	ids := sqldb.ColumnInTx[int64](t.Query(`DELETE FROM hookline.deliveries AS d WHERE `+where+` RETURNING id`, args...))
	if len(ids) == 0 {
		return
	}
	t.Exec(`DELETE FROM hookline.attempts WHERE delivery = ANY($1)`, ids)
}

var (
	unlistEvents = sqldb.BulkDelete("hookline.workspace_events", "workspace bigint, id bigint",
		"t.workspace = r.workspace AND t.id = r.id")
	deleteCallbackURLs = sqldb.BulkDelete("hookline.secrets", "owner bigint, kind text", "t.owner = r.owner AND t.kind = r.kind")
)

// deleteEvents deletes those of some locked events that have no delivery left.
func deleteEvents(t *store.Tx, ids []int64) {
	type deleted struct {
		workspace, id int64
		hasCallback   bool
		sharesPayload bool
		labels        webhook.Labels
	}
	events, err := sqldb.Collect(t.Query(`DELETE FROM hookline.events AS e WHERE id = ANY($1)
		AND NOT EXISTS (SELECT 1 FROM hookline.deliveries WHERE event = e.id)
		RETURNING workspace, id, callback_url <> '', `+store.SharesPayload+`, labels`, ids), func(e *deleted) []any {
		return []any{&e.workspace, &e.id, &e.hasCallback, &e.sharesPayload, store.ScanLabels(&e.labels)}
	})
	t.Keep(err)
	for _, e := range events {
		t.Add(unlistEvents, e.workspace, e.id)
		t.UnindexLabels(webhook.WorkspaceID(e.workspace), webhook.EventID(e.id), e.labels)
		if e.hasCallback {
			t.Add(deleteCallbackURLs, e.id, store.SecretCallbackURL)
		}
		if e.sharesPayload {
			t.ReleaseSharedPayload(webhook.EventID(e.id))
		}
	}
}

// pruneUnwantedEvents removes old events that no endpoint had subscribed to. It leaves scheduled ones
// to pruneScheduled, and passes over each of those only once.
func (p *Pruner) pruneUnwantedEvents(ctx context.Context) (bool, error) {
	if p.retention == 0 {
		return false, nil
	}
	rows, err := sqldb.Collect(p.store.DB().Read(ctx).Query(`SELECT id, coalesce(length(data), 0),
			(SELECT due_at FROM hookline.scheduled_events WHERE event = id)
		FROM hookline.events /*sqlite: INDEXED BY events_unwanted */
		WHERE deliveries = 0 AND id > $1 AND id < $2 ORDER BY id LIMIT $3`,
		p.lastScheduled, idBefore(p.store.Now(), p.retention), pageSize),
		func(e *doomed) []any { return []any{&e.id, &e.size, &e.at} })
	if err != nil {
		return false, err
	}
	passed := p.lastScheduled
	var unwanted []doomed
	for _, row := range rows {
		if row.at.IsZero() {
			unwanted = append(unwanted, row)
		} else {
			passed = row.id
		}
	}
	if _, err := p.remove(ctx, unwanted, lockAndDeleteEvents); err != nil {
		return false, err
	}
	p.lastScheduled = passed
	return len(rows) == pageSize, nil
}

// pruneScheduled removes the scheduled events whose wait ended long ago without a delivery.
func (p *Pruner) pruneScheduled(ctx context.Context) (bool, error) {
	if p.retention == 0 {
		return false, nil
	}
	rows, err := p.eventsOf(ctx,
		selection{"scheduled_events", `waiting = FALSE AND due_at < $1`, "due_at", p.store.Now().Add(-p.retention)})
	if err != nil {
		return false, err
	}
	return p.remove(ctx, rows, func(t *store.Tx, ids, _ []int64) {
		t.Exec(`DELETE FROM hookline.scheduled_events WHERE event = ANY($1)`, ids)
		lockAndDeleteEvents(t, ids, nil)
	})
}

// eventsOf returns a page of the events that some rows name in their column "event".
func (p *Pruner) eventsOf(ctx context.Context, rows selection) ([]doomed, error) {
	return sqldb.Collect(p.store.DB().Read(ctx).Query(`SELECT event,
		coalesce((SELECT length(data) FROM hookline.events WHERE id = event), 0) `+rows.from()+` LIMIT $2`, rows.arg, pageSize),
		func(e *doomed) []any { return []any{&e.id, &e.size} })
}

func lockAndDeleteEvents(t *store.Tx, ids, _ []int64) {
	lockEvents(t, ids)
	deleteEvents(t, ids)
}

func (p *Pruner) removeEvents(ctx context.Context, c sqldb.Conn, where string, arg any) (bool, error) {
	rows, err := sqldb.Collect(c.Query(`SELECT id, coalesce(length(data), 0) FROM hookline.events `+where+`
		ORDER BY id LIMIT $2`, arg, pageSize),
		func(e *doomed) []any { return []any{&e.id, &e.size} })
	if err != nil {
		return false, err
	}
	return p.remove(ctx, rows, lockAndDeleteEvents)
}

// pruneLanes removes callback lanes and deleted endpoints once neither the log
// nor the statistics hold anything of theirs.
func (p *Pruner) pruneLanes(ctx context.Context) (bool, error) {
	const idle = `SELECT id FROM hookline.lanes l WHERE owner = 0 AND due_at = 0 AND hour < $1`
	c, err := p.store.DB().ReadLog(ctx)
	if err != nil {
		return false, err
	}
	now := p.store.Now()
	statsSince := now.Add(-keptStats)
	unused := c.Query(idle+` AND (id < 0 OR id IN (SELECT id FROM hookline.endpoints WHERE deleted_at > 0 AND deleted_at < $2))
		AND NOT EXISTS (SELECT 1 FROM hookline.deliveries WHERE lane = l.id AND `+sqldb.Indexed+`) LIMIT $3`,
		statsSince, now.Add(-store.KeptTombstones), pageSize)
	return p.removeLanes(ctx, unused, func(t *store.Tx, ids []int64) {
		// A lane that has had a delivery since the search is no longer idle.
		deleteLanes(t, sqldb.ColumnInTx[int64](t.Query(idle+` AND id = ANY($2)`, statsSince, ids)))
	})
}

func (p *Pruner) removeLanes(ctx context.Context, search sqldb.Query, step func(*store.Tx, []int64)) (bool, error) {
	rows, err := sqldb.Collect(search, func(l *doomed) []any { return []any{&l.id} })
	if err != nil {
		return false, err
	}
	for i := range rows {
		rows[i].lane = webhook.LaneID(rows[i].id)
	}
	return p.remove(ctx, rows, func(t *store.Tx, ids, _ []int64) { step(t, ids) })
}

// deleteLanes deletes locked lanes, with what is kept by lane apart from the log.
func deleteLanes(t *store.Tx, ids []int64) {
	for _, rows := range []string{"stats WHERE lane", "replay_rounds WHERE lane", "downtime WHERE lane", "transforms WHERE lane",
		"endpoints WHERE id", "lanes WHERE id"} {
		t.Exec(`DELETE FROM hookline.`+rows+` = ANY($1)`, ids)
	}
}
