package dispatch

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/telemetry"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

const mib = 1 << 20

var smallServer = Limits{Memory: 128 * mib, MaxEventSize: mib, MaxInboundSize: 25 * mib}

// crowd is a fake database with many workspaces, one node, and their receivers, which accept everything.
type crowd struct {
	Store // Only what lanes call is implemented.
	destination.Kind
	t          *testing.T
	profile    *profile.Profile
	shares     *share.Shares
	dispatcher *Dispatcher

	mu         sync.Mutex
	workspaces []*webhook.Workspace // Workspace n is at index n-1.
	lanes      []*crowdLane         // Lane n is at index n-1.
	sizes      []int                // of the payload of delivery n, at index n-1
	unrecorded []*store.Result
	stalled    webhook.WorkspaceID // Its results are not written.
	refused    webhook.DeliveryID  // Nor is its result.

	open, mostOpen, bytes, mostBytes int
}

type crowdLane struct {
	id         webhook.LaneID
	workspace  webhook.WorkspaceID
	delay      time.Duration
	unfinished []webhook.DeliveryID
	dueAt      time.Time
	requests   int
}

func simulateCrowd(t *testing.T, limits Limits, test func(*testing.T, *crowd)) {
	t.Helper()
	profiles, err := profile.Load("Hookline", nil)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		log := slog.New(slog.DiscardHandler)
		metrics, err := telemetry.New(t.Context(), "", nil, log)
		if err != nil {
			t.Fatal(err)
		}
		c := &crowd{t: t, profile: profiles["standard"], shares: share.New(&clock.Clock{})}
		c.dispatcher = New(c, destination.Kinds{webhook.DestinationHTTP: c}, c.shares, limits, metrics, log)
		ctx, stop := context.WithCancel(context.Background())
		go func() {
			for ctx.Err() == nil {
				time.Sleep(commitInterval)
				c.commit()
			}
		}()
		defer func() {
			stop()
			c.dispatcher.Stop(ctx)
			time.Sleep(2 * senderIdleTime)
		}()
		test(t, c)
	})
}

// endpoints adds endpoints whose receivers take a time to respond. They come before the workspace's first delivery.
func (c *crowd) endpoints(workspace string, count int, delay time.Duration) []*crowdLane {
	w, _ := c.Workspace(context.Background(), workspace)
	c.mu.Lock()
	defer c.mu.Unlock()
	if w == nil {
		w = &webhook.Workspace{ID: webhook.WorkspaceID(len(c.workspaces) + 1), PublicID: workspace}
		c.workspaces = append(c.workspaces, w)
	}
	signing := webhook.Signing{Secret: signature.NewSecret()}
	for range count {
		l := &crowdLane{id: webhook.LaneID(len(c.lanes) + 1), workspace: w.ID, delay: delay}
		c.lanes = append(c.lanes, l)
		w.Put(&webhook.Endpoint{
			ID: l.id, Destination: webhook.DestinationHTTP, URL: "https://receiver.test/" + l.id.String(),
			Ordering: resource.OrderNone, Settings: webhook.Settings{MaxInFlight: 4}, Signing: signing,
		})
	}
	return slices.Clone(c.lanes[len(c.lanes)-count:])
}

// publish stores deliveries in each of some lanes, which find them as they would after a restart.
func (c *crowd) publish(lanes []*crowdLane, count, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range lanes {
		for range count {
			c.sizes = append(c.sizes, size)
			l.unfinished = append(l.unfinished, webhook.DeliveryID(len(c.sizes)))
		}
		l.dueAt = time.Now()
	}
}

// stall leaves a workspace's results unwritten, or with 0 nobody's.
func (c *crowd) stall(workspace webhook.WorkspaceID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalled = workspace
}

func (c *crowd) refuseLatestResult() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refused = c.unrecorded[len(c.unrecorded)-1].Delivery
}

func (c *crowd) commit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	var written []*store.Result
	c.unrecorded = slices.DeleteFunc(c.unrecorded, func(r *store.Result) bool {
		if r.Workspace == c.stalled || r.Delivery == c.refused {
			return false
		}
		if l := c.lanes[r.Lane-1]; r.Status == resource.Delivered {
			l.unfinished = slices.DeleteFunc(l.unfinished, func(id webhook.DeliveryID) bool { return id == r.Delivery })
		}
		written = append(written, r)
		return true
	})
	for _, r := range c.dispatcher.Releases(nil) {
		l := c.lanes[r.Lane-1]
		l.dueAt = wake.Earliest(l.dueAt, r.DueAt)
	}
	var assignments []store.Assignment
	for _, l := range c.lanes {
		if isDue(l.dueAt, time.Now()) {
			assignments = append(assignments, store.Assignment{Lane: l.id, Workspace: l.workspace, Node: 1, DueAt: l.dueAt})
			l.dueAt = time.Time{}
		}
	}
	c.dispatcher.Committed(written, assignments)
}

