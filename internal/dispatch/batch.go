package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// batchDueAt returns when a delivery has waited long enough for others to join it. Only a new event waits at all.
func (r Route) batchDueAt(d *webhook.Delivery) time.Time {
	if r.batched() && d.Kind == webhook.KindEvent && d.Status == webhook.Pending && d.Attempts == 0 && d.Generation == 0 {
		return d.DueAt.Add(r.endpoint.Batch.Wait())
	}
	return time.Time{}
}

// deliverBatch is deliver for several deliveries that make one message, and so share its outcome.
func (d *Dispatcher) deliverBatch(ctx context.Context, route Route, members []store.Queued) (report groupReport) {
	slices.SortStableFunc(members, func(a, b store.Queued) int { return cmp.Compare(a.Sequence, b.Sequence) })
	body, packed, bytes := d.pack(ctx, route, members, &report)
	if len(packed) == 0 {
		return report
	}

	var made *webhook.Attempt
	err := fault.Catch(func() (err error) {
		made, err = d.sendBatch(ctx, route, packed, body)
		return err
	})
	if err == nil && refusesSize(made.Outcome) {
		if len(packed) > 1 { // The size was this server's choice, so the request is no attempt of theirs.
			report.limit = bytes / 2
			for _, a := range packed {
				report.unsent = append(report.unsent, a.delivery.ID)
			}
			return report
		}
		made.Cause = webhook.CauseTooLarge
		made.Final = true
	}
	ending := d.newEnding()
	for i := range packed {
		a := &packed[i]
		if err == nil {
			d.finish(route, a, made, ending)
		}
		d.conclude(ctx, route, a, err)
		report.results = append(report.results, a.result)
	}
	return report
}

func refusesSize(o webhook.Outcome) bool {
	return o.Cause == webhook.CauseTooLarge || !o.Succeeded() && o.StatusCode == http.StatusRequestEntityTooLarge
}

// pack prepares the members and writes those that are to be sent into a body. The others go in the report.
// bytes is how large the lane takes the packed ones to be.
func (d *Dispatcher) pack(
	ctx context.Context, route Route, members []store.Queued, report *groupReport,
) (body *batchBody, packed []attempt, bytes int64) {
	var expected int64
	for _, member := range members {
		expected += groupBytes(member)
	}
	body = newBatchBody(expected)
	var tests bool
	packed = d.prepareGroup(ctx, route, members, report, func(a *attempt) bool {
		if bytes > 0 && a.message.Test != tests { // Tests go apart from events, so that a whole batch can be marked as one.
			return false
		}
		tests = a.message.Test
		grown := bytes + groupBytes(store.Queued{Size: len(a.delivery.Event.Data)})
		if !body.add(a) { // The bodies are larger than their data suggested.
			report.limit = grown - 1 // This is just below what overflowed. What did fit may be far less.
			return false
		}
		a.body = nil
		bytes = grown
		return true
	})
	return body, packed, bytes
}

// sendBatch makes the request. It belongs to no one delivery, so it goes under the endpoint's present profile.
func (d *Dispatcher) sendBatch(ctx context.Context, route Route, packed []attempt, body *batchBody) (*webhook.Attempt, error) {
	if len(packed) > 1 {
		if err := d.checkCurrent(ctx, route); err != nil { // Preparing many deliveries can take a while.
			return nil, err
		}
	}
	whole := body.request(packed[0])
	whole.profile = cmp.Or(route.profile, whole.profile)
	made, err := d.send(ctx, route, whole.profile, &whole)
	if err == nil && len(packed) > 1 {
		shareAttempt(made, whole.message.ID, len(packed))
	}
	return made, err
}

// shareAttempt makes an attempt fit to be logged with each delivery of a batch.
func shareAttempt(a *webhook.Attempt, id string, count int) {
	if a.Succeeded() { // The response may quote any of the events, and erasing one would leave the others' copies.
		a.Body = nil
		return
	}
	// The receiver's own log will name the request.
	a.Message = fmt.Sprintf("%s (one of %d events in %s)", a.Message, count, id)
}
