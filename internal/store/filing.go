package store

import (
	"context"
	"time"
)

// The log's indexes begin with a workspace or a lane, so a commit for a hundred
// workspaces changes a hundred pages in each of them. SQLite writes every
// changed page in full, which under load costs more than all the rest together.
//
// So those indexes hold only rows marked as filed. A busy commit leaves its rows
// unmarked and notes where they begin, and they are filed thousands at a time,
// or at once when somebody reads the log. Sending never depends on it.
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

// noteUnfiled records where the rows that were left unfiled begin. That need not
// be the first of them: the clock, which keys follow, can be set back.
func (t *tx) noteUnfiled(stored []*Publication) error {
	if !t.unfiled || len(stored) == 0 {
		return nil
	}
	lowest := stored[0].Event.Key
	for _, p := range stored {
		lowest = min(lowest, p.Event.Key)
		for _, d := range p.Deliveries {
			lowest = min(lowest, d.Key)
		}
	}
	return t.exec(`INSERT INTO hookline.unfiled (id) VALUES ($1) ON CONFLICT DO NOTHING`, lowest)
}

// file brings the log's indexes up to date. Whatever searches by one of them
// calls it first, and repeats the condition "filed" in its query.
func (s *Store) file(ctx context.Context) error {
	if !s.engine.writesPages() {
		return nil
	}
	var waiting bool
	if err := s.read(ctx).row(`SELECT EXISTS (SELECT 1 FROM hookline.unfiled)`).scan(&waiting); err != nil || !waiting {
		return err
	}
	return s.write(ctx, (*tx).file)
}

func (t *tx) file() error {
	for _, table := range []string{"events", "deliveries"} {
		err := t.exec(`UPDATE /*sqlite: OR FAIL */ hookline.` + table + ` SET filed = TRUE
			WHERE id >= (SELECT min(id) FROM hookline.unfiled) AND NOT filed`)
		if err != nil {
			return err
		}
	}
	return t.exec(`DELETE FROM hookline.unfiled`)
}

// readLog is read, for the log's lists. When the disk is too full to file the
// newest rows, it is better to show the others than none.
func (s *Store) readLog(ctx context.Context) conn {
	if err := s.file(ctx); err != nil {
		s.log.Debug("the newest rows cannot be added to the log's indexes", "error", err)
	}
	return s.read(ctx)
}
