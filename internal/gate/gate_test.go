package gate

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

var acme = &webhook.Workspace{PublicID: "acme"}

func TestWhomARequestCountsAgainst(t *testing.T) {
	t.Parallel()
	host := auth.Principal{Kind: auth.KindKey, Key: "key_1"}
	customer := auth.Principal{Kind: auth.KindKey, Key: "key_2", Workspace: acme}
	staff := auth.Principal{Kind: auth.KindAdmin, Session: "ses_1"}
	for _, c := range []struct {
		caller    auth.Principal
		workspace *webhook.Workspace
		right     auth.Right
		want      share.Tenant
	}{
		{host, acme, auth.Publish, "acme"},
		{host, nil, auth.Publish, "(key_1)"},
		{customer, nil, auth.Publish, "acme"},
		{auth.Operator, acme, auth.Publish, "acme"},
		{auth.Operator, acme, auth.Manage, "acme"},
		{auth.Operator, nil, auth.Publish, adminKey},
		{auth.Operator, nil, auth.Keys, share.Operator},
		{auth.Operator, acme, auth.Operate, share.Operator},
		{staff, acme, auth.Manage, share.Operator},
		{staff, acme, auth.Publish, "acme"},
		{auth.Principal{}, nil, auth.Read, share.Anonymous},
	} {
		if got := tenantOf(auth.Scope{Caller: c.caller, Workspace: c.workspace}, c.right); got != c.want {
			t.Errorf("%+v counts against %s", c, got)
		}
	}
}

func TestCallsPassedOnWithTheAdminKeyLeaveHalfOfTheReserve(t *testing.T) {
	t.Parallel()
	g := New(share.New(&clock.Clock{}), Limits{Requests: 512})
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	fill := func(scope auth.Scope, right auth.Right) (entered int) {
		for ; ; entered++ {
			if _, _, err := g.Enter(impatient, scope, right); err != nil {
				return entered
			}
		}
	}
	if got := fill(auth.Scope{Caller: auth.Operator, Workspace: acme}, auth.Manage); got != 384+16 {
		t.Errorf("%d calls to one workspace entered", got)
	}
	if got := fill(auth.Scope{Caller: auth.Operator}, auth.Keys); got < 16 {
		t.Errorf("only %d of the operator's own calls entered", got)
	}
}

func TestAnInboundRequestWaitsForASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(share.New(&clock.Clock{}), Limits{Requests: 4, Waiting: 1})
		g.requests.TryTake("acme", 3)
		time.AfterFunc(time.Second, func() {
			if _, _, err := g.EnterInbound(t.Context(), "acme"); !webhook.HasStatus(err, http.StatusTooManyRequests) {
				t.Errorf("one more than may wait got %v", err)
			}
			g.requests.Release("acme", 1)
		})
		if _, _, err := g.EnterInbound(t.Context(), "acme"); err != nil {
			t.Error(err)
		}
	})
}

func TestRefusalsAreDelayedWithinBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(share.New(&clock.Clock{}), Limits{Waiting: 5})
		var sent, closed atomic.Int64
		for range 8 {
			go func() {
				w := httptest.NewRecorder()
				g.DelayRefusal(w, httptest.NewRequest(http.MethodGet, "/", nil), webhook.Throttled(time.Second, "wait"))
				sent.Add(1)
				if w.Header().Get("Connection") == "close" {
					closed.Add(1)
				}
			}()
		}
		for _, want := range []int64{3, 8} {
			synctest.Wait()
			if sent.Load() != want || closed.Load() != 3 {
				t.Errorf("%d are sent, want %d; %d connections are closed, want 3", sent.Load(), want, closed.Load())
			}
			time.Sleep(refusalDelay)
		}
	})
}

func enter(ctx context.Context, g *Gate, workspace string) (context.Context, func(), error) {
	return g.Enter(ctx, auth.Scope{Workspace: &webhook.Workspace{PublicID: workspace}}, auth.Publish)
}

func TestALightTenantWaitsForASlotWithinBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(share.New(&clock.Clock{}), Limits{Requests: 512, Waiting: 512})
		for _, hog := range []share.Tenant{"first", "second", "third"} {
			for taken := true; taken; {
				taken = g.requests.TryTake(hog, 1)
			}
		}
		g.waiting.TryAcquire(512) // The hogs' refusals are being delayed.
		g.fewLong = 16
		g.long.TryTake("second", g.requests.Held("second"))
		for _, hog := range []string{"first", "second"} {
			start := time.Now()
			if _, _, err := enter(t.Context(), g, hog); err == nil || time.Since(start) > 0 {
				t.Errorf("the %s hog got %v after %s", hog, err, time.Since(start))
			}
		}
		var served, refused atomic.Int64
		stall := make(chan struct{})
		for range 400 {
			go func() {
				_, leave, err := enter(t.Context(), g, "quiet")
				if err != nil {
					refused.Add(1)
					return
				}
				<-stall
				served.Add(1)
				leave()
			}()
		}
		synctest.Wait()
		close(stall)
		synctest.Wait()
		const atOnce, inLine = 10, 288
		if served.Load() != atOnce+inLine || refused.Load() != 400-atOnce-inLine {
			t.Errorf("%d were served and %d refused", served.Load(), refused.Load())
		}
	})
}

func TestLongRequestsOfManyTenantsLeaveSlots(t *testing.T) {
	t.Parallel()
	g := New(share.New(&clock.Clock{}), Limits{Requests: 512})
	for i := range 100 {
		for {
			ctx, leave, err := enter(t.Context(), g, fmt.Sprint("hog", i))
			if err != nil {
				t.Fatalf("hog %d cannot make a short request: %v", i, err)
			}
			if _, err := g.Linger(ctx); err != nil {
				leave()
				break
			}
		}
	}
	for i := range 50 {
		if _, _, err := enter(t.Context(), g, "quiet"); err != nil {
			t.Fatalf("request %d got %v", i, err)
		}
	}
}

func TestATenantsLargeBodiesAreParsedOnHalfOfTheProcessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(share.New(&clock.Clock{}), Limits{})
		done := make(chan struct{})
		defer close(done)
		start := func(tenant share.Tenant, count, size int) int {
			var running atomic.Int64
			body := make([]byte, size)
			for range count {
				go func() {
					_, _ = Parse(share.WithTenant(t.Context(), tenant), g, body, func() (int, error) {
						running.Add(1)
						<-done
						return 0, nil
					})
				}()
			}
			synctest.Wait()
			return int(running.Load())
		}
		processors := runtime.GOMAXPROCS(0)
		if got := start("hog", processors+1, slowBody); got < 1 || got > (processors+1)/2 {
			t.Errorf("%d large bodies are parsed at once on %d processors", got, processors)
		}
		if got := start("hog", 10, slowBody-1); got != 10 {
			t.Errorf("%d of 10 small bodies are parsed", got)
		}
		if got := start("quiet", 1, slowBody); got != 1 {
			t.Error("a neighbour's large body waits")
		}
	})
}

func TestABurstOfReadsIsSpreadOutOnlyWhileOthersPublish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shares := share.New(&clock.Clock{})
		g := New(shares, Limits{Requests: 512})
		// burst returns how many of 100 requests start without waiting, and then gives up the rest.
		burst := func(right auth.Right) int64 {
			ctx, giveUp := context.WithCancel(t.Context())
			defer synctest.Wait()
			defer giveUp()
			var started atomic.Int64
			for range 100 {
				go func() {
					if _, leave, err := g.Enter(ctx, auth.Scope{Workspace: acme}, right); err == nil {
						started.Add(1)
						leave()
					}
				}()
			}
			synctest.Wait()
			return started.Load()
		}
		shares.NotePublish("acme")
		if got := burst(auth.Read); got != 100 {
			t.Errorf("%d reads start at once when no other workspace publishes", got)
		}
		shares.NotePublish("quiet")
		if got := burst(auth.Publish); got != 100 {
			t.Errorf("%d publishes start at once", got)
		}
		if got := burst(auth.Read); got != startsAtOnce {
			t.Errorf("%d reads start at once, want %d", got, startsAtOnce)
		}
		if debt := g.starts.Debt("acme"); debt != 0 {
			t.Errorf("the reads that were given up have left a debt of %s", debt)
		}
	})
}
