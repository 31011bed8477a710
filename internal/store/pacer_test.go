package store

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	flooder webhook.WorkspaceID = iota + 1
	quiet
)

const rowTime = 20 * time.Microsecond

// pacedWriter is a writer with no database, on a test's own time. A commit takes half a millisecond and its rows' time.
type pacedWriter struct {
	writer
	shares    *share.Shares
	asideTime time.Duration
}

func onPacedWriter(t *testing.T, test func(*testing.T, *pacedWriter)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c := &clock.Clock{}
		w := &pacedWriter{shares: share.New(c)}
		w.init(1, newPacer(c, w.shares))
		test(t, w)
	})
}

func (w *pacedWriter) offer(workspace webhook.WorkspaceID, deliveries int) *request {
	return w.offerEvents(workspace, deliveries, &webhook.Event{})
}

func (w *pacedWriter) offerEvents(workspace webhook.WorkspaceID, deliveriesEach int, events ...*webhook.Event) *request {
	var publications []*Publication
	for _, event := range events {
		owner := &webhook.Workspace{ID: workspace, PublicID: fmt.Sprint("w", int64(workspace))}
		publications = append(publications, &Publication{Workspace: owner, Event: event,
			Deliveries: make([]*webhook.Delivery, deliveriesEach)})
	}
	r := newRequest(publications...)
	r.err = w.enqueue(r)
	return r
}

// commit runs one commit, or waits as the writer would if there is none to run.
func (w *pacedWriter) commit() (b *batch, took time.Duration) {
	b, again := w.shards[0].take(w.pacer, false)
	for _, r := range b.aside {
		took := time.Duration(r.rows) * rowTime
		w.asideTime += took
		time.AfterFunc(took, func() { w.pacer.endAside(r, took) })
	}
	if b.empty() {
		time.Sleep(max(again, time.Millisecond))
		return b, 0
	}
	took = time.Millisecond/2 + time.Duration(b.rows)*rowTime
	time.Sleep(took)
	w.pacer.charge(b, took)
	w.endGap(b)
	return b, took
}

func TestWorkspacesThatAreAloneOrEqualAreNotHeldBack(t *testing.T) {
	for _, workspaces := range []int{1, 2, 10, 100} {
		t.Run("", func(t *testing.T) {
			onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
				for began := time.Now(); time.Since(began) < 10*time.Second; {
					for i := range 400 {
						w.offer(webhook.WorkspaceID(1+i%workspaces), 1)
					}
					if b, _ := w.commit(); len(b.requests) != 400 {
						t.Fatalf("with %d workspaces, a commit took %d of 400 requests", workspaces, len(b.requests))
					}
				}
			})
		})
	}
}

func TestAQuietWorkspaceGoesAheadOfAFlood(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		var flood, stored []*request
		for range 2000 {
			flood = append(flood, w.offer(flooder, 1))
			w.shards[0].add(func(b *batch) { b.results = append(b.results, &Result{Workspace: flooder}) })
		}
		results := 0
		for len(stored) < len(flood) || results < len(flood) {
			own := w.offer(quiet, 1)
			b, _ := w.commit()
			if !slices.Contains(b.requests, own) || b.rows > portionRows+4 {
				t.Fatalf("a commit of %d rows has the quiet request: %t", b.rows, slices.Contains(b.requests, own))
			}
			stored = append(stored, slices.DeleteFunc(b.requests, func(r *request) bool { return r == own })...)
			results += len(b.results)
		}
		if !slices.Equal(stored, flood) {
			t.Error("the flooder's requests changed their order")
		}
	})
}

// floodBesideQuiet keeps some requests waiting for a length of time, and returns the part of that time that they took.
func (w *pacedWriter) floodBesideQuiet(requests, deliveries int, length time.Duration) (part float64) {
	var busy time.Duration
	var quietAt time.Time
	for began := time.Now(); time.Since(began) < length; {
		if time.Since(quietAt) > time.Second {
			quietAt = time.Now()
			w.offer(quiet, 1)
		}
		for w.shards[0].publishers() < requests {
			w.offer(flooder, deliveries)
		}
		_, took := w.commit()
		busy += took
	}
	return busy.Seconds() / length.Seconds()
}

