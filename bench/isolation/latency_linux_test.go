package isolation

import (
	"encoding/json"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/measure"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// BenchmarkHealthyLatency times publish to arrival for one endpoint, alone and then
// beside 1,000 that hang with 100,000 deliveries waiting. The aim is a p99 within
// twice the usual one. The onset is reported apart: then the first request of every
// one times out at the same moment, and each is warned about.
func BenchmarkHealthyLatency(b *testing.B) {
	testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
		hanging, p := newTarpit(b), db.StartProcess()
		usual := latencies(b, p, "before")
		pileUp(b, p, hanging.url, 1000, 100_000)
		onset := latencies(b, p, "onset")
		time.Sleep(3 * time.Second)
		beside := latencies(b, p, "beside")

		b.ReportMetric(0, "ns/op")
		b.ReportMetric(measure.Percentile(usual, 50), "usual-p50-ms")
		b.ReportMetric(measure.Percentile(usual, 99), "usual-p99-ms")
		b.ReportMetric(measure.Percentile(onset, 99), "onset-p99-ms")
		b.ReportMetric(measure.Percentile(beside, 50), "beside-p50-ms")
		b.ReportMetric(measure.Percentile(beside, 99), "beside-p99-ms")
		b.ReportMetric(measure.Percentile(beside, 99)/measure.Percentile(usual, 99), "p99-ratio")
		b.ReportMetric(p.PeakMiB(), "peak-MiB")
	})
}

// latencies publishes on a fixed schedule, so that a stall counts for every event
// that meets it. It lasts longer than a timeout, and so sees the hanging requests end.
func latencies(b *testing.B, p *testkit.Process, workspace string) (ms []float64) {
	const events, interval = 1200, 10 * time.Millisecond
	// This process is also the hanging receivers, so its own collections would count as the server's delays.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	receiver := testkit.NewReceiver(b)
	p.Workspace(workspace, "")
	p.Endpoint(workspace, receiver.URL)

	var publishers sync.WaitGroup
	start := time.Now()
	for i := range events {
		time.Sleep(time.Until(start.Add(time.Duration(i) * interval)))
		publishers.Go(func() {
			sent, _ := json.Marshal(time.Since(start))
			if _, err := p.Client.Publish(b.Context(), workspace, resource.EventInput{Type: event.Type, Data: sent}); err != nil {
				b.Error(err)
			}
		})
	}
	publishers.Wait()
	for _, request := range receiver.Wait(events) {
		var body struct{ Data time.Duration }
		testkit.Check(b, json.Unmarshal(request.Body, &body))
		ms = append(ms, (request.At.Sub(start)-body.Data).Seconds()*1000)
	}
	return ms
}
