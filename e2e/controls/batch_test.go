package controls

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/receive"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

// batchReceiver verifies and splits batches with the public package. It refuses its
// first request and any over its limit, and notes the rest.
type batchReceiver struct {
	t      *testing.T
	secret string
	limit  int64

	mu      sync.Mutex
	refused bool
	batches [][]int // of sequence numbers
	bodies  map[string]string
}

func (b *batchReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case !b.refused:
		b.refused = true
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case r.ContentLength > b.limit:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return
	}
	var numbers []int
	handler := receive.Handler{Provider: receive.Standard(b.secret), Batches: true,
		OnRefusal: func(_ *http.Request, refusal receive.Refusal) { b.t.Errorf("a batch was refused: %+v", refusal) },
		Handle: func(_ context.Context, e receive.Event) error {
			numbers = append(numbers, parseBody(e.Body).Sequence)
			b.bodies[e.ID] = string(e.Body)
			return nil
		}}
	handler.ServeHTTP(w, r)
	b.batches = append(b.batches, numbers)
}

// take returns the batches that have been accepted since it was last called.
func (b *batchReceiver) take() (batches [][]int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	batches, b.batches = b.batches, nil
	return batches
}

func TestBatches(t *testing.T) {
	secret := signature.NewSecret()
	in := resource.EndpointInput{SigningSecret: &secret, Paused: new(true), MaxInFlight: new(1),
		Ordering: new(resource.OrderEndpoint), Batch: &resource.EndpointBatch{MaxEvents: 4}}
	run(t, "eager", in, func(t *testing.T, r rig) {
		receiver := &batchReceiver{t: t, secret: secret, limit: 8 << 10, bodies: map[string]string{}}
		r.receiver.Handle(receiver.ServeHTTP)
		path := "/v1/workspaces/acme/endpoints/" + r.endpoint
		publishData := func(data string) {
			testkit.Must(r.Client.Publish(t.Context(), "acme", resource.EventInput{Type: "order.paid", Data: json.RawMessage(data)}))(t)
		}

		const odd = `{"z":9007199254740993, "a":1.10,"h":"<&>"}`
		publishData(odd)
		r.publish(make([]string, 9)...)
		r.patch(resource.EndpointInput{Paused: new(false)})
		attempts := map[int64]int{}
		for _, d := range r.WaitDeliveries("acme", resource.Delivered, 10) {
			attempts[d.Sequence] = d.Attempts
			logged := testkit.Must(r.Client.Delivery(t.Context(), "acme", d.ID))(t)
			receiver.mu.Lock()
			testkit.Equal(t, "the body received", receiver.bodies[d.ID], *logged.Body)
			receiver.mu.Unlock()
		}
		testkit.Equal(t, "a backlog, whose first batch is retried", fmt.Sprint(receiver.take()), "[[1 2 3 4] [5 6 7 8] [9 10]]")
		testkit.Equal(t, "attempts of the fourth and fifth", []int{attempts[4], attempts[5]}, []int{2, 1})
		if first := string(r.receiver.Requests()[0].Body); !strings.Contains(first, odd) {
			t.Errorf("the data is not intact in %s", first)
		}

		// Only a full batch can go, and it gathers each subject's events as they come.
		r.patch(resource.EndpointInput{Ordering: new(resource.OrderSubject), Batch: &resource.EndpointBatch{MaxEvents: 5, MaxWait: 300}})
		for _, subject := range []string{"a", "b", "a", "", "a"} {
			r.publish(subject)
		}
		r.WaitDeliveries("acme", resource.Delivered, 15)
		testkit.Equal(t, "a batch that waited", fmt.Sprint(receiver.take()), "[[11 12 13 14 15]]")

		r.patch(resource.EndpointInput{Paused: new(true), Ordering: new(resource.OrderEndpoint), Batch: &resource.EndpointBatch{MaxEvents: 5}})
		r.publish("")
		publishData(fmt.Sprintf("%q", strings.Repeat("x", 20<<10)))
		r.publish("", "")
		r.patch(resource.EndpointInput{Paused: new(false)})
		r.WaitDeliveries("acme", resource.Delivered, 18)
		failed := r.WaitDeliveries("acme", resource.Failed, 1)[0]
		testkit.Equal(t, "the large one", []any{failed.Sequence, failed.Attempts, failed.LastResult.Cause}, []any{int64(17), 1, "too_large"})
		testkit.Equal(t, "the others", slices.Concat(receiver.take()...), []int{16, 18, 19})

		r.patch(resource.EndpointInput{Paused: new(true), Transform: new(`{"sequence": 100 + int(data)}`)})
		for _, data := range []string{"1", `"no number"`, "3"} {
			publishData(data)
		}
		r.patch(resource.EndpointInput{Paused: new(false), Transform: new("")})
		r.WaitDeliveries("acme", resource.Delivered, 20)
		r.WaitDeliveries("acme", resource.Failed, 2)
		testkit.Equal(t, "a batch in which one transform fails", fmt.Sprint(receiver.take()), "[[101 103]]")

		test := testkit.Must(r.Client.TestEndpoint(t.Context(), "acme", r.endpoint))(t)
		requests := r.receiver.Requests()
		if last := string(requests[len(requests)-1].Body); !test.Delivered || !strings.HasPrefix(last, `{"events":[`) {
			t.Errorf("a test sent %s, with the result %+v", last, test)
		}

		for body, field := range map[string]string{
			`{"batch":{"max_events":1001}}`:             "batch.max_events",
			`{"batch":{"max_wait":5}}`:                  "batch.max_events",
			`{"batch":{"max_events":2,"max_wait":301}}`: "batch.max_wait",
			`{"profile":"like-twilio"}`:                 "batch",
		} {
			testkit.Equal(t, "the field at fault in "+body, r.Call(http.MethodPatch, path, body).Problem().Member, field)
		}
		if refusal := r.Call(http.MethodPatch, path, `{"profile":"like-twilio"}`).Body; !strings.Contains(refusal, "turn batches off") {
			t.Errorf("the refusal does not say what to do in words for every interface: %s", refusal)
		}
		replaced := r.Call(http.MethodPut, path, `{"url":"`+r.receiver.URL+`","event_types":["*"],"ordering":"none"}`)
		testkit.Equal(t, "the field that a replacement lacks", replaced.Problem().Member, "batch")
		if cleared := r.Call(http.MethodPatch, path, `{"batch":null}`); cleared.Status != http.StatusOK || strings.Contains(cleared.Body, `"batch"`) {
			t.Errorf("clearing it gave %s", cleared.Body)
		}
	})
}
