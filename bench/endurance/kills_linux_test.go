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

// BenchmarkKills sends SIGKILL to a random node that is publishing and delivering through
// every outlet as fast as it can, up to 300 ms after the installation has taken another event.
func BenchmarkKills(b *testing.B) {
	const workspaces, publishers, longestLife = 4, 128, 300 * time.Millisecond
	// Publishers rest while this many deliveries are owed, so that the kills cannot outrun the sending.
	const longestBacklog = 20_000
	testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
		nodes := startCluster(db, 3, testkit.Flags("--lease=3s"))
		ledger := nodes.newLedger()
		var load sync.WaitGroup
		b.Cleanup(load.Wait)
		loading, stop := context.WithCancel(b.Context())
		defer stop()
		for n := range workspaces {
			workspace := nodes[0].Workspace(fmt.Sprint("w", n), "").ID
			for _, o := range outlets {
				o.open(b, nodes[0], customer{workspace, ledger.Account(workspace), testkit.TakeAll})
			}
		}
		for n := range publishers {
			load.Go(func() {
				for loading.Err() == nil {
					if ledger.Tally().Owed > longestBacklog {
						time.Sleep(50 * time.Millisecond)
						continue
					}
					ledger.Schedule(fmt.Sprint("w", n%workspaces), 8*n, sometimesLater())
				}
			})
		}

		random := rand.New(rand.NewPCG(*seed, 0))
		for range *kills {
			before := ledger.Tally().Acknowledged
			testkit.Eventually(b, "the server takes events", func() bool { return ledger.Tally().Acknowledged > before })
			time.Sleep(time.Duration(random.Int64N(int64(longestLife))))
			nodes[random.IntN(len(nodes))].Restart()
		}
		stop()
		load.Wait()
		tally := ledger.Settle()
		testkit.Equal(b, "events stored", db.Count("events"), tally.Acknowledged)
		testkit.Eventually(b, "the log says that all is delivered", func() bool {
			return db.Count(`deliveries WHERE status = 'delivered'`) == len(outlets)*tally.Acknowledged
		})
		testkit.Equal(b, "events that still wait for their time", db.Count("scheduled_events"), 0)
		db.ExpectIntact()

		commits := db.Int(`SELECT count(DISTINCT expires_at) FROM hookline.idempotency_keys`) // a commit has one time
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(*kills), "kills")
		b.ReportMetric(float64(tally.Acknowledged), "events")
		b.ReportMetric(float64(tally.Acknowledged)/float64(commits), "events/commit")
		b.ReportMetric(float64(tally.Repeats), "repeats")
	})
}
