package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/stripe/stripe-go/v85"

	"github.com/hookline/hookline/receive"
)

// handle records what an event tells. Each step is safe to repeat.
func (a *app) handle(ctx context.Context, e receive.Event) error {
	switch e.Type {
	case "charge.succeeded":
		return apply(ctx, e, a.chargeSucceeded)
	case "charge.refunded":
		return apply(ctx, e, a.chargeRefunded)
	case "refund.created", "refund.updated", "refund.failed":
		return apply(ctx, e, a.refundChanged)
	case "charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed":
		return apply(ctx, e, a.ledger.saveDispute)
	}
	return nil
}

// apply calls f with the event's object, and the time at which it was so.
func apply[T any](ctx context.Context, e receive.Event, f func(ctx context.Context, object *T, at int64) error) error {
	var event struct {
		Created int64
		Data    struct{ Object T }
	}
	if err := json.Unmarshal(e.Body, &event); err != nil {
		return err
	}
	return f(ctx, &event.Data.Object, event.Created)
}

// chargeSucceeded grants what the checkout wrote in the charge's metadata. A
// plan runs from the charge's own time, however late the event is.
func (a *app) chargeSucceeded(ctx context.Context, c *stripe.Charge, _ int64) error {
	p := purchase{charge: c.ID, account: c.Metadata["account"], plan: c.Metadata["plan"]}
	if p.account == "" {
		return nil // a sale of something else
	}
	credits, err := strconv.ParseUint(cmp.Or(c.Metadata["credits"], "0"), 10, 31)
	if err != nil {
		return fmt.Errorf("credits of %s: %w", c.ID, err)
	}
	p.credits = int(credits)

	switch paid := time.Unix(c.Created, 0).UTC(); p.plan {
	case "subscription":
		p.expires = paid.AddDate(0, 1, 0).Unix()
	case "year":
		p.expires = paid.AddDate(1, 0, 0).Unix()
	case "":
	default:
		return fmt.Errorf("%s has the unknown plan %q", c.ID, p.plan)
	}
	return a.ledger.savePurchase(ctx, p)
}

// chargeRefunded goes by the refunds' own statuses, since the event also comes
// for a refund that is still pending.
func (a *app) chargeRefunded(ctx context.Context, c *stripe.Charge, at int64) error {
	refunds, err := a.refundsOf(ctx, c)
	if err != nil {
		return fmt.Errorf("list the refunds of %s: %w", c.ID, err)
	}
	for _, r := range refunds {
		if err := a.refundChanged(ctx, r, at); err != nil {
			return err
		}
	}
	return nil
}

// refundsOf asks Stripe unless the charge lists them all, which it does only
// under API versions before 2022-11-15.
func (a *app) refundsOf(ctx context.Context, c *stripe.Charge) ([]*stripe.Refund, error) {
	if c.Refunds != nil && !c.Refunds.HasMore {
		return c.Refunds.Data, nil
	}
	var refunds []*stripe.Refund
	for r, err := range a.stripe.V1Refunds.List(ctx, &stripe.RefundListParams{Charge: &c.ID}).All(ctx) {
		if err != nil {
			return nil, err
		}
		refunds = append(refunds, r)
	}
	return refunds, nil
}

func (a *app) refundChanged(ctx context.Context, r *stripe.Refund, at int64) error {
	if r.Charge == nil {
		return nil // paid out of a customer's balance, which bought nothing here
	}
	if err := a.ledger.saveRefund(ctx, r, at); err != nil {
		return err
	}
	return a.ledger.alertIfFailed(ctx, r.ID, a.alert)
}
