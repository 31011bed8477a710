package endurance

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
)

var soakTime = flag.Duration("soak", 20*time.Minute, "how long to soak; under a few minutes, warming up looks like growth")

const (
	eventsPerSecond = 200
	samples         = 120
)

// BenchmarkSoak keeps an installation under a modest load and every kind of fault. It
// fails if an event is lost, or if anything that the nodes hold keeps growing.
func BenchmarkSoak(b *testing.B) {
	testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
		nodes := startCluster(db, 3, testkit.Flags("--default-profile=impatient", "--retention=15s"))
		p, ledger := nodes[0], nodes.newLedger()
		var workspaces []string
		endpoints := map[string][]string{}
		for workspace, reception := range receptions() {
			workspaces = append(workspaces, p.Workspace(workspace, "").ID)
			for _, o := range outlets {
				id := o.open(b, p, customer{workspace, ledger.Account(workspace), reception})
				endpoints[workspace] = append(endpoints[workspace], id)
			}
		}
		slices.Sort(workspaces)

		var work sync.WaitGroup
		b.Cleanup(work.Wait)
		soaking, stop := context.WithCancel(b.Context())
		defer stop()
		for _, c := range chores(b, p, endpoints) {
			work.Go(func() {
				every(soaking, c.interval, func() {
					if err := c.do(); err != nil {
						b.Errorf("%s: %v", c.name, err)
					}
				})
			})
		}
		work.Go(func() {
			random := rand.New(rand.NewPCG(*seed, 0))
			every(soaking, time.Second/eventsPerSecond, func() {
				workspace, size := workspaces[random.IntN(len(workspaces))], random.IntN(2<<10)
				if random.IntN(500) == 0 {
					size = random.IntN(1_000_000)
				}
				work.Go(func() { ledger.Schedule(workspace, size, sometimesLater()) })
			})
		})

		var history history
		for ticks := time.Tick(*soakTime / samples); len(history) < samples; <-ticks {
			if b.Failed() {
				return
			}
			history = append(history, takeSample(b, nodes))
		}
		stop()
		work.Wait()
		history.print(os.Stdout, *soakTime)
		tally := ledger.Settle()
		history.expectFlat(b)
		db.ExpectIntact()
		for _, node := range nodes {
			testkit.Equal(b, "an error in the log", node.Log.Contains(`"ERROR"`), false)
		}

		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(tally.Acknowledged), "events")
		b.ReportMetric(float64(tally.Repeats), "repeats")
		b.ReportMetric(nodes.peakMiB(), "peak-MiB")
	})
}

func every(ctx context.Context, interval time.Duration, do func()) {
	for ticks := time.Tick(interval); ; do() {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
