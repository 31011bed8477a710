package dispatch

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func oneAtATime(e *webhook.Endpoint) { e.MaxInFlight = 1 }

// failFirstTry makes the receiver fail its first request for one delivery, and accept all others.
func (w *world) failFirstTry(delivery int) {
	w.respond = func(r request) (time.Duration, webhook.Outcome) {
		if r.delivery == delivery && r.try == 1 {
			return time.Millisecond, down
		}
		return time.Millisecond, accepted
	}
}

func TestLaneSendsFromMemoryAndThenLeaves(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.publishMany(3)
		w.pass(2 * linger)
		w.wantAll(resource.Delivered, 1)
		if w.searches != 0 || w.owner != nil || !w.dueAt.IsZero() {
			t.Errorf("the lane searched %d times, is owned: %t, and is due at %v", w.searches, w.owner != nil, w.dueAt)
		}
	})
}

func TestOrderedLaneWaitsForARetry(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.failFirstTry(2)
		w.edit(func(e *webhook.Endpoint) { e.Ordering = resource.OrderEndpoint })
		w.publishMany(4)
		w.pass(2 * retryDelay)
		w.wantSent(1, 2, 2, 3, 4)
	})
}

func TestARetryHoldsUpOnlyItsSubject(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.failFirstTry(1)
		w.edit(func(e *webhook.Endpoint) {
			e.Ordering = resource.OrderSubject
			e.MaxInFlight = 1
		})
		w.publish("a", "b", "a", "b")
		w.pass(2 * retryDelay)
		w.wantSent(1, 2, 4, 1, 3)
	})
}

func TestFinalRefusalFailsAtOnceAndHoldsUpNoOther(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(0, webhook.Outcome{Cause: webhook.CauseTooLarge, Final: true})
		w.edit(func(e *webhook.Endpoint) { e.Ordering = resource.OrderEndpoint })
		w.publishMany(3)
		w.pass(time.Second)
		w.wantSent(1, 2, 3)
		w.wantAll(resource.Failed, 1)
		if w.unhealthy != 0 {
			t.Errorf("%d results count against the endpoint's health", w.unhealthy)
		}
	})
}

func TestDeduplicationIDChangesOnlyWhenAPersonSendsAgain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.failFirstTry(1)
		w.publishMany(1)
		w.pass(2 * retryDelay)
		for range 2 {
			w.edit(func(*webhook.Endpoint) {
				w.deliveries[0].Status = resource.Pending
				w.deliveries[0].Step = 0
				w.deliveries[0].Generation++
			})
			w.pass(time.Second)
		}
		w.wantSent(1, 1, 1, 1)
		id := func(i int) string { return w.requests[i].message.DeduplicationID }
		if id(0) != id(1) || id(1) == id(2) || id(2) == id(3) {
			t.Errorf("an attempt, its retry and two replays have the ids %s, %s, %s and %s", id(0), id(1), id(2), id(3))
		}
		resend := &webhook.Delivery{ID: 2, Kind: resource.KindResend, Original: 1}
		if got := deduplicationID(resend, id(0)); got == id(0) {
			t.Errorf("a resend has its original's id, %s", got)
		}
	})
}

func TestLaneFillsButNeverExceedsMaxInFlight(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(time.Second, accepted)
		w.publishMany(20)
		w.pass(6 * time.Second)
		w.wantAll(resource.Delivered, 1)
		if w.maxOpen != 4 {
			t.Errorf("%d requests were open at once, want 4", w.maxOpen)
		}
	})
}

func TestRateLimitHoldsAcrossAHandOver(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		const limit = 5
		w.edit(func(e *webhook.Endpoint) { e.RateLimit = limit })
		w.publishMany(30)
		w.pass(2 * time.Second)
		w.addNode(webhook.DestinationHTTP)
		w.pass(6 * time.Second)
		w.wantAll(resource.Delivered, 1)
		for i := limit; i < len(w.requests); i++ {
			if span := w.requests[i].at.Sub(w.requests[i-limit].at); span <= time.Second {
				t.Errorf("%d requests came within %s", limit+1, span)
			}
		}
	})
}

func TestOnlyTroubleNarrowsALane(t *testing.T) {
	for want, outcome := range map[int]webhook.Outcome{4: refused, probes: down} {
		simulate(t, func(t *testing.T, w *world) {
			w.respondWith(100*time.Millisecond, outcome)
			w.publishMany(100)
			w.pass(time.Second + 50*time.Millisecond)
			if w.open != want {
				t.Errorf("after %+v, %d requests are open, want %d", outcome, w.open, want)
			}
		})
	}
}

