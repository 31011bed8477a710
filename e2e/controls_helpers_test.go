package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// controlsProfiles retry at once, in an hour, or never.
var controlsProfiles = testkit.YAML(`
profiles:
  eager: {extends: standard, retry: {schedule: [10ms, 10ms, 10ms, 10ms], floor: 0s}}
  patient: {extends: standard, timeout: 2m, retry: {schedule: [1h, 1h], jitter: 0}}
  once: {extends: standard, retry: {schedule: []}}
`)

// controlsRig is a server with one endpoint, in the workspace acme.
type controlsRig struct {
	*testkit.Server
	t        *testing.T
	receiver *testkit.Receiver
	endpoint string
}

// controlsRun runs a test on each engine.
func controlsRun(t *testing.T, profile string, in resource.EndpointInput, test func(*testing.T, controlsRig)) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		r := controlsRig{Server: db.Start(controlsProfiles), t: t, receiver: testkit.NewReceiver(t)}
		r.Workspace("acme", profile)
		r.endpoint = controlsEndpoint(r.Node, "acme", r.receiver.URL, in)
		test(t, r)
	})
}

func controlsEndpoint(n *testkit.Node, workspace, url string, in resource.EndpointInput) string {
	in.URL, in.EventTypes = &url, []string{"order.*"} // not the warnings about its neighbours, which would take numbers
	return n.EndpointWith(workspace, in).ID
}

func (r controlsRig) patch(in resource.EndpointInput) resource.Endpoint {
	r.t.Helper()
	return testkit.Must(r.Client.PatchEndpoint(r.t.Context(), "acme", r.endpoint, in))(r.t)
}

func (r controlsRig) publish(subjects ...string) []resource.Receipt {
	r.t.Helper()
	return controlsPublish(r.t, r.Node, "acme", subjects...)
}

// controlsPublish publishes an event for each subject, which is also its data.
func controlsPublish(t *testing.T, n *testkit.Node, workspace string, subjects ...string) []resource.Receipt {
	t.Helper()
	return testkit.Must(n.Client.PublishBatch(t.Context(), controlsBatch(workspace, subjects)))(t)
}

func controlsBatch(workspace string, subjects []string) (events []resource.BatchEvent) {
	for _, subject := range subjects {
		events = append(events, resource.BatchEvent{Workspace: workspace,
			EventInput: resource.EventInput{Type: "order.paid", Subject: subject, Data: fmt.Appendf(nil, "%q", subject)}})
	}
	return events
}

// controlsBody is what controlsPublish makes a receiver see.
type controlsBody struct {
	Sequence int
	Subject  string `json:"data"`
}

func controlsParse(body []byte) (b controlsBody) {
	_ = json.Unmarshal(body, &b) // a test event's data is no subject
	return b
}

func controlsRead(r *http.Request) controlsBody {
	body, _ := io.ReadAll(r.Body) // the receiver has it in memory
	return controlsParse(body)
}

// refuse answers 500 to the given sequence numbers, and 200 to the rest.
func (r controlsRig) refuse(sequences ...int) {
	r.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		got := controlsRead(request).Sequence
		for _, sequence := range sequences {
			if got == sequence {
				w.WriteHeader(http.StatusInternalServerError)
			}
		}
	})
}

// expect waits for the receiver to have seen exactly these numbers, in this order.
func (r controlsRig) expect(want ...int) {
	r.t.Helper()
	var got []int
	for _, request := range r.receiver.Wait(len(want)) {
		got = append(got, controlsParse(request.Body).Sequence)
	}
	testkit.Equal(r.t, "the numbers received", got, want)
}

// controlsReferee is a receiver that refuses some first attempts, and fails the
// test if a delivery comes before the one ahead of it in its line has been taken.
type controlsReferee struct {
	t *testing.T
	// lines is how many subjects are published in turn, and so how far apart a line's numbers are.
	lines int

	mu      sync.Mutex
	refused map[int]bool
	taken   map[int]int
}

func newControlsReferee(t *testing.T, lines int) *controlsReferee {
	return &controlsReferee{t: t, lines: lines, refused: map[int]bool{}, taken: map[int]int{}}
}

func (c *controlsReferee) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n := controlsRead(r).Sequence
	c.mu.Lock()
	defer c.mu.Unlock()
	if n > c.lines && c.taken[n-c.lines] == 0 || c.taken[n+c.lines] > 0 {
		c.t.Errorf("delivery %d came out of order", n)
	}
	if n%7 == 0 && !c.refused[n] {
		c.refused[n] = true
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	c.taken[n]++
}

// count returns how many deliveries it has taken, and how many of those more than once.
func (c *controlsReferee) count() (taken, repeated int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, times := range c.taken {
		if times > 1 {
			repeated++
		}
	}
	return len(c.taken), repeated
}

func (c *controlsReferee) wait(n int) {
	c.t.Helper()
	testkit.Eventually(c.t, fmt.Sprint(n, " deliveries are taken"), func() bool {
		taken, _ := c.count()
		return taken >= n
	})
}
