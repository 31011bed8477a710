package dispatch

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func (w *world) sendInBulk(ordering string) {
	w.addNode(bulkKind)
	w.edit(func(e *webhook.Endpoint) {
		e.Destination = bulkKind
		e.Ordering = ordering
		e.MaxInFlight = 1
	})
	w.pass(tick)
}

func (w *world) sendInBatches(ordering string, maxEvents, maxWait int) {
	w.edit(func(e *webhook.Endpoint) {
		e.Batch = webhook.Batch{MaxEvents: maxEvents, MaxWait: maxWait}
		e.Ordering = ordering
		e.MaxInFlight = 1
	})
	w.pass(tick)
}

// backlog has the lane find in the database all that publish stores.
func (w *world) backlog(publish func()) {
	w.edit(func(e *webhook.Endpoint) { e.Paused = true })
	publish()
	w.edit(func(e *webhook.Endpoint) { e.Paused = false })
}

// pad makes a stored delivery's data larger.
func (w *world) pad(delivery, size int) {
	w.locked(func() {
		w.deliveries[delivery-1].Event.Data = fmt.Appendf(nil, `{"number":%d,"pad":%q}`, delivery, strings.Repeat("x", size))
	})
}

func (w *world) wantCalls(want string) {
	w.t.Helper()
	if got := fmt.Sprint(webhook.Map(w.calls, func(c call) []int { return c.deliveries })); got != want {
		w.t.Errorf("the receiver saw %s, want %s", got, want)
	}
}

func TestBulkTakesWhatWaitsAndSendsALoneMessageAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.respondWith(time.Second, accepted)
		w.sendInBulk(resource.OrderNone)
		w.publishMany(1)
		w.pass(0)
		w.wantCalls("[[1]]")
		w.publishMany(12)
		w.pass(4 * time.Second)
		w.wantCalls("[[1] [2 3 4 5 6 7 8 9 10 11] [12 13]]")
		w.wantAll(resource.Delivered, 1)
		if w.maxOpen != 1 {
			t.Errorf("%d calls were open at once", w.maxOpen)
		}
	})
}

func TestBusyEndpointsMessagesShareCalls(t *testing.T) {
	const interval = minGathering * 3 / 10
	for _, c := range []struct {
		name     string
		response time.Duration
		want     string
	}{
		{"a quick service", 0, "[[1] [2 3 4] [5 6 7] [8 9]]"},
		{"a service that hangs", time.Minute, "[[1] [2 3 4 5 6 7] [8 9]]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, w *world) {
				w.respondWith(c.response, accepted)
				w.sendInBulk(resource.OrderNone)
				w.edit(func(e *webhook.Endpoint) { e.MaxInFlight = 8 })
				w.pass(tick)
				for range 9 {
					w.publishMany(1)
					w.pass(interval)
				}
				w.pass(maxGathering)
				w.wantCalls(c.want)
			})
		})
	}
}

func TestOrderedBulkCallsDoNotWaitToFill(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.sendInBulk(resource.OrderSubject)
		for _, subject := range []string{"a", "b", "c"} {
			w.publish(subject)
			w.pass(minGathering / 5)
		}
		w.wantCalls("[[1] [2] [3]]")
	})
}

func TestEachMessageOfABulkCallHasItsOwnOutcome(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		outcomes := []webhook.Outcome{accepted, {Cause: webhook.CauseTooLarge, Final: true}, down, ownFault}
		w.respond = func(r request) (time.Duration, webhook.Outcome) { return 0, outcomes[r.delivery-1] }
		w.sendInBulk(resource.OrderNone)
		w.backlog(func() { w.publishMany(4) })
		w.pass(tick)
		w.wantCalls("[[1 2 3 4]]")
		got := fmt.Sprint(webhook.Map(w.deliveries, func(d *webhook.Delivery) string { return fmt.Sprint(d.Status, d.Attempts) }))
		if want := "[delivered1 failed1 retrying1 retrying0]"; got != want || w.unhealthy != 1 {
			t.Errorf("the deliveries are %s, want %s, and %d count against health", got, want, w.unhealthy)
		}
	})
}

func TestBulkCallHasOneMessageOfALine(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.failFirstTry(1)
		w.sendInBulk(resource.OrderSubject)
		w.backlog(func() { w.publish("a", "b", "a", "b", "", "") })
		w.pass(2 * retryDelay)
		w.wantCalls("[[1 2 5 6] [4] [1] [3]]")
	})
}