func TestReputationOutlastsItsLane(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(0, down)
		w.publishMany(1)
		w.pass(time.Minute)
		w.respondWith(time.Second, accepted)
		w.publishMany(4)
		w.pass(tick)
		if w.open != probes {
			t.Errorf("%d requests are open to a receiver that was failing, want %d", w.open, probes)
		}
	})
}

func TestRetriesFollowTheScheduleAndEnd(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(0, down)
		w.publishMany(1)
		w.pass(time.Minute)
		w.wantAll(resource.Failed, maxAttempts)
		w.wantSent(1, 1, 1)
		for i, r := range w.requests[1:] {
			if gap := r.at.Sub(w.requests[i].at); gap < retryDelay || gap > retryDelay+commitInterval {
				t.Errorf("retry %d came after %s, want %s", i+1, gap, retryDelay)
			}
		}
	})
}

func TestOwnFaultSpendsNoRetry(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.respondWith(0, ownFault)
		w.publishMany(1)
		w.pass(time.Minute + tick)
		w.wantAll(resource.Retrying, 0)
		w.respondWith(0, accepted)
		w.pass(2 * ownFaultDelay)
		w.wantAll(resource.Delivered, 1)
	})
}

func TestSlowAttemptIsShownAsSending(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.respondWith(5*time.Second, accepted)
		w.publishMany(1)
		w.pass(time.Second)
		w.wantAll(resource.Sending, 0)
	})
}

func TestPauseHoldsTheQueueUntilItEnds(t *testing.T) {
	for name, setPaused := range map[string]func(*world, bool){
		"endpoint": func(w *world, paused bool) { w.edit(func(e *webhook.Endpoint) { e.Paused = paused }) },
		"server":   func(w *world, paused bool) { w.locked(func() { w.paused = paused }) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, w *world) {
				w.respondWith(time.Second, accepted)
				w.edit(oneAtATime)
				w.publishMany(3)
				w.pass(tick)
				setPaused(w, true)
				w.pass(2 * recheck)
				w.wantSent(1)
				setPaused(w, false)
				w.pass(3 * time.Second)
				w.wantSent(1, 2, 3)
			})
		})
	}
}

func TestDisablingDropsTheBacklog(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.edit(func(e *webhook.Endpoint) { e.Paused = true })
		w.publishMany(5)
		w.pass(tick)
		w.edit(func(e *webhook.Endpoint) { e.DisabledReason = resource.DisabledByHand })
		w.pass(time.Second)
		w.wantAll(resource.Dropped, 0)
		w.wantSent()
	})
}

func TestAnEditAppliesToQueuedDeliveries(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(time.Second, accepted)
		w.edit(oneAtATime)
		w.publishMany(3)
		w.pass(tick)
		w.edit(func(e *webhook.Endpoint) {
			e.URL = "https://second.test"
			w.deliveries[1].Status = resource.Dropped
		})
		w.pass(5 * time.Second)
		w.wantSent(1, 3)
		if host := w.requests[1].host; host != "second.test" {
			t.Errorf("the request after the edit went to %s", host)
		}
	})
}

func TestAnotherEditInTheWorkspaceKeepsTheQueue(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(time.Second, accepted)
		w.publishMany(4) // These fill max_in_flight, so the next two are queued.
		w.pass(tick)
		w.publishMany(2)
		w.pass(tick)
		planned := w.workspace
		w.editWorkspace()
		w.locked(func() { w.publishAsPlanned(planned, "") })
		w.pass(3 * time.Second)
		w.wantAll(resource.Delivered, 1)
		if w.searches != 0 {
			t.Errorf("the lane searched the database %d times", w.searches)
		}
	})
}

func TestDeliveryPlannedUnderAnOlderRevisionIsReadAgain(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		planned := w.workspace
		w.edit(oneAtATime)
		w.pass(tick)
		w.locked(func() {
			w.publishAsPlanned(planned, "", "")
			w.deliveries[0].Status = resource.Dropped
		})
		w.pass(time.Second)
		w.wantSent(2)
	})
}

func TestHandOverWaitsForOpenRequests(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(time.Second, accepted)
		w.edit(oneAtATime)
		w.publishMany(3)
		w.pass(tick)
		next := w.addNode(webhook.DestinationHTTP)
		w.pass(5 * time.Second)
		w.wantSent(1, 2, 3)
		if w.maxOpen != 1 || w.requests[1].node != next.id {
			t.Errorf("%d requests were open at once, and node %d made the second", w.maxOpen, w.requests[1].node)
		}
	})
}

