package service

import (
	"cmp"
	"context"
	"time"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// missingTime is how long one call goes on looking for missing events.
	missingTime = 5 * time.Second
	// A step reads missingPage events, and ends early once it has taken a sweep's number of them or missingBytes.
	// Counting a new delivery may write its event's payload again.
	missingPage  = 1000
	missingBytes = 4 << 20
)

// missingReplay is one call's search for the events that an endpoint wants and never had.
type missingReplay struct {
	*Service
	scope    Scope
	endpoint *webhook.Endpoint
	round    store.Round
	// next is the lowest id that has not been looked at, and end the first past the range.
	next, end int64
	limit     int
	deadline  time.Time
	out       resource.Replay
}

func (s *Service) replayMissing(
	ctx context.Context, scope Scope, endpoint *webhook.Endpoint, in resource.ReplayInput,
) (none resource.Replay, _ error) {
	if err := s.checkMissingSince(in.Since); err != nil {
		return none, err
	}
	r := missingReplay{Service: s, scope: scope, endpoint: endpoint, limit: cmp.Or(in.Limit, maxPerCall),
		round: store.Round{Lane: endpoint.ID, Since: in.Since, Missing: true}, deadline: time.Now().Add(missingTime)}
	r.next, r.end = webhook.Range{Since: in.Since, Until: in.Until}.IDs()
	reached, err := s.store.RoundReached(ctx, r.round)
	r.next = max(r.next, reached)
	for more := true; more && err == nil; more = r.out.HasMore && r.out.Replayed < r.limit && time.Now().Before(r.deadline) {
		err = r.step(ctx)
	}
	return r.out, err
}

// oldestMissable returns the time before which a delivery may have been removed while its event is kept,
// and would look as if it had never been made.
func (s *Service) oldestMissable() time.Time {
	if s.config.Retention.Duration == 0 {
		return time.Time{}
	}
	return s.Now().Add(-s.config.Retention.Duration)
}

func (s *Service) checkMissingSince(since time.Time) error {
	switch {
	case since.IsZero():
		return webhook.Invalid("since", "is required with missing")
	case since.Before(s.oldestMissable()):
		return webhook.Invalid("since", "must be within the last %s, for which deliveries are kept",
			profile.FormatDuration(s.config.Retention.Duration))
	}
	return nil
}

// step judges some events outside any transaction, and then stores their deliveries and the round's place together.
func (r *missingReplay) step(ctx context.Context) error {
	events, err := r.history.PastEvents(ctx, r.scope.Workspace.ID, r.endpoint.ID, r.next, r.end, missingPage)
	if err != nil {
		return err
	}
	var deliveries []*webhook.Delivery
	size := 0
	r.out.HasMore = len(events) == missingPage
	for i, event := range events {
		d, err := r.plan(ctx, event)
		if err != nil {
			return err
		}
		if d != nil {
			deliveries = append(deliveries, d)
			size += event.StoredSize
		}
		r.next = int64(event.ID) + 1
		full := len(deliveries) == min(store.SweepSize, r.limit-r.out.Replayed) || size >= missingBytes
		if full || time.Now().After(r.deadline) {
			r.out.HasMore = r.out.HasMore || i < len(events)-1
			break
		}
	}
	return r.store.EditInTurn(ctx, r.scope.Workspace.ID, r.scope.Caller.Actor(), func(e *store.Edit) error {
		endpoint := e.Workspace.EndpointOf(r.endpoint.ID)
		switch {
		case endpoint == nil:
			return webhook.NotFound("endpoint")
		case endpoint.Disabled():
			return store.ErrDisabled
		}
		r.endpoint = endpoint // The next step follows any edit.
		r.out.Replayed += e.AddMissing(endpoint, deliveries)
		e.NoteRound(r.round, r.next, r.out.HasMore)
		return nil
	})
}

// plan returns the delivery that an event calls for, or nil.
func (r *missingReplay) plan(ctx context.Context, event history.PastEvent) (*webhook.Delivery, error) {
	// The server's own warnings are out of date, and may be about this very endpoint.
	if !event.Missed || event.Test || event.Source == "" && webhook.IsOwnType(event.Type) {
		return nil, nil
	}
	var err error
	if event.Family, err = r.familyOf(ctx, &event.Event); err != nil || !r.endpoint.Wants(&event.Event) {
		return nil, err
	}
	if event.Erased {
		r.out.Skipped.Erased++
		return nil, nil
	}
	p, err := r.Profile(r.endpoint.Profile)
	if err != nil {
		return nil, err
	}
	d := r.endpoint.NewDelivery(p.Version, false)
	d.Event = &event.Event
	if r.endpoint.Filter == "" {
		return d, nil
	}
	return r.filter(ctx, d)
}

// filter returns nil if the endpoint's filter rejects a delivery's event. If it fails, so will the delivery, with the cause.
func (r *missingReplay) filter(ctx context.Context, d *webhook.Delivery) (*webhook.Delivery, error) {
	ctx, releasePayload := context.WithCancel(ctx)
	defer releasePayload()
	event, err := r.history.Event(ctx, r.scope.Workspace.ID, d.Event.ID)
	if webhook.IsNotFound(err) { // It has just been erased or pruned.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	verdict, err := r.expressions.JudgeInTurn(ctx, share.Tenant(r.scope.Workspace.PublicID), r.endpoint.Filter, &event.Event)
	if err != nil || verdict.Failure == nil && !verdict.Passes {
		return nil, err
	}
	d.Unfiltered = d.Unfiltered || verdict.Failure != nil
	return d, nil
}
