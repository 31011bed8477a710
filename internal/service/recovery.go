package service

import (
	"cmp"
	"context"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// maxPerCall is the most deliveries that one call retries, replays or cancels.
const maxPerCall = 10_000

// sendAgain runs fn on a delivery whose endpoint is live, with its workspace locked.
func (s *Service) sendAgain(ctx context.Context, scope Scope, id string, fn func(*store.Edit, store.Queued) error) error {
	d, err := s.findDelivery(ctx, scope, id)
	if err != nil {
		return err
	}
	return s.edit(ctx, scope, func(e *store.Edit) error {
		switch endpoint := e.Workspace.EndpointOf(d.Lane); {
		case endpoint == nil && !webhook.IsCallbackLane(d.Lane):
			return webhook.Conflict("ENDPOINT_DELETED", "the delivery's endpoint has been deleted")
		case endpoint != nil && endpoint.Disabled():
			return store.ErrDisabled
		}
		return fn(e, d)
	})
}

// checkSendable refuses a delivery that has nothing to send, or nowhere to send it.
func checkSendable(w *webhook.Workspace, d store.Queued) error {
	if endpoint := w.EndpointOf(d.Lane); endpoint != nil && endpoint.FeedOnly() {
		return errNoURL
	}
	if d.Erased() {
		return webhook.Conflict(CodeEventErased, "the delivery's event has been erased")
	}
	return nil
}

var errNoURL = webhook.Conflict("ENDPOINT_HAS_NO_URL", "the endpoint has no URL to send to; it is read by the feed alone")

// Retry makes a retrying or failed delivery's next attempt now.
func (s *Service) Retry(ctx context.Context, scope Scope, id string) (out resource.Queued, err error) {
	err = s.sendAgain(ctx, scope, id, func(e *store.Edit, d store.Queued) error {
		if out.Queued = e.Retry(d.Delivery); !out.Queued {
			return nil
		}
		if err := checkSendable(e.Workspace, d); err != nil {
			return err
		}
		e.Audit("delivery.retried", id)
		return nil
	})
	return out, err
}

// Resend sends a past delivery once more, logged as a new one.
func (s *Service) Resend(ctx context.Context, scope Scope, id string) (resource.Delivery, error) {
	var resend *webhook.Delivery
	err := s.sendAgain(ctx, scope, id, func(e *store.Edit, d store.Queued) error {
		if err := checkSendable(e.Workspace, d); err != nil {
			return err
		}
		resend = &webhook.Delivery{Lane: d.Lane, Event: d.Event, Kind: resource.KindResend, Original: cmp.Or(d.Original, d.ID),
			Profile: d.Profile, Sequence: d.Sequence, Status: resource.Pending, Unfiltered: d.Unfiltered,
			Transform: d.TransformToResend(e.Workspace.EndpointOf(d.Lane))}
		e.Resend(resend)
		e.Audit("delivery.resent", id)
		return nil
	})
	if err != nil {
		return resource.Delivery{}, err
	}
	return s.loggedDelivery(ctx, scope, resend.ID)
}

func (s *Service) loggedDelivery(ctx context.Context, scope Scope, id webhook.DeliveryID) (resource.Delivery, error) {
	row, err := s.history.Delivery(ctx, id)
	if err != nil {
		return resource.Delivery{}, err
	}
	return sightOf(scope).delivery(row), nil
}

var errFinished = webhook.Conflict("DELIVERY_FINISHED", "the delivery is already finished")

// GiveUp fails a delivery that is not finished, which frees those behind it.
func (s *Service) GiveUp(ctx context.Context, scope Scope, id string) error {
	d, err := s.findDelivery(ctx, scope, id)
	if err != nil {
		return err
	}
	return s.edit(ctx, scope, func(e *store.Edit) error {
		if !e.GiveUp(d.Delivery) {
			return errFinished
		}
		e.Audit("delivery.given_up", id)
		return nil
	})
}

// Replay starts the schedule again for the next of an endpoint's failed and dropped deliveries,
// or makes deliveries of the next events that it never had.
func (s *Service) Replay(
	ctx context.Context, scope Scope, id string, in resource.ReplayInput,
) (out resource.Replay, _ error) {
	if err := cmp.Or(validate.Input(in), checkRange(in.Since, in.Until)); err != nil {
		return out, err
	}
	endpoint, err := findEndpoint(scope.Workspace, id)
	switch {
	case err != nil:
	case in.Missing:
		out, err = s.replayMissing(ctx, scope, endpoint, in)
	default:
		out, err = s.replayFinished(ctx, endpoint.ID, in)
	}
	if err != nil || out.Replayed == 0 {
		return out, err
	}
	return out, s.auditSweep(ctx, scope, "endpoint.replayed", id, in)
}

func checkRange(since, until time.Time) error {
	if !until.IsZero() && !since.Before(until) {
		return webhook.Invalid("since", "must be before until")
	}
	return nil
}

func (s *Service) replayFinished(ctx context.Context, lane webhook.LaneID, in resource.ReplayInput) (out resource.Replay, _ error) {
	made := webhook.Range{Since: in.Since, Until: in.Until}
	reached, err := s.store.RoundReached(ctx, store.Round{Lane: lane, Since: in.Since})
	if err != nil {
		return out, err
	}
	if reached == 0 { // A later call would also count what the round has replayed and is retrying.
		skipped, err := s.history.SkippedInLane(ctx, lane, made)
		if err != nil {
			return out, err
		}
		out.Skipped = resource.Skipped(skipped)
	}
	out.Replayed, out.HasMore, err = s.store.Replay(ctx, lane, made, store.Everything, cmp.Or(in.Limit, maxPerCall))
	return out, err
}

// auditSweep records a change that took many transactions.
func (s *Service) auditSweep(ctx context.Context, scope Scope, action, target string, input any) error {
	return s.edit(ctx, scope, func(e *store.Edit) error {
		e.Audit(action, target, webhook.GivenFields(input)...)
		return nil
	})
}

// ReplayAll replays what failed in a time range, in every workspace.
func (s *Service) ReplayAll(
	ctx context.Context, scope Scope, in resource.ReplayAllInput,
) (out resource.ReplayAll, err error) {
	if err := validate.Input(in); err != nil {
		return out, err
	}
	changed := webhook.GivenFields(in)
	in.Until = cmp.Or(in.Until, s.Now())
	if !in.Since.Before(in.Until) {
		return out, webhook.Invalid("since", "must be before until, which is now by default")
	}
	if in.Cursor == "" {
		skipped, err := s.history.SkippedAnywhere(ctx, in.Since, in.Until)
		if err != nil {
			return out, err
		}
		out.Skipped = resource.Skipped(skipped)
	}
	paging := webhook.Paging{Cursor: in.Cursor, Limit: cmp.Or(in.Limit, maxPerCall)}
	out.Replayed, out.NextCursor, err = s.store.ReplayAll(ctx, in.Since, in.Until, paging)
	out.HasMore = out.NextCursor != nil
	if err != nil || out.Replayed == 0 {
		return out, err
	}
	return out, s.store.Transact(ctx, scope.Caller.Actor(), func(tx *store.Tx) error {
		tx.Audit("server.replayed", "", changed...)
		return nil
	})
}