// after lets time go by, and returns how many requests some lanes have made by then.
func (c *crowd) after(d time.Duration, lanes []*crowdLane) (requests int) {
	time.Sleep(d)
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range lanes {
		requests += l.requests
	}
	return requests
}

func (c *crowd) want(d time.Duration, lanes []*crowdLane, want int) {
	c.t.Helper()
	if got := c.after(d, lanes); got != want {
		c.t.Errorf("after %s there are %d requests, want %d", d, got, want)
	}
}

// wantNoted checks that the busy workspace's waits for a resource are recorded, at most once a second.
func (c *crowd) wantNoted(lacking share.Resource, seconds int64) {
	c.t.Helper()
	if n := c.shares.Refusals()[lacking]; n == 0 || n > seconds {
		c.t.Errorf("%d waits for %s are recorded in %d seconds", n, lacking, seconds)
	}
	if throttled := c.shares.Throttled(time.Time{}); len(throttled) != 1 || throttled[0].Tenant != "busy" {
		c.t.Errorf("the throttled workspaces are %+v", throttled)
	}
}

func (c *crowd) Now() time.Time                         { return time.Now() }
func (c *crowd) Node() webhook.NodeID                   { return 1 }
func (c *crowd) Home(webhook.WorkspaceID) bool          { return c.dispatcher.running.Err() == nil }
func (c *crowd) AskToRelease()                          {}
func (c *crowd) Resign()                                {}
func (c *crowd) Close()                                 {}
func (c *crowd) Paused(context.Context) (bool, error)   { return false, nil }
func (c *crowd) PresentProfile(string) *profile.Profile { return c.profile }

func (*crowd) TransformOf(_ context.Context, e *webhook.Endpoint, _ *webhook.Delivery) (string, error) {
	return e.Transform, nil
}

func (c *crowd) ProfileVersion(context.Context, int64) (*profile.Profile, error) {
	return c.profile, nil
}

func (c *crowd) WorkspacePublicID(_ context.Context, id webhook.WorkspaceID) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.workspaces[id-1].PublicID, nil
}

func (c *crowd) Workspace(_ context.Context, id string) (*webhook.Workspace, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.workspaces, func(w *webhook.Workspace) bool { return w.PublicID == id }); i >= 0 {
		return c.workspaces[i], nil
	}
	return nil, webhook.NotFound("workspace")
}

func (c *crowd) Record(r *store.Result, _ bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unrecorded = append(c.unrecorded, r)
}

func (c *crowd) Due(_ context.Context, search store.Search) (found store.Found, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range c.lanes[search.Lane-1].unfinished {
		if slices.Contains(search.Held, id) {
			continue
		}
		if len(found.Deliveries) == search.Limit {
			found.NextDueAt = time.Now()
			break
		}
		d := store.Queued{Size: c.sizes[id-1], Delivery: &webhook.Delivery{
			ID: id, Lane: search.Lane, Kind: resource.KindEvent, Event: &webhook.Event{ID: webhook.EventID(id)},
		}}
		if d.Size > mib {
			d.Event.ContentType = "text/plain"
		}
		if d.Size <= store.SmallPayload {
			d.Event.Data = make([]byte, d.Size)
		}
		found.Deliveries = append(found.Deliveries, d)
	}
	return found, nil
}

// Payload gives a short stand-in for a large payload.
func (c *crowd) Payload(_ context.Context, event *webhook.Event) error {
	if event.Data == nil {
		event.Data = []byte("0")
	}
	return nil
}

// idHeader is spelled as the profile sends it, which Header.Get would not find.
var idHeader = "webhook-id"

func (c *crowd) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	c.mu.Lock()
	l := c.lanes[webhook.ParseID[webhook.LaneID](t.URL.Path[1:])-1]
	size := c.sizes[webhook.ParseID[webhook.DeliveryID](m.Header[idHeader][0])-1]
	l.requests++
	c.open++
	c.bytes += size
	c.mostOpen = max(c.mostOpen, c.open)
	c.mostBytes = max(c.mostBytes, c.bytes)
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.open--
		c.bytes -= size
	}()
	select {
	case <-time.After(l.delay):
		return accepted
	case <-ctx.Done():
		return ownFault
	}
}

func TestLargePayloadsToManyEndpointsHoldBoundedMemory(t *testing.T) {
	simulateCrowd(t, smallServer, func(t *testing.T, c *crowd) {
		busy := c.endpoints("busy", 500, 3*time.Second)
		quiet := c.endpoints("quiet", 1, 0)
		c.publish(busy, 1, mib)
		c.after(2*time.Second, nil)
		c.publish(quiet, 1, 100)
		c.want(tick, quiet, 1)
		c.publish(quiet, 1, mib)
		c.want(tick, quiet, 2)
		c.want(200*time.Second, busy, 500)
		if c.mostBytes > 14*mib {
			t.Errorf("%d MiB of payloads were being sent at once", c.mostBytes/mib)
		}
		c.wantNoted(sendPayloads, 203)
		for name, fullness := range c.shares.Fullness() {
			if fullness != 0 {
				t.Errorf("%s has not all been given back", name)
			}
		}
	})
}