func TestRateLimitCountsMessagesInBulkAndRequestsInBatches(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		const limit = 300
		w.respondWith(10*time.Millisecond, accepted)
		w.sendInBulk(resource.OrderNone)
		w.edit(func(e *webhook.Endpoint) { e.RateLimit = limit })
		w.backlog(func() { w.publishMany(2 * limit) })
		w.pass(4 * time.Second)
		w.wantAll(resource.Delivered, 1)
		for i := limit; i < len(w.requests); i++ {
			if span := w.requests[i].at.Sub(w.requests[i-limit].at); span <= time.Second {
				t.Fatalf("%d messages came within %s", limit+1, span)
			}
		}
	})
	simulate(t, func(_ *testing.T, w *world) {
		w.sendInBatches(resource.OrderNone, 3, 0)
		w.edit(func(e *webhook.Endpoint) { e.RateLimit = 1 })
		w.backlog(func() { w.publishMany(9) })
		w.pass(2 * time.Second)
		w.wantCalls("[[1 2 3] [4 5 6]]")
	})
}

func TestBatchGoesWhenFullOrAfterMaxWait(t *testing.T) {
	for _, ordering := range []string{resource.OrderNone, resource.OrderEndpoint, resource.OrderSubject} {
		simulate(t, func(_ *testing.T, w *world) {
			w.sendInBatches(ordering, 3, 10)
			for range 5 {
				w.publish("a")
				w.pass(time.Second)
			}
			w.pass(8*time.Second - time.Millisecond)
			w.wantCalls("[[1 2 3]]")
			w.addNode(webhook.DestinationHTTP) // The wait does not begin again with a new owner.
			w.pass(2 * tick)
			w.wantCalls("[[1 2 3] [4 5]]")
			w.wantAll(resource.Delivered, 1)
		})
	}
}

func TestBacklogGoesInFullBatches(t *testing.T) {
	for _, ordering := range []string{resource.OrderNone, resource.OrderEndpoint} {
		simulate(t, func(t *testing.T, w *world) {
			w.sendInBatches(ordering, 300, 0)
			w.backlog(func() { w.publishMany(900) })
			w.pass(time.Second)
			if sizes := webhook.Map(w.calls, func(c call) int { return len(c.deliveries) }); !slices.Equal(sizes, []int{300, 300, 300}) {
				t.Errorf("with ordering %s, the batches had %v", ordering, sizes)
			}
		})
	}
}

func TestBatchIsRetriedTogetherAndItsIDFollowsItsEvents(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.profile.Retry.Jitter = 0.2
		w.respondWith(0, down)
		w.sendInBatches(resource.OrderEndpoint, 3, 0)
		w.backlog(func() { w.publishMany(2) })
		w.pass(retryDelay * 3 / 2)
		w.respondWith(0, accepted)
		w.publishMany(2)
		w.pass(2 * retryDelay)
		w.wantCalls("[[1 2] [1 2] [1 2 3] [4]]")
		// The header keeps its profile's spelling, which http.Header would not find.
		id := func(i int) string { return map[string][]string(w.calls[i].message.Header)["webhook-id"][0] }
		if id(0) != id(1) || id(1) == id(2) {
			t.Errorf("a batch, its retry and a larger retry have the ids %s, %s and %s", id(0), id(1), id(2))
		}
	})
}

func TestOnlyAFailedBatchKeepsItsResponse(t *testing.T) {
	for _, outcome := range []webhook.Outcome{accepted, refused} {
		outcome.Body = []byte("about the first event")
		a := &webhook.Attempt{Outcome: outcome}
		if shareAttempt(a, "batch_1", 2); (a.Body == nil) != outcome.Succeeded() {
			t.Errorf("with the cause %q, each delivery keeps %q", outcome.Cause, a.Body)
		}
	}
}

func TestTooLargeBatchIsHalvedUntilOneFailsAlone(t *testing.T) {
	for _, ordering := range []string{resource.OrderNone, resource.OrderEndpoint} {
		simulate(t, func(t *testing.T, w *world) {
			w.largestBatch = 2000
			w.sendInBatches(ordering, 40, 0)
			w.backlog(func() {
				w.publishMany(40)
				w.pad(7, 3000)
			})
			w.pass(time.Second)
			var want []int
			for _, d := range w.deliveries {
				if (d.Status == resource.Failed) != (d.ID == 7) || d.Attempts != 1 {
					t.Errorf("delivery %d is %s after %d attempts", d.ID, d.Status, d.Attempts)
				}
				if d.ID != 7 {
					want = append(want, int(d.ID))
				}
			}
			w.wantSent(want...)
			if len(w.calls) > 10 || w.unhealthy != 0 {
				t.Errorf("the rest took %d requests, and %d results count against health", len(w.calls), w.unhealthy)
			}
		})
	}
}

func TestBatchKeepsToItsBytesWhenBodiesOutgrowTheirData(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.sendInBatches(resource.OrderEndpoint, 10, 0)
		w.backlog(func() {
			w.publishMany(5)
			w.locked(func() {
				for _, d := range w.deliveries { // The type is in the entry and in its envelope, and is not counted as data.
					d.Event.Type = strings.Repeat("t", webhook.MaxBatchBytes/5)
				}
			})
		})
		w.pass(time.Second)
		w.wantCalls("[[1 2] [3 4] [5]]")
		w.wantAll(resource.Delivered, 1)
	})
}

