package store

import (
	"context"
	"slices"
	"time"
)

// Keeping the log's indexes up to date would be most of a busy commit's work.
// Many begin with a workspace or a lane, so a commit for a hundred workspaces
// changes a hundred pages in each, and SQLite writes every such page in full.
// PostgreSQL adds each row to all of them twice: as it is made, and with its result.
//
// So those indexes hold only rows marked as filed. A busy commit leaves its rows
// unmarked and notes where they begin. They are filed thousands at a time, or at
// once when somebody reads the log; on PostgreSQL their result usually does it
// first. Sending never depends on it.
const (
	// deferFiling is the number of deliveries from which a commit leaves them unfiled.
	deferFiling = 16
	// maxUnfiled bounds the pause that filing makes.
	maxUnfiled = 4000
	// maxUnfiledAge leaves nothing for long to whoever reads next.
	maxUnfiledAge = time.Second
)

// unfiled is what the writer has put off. After a crash it is unknown, and the
// first reader does the filing.
type unfiled struct {
	rows  int
	since time.Time
}

func (u *unfiled) add(rows int) {
	if u.rows == 0 {
		u.since = time.Now()
	}
	u.rows += rows
}

func (u *unfiled) due() bool {
	return u.rows >= maxUnfiled || u.rows > 0 && time.Since(u.since) >= maxUnfiledAge
}

var listEvents = bulkInsert("hookline.workspace_events", "workspace bigint, id bigint", "")

// fileOrNote lists new events under their workspaces, and records where the rows
// that were left unfiled begin.
func (t *tx) fileOrNote(stored []*Publication) error {
	if len(stored) == 0 {
		return nil
	}
	if !t.unfiled || !t.engine.writesPages() {
		rows := make([][]any, len(stored))
		for i, p := range stored {
			rows[i] = []any{p.Workspace.Key, p.Event.Key}
		}
		if err := t.bulk(listEvents, rows); err != nil || !t.unfiled {
			return err
		}
	}
	// The lowest key need not be the first: the clock, which keys follow, can be set back.
	lowest := stored[0].Event.Key
	for _, p := range stored {
		lowest = min(lowest, p.Event.Key)
		for _, d := range p.Deliveries {
			lowest = min(lowest, d.Key)
		}
	}
	return t.bulk(noteUnfiled, [][]any{{lowest}})
}

var noteUnfiled = bulkInsert("hookline.unfiled", "id bigint", "ON CONFLICT DO NOTHING")

// filer lets readers that come together share one transaction.
type filer struct {
	turn  chan struct{}
	began time.Time // the last filing that succeeded
}

// file brings the log's indexes up to date. Whatever searches by one of them
// calls it first, and repeats the condition "filed" in its query.
func (s *Store) file(ctx context.Context) error {
	asked := time.Now()
	var waiting bool
	if err := s.readIndexed(ctx).row(`SELECT min(id) IS NOT NULL FROM hookline.unfiled`).scan(&waiting); err != nil || !waiting {
		return err
	}
	select {
	case s.filer.turn <- struct{}{}:
		defer func() { <-s.filer.turn }()
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}
	if s.filer.began.After(asked) {
		return nil
	}
	began := time.Now()
	if err := s.write(ctx, (*tx).file); err != nil {
		return err
	}
	s.filer.began = began
	return nil
}

func (t *tx) file() error {
	if err := t.lock("filing"); err != nil {
		return err
	}
	notes, err := column[int64](t.rows(`DELETE FROM hookline.unfiled RETURNING id`))
	if err != nil || len(notes) == 0 {
		return err
	}
	if t.engine.writesPages() {
		return t.fileAllFrom(slices.Min(notes))
	}
	return t.fileUnansweredFrom(slices.Min(notes))
}

func (t *tx) fileAllFrom(first int64) error {
	err := t.exec(`INSERT OR IGNORE INTO hookline.workspace_events SELECT workspace, id FROM hookline.events WHERE id >= $1`, first)
	if err != nil {
		return err
	}
	return t.exec(`UPDATE OR FAIL hookline.deliveries SET filed = TRUE WHERE id >= $1 AND NOT filed`, first)
}

// fileUnansweredFrom files the few deliveries that have had no result yet. Their
// lanes are locked first, as those results will lock them.
func (t *tx) fileUnansweredFrom(first int64) error {
	rows, err := collect(t.rows(`SELECT id, lane FROM hookline.deliveries WHERE id >= $1 AND NOT filed`, first),
		func(row *[2]int64) []any { return []any{&row[0], &row[1]} })
	if err != nil || len(rows) == 0 {
		return err
	}
	var ids, lanes []int64
	for _, row := range rows {
		ids, lanes = append(ids, row[0]), append(lanes, row[1])
	}
	if err := t.lockLanes(lanes...); err != nil {
		return err
	}
	return t.exec(`UPDATE hookline.deliveries SET filed = TRUE WHERE id = ANY($1) AND NOT filed`, ids)
}

// readLog is read, for the log's lists. When the disk is too full to file the
// newest rows, it is better to show the others than none.
func (s *Store) readLog(ctx context.Context) conn {
	if err := s.file(ctx); err != nil {
		s.log.Debug("the newest rows cannot be added to the log's indexes", "error", err)
	}
	return s.read(ctx)
}
