//go:build unix

package faults

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

const (
	publishers = 6
	maxEvents  = 100_000
)

// load keeps publishing to every workspace, through every node.
type load struct {
	*cluster
	ledger   *testkit.Ledger
	receiver *testkit.Receiver
	issued   atomic.Int64
	stopping atomic.Bool
	running  sync.WaitGroup
}

func (c *cluster) load() *load {
	l := &load{cluster: c, ledger: testkit.NewClusterLedger(c.nodes...), receiver: testkit.NewReceiver(c.t)}
	endpoints := http.NewServeMux()
	l.receiver.Handle(endpoints.ServeHTTP)
	var setup sync.WaitGroup
	for n := range workspaces {
		path := "/" + workspace(n)
		endpoints.Handle(path, l.ledger.Handler(workspace(n), takeSlowly))
		setup.Go(func() {
			client := c.nodes[n%len(c.nodes)].Client
			_, err := client.PutWorkspace(c.t.Context(), workspace(n), resource.WorkspaceInput{})
			if err == nil {
				_, err = client.CreateEndpoint(c.t.Context(), workspace(n), resource.EndpointInput{URL: new(l.receiver.URL + path), EventTypes: []string{testkit.LedgerType}})
			}
			if err != nil {
				c.t.Error(err)
			}
		})
	}
	if setup.Wait(); c.t.Failed() {
		c.t.FailNow()
	}
	for range publishers {
		l.running.Go(func() {
			for !l.stopping.Load() && c.t.Context().Err() == nil && l.issued.Load() < maxEvents {
				time.Sleep(15 * time.Millisecond)
				l.ledger.Publish(workspace(int(l.issued.Add(1))), 0)
			}
		})
	}
	c.t.Cleanup(l.running.Wait)
	return l
}

// takeSlowly lets a fault find requests open.
func takeSlowly(http.ResponseWriter, *http.Request) bool {
	time.Sleep(20 * time.Millisecond)
	return true
}

// finish ends the load, and checks that every event was stored once and arrived,
// that sequences are dense, and that no retry was spent.
func (l *load) finish() (duplicates int) {
	t := l.t
	t.Helper()
	l.stopping.Store(true)
	l.running.Wait()
	issued := int(l.issued.Load())
	count := func(where string) int {
		return int(l.db.Int(`SELECT count(*) FROM hookline.deliveries WHERE type = $1 AND `+where, testkit.LedgerType))
	}
	testkit.Eventually(t, "everything is delivered", func() bool { return count(`status <> 'delivered'`) == 0 })
	testkit.Equal(t, "deliveries", count(`TRUE`), issued)
	testkit.Equal(t, "deliveries with other than one attempt on record", count(`attempts <> 1`), 0)

	testkit.Equal(t, "events acknowledged and received", l.ledger.Settle().Acknowledged, issued)
	testkit.Eventually(t, "the ledger has checked every request", func() bool {
		duplicates = l.ledger.Tally().Repeats
		return issued+duplicates == l.receiver.Count()
	})
	t.Logf("%d events, %d duplicates", issued, duplicates)
	return duplicates
}