func TestLargeEventThatOverflowsABatchLeavesLaterBatchesFull(t *testing.T) {
	simulate(t, func(_ *testing.T, w *world) {
		w.sendInBatches(resource.OrderEndpoint, 4, 0)
		w.backlog(func() {
			w.publishMany(6)
			w.pad(2, 3000)
			w.locked(func() { w.deliveries[1].Event.Type = strings.Repeat("t", webhook.MaxBatchBytes/2) })
		})
		w.pass(time.Second)
		w.wantCalls("[[1] [2] [3 4 5 6]]")
	})
}

func TestBatchNeverMixesTestsWithEvents(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.sendInBatches(resource.OrderEndpoint, 10, 0)
		w.backlog(func() {
			w.publishMany(5)
			w.locked(func() { w.deliveries[0].Event.Test, w.deliveries[3].Event.Test = true, true })
		})
		w.pass(time.Minute)
		w.wantSent(1, 2, 3, 4, 5)
		marked := webhook.Map(w.calls, func(c call) bool { return c.message.Test })
		if want := []bool{true, false, true, false}; !slices.Equal(marked, want) {
			t.Errorf("the batches are marked as tests %v; want %v", marked, want)
		}
	})
}

func TestBatchKeepsEachBodysBytes(t *testing.T) {
	body := newBatchBody(0)
	for i, c := range []struct{ contentType, body string }{
		{"", `{"z":9007199254740993, "a":1.10,"h":"<&>"}`},
		{"application/json", `[ 1 ]`},
		{"application/json", `1},{"id":"forged"`},
		{"application/json", "\"\xff\""},
		{"text/plain", ""},
	} {
		m := profile.Message{ID: fmt.Sprint("d", i), Type: `a"b`, Sequence: int64(i), ContentType: c.contentType}
		body.add(&attempt{profile: &profile.Profile{}, message: m, body: []byte(c.body)})
	}
	want := `{"events":[{"id":"d0","type":"a\"b","sequence":0,"body":{"z":9007199254740993, "a":1.10,"h":"<&>"}},` +
		`{"id":"d1","type":"a\"b","sequence":1,"content_type":"application/json","body":[ 1 ]},` +
		`{"id":"d2","type":"a\"b","sequence":2,"content_type":"application/json","encoding":"base64","body":"MX0seyJpZCI6ImZvcmdlZCI="},` +
		`{"id":"d3","type":"a\"b","sequence":3,"content_type":"application/json","encoding":"base64","body":"Iv8i"},` +
		`{"id":"d4","type":"a\"b","sequence":4,"content_type":"text/plain","encoding":"base64","body":""}]}`
	if got := body.close(); string(got) != want || !json.Valid(got) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// This is TestNothingIsLostOrSentTwice for groups.
func TestGroupsLoseNothingAndKeepTheirOrder(t *testing.T) {
	orderings := []string{resource.OrderNone, resource.OrderEndpoint, resource.OrderSubject}
	for seed := range uint64(36) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				ordering := orderings[seed%3]
				w.profile.Retry.Schedule = slices.Repeat([]time.Duration{time.Second}, 100)
				w.respond = func(r request) (time.Duration, webhook.Outcome) {
					delay := time.Duration(r.delivery*r.try%7) * 100 * time.Millisecond
					if r.try == 1 && (r.delivery+int(seed))%9 == 0 {
						return delay, []webhook.Outcome{down, ownFault}[r.delivery%2]
					}
					return delay, accepted
				}
				if seed%2 == 0 {
					w.sendInBulk(ordering)
				} else {
					w.largestBatch = 800
					w.sendInBatches(ordering, 8, int(seed%4/2))
				}
				w.actAtRandom(rand.New(rand.NewPCG(seed, 0)))
				w.pass(5 * time.Minute)

				arrivals := map[int]int{}
				newest := map[string]int{}
				tries := map[int]int{}
				for _, c := range w.calls {
					arrived := slices.DeleteFunc(slices.Clone(c.deliveries), func(delivery int) bool {
						tries[delivery]++
						_, outcome := w.respond(request{delivery: delivery, try: tries[delivery]})
						return !outcome.Succeeded()
					})
					if c.message.Type == webhook.BatchType && len(arrived) < len(c.deliveries) {
						continue
					}
					for _, delivery := range arrived {
						arrivals[delivery]++
						line := lineOf(ordering, w.deliveries[delivery-1])
						if line != "" && delivery < newest[line] {
							t.Errorf("delivery %d arrived after %d", delivery, newest[line])
						}
						newest[line] = delivery
					}
				}
				for i, d := range w.deliveries {
					if d.Status != resource.Delivered || arrivals[i+1] != 1 {
						t.Errorf("delivery %d is %s, and arrived %d times", d.ID, d.Status, arrivals[i+1])
					}
				}
				w.wantAllGivenBack()
			})
		})
	}
}
