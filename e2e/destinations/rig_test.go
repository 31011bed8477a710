package destinations

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

var loopback = []string{"127.0.0.0/8"}

// rig is a workspace with one endpoint, and the place that it leads to.
type rig struct {
	place
	t         *testing.T
	node      *testkit.Node
	workspace string
	created   resource.Endpoint

	published int
	received  []message
}

func names() []string { return slices.Sorted(maps.Keys(cases)) }

// newRig lets the workspace reach loopback, which the servers here otherwise refuse.
func newRig(t *testing.T, node *testkit.Node, workspace string, p place) *rig {
	t.Helper()
	r := &rig{place: p, t: t, node: node, workspace: workspace}
	r.allow(loopback)
	r.endpoint.EventTypes = []string{"order.paid"}
	r.created = node.EndpointWith(workspace, r.endpoint)
	return r
}

func (r *rig) allow(networks []string) {
	r.t.Helper()
	testkit.Must(r.node.Client.PutWorkspace(r.t.Context(), r.workspace, resource.WorkspaceInput{AllowedNetworks: networks}))(r.t)
}

func (r *rig) patch(in resource.EndpointInput) resource.Endpoint {
	r.t.Helper()
	return testkit.Must(r.node.Client.PatchEndpoint(r.t.Context(), r.workspace, r.created.ID, in))(r.t)
}

// An event's number is spelt so that no kind escapes it.
var numberPattern = regexp.MustCompile(`number(\d+)`)

func dataOf(number int) string {
	return fmt.Sprintf(`{"mark":"number%d",%s}`, number, testkit.FragileFields)
}

// publish publishes further events with one subject, and returns their numbers.
func (r *rig) publish(count int) (numbers []int) {
	r.t.Helper()
	var events []resource.BatchEvent
	for range count {
		r.published++
		numbers = append(numbers, r.published)
		event := resource.EventInput{Type: "order.paid", Subject: "ord_1", Data: []byte(dataOf(r.published))}
		events = append(events, resource.BatchEvent{Workspace: r.workspace, EventInput: event})
	}
	testkit.Must(r.node.Client.PublishBatch(r.t.Context(), events))(r.t)
	return numbers
}

// await waits until some events have arrived, and returns the numbers of all that did meanwhile, in order and with any repeats.
func (r *rig) await(numbers []int) (arrived []int) {
	r.t.Helper()
	r.awaitAllDelivered() // This comes first, since moto can lose a message that arrives while another is being deleted.
	testkit.Eventually(r.t, r.workspace+" has received the events", func() bool {
		for _, m := range r.receive() {
			r.received = append(r.received, m)
			if match := numberPattern.FindSubmatch(m.body); match != nil {
				arrived = append(arrived, testkit.Must(strconv.Atoi(string(match[1])))(r.t))
			}
		}
		return !slices.ContainsFunc(numbers, func(number int) bool { return !slices.Contains(arrived, number) })
	})
	return arrived
}

func (r *rig) deliveries(status resource.Status) []resource.Delivery {
	r.t.Helper()
	query := resource.DeliveryQuery{Status: status, EventType: "order.paid"}
	return testkit.All(r.t, r.node.Client.Deliveries(r.t.Context(), r.workspace, query))
}

func (r *rig) awaitAllDelivered() {
	r.t.Helper()
	testkit.Eventually(r.t, r.workspace+" has had all delivered", func() bool {
		return len(r.deliveries(resource.Delivered)) == r.published
	})
}

// awaitFailure returns the result of an attempt that will be retried.
func (r *rig) awaitFailure() (result resource.Result) {
	r.t.Helper()
	testkit.Eventually(r.t, "an attempt has failed", func() bool {
		for _, d := range r.deliveries(resource.Retrying) {
			if d.LastResult != nil {
				result = *d.LastResult
			}
		}
		return result.Cause != ""
	})
	return result
}

// catchUp retries what has failed, as a customer would after mending its cause.
func (r *rig) catchUp() {
	r.t.Helper()
	testkit.Must(r.node.Client.RetryEndpoint(r.t.Context(), r.workspace, r.created.ID, resource.RetryInput{}))(r.t)
}

// link stands between a server and every service, so that one can be taken away without stopping it for other tests.
type link struct {
	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func (l *link) option() testkit.Option {
	return testkit.With(func(o *server.Options) {
		dial := o.Dial
		o.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			l.mu.Lock()
			defer l.mu.Unlock()
			if l.down {
				return nil, errors.New("the link is down")
			}
			conn, err := dial(ctx, network, address)
			if err == nil {
				l.conns = append(l.conns, conn)
			}
			return conn, err
		}
	})
}

// cut breaks every connection and refuses new ones, until mend is called.
func (l *link) cut() (mend func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = true
	for _, conn := range l.conns {
		conn.Close()
	}
	l.conns = nil
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.down = false
	}
}