func TestAFloodGetsHalfOfTheWriter(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		if part := w.floodBesideQuiet(600, 1, 5*time.Second); part < 0.4 || part > 0.55 {
			t.Errorf("the flood took %.2f of the time", part)
		}
		w.floodBesideQuiet(2000, 100, 5*time.Second)
		if w.shares.Refusals()[commitTime] == 0 {
			t.Error("nothing was refused, however long it waited")
		}
	})
}

func TestLargeRequestsStallOthersRarely(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		if part := w.floodBesideQuiet(4, 1000, time.Minute); part < 0.005 || part > 0.015 {
			t.Errorf("large requests took %.3f of the time", part)
		}
		if w.shares.Refusals()[largeCommits] == 0 {
			t.Error("nothing was refused, however long it waited")
		}
	})
}

func TestWithSeveralWritersLargeRequestsStallNobodyAndGetAQuarterOfTheTime(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		w.pacer.parallel = true
		if part := w.floodBesideQuiet(4, 1000, time.Minute); part > 0.001 {
			t.Errorf("the shard was busy for %.4f of the time", part)
		}
		if part := w.asideTime.Seconds() / time.Minute.Seconds(); part < 0.2 || part > 0.26 {
			t.Errorf("large requests took %.3f of the time", part)
		}
	})
}

func TestOneRequestOfAWorkspaceGoesAsideAtATimeAndNoneWithOthersEvents(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		w.pacer.parallel = true
		w.offer(quiet, 1)
		first, second, small := w.offer(flooder, 1000), w.offer(flooder, 1000), w.offer(flooder, 1)
		if b, _ := w.commit(); !slices.Equal(b.aside, []*request{first}) || !slices.Contains(b.requests, small) {
			t.Errorf("%d requests went aside, and %d through the shard", len(b.aside), len(b.requests))
		}
		time.Sleep(time.Second)
		if b, _ := w.commit(); !slices.Equal(b.aside, []*request{second}) {
			t.Error("the second did not follow")
		}
		time.Sleep(time.Second / 2)

		mixed := w.offerWithQuiet(flooder, 1000)
		if b, _ := w.commit(); len(b.aside) > 0 || !slices.Contains(b.requests, mixed) {
			t.Error("a request of two workspaces did not go through the shard")
		}
	})
}

// offerWithQuiet offers a request that has an event of the quiet workspace too.
func (w *pacedWriter) offerWithQuiet(workspace webhook.WorkspaceID, deliveries int) *request {
	r := newRequest(
		&Publication{Workspace: &webhook.Workspace{ID: workspace}, Event: &webhook.Event{}, Deliveries: make([]*webhook.Delivery, deliveries)},
		&Publication{Workspace: &webhook.Workspace{ID: quiet}, Event: &webhook.Event{}})
	r.err = w.enqueue(r)
	return r
}

func TestWhatWouldWaitForAHolderStaysOutOfCommits(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		end, _ := w.hold(quiet)
		mixed, unrelated := w.offerWithQuiet(flooder, 1), w.offer(flooder, 1)
		w.askToRecount()
		if b, _ := w.commit(); !slices.Equal(b.requests, []*request{unrelated}) || b.recount {
			t.Errorf("during the hold, a commit has %d requests, and recount is %t", len(b.requests), b.recount)
		}
		end()
		if b, _ := w.commit(); !slices.Equal(b.requests, []*request{mixed}) || !b.recount || !b.wide {
			t.Errorf("afterwards, a commit has %d requests, and recount is %t", len(b.requests), b.recount)
		}
	})
}

