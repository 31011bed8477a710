package endurance

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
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

// BenchmarkSoak keeps a server under a modest load and every kind of fault. It
// fails if an event is lost, or if anything that the server holds keeps growing.
func BenchmarkSoak(b *testing.B) {
	// Retries are quick and many, so that every delivery succeeds in the end.
	profile := fmt.Sprintf(`profiles: {soak: {extends: standard, timeout: 1s, retry: {schedule: [%s1s], floor: 0s}}}`, strings.Repeat("1s, ", 29))
	testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
		p := db.StartProcess(testkit.YAML(profile), testkit.Flags("--default-profile=soak", "--retention=15s"))
		ledger, endpoints := p.NewLedger(), map[string]string{}
		for workspace, reception := range receptions() {
			p.Workspace(workspace, "")
			endpoints[workspace] = ledger.Endpoint(workspace, reception).ID
		}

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
			workspaces, random := slices.Sorted(maps.Keys(endpoints)), rand.New(rand.NewPCG(*seed, 0))
			every(soaking, time.Second/eventsPerSecond, func() {
				workspace, size := workspaces[random.IntN(len(workspaces))], random.IntN(2<<10)
				if random.IntN(500) == 0 {
					size = random.IntN(1_000_000)
				}
				work.Go(func() { ledger.Publish(workspace, size) })
			})
		})

		var history history
		for ticks := time.Tick(*soakTime / samples); len(history) < samples; <-ticks {
			if b.Failed() {
				return
			}
			history = append(history, takeSample(b, p))
		}
		stop()
		work.Wait()
		history.print(os.Stdout, *soakTime)
		tally := ledger.Settle()
		history.expectFlat(b)
		db.ExpectIntact()
		testkit.Equal(b, "an error in the log", p.Log.Contains(`"ERROR"`), false)

		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(tally.Acknowledged), "events")
		b.ReportMetric(float64(tally.Repeats), "repeats")
		b.ReportMetric(p.PeakMiB(), "peak-MiB")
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
