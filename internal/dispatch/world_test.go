package dispatch

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strconv"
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

const (
	theLane        = 7
	commitInterval = 20 * time.Millisecond
	retryDelay     = 5 * time.Second
	maxAttempts    = 3
	bulkKind       = "bulk"
	bulkSize       = 10
)

var (
	accepted = webhook.Outcome{}
	refused  = webhook.Outcome{Cause: webhook.CauseStatus, Refusal: true}
	down     = webhook.Outcome{Cause: webhook.CauseNetwork}
	ownFault = webhook.Outcome{Cause: webhook.CauseNetwork, Local: true}
	tooLarge = webhook.Outcome{Cause: webhook.CauseStatus, StatusCode: 413, Refusal: true}
)

// world is a fake database with one endpoint, the nodes that share it, and the endpoint's receiver.
// It never scans for forgotten work, so a delivery that a lane loses track of stays unfinished.
type world struct {
	t       *testing.T
	profile *profile.Profile
	// respond says how long the receiver takes over a request, and what comes of it.
	respond func(request) (time.Duration, webhook.Outcome)

	// largestBatch is the most bytes of a batch that the receiver takes, if it has a limit.
	largestBatch int

	mu          sync.Mutex
	workspace   *webhook.Workspace
	paused      bool
	deliveries  []*webhook.Delivery // Delivery n is at index n-1.
	unrecorded  []*store.Result
	nodes       []*node
	home, owner *node
	dueAt       time.Time // when the lane next needs an owner
	searches    int
	unhealthy   int // results that count against the endpoint's health

	requests      []request
	calls         []call
	open, maxOpen int
}

// request is one attempt as the receiver saw it.
type request struct {
	delivery, try int
	host          string
	message       destination.Message
	node          webhook.NodeID
	at            time.Time
}

// call is a request that carried several deliveries, or could have.
type call struct {
	deliveries []int
	message    destination.Message // a batch's
	at         time.Time
}

// simulate runs a test on fake time, with one node whose receiver accepts everything at once.
func simulate(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	profiles, err := profile.Load("Hookline", nil)
	if err != nil {
		t.Fatal(err)
	}
	p := *profiles["standard"]
	p.Retry = profile.Retry{Schedule: slices.Repeat([]time.Duration{retryDelay}, maxAttempts-1), When: []string{"any"}}
	endpoint := &webhook.Endpoint{
		ID: theLane, Destination: webhook.DestinationHTTP, URL: "https://first.test", Ordering: resource.OrderNone,
		Settings: webhook.Settings{MaxInFlight: 4}, Signing: webhook.Signing{Secret: signature.NewSecret()},
	}
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, profile: &p, workspace: &webhook.Workspace{ID: 1, PublicID: "acme", Endpoints: []*webhook.Endpoint{endpoint}}}
		w.respondWith(0, accepted)
		w.addNode(webhook.DestinationHTTP)
		ctx, stopWriter := context.WithCancel(context.Background())
		go func() {
			for ctx.Err() == nil {
				time.Sleep(commitInterval)
				w.locked(w.commit)
			}
		}()
		defer func() {
			for _, n := range w.nodes {
				n.stopWithin(0)
			}
			stopWriter()
			time.Sleep(2 * senderIdleTime)
		}()
		test(t, w)
	})
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// pass lets time go by. Afterwards every other goroutine is blocked, so the test may read the world.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) respondWith(delay time.Duration, outcome webhook.Outcome) {
	w.locked(func() { w.respond = func(request) (time.Duration, webhook.Outcome) { return delay, outcome } })
}

// addNode starts a node that knows the given kinds, and makes it the lane's home.
func (w *world) addNode(kindNames ...string) *node {
	metrics, err := telemetry.New(w.t.Context(), "", nil, slog.New(slog.DiscardHandler))
	if err != nil {
		w.t.Fatal(err)
	}
	n := &node{world: w, id: webhook.NodeID(int64(len(w.nodes) + 1))}
	kinds := destination.Kinds{}
	for _, name := range kindNames {
		kinds[name] = receiver{node: n}
		if name == bulkKind {
			kinds[name] = bulkReceiver{receiver{node: n}}
		}
	}
	n.dispatcher = New(n, kinds, share.New(&clock.Clock{}), smallServer, metrics, slog.New(slog.DiscardHandler))
	w.locked(func() {
		w.nodes = append(w.nodes, n)
		w.home = n
	})
	return n
}

// publish stores one delivery for each subject.
func (w *world) publish(subjects ...string) {
	w.locked(func() { w.publishAsPlanned(w.workspace, subjects...) })
}

func (w *world) publishMany(count int) { w.publish(make([]string, count)...) }

