package sqldb

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"slices"
	"time"
)

// SQLite's secure_delete overwrites a row as it is deleted, but two kinds of
// copy remain. The WAL holds pages as they were, until a checkpoint empties it.
// And a row that once moved to another page may have left its bytes in the
// unused middle of the old one. A scrub goes through the file and blanks those.
// PostgreSQL lets a client do neither.
const (
	// settingErased exists from an erasure until a whole scrub has followed it.
	settingErased = "erased_at"
	// scrubPages is how many pages one turn reads, and scrubWrites about how many it may write.
	scrubPages  = 4096
	scrubWrites = 250
	// scrubStep is how many pages one transaction looks at.
	scrubStep = 100
	// scrubPasses is two because a write can swap two pages, and so carry a copy to where a pass has been.
	scrubPasses = 2
	// firstScrubbed follows the first page, which holds only the schema.
	firstScrubbed = 2
)

// NoteErasure has SQLite's files scrubbed of what the transaction removes.
func (t Tx) NoteErasure(now time.Time) {
	if !t.engine.Shared() {
		t.Exec(`INSERT OR REPLACE INTO settings (name, value) VALUES ($1, $2)`, settingErased, now.String())
	}
}

// scrubbing is the progress of a scrub.
type scrubbing struct {
	erasure string // the value of settingErased when it began
	page    int64  // the next to read; 0 between scrubs
	passes  int    // how many are complete
}

// Scrub takes a scrub one turn further, if an erasure has asked for one. One
// goroutine calls it, with pauses that leave the disk to others.
func (db *DB) Scrub(ctx context.Context) error {
	engine, ok := db.engine.(*sqliteEngine)
	if !ok {
		return nil
	}
	s := &engine.scrub
	if s.page == 0 {
		err := db.Read(ctx).Query(`SELECT value FROM settings WHERE name = $1`, settingErased).Scan(&s.erasure)
		if err != nil {
			return Optional(err)
		}
		s.page = firstScrubbed
		s.passes = 0
		_ = engine.checkpoint(ctx) // This removes nearly everything at once, but only the last checkpoint must succeed.
	}
	for s.passes < scrubPasses {
		if done, err := db.blankSomePages(ctx, s); err != nil || !done {
			return err
		}
		s.page = firstScrubbed
		s.passes++
	}
	if err := engine.checkpoint(ctx); err != nil {
		return err
	}
	s.page = 0
	return db.Transact(ctx, CallTimeout, func(t Tx) error {
		t.Exec(`DELETE FROM settings WHERE name = $1 AND value = $2`, settingErased, s.erasure)
		return nil
	})
}

// blankSomePages takes the scrub a turn further, and reports whether it has passed the last page.
func (db *DB) blankSomePages(ctx context.Context, s *scrubbing) (done bool, err error) {
	c := db.Read(ctx)
	for end, written := s.page+scrubPages, 0; s.page < end && written < scrubWrites; s.page += scrubStep {
		numbers := make([]int64, scrubStep)
		for i := range numbers {
			numbers[i] = s.page + int64(i)
		}
		stale, last, err := c.stalePages(numbers)
		if err != nil || s.page > last {
			return err == nil, err
		}
		if len(stale) == 0 {
			continue
		}
		written += len(stale)
		err = db.Transact(ctx, CallTimeout, func(t Tx) error {
			stale, _, err := t.stalePages(numbers) // The pages may have changed since they were read.
			for number, page := range stale {
				t.Exec(`UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, number, page)
			}
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return false, nil
}

// stalePages returns blanked copies of those pages that need it, and the file's last page number.
func (c Conn) stalePages(numbers []int64) (stale map[int64][]byte, last int64, err error) {
	var hasMaps bool
	err = c.Query(`SELECT page_count, auto_vacuum <> 0 FROM pragma_page_count, pragma_auto_vacuum`).Scan(&last, &hasMaps)
	if err != nil {
		return nil, 0, err
	}
	stale = map[int64][]byte{}
	return stale, last, c.Query(`SELECT pgno, data FROM sqlite_dbpage WHERE pgno = ANY($1)`, numbers).Each(func(rows Row) error {
		var number int64
		var page sql.RawBytes
		if err := rows.Scan(&number, &page); err != nil {
			return err
		}
		if hasMaps && isPointerMap(number, int64(len(page))) {
			return nil
		}
		if from, to := unusedMiddle(page, last); bytes.Count(page[from:to], []byte{0}) < to-from {
			stale[number] = slices.Clone(page)
			clear(stale[number][from:to])
		}
		return nil
	})
}

// isPointerMap reports whether a page of a file that can shrink is one of those that list the other pages' parents.
// Its first byte can look like a b-tree page's, so it is known by its place: before the pages that it lists.
func isPointerMap(number, pageSize int64) bool {
	const first, entrySize, lockOffset = 2, 5, 1 << 30
	stride := pageSize/entrySize + 1
	place := (number-first)/stride*stride + first
	if place == lockOffset/pageSize+1 { // SQLite never uses the page that it takes its locks on.
		place++
	}
	return number == place
}

// unusedMiddle returns the space between a b-tree page's cell pointers and its
// cells, as https://www.sqlite.org/fileformat2.html lays them out. For any other
// page the range is empty.
func unusedMiddle(page []byte, lastPage int64) (from, to int) {
	const indexInterior, tableInterior, indexLeaf, tableLeaf = 2, 5, 10, 13
	switch page[0] {
	case indexInterior, tableInterior:
		from = 12
	case indexLeaf, tableLeaf:
		from = 8
	default:
		return 0, 0
	}
	// Overflow and free-list pages begin with a page number. In a file of over
	// 33 million pages its first byte can look like a kind, and such pages are left alone.
	if int64(page[0])<<24 <= lastPage {
		return 0, 0
	}
	from += 2 * int(binary.BigEndian.Uint16(page[3:]))
	if to = int(binary.BigEndian.Uint16(page[5:])); from > to || to > len(page) {
		return 0, 0
	}
	return from, to
}
