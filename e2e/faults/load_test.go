//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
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

// load publishes numbered events as a careful host does: to any node, and again
// with the same key until one accepts.
type load struct {
	*cluster
	receiver *testkit.Receiver
	issued   atomic.Int64
	stopping atomic.Bool
	running  sync.WaitGroup

	mu     sync.Mutex
	newest [workspaces]int // the highest number that each has received
}

// arrival is the part of a body that is checked.
type arrival struct {
	TenantID string
	Sequence int
	Data     struct{ N int }
}

func (c *cluster) load() *load {
	l := &load{cluster: c, receiver: testkit.NewReceiver(c.t)}
	l.receiver.Handle(l.receive)
	var setup sync.WaitGroup
	for n := range workspaces {
		setup.Go(func() {
			client := c.nodes[n%len(c.nodes)].Client
			_, err := client.PutWorkspace(c.t.Context(), workspace(n), resource.WorkspaceInput{})
			if err == nil {
				_, err = client.CreateEndpoint(c.t.Context(), workspace(n), resource.EndpointInput{URL: &l.receiver.URL, EventTypes: []string{"load"}})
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
				l.publish(int(l.issued.Add(1)))
			}
		})
	}
	c.t.Cleanup(l.running.Wait)
	return l
}

func (l *load) receive(_ http.ResponseWriter, r *http.Request) {
	time.Sleep(20 * time.Millisecond) // so that a fault finds requests open
	var got arrival
	if json.NewDecoder(r.Body).Decode(&got) == nil { // finish reports any that is not
		l.mu.Lock()
		defer l.mu.Unlock()
		l.newest[got.Data.N%workspaces] = max(l.newest[got.Data.N%workspaces], got.Data.N)
	}
}

func (l *load) publish(n int) {
	event := resource.EventInput{Type: "load", Data: fmt.Appendf(nil, `{"n":%d}`, n)}
	for turn := n / workspaces; l.t.Context().Err() == nil; turn++ {
		time.Sleep(15 * time.Millisecond)
		ctx, cancel := context.WithTimeout(l.t.Context(), 500*time.Millisecond)
		_, err := l.nodes[turn%len(l.nodes)].Client.PublishOnce(ctx, workspace(n), fmt.Sprint(n), event)
		cancel()
		if problem, ok := errors.AsType[*resource.Problem](err); ok && problem.Status != http.StatusServiceUnavailable {
			l.t.Errorf("event %d: %v", n, err)
			return
		}
		if err == nil {
			return
		}
	}
}

// awaitProgress waits until every endpoint has an event that is not yet published now.
func (l *load) awaitProgress() {
	l.t.Helper()
	mark := int(l.issued.Load()) + 2*workspaces
	testkit.Eventually(l.t, "every endpoint gets new events", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return slices.Min(l.newest[:]) > mark
	})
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
		return int(l.db.Int(`SELECT count(*) FROM hookline.deliveries WHERE type = 'load' AND ` + where))
	}
	testkit.Eventually(t, "everything is delivered", func() bool { return count(`status <> 'delivered'`) == 0 })
	testkit.Equal(t, "deliveries", count(`TRUE`), issued)
	testkit.Equal(t, "deliveries with other than one attempt on record", count(`attempts <> 1`), 0)

	bodies, sequences := map[int]string{}, map[string][]int{}
	for _, request := range l.receiver.Requests() {
		var got arrival
		testkit.Check(t, json.Unmarshal(request.Body, &got))
		sent := request.Header.Get("webhook-id") + " " + string(request.Body)
		if first, seen := bodies[got.Data.N]; seen {
			testkit.Equal(t, "a duplicate's id and body", sent, first)
			duplicates++
			continue
		}
		testkit.Equal(t, "workspace", got.TenantID, workspace(got.Data.N))
		bodies[got.Data.N], sequences[got.TenantID] = sent, append(sequences[got.TenantID], got.Sequence)
	}
	testkit.Equal(t, "events received", len(bodies), issued)
	for name, numbers := range sequences {
		for i, number := range slices.Sorted(slices.Values(numbers)) {
			if number != i+1 {
				t.Fatalf("%s has the sequence number %d where %d belongs", name, number, i+1)
			}
		}
	}
	t.Logf("%d events, %d duplicates", issued, duplicates)
	return duplicates
}