func (w *world) publishAsPlanned(planned *webhook.Workspace, subjects ...string) {
	for _, subject := range subjects {
		id := int64(len(w.deliveries) + 1)
		d := &webhook.Delivery{
			ID: webhook.DeliveryID(id), Lane: theLane, Kind: resource.KindEvent, Status: resource.Pending, DueAt: time.Now(),
			Sequence: id,
			Event:    &webhook.Event{ID: webhook.EventID(id), Type: "a.b", Subject: subject, Data: fmt.Appendf(nil, `{"number":%d}`, id)},
		}
		w.deliveries = append(w.deliveries, d)
		w.assign(store.Assignment{Delivery: new(*d), Planned: planned})
	}
}

// edit changes the endpoint or its deliveries, and wakes its lane.
func (w *world) edit(change func(*webhook.Endpoint)) {
	w.locked(func() {
		e := *w.workspace.Endpoints[0]
		e.Revision++
		change(&e)
		w.workspace = new(*w.workspace)
		w.workspace.Endpoints = []*webhook.Endpoint{&e}
		w.assign(store.Assignment{DueAt: time.Now()})
	})
}

// editWorkspace reloads the workspace, as a change to anything but the endpoint does.
func (w *world) editWorkspace() {
	w.locked(func() {
		w.workspace = new(*w.workspace)
		w.workspace.Endpoints = []*webhook.Endpoint{new(*w.workspace.Endpoints[0])}
	})
}

// assign gives work to the lane's owner, and finds it one first if it can.
func (w *world) assign(a store.Assignment) {
	if w.owner == nil {
		if !w.home.dispatcher.Running() {
			w.dueAt = time.Now()
			return
		}
		w.owner = w.home
		a.DueAt = wake.Earliest(a.DueAt, w.dueAt)
		w.dueAt = time.Time{}
	}
	if !w.owner.dispatcher.Running() { // The owner is stopping, and may ignore the assignment.
		w.dueAt = time.Now()
	}
	a.Lane = theLane
	a.Workspace = w.workspace.ID
	a.Node = w.owner.id
	w.owner.dispatcher.Committed(nil, []store.Assignment{a})
}

// commit is one round of the store's writer.
func (w *world) commit() {
	for _, r := range w.unrecorded {
		if r.Delivery == 0 {
			continue
		}
		d := w.deliveries[r.Delivery-1]
		d.Status = r.Status
		if r.Unhealthy {
			w.unhealthy++
		}
		if r.Status != resource.Sending {
			d.DueAt = r.DueAt
			d.Attempts = r.Attempts
			d.Step = r.Step
		}
	}
	for _, n := range w.nodes {
		n.dispatcher.Committed(w.unrecorded, nil)
		for _, release := range n.dispatcher.Releases(nil) {
			w.owner = nil
			w.dueAt = wake.Earliest(w.dueAt, release.DueAt)
		}
	}
	w.unrecorded = nil
	if w.owner == nil && isDue(w.dueAt, time.Now()) {
		w.assign(store.Assignment{})
	}
}

func unfinished(d *webhook.Delivery) bool {
	return d.Status == resource.Pending || d.Status == resource.Sending || d.Status == resource.Retrying
}

// wantSent checks which deliveries the receiver has seen, in order.
func (w *world) wantSent(want ...int) {
	w.t.Helper()
	var got []int
	for _, r := range w.requests {
		got = append(got, r.delivery)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the receiver saw %v, want %v", got, want)
	}
}

// wantAll checks the stored state of every delivery.
func (w *world) wantAll(status resource.Status, attempts int) {
	w.t.Helper()
	for _, d := range w.deliveries {
		if d.Status != status || d.Attempts != attempts {
			w.t.Errorf("delivery %d is %s after %d attempts, want %s after %d", d.ID, d.Status, d.Attempts, status, attempts)
		}
	}
}

// node is one dispatcher, and its [Store].
type node struct {
	*world
	id         webhook.NodeID
	dispatcher *Dispatcher
	resigned   bool
}

func (n *node) stopWithin(grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	n.dispatcher.Stop(ctx)
}

func (n *node) Now() time.Time       { return time.Now() }
func (n *node) Node() webhook.NodeID { return n.id }
func (n *node) AskToRelease()        {}
func (n *node) WorkspacePublicID(context.Context, webhook.WorkspaceID) (string, error) {
	return "acme", nil
}
func (n *node) PresentProfile(string) *profile.Profile        { return n.profile }
func (n *node) Payload(context.Context, *webhook.Event) error { return nil }

func (*node) TransformOf(_ context.Context, e *webhook.Endpoint, _ *webhook.Delivery) (string, error) {
	return e.Transform, nil
}

