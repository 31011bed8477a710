package disk

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
)

// traffic publishes up to 500 events a second through every node, to workspaces of its own, and times its stops.
type traffic struct {
	ledger    *testkit.Ledger
	publishes pulse
	arrivals  [10]pulse // for each workspace

	stop       context.CancelFunc
	publishers sync.WaitGroup
}

func startTraffic(b *testing.B, nodes []*testkit.Process) *traffic {
	running, stop := context.WithCancel(b.Context())
	t := &traffic{ledger: testkit.NewClusterLedger(nodes...), stop: stop}
	b.Cleanup(t.publishers.Wait)
	for n := range t.arrivals {
		workspace := nodes[0].Workspace(fmt.Sprint("live-", n), "").ID
		t.ledger.Endpoint(workspace, func(http.ResponseWriter, *http.Request) bool {
			t.arrivals[n].beat()
			return true
		})
		t.publishers.Go(func() {
			for ticks := time.Tick(20 * time.Millisecond); running.Err() == nil; <-ticks {
				t.ledger.Publish(workspace, 1<<10)
				t.publishes.beat()
			}
		})
	}
	return t
}

// finish checks that every event has arrived.
func (t *traffic) finish() testkit.Tally {
	t.stop()
	t.publishers.Wait()
	return t.ledger.Settle()
}

// longestSilence is the longest that any one endpoint went without a delivery.
func (t *traffic) longestSilence() (longest time.Duration) {
	for n := range t.arrivals {
		longest = max(longest, t.arrivals[n].longestGap())
	}
	return longest
}

// pulse finds the longest gap in something that should keep happening.
type pulse struct {
	mu      sync.Mutex
	last    time.Time
	longest time.Duration
}

func (p *pulse) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.last.IsZero() {
		p.longest = max(p.longest, time.Since(p.last))
	}
	p.last = time.Now()
}

func (p *pulse) longestGap() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.longest
}
