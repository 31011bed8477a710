package sqldb

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

// SQLiteFile is the database's name in the data folder.
const SQLiteFile = "hookline.db"

// sqliteLayout is that of a new file, and lets it shrink. About half a row of each page goes unused, so SQLite's
// usual 4 KiB would waste a quarter of the room for events. Larger pages save little more, and are written in full.
const sqliteLayout = `PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL`

// sqliteEngine is one writing connection, taken in turns, and a pool of readers.
type sqliteEngine struct {
	path     string
	pageSize int
	folder   *flock.Flock
	pools    []*sql.DB
	turn     chan struct{} // held by the one transaction; first come, first served
	conn     *sql.Conn
	writer   *sqliteSession
	bulks    bulkStatements
	readers  *statements
	queues   *statements
	monitors *statements

	checkpointer *sql.DB
	written      wake.Signal
	scrub        scrubbing
	advised      sync.Once // that the file needs compacting
}

func openSQLite(ctx context.Context, opts Options) (_ engine, err error) {
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, err
	}
	e := &sqliteEngine{path: filepath.Join(dir, SQLiteFile), folder: flock.New(filepath.Join(dir, "lock")), turn: make(chan struct{}, 1)}
	defer func() {
		if err != nil {
			err = errors.Join(err, e.Close())
		}
	}()
	if err := e.claimFolder(opts.Visitor); err != nil {
		return nil, err
	}
	if !opts.Visitor {
		if err := markIfBackup(ctx, e.path); err != nil {
			return nil, fmt.Errorf("open %s: %w", e.path, err)
		}
	}
	// As durable as fsync, and spares a journal write. Not every system has it.
	_, _ = sqlite.Fdatasync(true)

	writer := e.pool(1, "synchronous(FULL)", "fullfsync(ON)", "secure_delete(ON)", "temp_store(MEMORY)",
		"cache_size(-16384)", fmt.Sprintf("journal_size_limit(%d)", maxWAL/2))
	if e.conn, err = writer.Conn(ctx); err == nil {
		err = e.prepareFile(ctx, opts.Visitor)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", e.path, err)
	}
	e.writer = &sqliteSession{statements: statements{prepare: e.conn.PrepareContext}, conn: e.conn, synced: true}
	e.bulks = bulkStatements{}
	e.readers = &statements{prepare: e.pool(6, "query_only(ON)").PrepareContext}
	// A query here is all computing, so a thousand lanes that ask at once would take every core.
	e.queues = &statements{prepare: e.pool(max(share.Processors()/2, 1), "query_only(ON)").PrepareContext}
	e.monitors = &statements{prepare: e.pool(1, "query_only(ON)").PrepareContext}
	e.checkpointer = e.pool(1, "synchronous(FULL)", "fullfsync(ON)")
	e.written = wake.NewSignal()
	return e, nil
}

// prepareFile gives a new file its layout, which must come before anything is written.
func (e *sqliteEngine) prepareFile(ctx context.Context, visitor bool) error {
	var pages int
	if err := e.conn.QueryRowContext(ctx, "PRAGMA page_count").Scan(&pages); err != nil {
		return err
	}
	if pages == 0 {
		if _, err := e.conn.ExecContext(ctx, sqliteLayout); err != nil {
			return err
		}
	}
	if err := e.conn.QueryRowContext(ctx, "PRAGMA page_size").Scan(&e.pageSize); err != nil {
		return err
	}
	if visitor { // A visitor leaves the mode alone, since it is what tells a backup.
		return nil
	}
	_, err := e.conn.ExecContext(ctx, fmt.Sprintf("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = %d",
		3*usualWAL/e.pageSize))
	return err
}

func (e *sqliteEngine) claimFolder(visitor bool) error {
	dir := filepath.Dir(e.path)
	if visitor {
		if err := CheckNotMoved(dir); err != nil {
			return err
		}
		if _, err := os.Stat(e.path); err != nil {
			return fmt.Errorf("no database in %s; name the server's folder with --data: %w", dir, err)
		}
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if locked, err := e.folder.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another server is using the data folder %s; stop it, or choose another folder with --data", dir)
	}
	if err := CheckNotMoved(dir); err != nil { // A transfer holds the lock until it has marked the folder.
		return err
	}
	// A compaction that was killed has left a copy, which no erasure would reach.
	if err := os.Remove(e.target() + compactedSuffix); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(e.path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// Hold keeps servers off the folder of a SQLite database that was opened as a visitor, until it is closed.
func (db *DB) Hold() (held bool, err error) { return db.engine.(*sqliteEngine).folder.TryLock() }

// openSQLiteFile takes an absolute path.
func openSQLiteFile(path string, pragmas ...string) *sql.DB {
	query := url.Values{"_pragma": append(pragmas, "busy_timeout(5000)")}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	db, _ := sql.Open("sqlite", dsn.String()) // This fails only for an unknown driver.
	return db
}

func (e *sqliteEngine) pool(size int, pragmas ...string) *sql.DB {
	db := openSQLiteFile(e.path, pragmas...)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	e.pools = append(e.pools, db)
	return db
}

func (e *sqliteEngine) Shared() bool      { return false }
func (e *sqliteEngine) LocalIP() net.IP   { return net.IPv4(127, 0, 0, 1) }
func (e *sqliteEngine) Writers() int      { return 1 }
func (e *sqliteEngine) Plain() *sql.DB    { return e.pool(1) }
func (e *sqliteEngine) reader() executor  { return e.readers }
func (e *sqliteEngine) queue() executor   { return e.queues }
func (e *sqliteEngine) monitor() executor { return e.monitors }

// A commit writes dozens of pages however little it holds, so a larger one is worth a wait.
func (e *sqliteEngine) GatherTime() time.Duration { return 5 * time.Millisecond }

// takeTurn runs fn with the writing connection to itself. Once begun, fn is not
// cancelled: an interrupted statement would cost the connection.
func (e *sqliteEngine) takeTurn(ctx context.Context, fn func(context.Context) error) error {
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return Unavailable(ctx.Err())
	}
	defer func() { <-e.turn }()
	return fn(context.Background())
}

func (e *sqliteEngine) transact(ctx context.Context, synced bool, fn func(context.Context, executor) error) error {
	defer e.written.Raise()
	return e.takeTurn(ctx, func(ctx context.Context) error { return bracket(ctx, e.writer, synced, fn) })
}

// With one transaction at a time and one node, these have nothing to do.
func (e *sqliteEngine) lock(Tx, string)                  {}
func (e *sqliteEngine) prepareSchema(Tx)                 {}
func (e *sqliteEngine) Identify(webhook.NodeID)          {}
func (e *sqliteEngine) Evict(Conn, webhook.NodeID) error { return nil }
func (e *sqliteEngine) Reconnect()                       {}
func (e *sqliteEngine) Hint(Hint)                        {}

func (e *sqliteEngine) list(values any) any {
	if blobs, ok := values.([][]byte); ok {
		values = webhook.Map(blobs, hex.EncodeToString)
	}
	return ToJSON(values)
}

func (e *sqliteEngine) Conflicted(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlite3.SQLITE_CONSTRAINT
}

func (e *sqliteEngine) Close() error { return errors.Join(e.disconnect(), e.folder.Close()) }

func (e *sqliteEngine) disconnect() (err error) {
	if e.writer != nil {
		e.writer.close()
		err = errors.Join(e.conn.Raw(func(any) error { return e.bulks.close() }), e.conn.Close())
		e.writer = nil
	}
	for _, pool := range e.pools {
		err = errors.Join(err, pool.Close())
	}
	return err
}
