package publishing

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/cli"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

func awaitBroadcast(t *testing.T, n *testkit.Node, id string) (b resource.Broadcast) {
	t.Helper()
	testkit.Eventually(t, "the broadcast has finished", func() bool {
		b = testkit.Must(n.Client.BroadcastProgress(t.Context(), id))(t)
		return b.Status != resource.BroadcastSpreading
	})
	return b
}

func runBroadcasts(t *testing.T, n *testkit.Node, args ...string) string {
	t.Helper()
	var out testkit.Log
	args = append(append([]string{"broadcasts"}, args...), "--url="+n.URL, "--key="+testkit.AdminKey)
	if code := cli.Run(t.Context(), args, cli.Terminal{Out: &out, Err: &out}); code != 0 {
		t.Fatalf("%v ended with %d: %s", args, code, &out)
	}
	return out.String()
}

func TestBroadcastIsStoredOnceAndKeptUntilNoneNeedsIt(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver, ctx := db.Start(testkit.Flags("--retention=3d")), testkit.NewReceiver(t), t.Context()
		listening := []string{"erases", "deleted", "keeps"}
		for _, workspace := range listening {
			s.Workspace(workspace, "standard")
			s.Endpoint(workspace, receiver.URL)
		}
		s.Workspace("deaf", "standard")
		s.Endpoint("deaf", receiver.URL, "order.*")

		for _, body := range []string{`{"type":"a"}`, `{"type":"delivery.failing","data":1}`,
			`{"type":"a","data":1,"uid":"u"}`, `{"type":"a","data":1,"callback_url":"` + receiver.URL + `"}`} {
			testkit.Equal(t, body, s.Call("POST", "/v1/events/broadcast", body).Status, http.StatusUnprocessableEntity)
		}

		// The first is stored as it is. The second is compressed, and too large for a lane to read with its deliveries.
		small, large := testkit.FragileData, testkit.OrderData(40<<10)
		event := resource.BroadcastInput{Type: "terms.changed", Subject: "terms", Data: []byte(small), Tags: []string{"legal"}}
		ids := make([]string, 4)
		var racing sync.WaitGroup
		for i := range ids {
			racing.Go(func() {
				b, err := s.Client.Broadcast(ctx, "once", event)
				if ids[i] = b.ID; err != nil {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		testkit.Equal(t, "the ids under one key", ids, []string{ids[0], ids[0], ids[0], ids[0]})
		event.Data = []byte(large)
		testkit.Refused(t, testkit.ErrorOf(s.Client.Broadcast(ctx, "once", event)), http.StatusConflict)
		runBroadcasts(t, s.Node, "send", event.Type, large, "--subject=terms")
		s.Workspace("late", "standard")

		b := awaitBroadcast(t, s.Node, testkit.All(t, s.Client.Broadcasts(ctx))[0].ID)
		testkit.Equal(t, "workspaces, published, refused and deliveries", []int{b.Workspaces, b.Published, b.Refused, b.Deliveries}, []int{4, 4, 0, 3})
		testkit.Equal(t, "finished lines in the list", strings.Count(runBroadcasts(t, s.Node), "4 of 4"), 2)
		testkit.Equal(t, "the later workspace's events", len(testkit.All(t, s.Client.Events(ctx, "late"))), 0)
		testkit.Equal(t, "events that hold data of their own", db.Count("events WHERE length(data) > 40"), 0)
		testkit.Equal(t, "tagged events", len(testkit.All(t, s.Client.SearchEvents(ctx, "deaf", resource.EventQuery{Tag: "legal"}))), 1)
		expectIntact := func(requests []testkit.Request, copies int) {
			t.Helper()
			var bodies strings.Builder
			for _, r := range requests {
				bodies.Write(r.Body)
			}
			testkit.Equal(t, "copies of each payload",
				[]int{strings.Count(bodies.String(), small), strings.Count(bodies.String(), large)}, []int{copies, copies})
		}
		expectIntact(receiver.Wait(6), 3)
		s.WaitDeliveries("erases", resource.Delivered, 2)

		testkit.Must(s.Client.EraseSubject(ctx, "erases", "terms"))(t)
		testkit.Check(t, s.Client.DeleteWorkspace(ctx, "deleted"))
		testkit.AwaitRows(t, db, "broadcast_events", 4)
		for _, d := range s.WaitDeliveries("keeps", resource.Delivered, 2) {
			testkit.Must(s.Client.Resend(ctx, "keeps", d.ID))(t)
		}
		expectIntact(receiver.Wait(8)[6:], 1)
		s.WaitDeliveries("keeps", resource.Delivered, 4)

		for _, workspace := range []string{"keeps", "deaf"} {
			testkit.Check(t, s.Client.EraseEvent(ctx, workspace, testkit.All(t, s.Client.Events(ctx, workspace))[0].ID))
		}
		testkit.AwaitRows(t, db, "broadcast_payloads", 1)
		s.Clock.Advance(4 * 24 * time.Hour)
		testkit.AwaitRows(t, db, "broadcast_events", 0)
		testkit.AwaitRows(t, db, "broadcast_payloads", 0)
		s.Clock.Advance(time.Hour) // A record goes with the first tidying after its payload.
		testkit.AwaitRows(t, db, "broadcasts", 0)
	})
}

func TestBroadcastReachesEachWorkspaceOnceThroughAKill(t *testing.T) {
	t.Parallel()
	const workspaces, misfit = 240, 170
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		p, ctx := db.StartProcess(testkit.Flags("--lease=3s")), t.Context()
		endpoint := resource.ImportedEndpoint{ID: "e", EndpointInput: resource.EndpointInput{
			Destination: &resource.Destination{Type: resource.DestinationFeed}, EventTypes: []string{"*"}, SigningSecret: new(signature.NewSecret())}}
		var in resource.Import
		for i := range workspaces {
			w := resource.ImportedWorkspace{Workspace: fmt.Sprint("w", i), Endpoints: []resource.ImportedEndpoint{endpoint}}
			if w.Profile = new("standard"); i == misfit {
				w.Profile = new("flat") // It takes only objects.
			}
			in.Workspaces = append(in.Workspaces, w)
		}
		testkit.Must(p.Client.Import(ctx, in))(t)

		// While its refusal cannot be stored, a broadcast stops at the turn of that workspace.
		mend := db.FailInserts("broadcast_refusals")
		stopHalfWay := func(eventType string) (b resource.Broadcast) {
			b = testkit.Must(p.Client.Broadcast(ctx, "", resource.BroadcastInput{Type: eventType, Data: []byte("[]")}))(t)
			testkit.Eventually(t, "it has begun", func() bool { return db.Count("events WHERE type = '"+eventType+"'") > 0 })
			return b
		}
		cancelled := stopHalfWay("cancelled")
		runBroadcasts(t, p.Node, "cancel", cancelled.ID)
		cancelled = awaitBroadcast(t, p.Node, cancelled.ID)
		killed := stopHalfWay("killed")
		p.Kill()
		mend()
		if reached := db.Count("events WHERE type = 'killed'"); reached > misfit {
			t.Fatalf("it had reached %d workspaces before the kill", reached)
		}

		p.Restart()
		if db.IsPostgres() {
			db.StartProcess(testkit.Flags("--lease=3s"))
		}
		b := awaitBroadcast(t, p.Node, killed.ID)
		testkit.Equal(t, "published, refused and deliveries", []int{b.Published, b.Refused, b.Deliveries}, []int{workspaces - 1, 1, workspaces - 1})
		testkit.Equal(t, "its events", db.Count("events WHERE type = 'killed'"), workspaces-1)
		testkit.Equal(t, "their workspaces", db.Int(`SELECT count(DISTINCT workspace) FROM hookline.events WHERE type = 'killed'`), workspaces-1)
		testkit.Equal(t, "the cancelled one's status", cancelled.Status, resource.BroadcastCancelled)
		testkit.Equal(t, "its events", db.Count("events WHERE type = 'cancelled'"), cancelled.Published)
		testkit.Equal(t, "deliveries", db.Count("deliveries"), b.Published+cancelled.Published)
		testkit.Equal(t, "second numbers", db.Count("deliveries WHERE sequence = 2"), cancelled.Published)
		if refusals := runBroadcasts(t, p.Node, "refusals", b.ID); !strings.Contains(refusals, fmt.Sprint("w", misfit)) || !strings.Contains(refusals, `"flat"`) {
			t.Errorf("the refusals do not name the workspace and its profile:\n%s", refusals)
		}
	})
}
