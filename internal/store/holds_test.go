package store

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// Only on PostgreSQL can the writer commit beside another transaction.
func TestACommitDoesNotWaitForAnotherWorkspacesLockedLanes(t *testing.T) {
	t.Parallel()
	n := NewSteppedNode(t, emptySchema(t))
	const wide = 2
	var lanes []webhook.LaneID
	for id := range webhook.LaneID(3) {
		lanes = append(lanes, id+1)
		n.Exec(`INSERT INTO hookline.lanes (id, workspace, last_position, due_at) VALUES ($1, $2, 0, 1)`, id+1, wide)
	}
	result := &Result{Workspace: wide, Lane: lanes[0], Interrupted: true}

	endHold, _ := n.writer.hold(wide)
	NoError(t, n.Write(t.Context(), func(tx *Tx) error {
		tx.LockLanes(lanes...)
		n.Record(result, true)
		n.writer.askToClaim()
		p := steppedPublication()
		p.Workspace.PublicID = "quiet"
		r := newRequest(p)
		NoError(t, n.writer.enqueue(r))
		n.step()
		if r.err != nil || len(n.recorded) != 0 || len(n.assigned) != 1 {
			t.Errorf("the publish got %v, with %d results and %d assignments", r.err, len(n.recorded), len(n.assigned))
		}
		return nil
	}))

	endHold()
	n.step()
	if !slices.Contains(n.recorded, result) || len(n.assigned) != 1+len(lanes) || len(n.writer.pacer.holds) != 0 {
		t.Errorf("afterwards there are %d results and %d assignments", len(n.recorded), len(n.assigned))
	}
}

// widePublication has so many deliveries, all in SteppedLane, while another workspace publishes.
func (n *SteppedNode) widePublication(deliveries int) *Publication {
	n.writer.pacer.shares.NotePublish("quiet")
	p := steppedPublication()
	for len(p.Deliveries) < deliveries {
		p.Deliveries = append(p.Deliveries, new(*p.Deliveries[0]))
	}
	return p
}

func TestALargeRequestIsCommittedBesideTheShardAndHandedOver(t *testing.T) {
	t.Parallel()
	n := NewSteppedNode(t, emptySchema(t))
	first, err := n.publish()
	NoError(t, err)
	large := newRequest(n.widePublication(1000))
	result := &Result{Workspace: 1, Lane: SteppedLane, Delivery: first, Node: n.Node(), Status: webhook.Delivered}
	neighbour := newRequest(&Publication{Workspace: &webhook.Workspace{ID: 2, PublicID: "quiet"}, Event: &webhook.Event{Data: []byte("1")}})

	NoError(t, n.Write(t.Context(), func(tx *Tx) error {
		tx.LockLanes(SteppedLane) // The large request takes as long as this transaction does.
		NoError(t, n.writer.enqueue(large))
		n.writer.pacer.shares.NotePublish("quiet")
		n.step()
		for deadline := time.Now().Add(sqldb.CallTimeout); len(n.writer.pacer.held()) == 0; runtime.Gosched() {
			if time.Now().After(deadline) {
				t.Fatal("the workspace was never held")
			}
		}
		n.Record(result, true)
		NoError(t, n.writer.enqueue(neighbour))
		n.step()
		if neighbour.err != nil || neighbour.publications[0].Receipt.Event == 0 || len(n.recorded) != 0 {
			t.Errorf("the neighbour got %v, and %d results were recorded", neighbour.err, len(n.recorded))
		}
		return nil
	}))
	n.background.Wait()
	if large.err != nil || len(n.assigned) != 1+1000 || len(n.writer.pacer.holds)+len(n.writer.pacer.aside) != 0 {
		t.Errorf("the large request got %v, and there are %d assignments", large.err, len(n.assigned))
	}
	n.step()
	n.Expect(1, `SELECT count(*) FROM hookline.deliveries WHERE status = 'delivered'`)
}

func TestTheRelayHandsOverOnlyWhatItHolds(t *testing.T) {
	for deliveries, handed := range map[int]int{holdFrom - 1: 0, holdFrom: holdFrom} {
		t.Run(fmt.Sprint(deliveries), func(t *testing.T) {
			OnEngines(t, func(t *testing.T, opts Options) {
				n := NewSteppedNode(t, opts)
				_, err := n.Relay(t.Context(), []*OutboxRow{{Publication: n.widePublication(deliveries)}})
				NoError(t, err)
				if len(n.assigned) != handed || len(n.writer.pacer.holds) != 0 {
					t.Errorf("%d deliveries were handed over, want %d", len(n.assigned), handed)
				}
				n.Expect(int64(1-handed/holdFrom), `SELECT count(*) FROM hookline.lanes WHERE due_at > 0`)
			})
		})
	}
}

func TestLanesThatARelayTookInDoubtAreFoundAgain(t *testing.T) {
	OnEngines(t, func(t *testing.T, opts Options) {
		n := NewSteppedNode(t, opts)
		n.loseNextCommit()
		if _, err := n.Relay(t.Context(), []*OutboxRow{{Publication: n.widePublication(holdFrom)}}); err == nil || len(n.assigned) != 0 {
			t.Fatalf("the relay got %v, and made %d assignments", err, len(n.assigned))
		}
		n.step()
		if len(n.assigned) != 1 || n.assigned[0].Lane != SteppedLane || n.assigned[0].DueAt.IsZero() {
			t.Errorf("the assignments are %+v", n.assigned)
		}
	})
}

func TestALargeRequestThatGetsNoTurnGoesThroughItsShard(t *testing.T) {
	t.Parallel()
	n := NewSteppedNode(t, emptySchema(t))
	large := newRequest(n.widePublication(1000))
	NoError(t, n.writer.enqueue(large))
	end, _ := n.writer.hold(2)
	defer end()
	for range 2 {
		n.writer.pacer.shares.NotePublish("quiet")
		n.step()
		n.background.Wait()
	}
	if large.err != nil || !large.missedTurn || len(n.assigned) != 1000 {
		t.Errorf("the large request got %v, and there are %d assignments", large.err, len(n.assigned))
	}
}
