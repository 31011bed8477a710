package store

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hookline/hookline/internal/webhook"
)

func TestRowsAreRelayedOnceByRivalNodes(t *testing.T) {
	t.Parallel()
	opts := emptySchema(t)
	nodes := []*SteppedNode{NewSteppedNode(t, opts), NewSteppedNode(t, opts), NewSteppedNode(t, opts)}
	relayed := make(chan int, len(nodes))
	var batches [][]*OutboxRow
	for _, n := range nodes { // each finds five more than the last
		n.Exec(`SELECT hookline.publish('w', 'e', n::text) FROM generate_series(1, 5) n`)
		rows, err := n.Outbox(t.Context(), []string{"w"}, 100, 100)
		NoError(t, err)
		for _, row := range rows {
			row.Publication = steppedPublication()
			row.Publication.Event.Subject = fmt.Sprint(row.ID)
		}
		batches = append(batches, rows)
	}
	for i, n := range nodes {
		go func() {
			rows, err := n.Relay(t.Context(), batches[i])
			if err != nil {
				t.Error(err)
			}
			relayed <- len(rows)
		}()
	}
	if total := <-relayed + <-relayed + <-relayed; total != 15 {
		t.Errorf("%d rows were relayed, want 15", total)
	}
	nodes[0].Expect(15, `SELECT count(*) FROM hookline.events`)
	nodes[0].Expect(15, `SELECT count(*) FROM hookline.deliveries WHERE subject = position::text`)
}

func TestNeitherLargeNorSmallFirstRowsAreKeptOut(t *testing.T) {
	t.Parallel()
	n := NewSteppedNode(t, emptySchema(t))
	var workspaces []string
	for i, size := range []int{1 << 20, 900_000, 900_000, 900_000, 900_000, 900_000, 900_000, 1} {
		workspaces = append(workspaces, fmt.Sprint("w", i))
		n.Exec(fmt.Sprintf(`SELECT hookline.publish('w%d', 'e', repeat('1', %d))`, i, size))
	}
	rows, err := n.Outbox(t.Context(), workspaces, 1<<20, 100)
	NoError(t, err)
	var got []string
	for _, row := range rows {
		got = append(got, row.Workspace)
	}
	if want := []string{"w0", "w1", "w2", "w3", "w4", "w7"}; !slices.Equal(got, want) {
		t.Errorf("the rows are of %v, want %v", got, want)
	}
}

// The purge finds a row by its workspace's number, which the deleted workspace's name no longer leads to.
func TestMessageRefusedAfterItsWorkspaceIsDeletedStaysThatWorkspaces(t *testing.T) {
	OnEngines(t, func(t *testing.T, opts Options) {
		n, ctx := NewSteppedNode(t, opts), t.Context()
		n.Exec(`INSERT INTO hookline.workspaces (id, public_id, name, profile, endpoint_limit, allowed_networks)
			VALUES (7, 'gone', '', '', 0, '[]')`)
		NoError(t, n.SetAside(ctx, []*OutboxRow{{Workspace: "gone", Intake: "orders", MessageID: []byte("a")}}))
		n.Exec(`UPDATE hookline.workspaces SET public_id = NULL, deleted_at = 1 WHERE id = 7`)

		rows, err := n.Outbox(ctx, []string{"gone"}, 100, 100)
		NoError(t, err)
		for _, row := range rows {
			row.Refusal, _ = webhook.ProblemOf(webhook.NotFound("workspace"))
		}
		_, err = n.Relay(ctx, rows)
		NoError(t, err)
		n.Expect(1, `SELECT count(*) FROM hookline.outbox WHERE refused_at > 0 AND workspace = 7`)
	})
}

func TestADeletedWorkspacesMessageIsNotPublishedInTheNextToTakeItsID(t *testing.T) {
	OnEngines(t, func(t *testing.T, opts Options) {
		n, ctx := NewSteppedNode(t, opts), t.Context()
		const create = `INSERT INTO hookline.workspaces (id, public_id, name, profile, endpoint_limit, allowed_networks)
			VALUES ($1, 'acme', '', '', 0, '[]')`
		setAside := func(subject string) {
			NoError(t, n.SetAside(ctx, []*OutboxRow{
				{Workspace: "acme", Intake: "orders", MessageID: []byte(subject), Event: webhook.Event{Subject: subject}}}))
		}
		n.Exec(create, 7)
		setAside("old")
		n.Exec(`UPDATE hookline.workspaces SET public_id = NULL, deleted_at = 1 WHERE id = 7`)
		n.Exec(create, 1)
		setAside("new")

		rows, err := n.Outbox(ctx, []string{"acme"}, 100, 100)
		NoError(t, err)
		for _, row := range rows {
			row.Publication = steppedPublication()
			row.Publication.Event.Subject = row.Event.Subject
		}
		_, err = n.Relay(ctx, rows)
		NoError(t, err)
		n.Expect(0, `SELECT count(*) FROM hookline.events WHERE subject = 'old'`)
		n.Expect(1, `SELECT count(*) FROM hookline.events WHERE subject = 'new'`)
		n.Expect(0, `SELECT count(*) FROM hookline.outbox`)
	})
}
