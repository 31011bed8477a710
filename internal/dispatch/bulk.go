package dispatch

import (
	"context"
	"fmt"
	"time"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// deliverBulk is deliver for several deliveries, each of which is a message of its own in one call to their service.
func (d *Dispatcher) deliverBulk(ctx context.Context, route Route, members []store.Queued) (report groupReport) {
	ready := d.prepareGroup(ctx, route, members, &report, func(*attempt) bool { return true })
	if len(ready) == 0 {
		return report
	}
	errs := make([]error, len(ready))
	err := fault.Catch(func() error { return d.sendBulk(ctx, route, ready, errs) })
	for i := range ready {
		if errs[i] == nil && ready[i].result.Attempt == nil {
			errs[i] = err
		}
		d.conclude(ctx, route, &ready[i], errs[i])
		report.results = append(report.results, ready[i].result)
	}
	return report
}

// sendBulk makes the call. Trouble on this side is its error if it concerns every attempt, and otherwise goes in errs.
func (d *Dispatcher) sendBulk(ctx context.Context, route Route, attempts []attempt, errs []error) error {
	if err := d.checkCurrent(ctx, route); err != nil { // Preparing many deliveries can take a while.
		return err
	}
	startedAt := d.store.Now()
	began := time.Now()
	var signer *profile.Profile
	messages := make([]destination.Message, 0, len(attempts))
	sent := make([]int, 0, len(attempts))
	for i := range attempts {
		a := &attempts[i]
		own := d.signer(route, a.profile, a.delivery)
		var message destination.Message
		if message, errs[i] = route.sign(own, a, startedAt); errs[i] == nil {
			signer = own
			messages = append(messages, message)
			sent = append(sent, i)
		}
	}
	if len(sent) == 0 {
		return nil
	}
	target := route.destinationOf(signer, &attempts[sent[0]])
	outcomes := route.bulk.SendBulk(route.tenantContext(ctx), target, messages)
	if len(outcomes) != len(sent) {
		return fault.Mark(fmt.Errorf("the destination gave %d outcomes for %d messages", len(outcomes), len(sent)))
	}
	took := time.Since(began)
	ending := d.newEnding()
	for n, i := range sent {
		var outcome webhook.Outcome
		if outcome, errs[i] = route.judge(attempts[i].profile, target, outcomes[n]); errs[i] == nil {
			d.finish(route, &attempts[i], &webhook.Attempt{StartedAt: startedAt, Duration: took, Outcome: outcome}, ending)
		}
	}
	return nil
}