func TestAHolderWaitsForACommitAndAGapAfterTheLast(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		end, _ := w.hold(flooder)
		time.Sleep(10 * time.Millisecond)
		end()
		if _, ok := w.hold(flooder); ok {
			t.Fatal("a second hold began before any lanes were claimed or released")
		}
		w.commit()

		end, _ = w.hold(flooder)
		time.Sleep(10 * time.Millisecond)
		end()
		endedAt := time.Now()
		w.commit()
		if _, ok := w.hold(flooder); !ok || time.Since(endedAt) != 10*time.Millisecond {
			t.Errorf("the gap after a hold of 10 ms was %s", time.Since(endedAt))
		}
	})
}

func TestADebtHoldsOnlyWhileOthersPublish(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		w.offer(quiet, 1)
		w.offer(flooder, 10_000)
		w.commit()
		refused := w.offerEvents(flooder, 5000, &webhook.Event{}, &webhook.Event{})
		for refused.err == nil {
			w.offer(quiet, 1)
			if b, _ := w.commit(); slices.Contains(b.requests, refused) {
				t.Fatal("a large request went in despite the debt")
			}
		}
		if !webhook.HasStatus(refused.err, http.StatusTooManyRequests) {
			t.Errorf("it got %v", refused.err)
		}
		last := w.offer(flooder, 10_000)
		for b, _ := w.commit(); !slices.Contains(b.requests, last); b, _ = w.commit() {
			NoError(t, last.err)
		}
	})
}

// storedBesideQuiet commits until a request is stored or refused, and returns how many commits that took.
func (w *pacedWriter) storedBesideQuiet(r *request) (commits int, stored bool) {
	for ; !stored && r.err == nil; commits++ {
		w.offer(quiet, 1)
		b, _ := w.commit()
		stored = slices.Contains(b.requests, r)
	}
	return commits, stored
}

func TestAProvidersEventIsNeverRefusedForADebt(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		for range 6 {
			r := w.offerEvents(flooder, 10_000, &webhook.Event{Source: "github"})
			if _, stored := w.storedBesideQuiet(r); !stored {
				t.Fatal(r.err)
			}
		}
		if debt := w.pacer.stalls.Debt(share.Account(flooder)); debt < time.Minute/2 || debt > time.Minute {
			t.Errorf("the debt is %s", debt)
		}
	})
}

func TestOneLargeEventGoesInNowAndThenDespiteADebt(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		w.pacer.stalls.Charge(share.Account(flooder), time.Hour)
		var stored []bool
		for range 5 {
			_, ok := w.storedBesideQuiet(w.offer(flooder, 10_000))
			stored = append(stored, ok)
		}
		if want := []bool{true, false, false, false, true}; !slices.Equal(stored, want) {
			t.Errorf("stored: %v, want %v", stored, want)
		}
	})
}

func TestASmallRequestPassesALargeOneThatWaitsOutADebt(t *testing.T) {
	onPacedWriter(t, func(t *testing.T, w *pacedWriter) {
		w.pacer.stalls.Charge(share.Account(flooder), time.Minute)
		w.offer(flooder, 10_000)
		if commits, stored := w.storedBesideQuiet(w.offer(flooder, 1)); commits != 1 || !stored {
			t.Errorf("after %d commits, stored is %t", commits, stored)
		}
	})
}

func TestAWorkspacesSweepsShareTheirRests(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		turns := newSweepTurns(share.New(&clock.Clock{}))
		var steps atomic.Int64
		step := func() time.Duration {
			steps.Add(1)
			return time.Second
		}
		var sweeps sync.WaitGroup
		for _, workspace := range append(slices.Repeat([]webhook.WorkspaceID{flooder}, 50), quiet) {
			sweeps.Go(func() { _ = turns.take(t.Context(), workspace, step) })
		}
		time.Sleep(2500 * time.Millisecond)
		if got := steps.Load(); got != 3+1 {
			t.Errorf("%d steps ran, want three of one workspace and the other's one", got)
		}
		sweeps.Wait()
	})
}