func (n *node) ProfileVersion(context.Context, int64) (*profile.Profile, error) {
	return n.profile, nil
}

func (n *node) Resign() { n.locked(func() { n.resigned = true }) }

func (n *node) Home(webhook.WorkspaceID) (home bool) {
	n.locked(func() { home = n.home == n && !n.resigned })
	return home
}

func (n *node) Paused(context.Context) (paused bool, _ error) {
	n.locked(func() { paused = n.paused })
	return paused, nil
}

func (n *node) Workspace(context.Context, string) (w *webhook.Workspace, _ error) {
	n.locked(func() { w = n.workspace })
	return w, nil
}

func (n *node) Record(r *store.Result, _ bool) {
	n.locked(func() { n.unrecorded = append(n.unrecorded, r) })
}

func (n *node) Due(_ context.Context, search store.Search) (found store.Found, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.searches++
	taken := map[string]bool{}
	for _, d := range n.deliveries {
		if !unfinished(d) {
			continue
		}
		line := lineOf(search.Ordering, d)
		blocked := line != "" && taken[line]
		// In a batch, a line stays open behind deliveries that are queued or just found.
		joins := !slices.Contains(search.Held, d.ID) && !d.DueAt.After(time.Now()) || slices.Contains(search.Queued, d.ID)
		taken[line] = blocked || search.Batch == 0 || !joins
		switch {
		case blocked || slices.Contains(search.Held, d.ID):
		case d.DueAt.After(time.Now()) || len(found.Deliveries) == search.Limit:
			found.NextDueAt = wake.Earliest(found.NextDueAt, d.DueAt)
		default:
			found.Deliveries = append(found.Deliveries, store.Queued{Delivery: new(*d), Size: len(d.Event.Data)})
		}
	}
	return found, nil
}

// lineOf names the deliveries that must go one at a time with d. It is empty if there are none.
func lineOf(ordering string, d *webhook.Delivery) string {
	return map[string]string{resource.OrderEndpoint: "all", resource.OrderSubject: d.Event.Subject}[ordering]
}

// DropSome drops one delivery, so that a lane has to come back for the rest.
func (n *node) DropSome(context.Context, webhook.LaneID) (more bool, rest time.Duration, _ error) {
	n.locked(func() {
		if i := slices.IndexFunc(n.deliveries, unfinished); i >= 0 {
			n.deliveries[i].Status = resource.Dropped
			more = true
		}
	})
	return more, commitInterval, nil
}

// receiver is a [destination.Sender]. A lane never checks settings, so its Kind is nil.
type receiver struct {
	destination.Kind
	node *node
}

var numberInBody = regexp.MustCompile(`"number":(\d+)`)

func (receiver) Close() {}

func (r receiver) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	w := r.node.world
	if m.Type == webhook.BatchType && w.largestBatch > 0 && len(m.Body) > w.largestBatch {
		return tooLarge
	}
	// A batch fails if any of its deliveries would.
	outcomes := r.receive(ctx, t, m)
	return outcomes[max(slices.IndexFunc(outcomes, func(o webhook.Outcome) bool { return !o.Succeeded() }), 0)]
}

// receive notes one call, and returns an outcome for each delivery in it.
func (r receiver) receive(ctx context.Context, t destination.Target, messages ...destination.Message) (outcomes []webhook.Outcome) {
	w := r.node.world
	var longest time.Duration
	w.locked(func() {
		c := call{message: messages[0], at: time.Now()}
		for _, m := range messages {
			for _, match := range numberInBody.FindAllSubmatch(m.Body, -1) {
				number, _ := strconv.Atoi(string(match[1]))
				seen := request{delivery: number, try: 1, host: t.URL.Host, message: m, node: r.node.id, at: time.Now()}
				for _, earlier := range w.requests {
					if earlier.delivery == number {
						seen.try++
					}
				}
				w.requests = append(w.requests, seen)
				c.deliveries = append(c.deliveries, number)
				delay, outcome := w.respond(seen)
				longest = max(longest, delay)
				outcomes = append(outcomes, outcome)
			}
		}
		w.calls = append(w.calls, c)
		w.open++
		w.maxOpen = max(w.maxOpen, w.open)
	})
	defer w.locked(func() { w.open-- })
	select {
	case <-time.After(longest):
		return outcomes
	case <-ctx.Done():
		return slices.Repeat([]webhook.Outcome{ownFault}, len(outcomes))
	}
}

// bulkReceiver is a [destination.BulkSender].
type bulkReceiver struct{ receiver }

func (bulkReceiver) BulkSize() int { return bulkSize }

func (r bulkReceiver) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	return r.receive(ctx, t, messages...)
}