func TestStopFinishesOpenRequestsAndStartsNoMore(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(time.Second, accepted)
		w.edit(oneAtATime)
		w.publishMany(2)
		w.pass(tick)
		w.home.stopWithin(time.Minute)
		w.pass(time.Minute)
		w.wantSent(1)
		if w.deliveries[0].Status != resource.Delivered {
			t.Errorf("the open delivery is %s", w.deliveries[0].Status)
		}
		w.addNode(webhook.DestinationHTTP)
		w.pass(2 * time.Second)
		w.wantAll(resource.Delivered, 1)
	})
}

func TestRequestAbandonedByStopSpendsNoRetry(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.respondWith(time.Hour, accepted)
		w.publishMany(1)
		w.pass(tick)
		w.home.stopWithin(time.Second)
		w.pass(tick)
		w.wantAll(resource.Retrying, 0)
	})
}

func TestUnknownKindWaitsForANodeThatKnowsIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.edit(func(e *webhook.Endpoint) { e.Destination = "queue" })
		w.publishMany(2)
		w.pass(3 * recheck)
		w.wantSent()
		w.wantAll(resource.Pending, 0)
		if w.home.dispatcher.Route(w.workspace, w.workspace.Endpoints[0]).Unusable() {
			t.Error("the endpoint's secret is reported as unusable")
		}
		w.addNode("queue")
		w.pass(2 * recheck)
		w.wantAll(resource.Delivered, 1)
	})
}

// The seed fixes the actions and the receiver's responses. The scheduler still varies how they interleave.
func TestNothingIsLostOrSentTwice(t *testing.T) {
	orderings := []string{resource.OrderNone, resource.OrderEndpoint, resource.OrderSubject}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				ordering := orderings[seed%3]
				// A delivery fails a fixed number of times, and is accepted after that.
				failures := func(delivery int) int { return max(rand.New(rand.NewPCG(seed, uint64(delivery))).IntN(10)-7, 0) }
				w.respond = func(r request) (time.Duration, webhook.Outcome) {
					delay := time.Duration(r.delivery*r.try%7) * 100 * time.Millisecond
					if r.try <= failures(r.delivery) {
						return delay, []webhook.Outcome{down, refused, ownFault}[r.delivery%3]
					}
					return delay, accepted
				}
				w.edit(func(e *webhook.Endpoint) { e.Ordering = ordering })
				w.actAtRandom(rand.New(rand.NewPCG(seed, 0)))
				w.pass(5 * time.Minute)

				tries := map[int]int{}
				newest := map[string]int{}
				for _, r := range w.requests {
					tries[r.delivery]++
					line := lineOf(ordering, w.deliveries[r.delivery-1])
					if line != "" && r.delivery < newest[line] {
						t.Errorf("delivery %d was sent after %d", r.delivery, newest[line])
					}
					newest[line] = r.delivery
				}
				for i, d := range w.deliveries {
					if want := failures(i+1) + 1; d.Status != resource.Delivered || tries[i+1] != want {
						t.Errorf("delivery %d is %s after %d requests, want delivered after %d", d.ID, d.Status, tries[i+1], want)
					}
				}
				w.wantAllGivenBack()
			})
		})
	}
}

func (w *world) wantAllGivenBack() {
	w.t.Helper()
	for _, n := range w.nodes {
		for name, fullness := range n.dispatcher.budget.shares.Fullness() {
			if fullness != 0 {
				w.t.Errorf("node %d has not given back all of its %s", n.id, name)
			}
		}
	}
}

// actAtRandom publishes, edits, pauses, hands over and restarts. It leaves nothing paused.
func (w *world) actAtRandom(random *rand.Rand) {
	for range 50 {
		switch random.IntN(12) {
		case 0:
			w.edit(func(e *webhook.Endpoint) { e.Paused = random.IntN(2) == 0 })
		case 1:
			w.locked(func() { w.paused = random.IntN(3) == 0 })
		case 2:
			w.edit(func(e *webhook.Endpoint) {
				e.MaxInFlight = 1 + random.IntN(8)
				e.RateLimit = 5 * random.IntN(3)
			})
		case 3:
			w.editWorkspace()
		case 4:
			w.addNode(webhook.DestinationHTTP, bulkKind)
		case 5:
			w.home.stopWithin(time.Minute)
			w.addNode(webhook.DestinationHTTP, bulkKind)
		default:
			w.publish([]string{"a", "", "b", "a"}[random.IntN(4):]...)
		}
		w.pass(time.Duration(random.IntN(3)*random.IntN(1000)) * time.Millisecond)
	}
	w.locked(func() { w.paused = false })
	w.edit(func(e *webhook.Endpoint) { e.Paused = false })
}