func TestTheLargestPayloadIsNotKeptOutBySmallerOnes(t *testing.T) {
	simulateCrowd(t, smallServer, func(t *testing.T, c *crowd) {
		busy := c.endpoints("busy", 30, 700*time.Millisecond)
		quiet := c.endpoints("quiet", 2, time.Second)
		c.publish(busy, 50, mib)
		c.after(2*time.Second, nil)
		c.publish(quiet, 1, 25*mib)
		c.want(6*time.Second, quiet, 2)
		if c.mostBytes > 31*mib {
			t.Errorf("%d MiB of payloads were being sent at once", c.mostBytes/mib)
		}
	})
}

func TestAWideWorkspaceLeavesRoomForItsNeighbourAndItsHealthyReceiver(t *testing.T) {
	simulateCrowd(t, smallServer, func(t *testing.T, c *crowd) {
		healthy := c.endpoints("busy", 1, 0)
		hung := c.endpoints("busy", 9999, time.Hour)
		quiet := c.endpoints("quiet", 1, 0)
		c.publish(healthy, 1, 100)
		c.want(5*time.Second, healthy, 1)
		c.publish(hung, 2, store.SmallPayload)
		c.after(3*time.Second, nil)
		c.publish(quiet, 1, 100)
		c.publish(healthy, 1, 100)
		c.want(tick, quiet, 1)
		c.want(0, healthy, 2)
		if lanes := c.dispatcher.count.Load(); lanes > 640 || c.mostOpen > 150 {
			t.Errorf("%d lanes are running, and %d requests were open", lanes, c.mostOpen)
		}
		c.wantNoted(runningLanes, 4)
		c.wantNoted(sendRequests, 4)
		c.wantNoted(sendQueue, 4)
	})
}

func TestEveryLaneGetsItsTurn(t *testing.T) {
	tiny := Limits{Memory: 4 * mib} // It has room for 15 of a workspace's lanes to run, and 384 to wait.
	simulateCrowd(t, tiny, func(t *testing.T, c *crowd) {
		busy := c.endpoints("busy", 500, 0)
		c.publish(busy, 2, 100)
		c.want(3*time.Minute, busy, 1000)
		if d := c.dispatcher; len(d.accounts)+len(d.waiting)+len(d.wanting)+len(d.lanes) != 0 {
			t.Error("the dispatcher remembers lanes that have ended")
		}
	})
}

func TestFinishedLanesMakeWayAtOnce(t *testing.T) {
	simulateCrowd(t, Limits{Memory: 32 * mib}, func(_ *testing.T, c *crowd) {
		busy := c.endpoints("busy", 1000, 0) // About a tenth of them can run at a time.
		c.publish(busy, 1, 100)
		c.want(4*time.Second, busy, 1000)
	})
}

func TestUnwrittenResultsStopOnlyTheirOwnWorkspace(t *testing.T) {
	simulateCrowd(t, smallServer, func(t *testing.T, c *crowd) {
		busy := c.endpoints("busy", 10, time.Millisecond)
		quiet := c.endpoints("quiet", 1, time.Millisecond)
		c.stall(busy[0].workspace)
		c.publish(busy, 300, 100)
		if sent := c.after(3*time.Second, busy); sent < 2000 || sent > 2100 {
			t.Errorf("%d requests were made with no result written", sent)
		}
		c.stall(0)
		c.want(2*time.Second, busy, 3000)

		c.stall(busy[0].workspace)
		c.publish(busy, 300, 100)
		c.after(time.Second, nil)
		c.publish(quiet, 100, 100)
		c.want(3*commitInterval, quiet, 100)
		c.wantNoted(sendResults, 7)
	})
}

func TestAWorkspaceSpreadsOutItsNewConnections(t *testing.T) {
	simulateCrowd(t, Limits{Memory: maxMemory}, func(t *testing.T, c *crowd) {
		busy := c.endpoints("busy", 1000, 0)
		quiet := c.endpoints("quiet", 1, 0)
		c.publish(busy, 1, 100)
		c.publish(quiet, 1, 100)
		c.want(commitInterval, quiet, 1)
		if started := c.after(0, busy); started > startsAtOnce/startsForTLS {
			t.Errorf("%d handshakes began at once", started)
		}
		c.want(3*time.Second, busy, 1000)
	})
}

