package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// runTransform returns a delivery that is ready for [Render]. If its transform fails, it returns
// nil and the result says why.
func (d *Dispatcher) runTransform(
	ctx context.Context, route Route, delivery *webhook.Delivery, result *store.Result,
) (*webhook.Delivery, error) {
	if delivery.Transform == 0 {
		return delivery, nil
	}
	text, err := d.store.TransformOf(ctx, route.endpoint, delivery)
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, filterPatience)
	defer cancel()
	output, err := d.Expressions.Transform(waiting, share.Tenant(route.workspace.PublicID), text, delivery.Event)
	if problem, ok := errors.AsType[*webhook.Problem](err); ok {
		return nil, notYet{problem.RetryAfter}
	}
	if err == nil {
		err = d.checkCurrent(ctx, route)
	}
	if err != nil {
		return nil, err
	}
	if output.Failure != nil {
		result.End(webhook.Failed, webhook.CauseTransform, fmt.Sprintf("the transform failed: %.300s", output.Failure))
		if route.sender == nil {
			result.FilterPassed = false // It stays out of the feed, where a replay can then give it a new number.
		}
		return nil, nil
	}
	return delivery.WithBody(output.Body), nil
}
