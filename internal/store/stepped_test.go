package store

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/testdb"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// OnEngines runs a test on an empty database of each kind.
func OnEngines(t *testing.T, test func(*testing.T, Options)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, emptyFolder(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, emptySchema(t))
	})
}

func emptyFolder(t *testing.T) Options {
	ring, err := keyring.Parse([]string{keyring.NewKey()})
	NoError(t, err)
	return Options{Lease: time.Hour, Keys: ring,
		Options: sqldb.Options{Dir: t.TempDir(), Clock: &clock.Clock{}, Log: slog.New(slog.DiscardHandler)}}
}

func emptySchema(t *testing.T) Options {
	opts := emptyFolder(t)
	opts.URL, opts.Schema = testdb.Postgres(t)
	return opts
}

func NoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SteppedNode is a node with no goroutines, whose every step a test takes itself.
type SteppedNode struct {
	*Store
	t        *testing.T
	assigned []Assignment
	recorded []*Result
}

func NewSteppedNode(t *testing.T, opts Options) *SteppedNode {
	s, err := Open(t.Context(), opts)
	NoError(t, err)
	t.Cleanup(func() { NoError(t, s.Close()) })
	n := &SteppedNode{Store: s, t: t}
	s.writer.dispatcher, s.writer.shards = n, s.writer.shards[:1]
	NoError(t, s.join(t.Context()))
	n.catchUp()
	return n
}

func (n *SteppedNode) Running() bool                            { return true }
func (n *SteppedNode) Releases([]webhook.WorkspaceID) []Release { return nil }
func (n *SteppedNode) Committed(results []*Result, assignments []Assignment) {
	n.recorded, n.assigned = append(n.recorded, results...), append(n.assigned, assignments...)
}

// catchUp looks once, and trusts what it saw however long the test then takes.
func (n *SteppedNode) catchUp() {
	NoError(n.t, n.look(n.t.Context()))
	n.node.currentUntil.Store(math.MaxInt64)
}

// step commits whatever waits.
func (n *SteppedNode) step() {
	b, _ := n.writer.shards[0].take(n.writer.pacer, false)
	n.commitTaken(b)
}

// SteppedLane is a callback lane, which needs no endpoint. Its workspace's home is the oldest node.
const SteppedLane = -6

func steppedPublication() *Publication {
	return &Publication{Workspace: &webhook.Workspace{ID: 1}, Event: &webhook.Event{Type: "e", Data: []byte("{}")},
		Deliveries: []*webhook.Delivery{{Lane: SteppedLane, Kind: resource.KindCallback, Status: resource.Pending}}}
}

// publish returns the id of a new delivery in SteppedLane.
func (n *SteppedNode) publish() (delivery webhook.DeliveryID, err error) {
	r := newRequest(steppedPublication())
	NoError(n.t, n.writer.enqueue(r))
	n.step()
	return r.publications[0].Deliveries[0].ID, r.err
}

// Finish records a first attempt, made under the given node id.
func (n *SteppedNode) Finish(delivery webhook.DeliveryID, node webhook.NodeID, status resource.Status) {
	attempt := &webhook.Attempt{StartedAt: n.Now(), Outcome: webhook.Outcome{StatusCode: 200}}
	if status != resource.Delivered {
		attempt.StatusCode, attempt.Cause = 500, webhook.CauseStatus
	}
	n.Record(&Result{Lane: SteppedLane, Delivery: delivery, Node: node, Status: status, Attempts: 1, Step: 1, Attempt: attempt}, true)
	n.step()
}

func (n *SteppedNode) Exec(statement string, args ...any) {
	n.t.Helper()
	_, err := n.Store.Exec(n.t.Context(), statement, args...)
	NoError(n.t, err)
}

// Expect checks the one number that a query selects.
func (n *SteppedNode) Expect(want int64, query string, args ...any) {
	n.t.Helper()
	var got int64
	NoError(n.t, n.db.Read(n.t.Context()).Query(query, args...).Scan(&got))
	if got != want {
		n.t.Errorf("%s: got %d, want %d", query, got, want)
	}
}

// loseNextCommit has the next transaction commit, and then report that the link failed.
func (n *SteppedNode) loseNextCommit() {
	n.transact = func(ctx context.Context, timeout time.Duration, fn func(sqldb.Tx) error) error {
		if err := n.db.Transact(ctx, timeout, fn); err != nil {
			return err
		}
		n.transact = n.db.Transact
		return sqldb.Unavailable(errors.New("the response to COMMIT was lost"))
	}
}

// indexLog brings the log's indexes up to date, as a reader would.
func (n *SteppedNode) indexLog(ctx context.Context) error {
	_, err := n.db.ReadLog(ctx)
	return err
}

// CatchUp reads the list of changes, for tests outside the package.
func (n *SteppedNode) CatchUp() { n.catchUp() }

// Caches reports whether the node holds the workspace, and the source, with an id.
func (n *SteppedNode) Caches(id string) (workspace, source bool) {
	return n.cache.lookup(workspaceKey(id)) != nil, n.cache.lookup(SourceKey(id)) != nil
}
