package micro

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/measure"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// BenchmarkDrain times one endpoint's backlog of 1 KiB events, from the end of its pause until the log
// shows nothing waiting. It takes turns without batches and with batches of 100.
func BenchmarkDrain(b *testing.B) {
	for _, c := range []struct {
		name     string
		events   int
		delay    time.Duration // of each response
		ordering string
	}{
		{"instant", 30_000, 0, resource.OrderNone},
		{"10ms", 10_000, 10 * time.Millisecond, resource.OrderNone},
		{"ordered", 2000, 0, resource.OrderEndpoint},
	} {
		b.Run(c.name, func(b *testing.B) {
			testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
				p := db.StartProcess()
				var single, batched, ratios []float64
				for b.Loop() {
					rate := func(maxEvents int) float64 {
						in := resource.EndpointInput{Ordering: &c.ordering, Batch: &resource.EndpointBatch{MaxEvents: maxEvents}}
						return drain(b, p.Node, fmt.Sprint("w", len(ratios), "-", maxEvents), in, c.events, c.delay)
					}
					without, with := rate(0), rate(100)
					single = append(single, without)
					batched = append(batched, with)
					ratios = append(ratios, with/without)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(measure.Median(single), "single-events/s")
				b.ReportMetric(measure.Median(batched), "batched-events/s")
				b.ReportMetric(measure.Median(ratios), "times")
			})
		})
	}
}

// drain makes a backlog for a new endpoint, and returns how many of its events are delivered a second.
func drain(b *testing.B, n *testkit.Node, workspace string, in resource.EndpointInput, events int, delay time.Duration) float64 {
	var received atomic.Int64
	done := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		body.Grow(int(r.ContentLength) + bytes.MinRead)
		_, _ = io.Copy(&body, r.Body) // What is cut short is not counted, and the benchmark then fails.
		time.Sleep(delay)
		if received.Add(int64(bytes.Count(body.Bytes(), []byte(`@example.com`)))) == int64(events) {
			close(done)
		}
	}))
	defer receiver.Close()

	n.Workspace(workspace, "")
	in.URL = &receiver.URL
	in.Paused = new(true)
	id := n.EndpointWith(workspace, in).ID
	lines := make([]string, 1000)
	for published := 0; published < events; published += len(lines) {
		for i := range lines {
			lines[i] = `{"workspace":"` + workspace + `","type":"order.paid","data":` + orderData(published+i) + `}`
		}
		response := n.Call(http.MethodPost, "/v1/events/batch", `{"events":[`+strings.Join(lines, ",")+`]}`)
		testkit.Equal(b, "the status of publishing", response.Status, http.StatusAccepted)
	}
	undelivered := func() resource.Undelivered {
		return testkit.Must(n.Client.Endpoint(b.Context(), workspace, id))(b).Undelivered
	}
	undelivered() // Reading brings the log's indexes up to date, which is publishing's cost.

	began := time.Now()
	testkit.Must(n.Client.PatchEndpoint(b.Context(), workspace, id, resource.EndpointInput{Paused: new(false)}))(b)
	select {
	case <-done:
	case <-time.After(time.Minute):
		b.Fatalf("%d of %d events arrived", received.Load(), events)
	}
	testkit.Eventually(b, "every delivery is recorded", func() bool { return undelivered() == resource.Undelivered{} })
	took := time.Since(began)
	testkit.Equal(b, "events received", received.Load(), int64(events))
	return float64(events) / took.Seconds()
}
