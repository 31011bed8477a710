package store

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// maxClaims bounds how many lanes one commit takes. They all begin to work as it ends.
const maxClaims = 64

// Dispatcher sends the deliveries of the lanes that this node owns. The writer, or a
// workspace's holder, calls it between a lane's commits, so its methods must not wait for the store.
type Dispatcher interface {
	// Running reports whether it takes lanes, which it does until it begins to stop.
	Running() bool
	// Releases returns the lanes that it has let go and not yet returned, except those of some workspaces.
	Releases(except []webhook.WorkspaceID) []Release
	// Committed reports results that are on disk or were fenced out, and new work.
	Committed([]*Result, []Assignment)
}

// Assignment is work in a lane that this node owns.
type Assignment struct {
	Lane      webhook.LaneID
	Workspace webhook.WorkspaceID
	Node      webhook.NodeID // the id under which it is owned
	// DueAt, if set, is when work that waits in the database may first be due.
	DueAt time.Time
	// Delivery, if set, has just been stored. It need not be read back as long
	// as Planned, which it was made from, is still the workspace's state.
	Delivery *webhook.Delivery
	Planned  *webhook.Workspace
}

// Release gives up a lane that has nothing in flight.
type Release struct {
	Lane      webhook.LaneID
	Workspace webhook.WorkspaceID
	Node      webhook.NodeID
	DueAt     time.Time // when it next has work; zero for never
}

// asOwner returns the id under which this node owns lanes, and whether it may take more.
func (s *Store) asOwner(ctx context.Context) (node webhook.NodeID, mayTake bool) {
	paused, err := s.Paused(ctx) // This may wait while the node joins again.
	return s.Node(), err == nil && !paused && s.writer.dispatcher.Running()
}

// dueLanes selects lanes with due work that this node owns or should take. Its
// cost does not depend on how many deliveries wait in them.
func (s *Store) dueLanes(c sqldb.Conn, limit int) sqldb.Query {
	m := s.node.membership.Load()
	return c.Query(`SELECT id FROM hookline.lanes
		WHERE due_at > 0 AND due_at <= $1 AND (owner = $2 OR owner = 0 AND `+homeSQL(`$3`)+` = $4)
			AND NOT workspace = ANY($6)
		ORDER BY due_at LIMIT $5`, s.Now(), m.id, len(m.homes), m.index(), limit, s.writer.pacer.held())
}

func (t *Tx) release(releases []Release, node webhook.NodeID) {
	for _, r := range releases {
		if lane := t.ledger[r.Lane]; lane != nil && lane.owner == node && r.Node == node {
			lane.owner = 0
			lane.wake(r.DueAt)
		}
	}
}

// assign takes what lanes it may, and returns the work for this node's
// dispatcher. Work in other lanes stays marked as due, for their owners to find.
func (t *Tx) assign(
	node webhook.NodeID, mayTake bool, claims []webhook.LaneID, recount bool, stored []*Publication,
) (assignments []Assignment) {
	own := func(lane *laneRow) bool {
		if lane != nil && lane.owner == 0 && mayTake && t.store.Home(lane.workspace) {
			lane.owner = node
		}
		return lane != nil && lane.owner == node
	}
	handOver := func(lane *laneRow, d *webhook.Delivery, planned *webhook.Workspace) {
		assignments = append(assignments, Assignment{lane.id, lane.workspace, node, lane.dueAt, d, planned})
		lane.dueAt = time.Time{}
	}
	for _, id := range claims {
		if lane := t.ledger[id]; own(lane) {
			if recount {
				lane.wake(t.now)
			}
			handOver(lane, nil, nil)
		}
	}
	for _, p := range stored {
		for _, d := range p.Deliveries {
			switch lane := t.ledger[d.Lane]; {
			case d.Status.Finished():
			case own(lane):
				handOver(lane, d, p.Workspace)
			default:
				lane.wake(d.DueAt)
			}
		}
	}
	return assignments
}

// AskToRelease makes the writer collect the dispatcher's releases soon.
func (s *Store) AskToRelease() {
	s.writer.shards[0].add(func(b *batch) { b.claim, b.wide = true, true })
}
