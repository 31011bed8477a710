package brokerpool

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/share"
)

const capacity = 32

type fakeClient struct {
	dialer         Dialer
	broken, closed atomic.Bool
}

func (c *fakeClient) Broken() bool { return c.broken.Load() }
func (c *fakeClient) Close()       { c.closed.Store(true) }

func openFake(d Dialer) (*fakeClient, error) { return &fakeClient{dialer: d}, nil }

type rig struct {
	*Pool
	t      *testing.T
	policy egress.Policy
}

// run fails if the pool leaves a goroutine behind. Its connections are pipes that lead nowhere.
func run(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		guard, err := egress.New(egress.Options{Dial: func(context.Context, string, string) (net.Conn, error) {
			conn, _ := net.Pipe()
			return conn, nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		defer guard.Close()
		r := &rig{Pool: New(guard, share.New(&clock.Clock{}).Pool("connections", capacity, 0)), t: t}
		r.policy.Networks = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
		defer r.Close()
		test(t, r)
	})
}

func (r *rig) acquire(tenant share.Tenant, password string, open func(Dialer) (*fakeClient, error)) (*fakeClient, func(), error) {
	return Acquire(share.WithTenant(r.t.Context(), tenant), r.Pool, Login{Settings: password}, r.policy, open)
}

// use acquires a client, and releases it at once.
func (r *rig) use(tenant share.Tenant, password string) *fakeClient {
	r.t.Helper()
	client, release, err := r.acquire(tenant, password, openFake)
	if err != nil {
		r.t.Fatal(err)
	}
	release()
	synctest.Wait()
	return client
}

func expect(t *testing.T, holds bool, otherwise string) {
	t.Helper()
	if !holds {
		t.Error(otherwise)
	}
}

func TestAClientServesOneTenantWithOneSetOfSettings(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		first := r.use("acme", "a")
		expect(t, r.use("acme", "a") == first, "the client was not reused")
		expect(t, r.use("acme", "b") != first, "it served another password")
		expect(t, r.use("other", "a") != first, "it served another tenant")
		first.broken.Store(true)
		second := r.use("acme", "a")
		expect(t, second != first && first.closed.Load(), "a broken client was kept")
		r.policy.Networks = nil
		expect(t, r.use("acme", "a") != second, "it served another policy")
	})
}

func TestOnlyAnIdleClientIsClosed(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.use("acme", "a")
		client, release, _ := r.acquire("acme", "a", openFake)
		time.Sleep(2 * maxIdleTime)
		expect(t, !client.closed.Load(), "it was closed while in use")
		release()
		time.Sleep(maxIdleTime + time.Second)
		expect(t, client.closed.Load() && r.connections.Held("acme") == 0, "it was kept while idle")
	})
}

func TestDeadBrokersHoldOnlyTheirTenantsShare(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		gaveUp := make(chan struct{})
		hang := func(Dialer) (*fakeClient, error) { <-gaveUp; return nil, errors.New("no response") }
		var postponed atomic.Int64
		for i := range 2 * capacity {
			go func() {
				if _, _, err := r.acquire("dead", fmt.Sprint(i), hang); Failed(err).Local {
					postponed.Add(1)
				}
			}()
		}
		synctest.Wait()
		expect(t, postponed.Load() > capacity, "one tenant took the whole pool")
		r.use("acme", "a")
		close(gaveUp)
		synctest.Wait()
		expect(t, r.connections.Held("dead") == 0, "clients that never opened still count")
	})
}

func TestIdleClientsMakeRoom(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		modest, greedy := r.use("modest", "a"), r.use("greedy", "a")
		for i := range 2 * capacity {
			r.use("greedy", fmt.Sprint(i))
		}
		expect(t, greedy.closed.Load() && !modest.closed.Load(), "a tenant over its share should close its own clients")
		for i := range 2 * capacity {
			r.use(share.Tenant(fmt.Sprint(i)), "a")
		}
		expect(t, modest.closed.Load(), "a full pool should close the longest idle")
	})
}

func TestEachOpenSocketCounts(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		client, release, _ := r.acquire("acme", "a", openFake)
		defer release()
		dial := func() (net.Conn, error) {
			return client.dialer.Dial(t.Context(), &url.URL{Scheme: "tcp", Host: "127.0.0.1:1"})
		}
		var err error
		var open []net.Conn
		for err == nil && len(open) <= capacity {
			var conn net.Conn
			if conn, err = dial(); err == nil {
				open = append(open, conn)
			}
		}
		expect(t, errors.Is(err, errNoRoom) && r.connections.Held("acme") == int64(len(open)), "a client's sockets are not bounded")
		open[0].Close()
		_, err = dial()
		expect(t, err == nil, "a closed socket left no room")
	})
}
