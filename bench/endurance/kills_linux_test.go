package endurance

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
)

var kills = flag.Int("kills", 200, "how often to kill the server")

// BenchmarkKills sends SIGKILL to a server that is publishing and delivering as
// fast as it can, up to 300 ms after it has begun to.
func BenchmarkKills(b *testing.B) {
	const workspaces, endpointsEach, publishers, longestLife = 4, 2, 128, 300 * time.Millisecond
	testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
		p := db.StartProcess(testkit.Flags("--lease=3s"))
		ledger := p.NewLedger()
		var load sync.WaitGroup
		b.Cleanup(load.Wait)
		loading, stop := context.WithCancel(b.Context())
		defer stop()
		for n := range workspaces {
			workspace := p.Workspace(fmt.Sprint("w", n), "").ID
			for range endpointsEach {
				ledger.Endpoint(workspace, testkit.TakeAll)
			}
		}
		for n := range publishers {
			load.Go(func() {
				for loading.Err() == nil {
					ledger.Publish(fmt.Sprint("w", n%workspaces), 8*n)
				}
			})
		}

		random := rand.New(rand.NewPCG(*seed, 0))
		for range *kills {
			before := ledger.Tally().Acknowledged
			testkit.Eventually(b, "the server takes events", func() bool { return ledger.Tally().Acknowledged > before })
			time.Sleep(time.Duration(random.Int64N(int64(longestLife))))
			p.Restart()
		}
		stop()
		load.Wait()
		tally := ledger.Settle()
		testkit.Equal(b, "events stored", db.Count("events"), tally.Acknowledged)
		testkit.Eventually(b, "the log says that all is delivered", func() bool {
			return db.Count(`deliveries WHERE status = 'delivered'`) == endpointsEach*tally.Acknowledged
		})
		db.ExpectIntact()

		commits := db.Int(`SELECT count(DISTINCT expires_at) FROM hookline.idempotency_keys`) // a commit has one time
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(*kills), "kills")
		b.ReportMetric(float64(tally.Acknowledged), "events")
		b.ReportMetric(float64(tally.Acknowledged)/float64(commits), "events/commit")
		b.ReportMetric(float64(tally.Repeats), "repeats")
	})
}
