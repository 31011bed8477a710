package wide

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
)

// BenchmarkBesideANeighbour measures what a busy workspace gives up while another publishes one event a second.
func BenchmarkBesideANeighbour(b *testing.B) {
	for _, load := range []struct{ endpoints, batch, connections int }{{1, 1, 64}, {1, 100, 4}, {1, 1000, 2}, {1000, 1, 2}} {
		b.Run(fmt.Sprintf("endpoints=%d,batch=%d", load.endpoints, load.batch), func(b *testing.B) {
			testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
				r := newRig(b, db)
				r.run("import", r.importFile(1, load.endpoints))
				r.Workspace("neighbour", "")
				event := `{"workspace":"w0","type":"order.paid","data":"` + testkit.RandomText(1<<10) + `"}`
				batch := `{"events":[` + strings.Repeat(event+",", load.batch-1) + event + `]}`

				var stored atomic.Int64
				var publishers sync.WaitGroup
				defer publishers.Wait()
				publishing, stop := context.WithCancel(b.Context())
				defer stop()
				for range load.connections {
					publishers.Go(func() {
						for publishing.Err() == nil {
							response, err := r.TryCall(http.MethodPost, "/v1/events/batch", strings.NewReader(batch))
							if err == nil && response.Status == http.StatusAccepted {
								stored.Add(int64(load.batch * load.endpoints))
							} else if err != nil || response.Status != http.StatusTooManyRequests {
								b.Errorf("publishing got %d, %v", response.Status, err)
								return
							}
						}
					})
				}
				measure := func(name string, seconds int, eachSecond func()) {
					began, storedBefore, sentBefore := time.Now(), stored.Load(), len(r.received)
					for range seconds {
						eachSecond()
						time.Sleep(time.Second)
					}
					took := time.Since(began).Seconds()
					b.ReportMetric(float64(stored.Load()-storedBefore)/took, name+"-stored/s")
					b.ReportMetric(float64(len(r.received)-sentBefore)/took, name+"-sent/s")
				}
				time.Sleep(time.Second) // Connections open meanwhile.
				measure("alone", 3, func() {})
				measure("beside", 5, func() { r.Publish("neighbour", "unheard", `{}`) })
				b.ReportMetric(0, "ns/op")
			})
		})
	}
}
