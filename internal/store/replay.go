package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// Replayable leaves out tests, resends and erased events.
const Replayable = `kind IN ('event', 'callback') AND cause <> '` + string(webhook.CauseErased) + `'`

// HasSomewhereToGo is false of a delivery, d, whose endpoint has only the feed,
// which shows it already. One that its filter kept out of the feed can be judged again.
const HasSomewhereToGo = `(d.unfiltered OR d.lane < 0 OR (SELECT destination FROM hookline.endpoints WHERE id = d.lane) <> 'feed')`

// Resent is true of a row of the table deliveries if a resend of it has been delivered.
const Resent = `EXISTS (SELECT 1 FROM hookline.deliveries again /*sqlite: INDEXED BY deliveries_by_event */
	WHERE again.event = deliveries.event AND again.original = deliveries.id AND again.status || '' = 'delivered')`

// Selection is a condition that narrows a replay.
type Selection string

// These are the selections.
const (
	Everything Selection = `TRUE`
	GivenUp    Selection = `cause = '` + Selection(webhook.CauseGivenUp) + `'`
	NotGivenUp Selection = `NOT ` + GivenUp
	NotResent  Selection = `NOT ` + Resent
)

// ErrDisabled refuses what a disabled endpoint cannot be asked to do.
var ErrDisabled = webhook.Conflict("ENDPOINT_DISABLED", "the endpoint is disabled; enable it first")

type replayRow struct {
	id        webhook.DeliveryID
	workspace webhook.WorkspaceID
	lane      webhook.LaneID
	position  int64
}

func (r *replayRow) columns() []any { return []any{&r.id, &r.workspace, &r.lane, &r.position} }

// Replay puts up to limit of an endpoint's failed and dropped deliveries back
// at the start of their schedule, oldest first, going on with its round.
func (s *Store) Replay(
	ctx context.Context, lane webhook.LaneID, made webhook.Range, which Selection, limit int,
) (replayed int, more bool, _ error) {
	c := s.db.Read(ctx)
	round := Round{Lane: lane, Since: made.Since}
	first, end := made.IDs()
	after, err := round.reached(c, s.Now())
	if err != nil {
		return 0, false, err
	}
	// Searching happens outside any transaction, however much it has to pass over.
	var rows []replayRow
	for _, status := range []string{"failed", "dropped"} {
		some, err := sqldb.Collect(c.Query(`SELECT id, workspace, lane, position
			FROM hookline.deliveries /*sqlite: INDEXED BY deliveries_queue */
			WHERE lane = $1 AND status = '`+status+`' AND `+Undelivered+` AND position > $2 AND id + 0 >= $3 AND id + 0 < $4
			AND `+Replayable+` AND `+string(which)+` ORDER BY position LIMIT $5`,
			lane, after, first, end, limit+1), (*replayRow).columns)
		if err != nil {
			return 0, false, err
		}
		rows = append(rows, some...)
	}
	slices.SortFunc(rows, func(a, b replayRow) int { return cmp.Compare(a.position, b.position) })
	more = len(rows) > limit
	rows = rows[:min(len(rows), limit)]

	err = s.sweepLane(ctx, lane, func(t *Tx) bool {
		step := rows[:min(len(rows), t.yield())]
		rows = rows[len(step):]
		t.lockRows(step)
		t.LockLanes(lane)
		if !t.laneIs(lane, liveEndpoint) {
			t.Keep(ErrDisabled)
			return false
		}
		// A call that runs beside this one may have gone further.
		reached, err := round.reached(t.Conn, t.now)
		t.Keep(err)
		step = slices.DeleteFunc(step, func(r replayRow) bool { return r.position <= reached })
		if len(step) > 0 {
			reached = step[len(step)-1].position
		}
		replayed += t.restart(step)
		t.NoteRound(round, reached, len(rows) > 0 || more)
		return len(rows) > 0
	})
	return replayed, more, err
}

// lockRows takes the workspaces and the lanes of some deliveries.
func (t *Tx) lockRows(rows []replayRow) {
	var workspaces []webhook.WorkspaceID
	var lanes []webhook.LaneID
	for _, row := range rows {
		workspaces = append(workspaces, row.workspace)
		lanes = append(lanes, row.lane)
	}
	t.lockWorkspaces(workspaces...)
	t.LockLanes(lanes...)
}

