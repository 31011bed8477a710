package service

import (
	"cmp"
	"context"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/catchup"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Cancel ends a delivery that is not finished, for good. It frees those behind it.
func (s *Service) Cancel(ctx context.Context, scope Scope, id string) (none resource.Delivery, _ error) {
	d, err := s.findDelivery(ctx, scope, id)
	if err != nil {
		return none, err
	}
	err = s.edit(ctx, scope, func(e *store.Edit) error {
		if !e.Cancel(d.Delivery) {
			return errFinished
		}
		e.Audit("delivery.cancelled", id)
		return nil
	})
	if err != nil {
		return none, err
	}
	return s.loggedDelivery(ctx, scope, d.ID)
}

// CancelWaiting cancels the next batch of an endpoint's waiting deliveries.
func (s *Service) CancelWaiting(
	ctx context.Context, scope Scope, id string, in resource.CancelInput,
) (out resource.Cancellation, _ error) {
	if err := validate.Input(in); err != nil {
		return out, err
	}
	endpoint, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return out, err
	}
	search, err := cancelSearch(in)
	if err != nil {
		return out, err
	}
	if in.All { // More would otherwise be queued behind those that are cancelled.
		if err := catchup.Stop(ctx, s.store, endpoint.ID); err != nil {
			return out, err
		}
	}
	limit := cmp.Or(in.Limit, maxPerCall)
	ids, err := s.history.Waiting(ctx, scope.Workspace.ID, endpoint.ID, search, limit+1)
	if err != nil {
		return out, err
	}
	out.HasMore = len(ids) > limit
	out.Cancelled, err = s.store.CancelMany(ctx, scope.Workspace.ID, endpoint.ID, ids[:min(len(ids), limit)])
	if out.Cancelled == 0 {
		return out, err
	}
	// A call that is cut short has still ended some deliveries for good.
	return out, cmp.Or(err, s.auditSweep(context.WithoutCancel(ctx), scope, "endpoint.deliveries_cancelled", id, in))
}

// cancelSearch checks that a caller has said which deliveries to cancel.
func cancelSearch(in resource.CancelInput) (webhook.DeliveryQuery, error) {
	search := webhook.DeliveryQuery{Status: in.Status, EventType: in.EventType, EventID: in.EventID,
		Subject: in.Subject, Since: in.Since, Until: in.Until}
	switch filtered := (search != webhook.DeliveryQuery{}); {
	case !filtered && !in.All:
		return search, webhook.Invalid("all", "is needed to cancel every waiting delivery; otherwise give a filter that says which")
	case filtered && in.All:
		return search, webhook.Invalid("all", "cannot be given with a filter")
	}
	return search, cmp.Or(checkRange(in.Since, in.Until), checkSearch("event_type", in.EventType, in.Subject, in.Since, in.Until))
}
