package store

import (
	"context"
	"database/sql"
	"regexp"
	"time"
)

// engine is all that differs between SQLite and PostgreSQL.
type engine interface {
	// shared reports whether other nodes may be using the database.
	shared() bool
	// writers is how many batches are best committed at once.
	writers() int
	// gatherTime is how long a busy writer may wait for its next batch to grow.
	gatherTime() time.Duration
	// writesPages reports whether a commit costs as much for one row in a page as for all of them.
	writesPages() bool
	// reader runs queries outside any transaction. Monitor does too, on
	// connections that slow queries cannot use up.
	reader() executor
	monitor() executor
	// queue is reader for the few queries that lanes repeat, which it plans once.
	queue() executor
	// transact runs fn in a transaction that is on disk when it returns nil.
	transact(ctx context.Context, fn func(context.Context, executor) error) error
	// lock makes the transaction wait for others that have taken the same name.
	lock(c conn, name string) error
	// prepareSchema readies a transaction for running migrations.
	prepareSchema(c conn) error
	// writeRows runs a bulk statement. Its error may come with the next statement, or the commit.
	writeRows(c conn, b *bulk, rows [][]any) error
	// list turns a slice into the argument of "= ANY($n)".
	list(values any) any
	// conflicted reports whether err came from a race with another transaction,
	// or from what was written. Nothing was stored, and the database is well.
	conflicted(err error) bool

	// identify names this process to the database, and evict cuts off a dead
	// node that still holds locks there.
	identify(node int64)
	evict(c conn, node int64) error
	// hint tells other nodes to look now. It may be lost: they also poll.
	hint(h hint)
	// run does the engine's background work until ctx ends.
	run(ctx context.Context, hinted func(hint))
	close() error
}

// executor runs statements, after translating them for its engine.
type executor interface {
	exec(ctx context.Context, query string, args []any) (sql.Result, error)
	query(ctx context.Context, query string, args []any) (*sql.Rows, error)
}

// session is an executor that keeps to one connection, for a transaction.
type session interface {
	executor
	commit(ctx context.Context) error
	rollback(ctx context.Context)
}

// hint is a reason for other nodes to look at the database.
type hint string

const (
	hintWork   hint = "work"
	hintChange hint = "change"
)

// enable uncomments the parts of a statement that are marked /*dialect: … */.
func enable(dialect, statement string) string {
	return regexp.MustCompile(`(?s)/\*`+dialect+`:(.*?)\*/`).ReplaceAllString(statement, "$1")
}
