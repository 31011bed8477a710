package sqldb

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/clock"
)

// A scrub writes raw pages, so it runs here beside random writes that split, merge and free them.
func TestScrubbingUnderLoadKeepsTheFileIntact(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Error(err)
				}
			}
			ctx := t.Context()
			dir := t.TempDir()
			db, err := Open(ctx, Options{Dir: dir, Clock: &clock.Clock{}, Log: slog.New(slog.DiscardHandler)})
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			check(db.Migrate(ctx, false))
			write := func(fn func(Tx)) {
				check(db.Transact(ctx, CallTimeout, func(tx Tx) error {
					fn(tx)
					return nil
				}))
			}
			write(func(tx Tx) {
				tx.Exec(`CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); CREATE INDEX notes_by_body ON notes (body)`)
			})

			var loaded atomic.Bool
			var scrubber sync.WaitGroup
			scrubber.Go(func() {
				for !loaded.Load() {
					_ = db.Scrub(ctx) // A checkpoint that finds the file busy is tried again.
					time.Sleep(time.Millisecond)
				}
			})
			random := rand.New(rand.NewPCG(seed, 0))
			kept := map[int]string{}
			for round := range 40 {
				write(func(tx Tx) {
					for i := range 40 {
						id := random.IntN(400)
						delete(kept, id)
						tx.Exec(`DELETE FROM notes WHERE id = $1`, id)
						if random.IntN(3) > 0 {
							kept[id] = fmt.Sprintf("note-%d-%d-", round, i) + strings.Repeat("x", random.IntN(1<<random.IntN(14)))
							tx.Exec(`INSERT INTO notes VALUES ($1, $2)`, id, kept[id])
						}
					}
					tx.NoteErasure(time.Now())
				})
			}
			loaded.Store(true)
			scrubber.Wait()
			for waiting := 1; waiting > 0 && !t.Failed(); {
				check(db.Scrub(ctx))
				check(db.Read(ctx).Query(`SELECT count(*) FROM settings WHERE name = $1`, settingErased).Scan(&waiting))
			}

			faults, err := Column[string](db.Read(ctx).Query(`SELECT * FROM pragma_integrity_check`))
			if check(err); !slices.Equal(faults, []string{"ok"}) {
				t.Errorf("integrity_check: %v", faults)
			}
			bodies, err := Column[string](db.Read(ctx).Query(`SELECT body FROM notes ORDER BY body`))
			if check(err); !slices.Equal(bodies, slices.Sorted(maps.Values(kept))) {
				t.Error("the rows differ from those written")
			}
			file, err := os.ReadFile(filepath.Join(dir, SQLiteFile))
			check(err)
			for round := range 40 {
				for i := range 40 {
					mark := fmt.Sprintf("note-%d-%d-", round, i)
					live := slices.ContainsFunc(bodies, func(body string) bool { return strings.HasPrefix(body, mark) })
					if !live && bytes.Contains(file, []byte(mark)) {
						t.Errorf("%s was deleted, and is still in the file", mark)
					}
				}
			}
		})
	}
}

func TestScrubFindsACopyThatHasMovedBehindIt(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	dir := t.TempDir()
	db, err := Open(ctx, Options{Dir: dir, Clock: &clock.Clock{}, Log: slog.New(slog.DiscardHandler)})
	must(err)
	defer db.Close()
	must(db.Transact(ctx, CallTimeout, func(tx Tx) error {
		tx.Exec(`CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT); CREATE TABLE notes (body BLOB)`)
		tx.Exec(`INSERT INTO notes VALUES (zeroblob($1))`, (scrubPages+2*scrubStep)*8192) // It takes more than a turn.
		tx.NoteErasure(time.Now())
		return nil
	}))
	must(db.Scrub(ctx))

	const mark = "a stray copy"
	must(db.Transact(ctx, CallTimeout, func(tx Tx) error {
		var number int64
		var page []byte
		tx.Keep(tx.Query(`SELECT pgno, data FROM sqlite_dbpage
			WHERE pgno = (SELECT rootpage FROM sqlite_schema WHERE name = 'notes')`).Scan(&number, &page))
		from, _ := unusedMiddle(page, scrubPages)
		copy(page[from+100:], mark)
		tx.Exec(`UPDATE sqlite_dbpage SET data = $2 WHERE pgno = $1`, number, page)
		return nil
	}))
	for waiting := 1; waiting > 0; {
		must(db.Scrub(ctx))
		must(db.Read(ctx).Query(`SELECT count(*) FROM settings`).Scan(&waiting))
	}
	must(db.engine.(*sqliteEngine).checkpoint(ctx))
	file, err := os.ReadFile(filepath.Join(dir, SQLiteFile))
	if must(err); bytes.Contains(file, []byte(mark)) {
		t.Error("the copy is still in the file")
	}
}
