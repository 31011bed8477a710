package sqldb

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/clock"
)

// The file is long enough for several pointer maps, and for each pass of a scrub to take two turns.
func TestAFileShrinksOnlyAfterItsScrubAndStaysIntact(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	db, err := Open(ctx, Options{Dir: t.TempDir(), Clock: &clock.Clock{}, Log: slog.New(slog.DiscardHandler)})
	check(err)
	defer db.Close()
	check(db.Migrate(ctx, false))
	sweep := func(step func(Tx) bool) (err error) {
		for more := true; more && err == nil; {
			err = db.Transact(ctx, time.Minute, func(tx Tx) error {
				more = step(tx)
				return nil
			})
		}
		return err
	}
	shrink := func() fileSpace {
		for more := true; more; {
			more, err = db.Shrink(ctx, sweep)
			check(err)
		}
		space, err := db.Read(ctx).fileSpace()
		check(err)
		return space
	}
	check(sweep(func(tx Tx) bool {
		tx.Exec(`CREATE TABLE notes (id INTEGER PRIMARY KEY, body BLOB)`)
		for id := range 36 {
			tx.Exec(`INSERT INTO notes VALUES ($1, zeroblob(1 << 20))`, id)
		}
		tx.Exec(`DELETE FROM notes WHERE id < 35`)
		tx.NoteErasure(time.Now())
		return false
	}))

	full, err := db.Read(ctx).fileSpace()
	check(err)
	for range scrubPasses {
		check(db.Scrub(ctx))
		if size := shrink().total >> 20; size != full.total>>20 {
			t.Errorf("the file has %d MiB during a scrub, want the %d that it had", size, full.total>>20)
		}
	}
	check(db.Scrub(ctx))
	// What is in use includes a page for each table and index, so it grows with the schema.
	if space := shrink(); space.free > keptFreeBytes || space.free < keptFreeBytes-256<<10 || space.total-space.free > 3<<20 {
		t.Errorf("the file has %d KiB with %d free, want its row, its schema and 8 MiB to spare", space.total>>10, space.free>>10)
	}
	faults, err := Column[string](db.Read(ctx).Query(`SELECT * FROM pragma_integrity_check`))
	if check(err); !slices.Equal(faults, []string{"ok"}) {
		t.Errorf("integrity_check: %v", faults)
	}
}

func TestCompactingFollowsALink(t *testing.T) {
	opts := Options{Dir: t.TempDir(), Clock: &clock.Clock{}, Log: slog.New(slog.DiscardHandler)}
	db, err := Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	link, target := filepath.Join(opts.Dir, SQLiteFile), filepath.Join(t.TempDir(), "elsewhere.db")
	if err := errors.Join(db.Migrate(t.Context(), false), db.Close(), os.Rename(link, target)); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Skip("this system makes no links:", err)
	}
	if _, _, err := Compact(t.Context(), opts, func(int64, int64) {}); err != nil {
		t.Fatal(err)
	}
	if got, err := os.Readlink(link); got != target {
		t.Errorf("the link leads to %q (%v)", got, err)
	}
}