func TestALaneThatWaitsForANewConnectionGoesOnWithItsOldOnes(t *testing.T) {
	simulateCrowd(t, Limits{Memory: maxMemory}, func(_ *testing.T, c *crowd) {
		busy := c.endpoints("busy", 10, 10*time.Millisecond)
		c.publish(busy, 1, 100)
		c.want(tick, busy, 10)
		starts := c.dispatcher.accounts[busy[0].workspace].starts
		starts.SetLimit(1)
		starts.SetBurst(startsForTLS)
		c.publish(busy, 100, 100)
		c.want(2*time.Second, busy, 1010)
	})
}

func TestNewConnectionsAreSpreadFurtherWhileOthersPublish(t *testing.T) {
	simulateCrowd(t, Limits{Memory: maxMemory}, func(t *testing.T, c *crowd) {
		busy := c.endpoints("busy", 100, 0)
		c.dispatcher.budget.shares.NotePublish("quiet")
		c.publish(busy, 1, 100)
		if started := c.after(commitInterval, busy); started > startsAtOnce/startsForTLS/startsInCrowd {
			t.Errorf("%d handshakes began at once", started)
		}
		c.want(3*time.Second, busy, 100)
	})
}

func TestWideWorkspacesShareARateOfSearchesWhileOthersPublish(t *testing.T) {
	simulateCrowd(t, Limits{Memory: maxMemory}, func(t *testing.T, c *crowd) {
		wide := append(c.endpoints("busy", 300, 0), c.endpoints("other", 300, 0)...)
		narrow := c.endpoints("narrow", 10, 0)
		c.dispatcher.budget.searches.SetLimit(100)
		c.dispatcher.budget.shares.NotePublish("quiet")
		c.publish(wide, 1, 100)
		c.after(time.Second, nil)
		c.publish(narrow, 1, 100)
		c.want(tick, narrow, 10)
		// Each workspace's first lanes may search before it has enough running to be wide.
		if first, second := c.after(0, wide[:300]), c.after(0, wide[300:]); min(first, second) < 50 || first+second > 130+2*wideFrom {
			t.Errorf("the wide workspaces made %d and %d requests", first, second)
		}
		c.want(3*time.Second, wide, 600) // Nobody has published lately.
	})
}

func TestTestsCountAgainstTheShare(t *testing.T) {
	simulateCrowd(t, smallServer, func(t *testing.T, c *crowd) {
		hung := c.endpoints("busy", 1, time.Minute)
		c.sizes = []int{1}
		w := c.workspaces[0]
		var tests sync.WaitGroup
		for range 300 {
			tests.Go(func() {
				d := &webhook.Delivery{ID: 1, Kind: resource.KindEvent, Event: &webhook.Event{Data: []byte("0")}}
				c.dispatcher.Deliver(t.Context(), c.dispatcher.Route(w, w.Endpoints[0]), d)
			})
		}
		tests.Wait()
		if made := c.after(0, hung); made > 160 || int64(made)+c.shares.Refusals()[sendRequests] != 300 {
			t.Errorf("%d tests were sent, and %d refused", made, c.shares.Refusals()[sendRequests])
		}
	})
}

func TestAPayloadThatWaitsForItsOwnWorkspaceHoldsUpNoOther(t *testing.T) {
	simulateCrowd(t, smallServer, func(_ *testing.T, c *crowd) {
		hung := c.endpoints("busy", 1, 20*time.Second)
		largest := c.endpoints("busy", 1, 0)
		quiet := c.endpoints("quiet", 1, 0)
		c.publish(hung, 1, mib)
		c.want(time.Second, hung, 1)
		c.publish(largest, 1, 25*mib)
		c.want(time.Second, largest, 0)
		c.publish(quiet, 5, mib)
		c.want(time.Second, quiet, 5)
		c.want(20*time.Second, largest, 1)
	})
}

func TestTheLargestPayloadIsNotKeptOutByItsOwnWorkspace(t *testing.T) {
	simulateCrowd(t, smallServer, func(_ *testing.T, c *crowd) {
		stream := c.endpoints("busy", 3, 700*time.Millisecond)
		largest := c.endpoints("busy", 1, 0)
		c.publish(stream, 500, mib)
		c.after(2*time.Second, nil)
		c.publish(largest, 1, 25*mib)
		c.want(3*time.Second, largest, 1)
	})
}

func TestAnExcessResultThatIsNeverWrittenDoesNotStopItsLane(t *testing.T) {
	simulateCrowd(t, smallServer, func(_ *testing.T, c *crowd) {
		busy := c.endpoints("busy", 1, time.Millisecond)
		c.stall(busy[0].workspace)
		c.publish(busy, 2500, 100)
		c.after(3*time.Second, nil)
		c.refuseLatestResult()
		c.stall(0)
		c.want(3*time.Second, busy, 2500)
	})
}
