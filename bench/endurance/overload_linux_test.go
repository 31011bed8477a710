package endurance

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

var (
	memoryCap = flag.Int("cap", 256, "the MiB of memory that an overloaded server may use")
	floodTime = flag.Duration("flood", 4*time.Second, "how long each overload lasts")
)

// overload is some crowds at once, and what else is wrong meanwhile.
type overload struct {
	name             string
	crowds           []crowd
	stalled, hanging bool // the database, and the receivers
	peers            int  // further nodes, where the database can have them
}

func overloads(source, feed string) []overload {
	const events, batches = "/v1/workspaces/acme/events", "/v1/events/batch"
	data := func(size int) string { return `"type":"load","data":"` + testkit.RandomText(size-2) + `"` }
	single := func(clients, size int) crowd {
		return crowd{clients: clients, path: events, body: "{" + data(size) + "}", events: 1}
	}
	item := `{"workspace":"acme",` + data(16_000) + "}"
	small, medium, large := single(6000, 1<<10), single(4000, 60<<10), single(500, 1<<20)
	batch := crowd{clients: 50, path: batches, body: `{"events":[` + strings.Repeat(item+",", 999) + item + "]}", events: 1000}
	slow, impatient := medium, large
	slow.slow, impatient.patience = true, 300*time.Millisecond
	wordy := slow
	wordy.header = strings.Repeat("x", 32<<10)
	unsigned := crowd{clients: 50, path: source, body: testkit.RandomText(25 << 20)}
	scheduled := medium // These all fall due in the midst of the flood.
	scheduled.body = fmt.Sprintf(`{"deliver_at":%q,%s}`, time.Now().Add(*floodTime*3/4).Format(time.RFC3339Nano), data(60<<10))
	mixed := []crowd{single(2000, 1<<10), single(1000, 60<<10), large, batch, unsigned}
	return []overload{
		{name: "1KiB", crowds: []crowd{small}},
		{name: "60KiB", crowds: []crowd{medium}},
		{name: "1MiB", crowds: []crowd{large}},
		{name: "batches", crowds: []crowd{batch}},
		{name: "inbound", crowds: []crowd{unsigned}},
		{name: "slow", crowds: []crowd{slow}},
		{name: "headers", crowds: []crowd{wordy}},
		{name: "impatient", crowds: []crowd{impatient}, stalled: true},
		{name: "stalled", crowds: mixed, stalled: true},
		{name: "hanging", crowds: []crowd{large}, hanging: true},
		{name: "reading", crowds: []crowd{single(4, 1<<20), {clients: 200, path: events}, {clients: 200, path: feed}}},
		{name: "scheduled", crowds: []crowd{scheduled}},
		{name: "mixed", crowds: mixed},
		{name: "three-nodes", crowds: mixed, peers: 2},
	}
}

// BenchmarkOverload offers a server far more than it can store. The server must
// stay under the cap, refuse with 429s or 503s, keep what it acknowledged, and recover.
//
// No cgroup is made, which would need root. The server is given the GOMEMLIMIT
// that it would derive from one, and its peak resident memory is held to the cap.
func BenchmarkOverload(b *testing.B) {
	for i, o := range overloads("", "") {
		b.Run(o.name, func(b *testing.B) {
			testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
				if o.peers > 0 && !db.IsPostgres() {
					b.Skip("SQLite has one node")
				}
				nodes := startCluster(db, 1+o.peers, testkit.Env(fmt.Sprintf("GOMEMLIMIT=%dMiB", *memoryCap/2)))
				p := nodes[0]
				p.Workspace("acme", "")
				source := testkit.Must(p.Client.CreateSource(b.Context(), "acme", resource.SourceInput{Provider: "github", SigningSecret: "a-secret-of-some-length"}))(b)
				feed := "/v1/workspaces/acme/endpoints/" + testkit.Must(p.Client.CreateEndpoint(b.Context(), "acme", resource.EndpointInput{}))(b).ID + "/feed"
				overloads(source.URL, feed)[i].run(b, nodes)
			})
		})
	}
}

func (o overload) run(b *testing.B, nodes cluster) {
	p, reception := nodes[0], testkit.Reception(testkit.TakeAll)
	if o.hanging {
		reception = hang
	}
	for _, outlet := range outlets {
		outlet.open(b, p, customer{"acme", discard{}, reception})
	}
	mend := func() {}
	if o.stalled {
		mend = p.Storage.Stall()
	}
	flooding, stop := context.WithTimeout(b.Context(), *floodTime)
	defer stop()
	var clients sync.WaitGroup
	var got responses
	for _, c := range o.crowds {
		for n := range c.clients {
			clients.Go(func() { c.offer(flooding, nodes[n%len(nodes)].URL, &got) })
		}
	}
	<-flooding.Done()
	mend()
	clients.Wait()

	testkit.Eventually(b, "the server takes an event again", func() bool {
		response, err := p.TryCall(http.MethodPost, "/v1/workspaces/acme/events", strings.NewReader(`{"type":"load","data":1}`))
		return err == nil && response.Status == http.StatusAccepted
	})
	if !o.hanging {
		testkit.Eventually(b, "every outlet has delivered", func() bool {
			const query = `SELECT count(DISTINCT lane) FROM hookline.deliveries WHERE status = 'delivered' AND attempts > 0`
			return int(p.Storage.Int(query)) == len(outlets)
		})
	}
	peak := nodes.peakMiB()
	for _, node := range nodes {
		node.Kill()
	}
	got.report(b)
	b.ReportMetric(peak, "peak-MiB")
	if peak > float64(*memoryCap) {
		b.Errorf("the server used %.0f MiB of %d", peak, *memoryCap)
	}
	if stored := p.Storage.Count("events"); stored <= got.acknowledged {
		b.Errorf("%d events were acknowledged, and %d stored", got.acknowledged+1, stored)
	}
}