// requeue has the lanes of some deliveries, which lockRows has taken, look for them. It returns the deliveries' ids.
func (t *Tx) requeue(rows []replayRow) (ids []webhook.DeliveryID) {
	var lanes []webhook.LaneID
	for _, row := range rows {
		ids = append(ids, row.id)
		lanes = append(lanes, row.lane)
		t.ledger[row.lane].wake(t.now)
	}
	// Under ordering, lower numbers go ahead of what a lane has in memory.
	ordered := sqldb.ColumnInTx[webhook.LaneID](t.Query(`SELECT id FROM hookline.endpoints
		WHERE id = ANY($1) AND ordering <> 'none'`, lanes))
	t.revise(ordered...)
	return ids
}

// restart begins the schedule again for deliveries that lockRows has taken.
func (t *Tx) restart(rows []replayRow) (restarted int) {
	if len(rows) == 0 {
		return 0
	}
	return t.Exec(`UPDATE hookline.deliveries AS d
		SET status = 'pending', step = 0, generation = generation + 1, due_at = $2, updated_at = $2, cause = '', message = '',
			transform = `+transformToSendAgain+`
		WHERE id = ANY($1) AND status || '' IN ('failed', 'dropped') AND `+Replayable+` AND `+HasSomewhereToGo,
		t.requeue(rows), t.now)
}

// ReplayAll replays deliveries that failed in a time range, oldest first, in
// every workspace. It passes over those whose endpoint is disabled or gone.
func (s *Store) ReplayAll(
	ctx context.Context, since, until time.Time, paging webhook.Paging,
) (replayed int, nextCursor *string, _ error) {
	return s.changeEverywhere(ctx, paging, (*Tx).restart, `status = 'failed' AND updated_at >= $3 AND updated_at < $4`, since, until)
}

// ascending reads paging that goes from the oldest row on. The pager's Before is then the place to go on after.
func ascending(paging webhook.Paging) (webhook.Pager, error) {
	paging.Cursor = cmp.Or(paging.Cursor, webhook.Cursor{}.String())
	return webhook.NewPager(paging)
}

// changeEverywhere changes a page of the undelivered deliveries of live endpoints
// that meet a condition, whose arguments begin at $3. It works a few rows at a time.
func (s *Store) changeEverywhere(
	ctx context.Context, paging webhook.Paging, change func(*Tx, []replayRow) int, condition string, args ...any,
) (changed int, nextCursor *string, _ error) {
	p, err := ascending(paging)
	if err != nil {
		return 0, nil, err
	}
	c, err := s.db.ReadLog(ctx)
	if err != nil {
		return 0, nil, err
	}
	rows, err := sqldb.Collect(c.Query(`SELECT id, workspace, lane, position FROM hookline.deliveries d
		/*sqlite: INDEXED BY deliveries_by_status_anywhere */
		WHERE `+condition+` AND `+sqldb.Indexed+` AND `+Undelivered+` AND id > $1 AND `+Replayable+`
			AND EXISTS (SELECT 1 FROM hookline.workspaces WHERE id = d.workspace AND deleted_at = 0)
			AND NOT EXISTS (SELECT 1 FROM hookline.endpoints WHERE id = d.lane AND (disabled_reason <> '' OR deleted_at > 0))
		ORDER BY id LIMIT $2`, append([]any{p.Before.ID, p.Limit()}, args...)...), (*replayRow).columns)
	if err != nil || len(rows) == 0 {
		return 0, nil, err
	}
	page := webhook.PageOf(p, rows, func(r replayRow) webhook.DeliveryID { return r.id })
	rows = page.Data

	err = s.Sweep(ctx, func(t *Tx) bool {
		step := rows[:min(len(rows), t.yield())]
		rows = rows[len(step):]
		t.lockRows(step)
		changed += change(t, slices.DeleteFunc(step, func(r replayRow) bool { return t.ledger[r.lane] == nil }))
		return len(rows) > 0
	})
	return changed, page.NextCursor, err
}
