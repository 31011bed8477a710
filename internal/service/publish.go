package service

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/eventtypes"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Publish stores an event and its deliveries. Its data must have passed
// [webhook.CheckJSON], which the caller can do once for a whole request.
func (s *Service) Publish(
	ctx context.Context, scope Scope, in resource.EventInput, idempotencyKey string,
) (resource.Receipt, error) {
	return s.PublishWith(ctx, scope, in, PublishOptions{}, idempotencyKey)
}

// PublishOptions is what an event may have that the native API has no field for.
type PublishOptions struct {
	// ContentType, if set, lets the data be of any kind, and has it sent as the whole body.
	ContentType string
	// PayloadLifetime, if set, has the event erased so long after it is due.
	PayloadLifetime time.Duration
}

// PublishWith is Publish with options.
func (s *Service) PublishWith(
	ctx context.Context, scope Scope, in resource.EventInput, options PublishOptions, idempotencyKey string,
) (none resource.Receipt, _ error) {
	event := newEvent(in)
	event.ContentType = options.ContentType
	event.PayloadLifetime = options.PayloadLifetime
	release, err := s.room.takeFor(ctx, scope.Workspace, event, roomPatience)
	if err != nil {
		return none, err
	}
	defer release()
	p, err := s.prepare(refusable(ctx), scope, event, idempotencyKey, guarded{})
	if err != nil {
		return none, err
	}
	if err := s.commit(ctx, scope.Caller, p); err != nil {
		return none, err
	}
	return describeReceipt(p.Receipt), nil
}

func describeReceipt(r webhook.Receipt) resource.Receipt {
	return resource.Receipt{ID: r.Event.String(), Deliveries: r.Deliveries}
}

// newEvent returns an event as it was given: nothing is checked yet, and a password in its callback URL is not masked.
func newEvent(in resource.EventInput) *webhook.Event {
	return &webhook.Event{Type: in.Type, Subject: in.Subject, Data: in.Data, CallbackURL: in.CallbackURL,
		Labels: webhook.Labels{UID: in.UID, Tags: in.Tags, Channels: in.Channels}, DeliverAt: in.DeliverAt}
}

// prepare validates an event and plans its deliveries. It stores nothing.
func (s *Service) prepare(
	ctx context.Context, scope Scope, event *webhook.Event, key string, checked guarded,
) (*store.Publication, error) {
	event.Trace = s.telemetry.TraceParent(ctx)
	if err := cmp.Or(s.checkForm(event), webhook.CheckLine("idempotency_key", key, webhook.MaxName)); err != nil {
		return nil, err
	}
	var callback *url.URL
	var err error
	if event.CallbackURL != "" {
		if scope.Caller.NeedsAuthenticator {
			return nil, errTwoFactor
		}
		if callback, err = s.parseURL("callback_url", event.CallbackURL); err != nil {
			return nil, err
		}
		event.CallbackURL, event.CallbackCredentials.Userinfo = webhook.MaskUserinfo(callback)
	}
	p := &store.Publication{Workspace: scope.Workspace, Event: event}
	if key != "" {
		p.Idempotency = store.NewIdempotency(int64(scope.Workspace.ID), key, event.Fingerprint(), webhook.IdempotencyWindow)
	}
	if !event.DeliverAt.IsZero() && !event.DeliverAt.After(s.Now()) {
		event.DeliverAt = time.Time{}
	}
	scheduled := !event.DeliverAt.IsZero()

	err = s.limits.check(scope.Workspace)
	if err == nil {
		err = s.checkRules(ctx, scope.Workspace, asJSON(event))
	}
	if err == nil && !scheduled {
		err = s.fanOut(ctx, p, 0)
	}
	if err == nil && callback != nil {
		err = s.addCallback(ctx, scope, p, callback, checked)
	}
	if scheduled { // Its callback has been checked now, and is planned again with the rest when it is due.
		p.Deliveries = nil
	}
	return p, s.unlessPublished(ctx, p, err)
}

// unlessPublished withdraws the refusal of a repeat. The rules may have changed since
// the event was first published, and the first response stands.
func (s *Service) unlessPublished(ctx context.Context, p *store.Publication, err error) error {
	if _, refused := errors.AsType[*resource.Problem](err); refused && p.Idempotency != nil {
		var lookupErr error
		if p.Receipt, p.Repeat, lookupErr = s.store.Published(ctx, p.Idempotency); p.Repeat || lookupErr != nil {
			return lookupErr
		}
	}
	return err
}

// checkForm checks what no setting of the workspace or the catalog can change.
func (s *Service) checkForm(event *webhook.Event) error {
	switch {
	case webhook.IsOwnType(event.Type):
		return webhook.Invalid("type", "%s is published by the server alone", event.Type)
	case len(event.Data) == 0:
		return cmp.Or(webhook.CheckType("type", event.Type), webhook.Invalid("data", "is required"))
	case len(event.Data) > int(s.config.MaxEventSize):
		return webhook.Within("data", webhook.TooLarge("must be at most %d bytes", s.config.MaxEventSize))
	case !event.DeliverAt.IsZero() && event.DeliverAt.Sub(s.Now()) > webhook.MaxDelay:
		return webhook.Invalid("deliver_at", "must be at most %d days ahead", webhook.MaxDelay/(24*time.Hour))
	}
	return cmp.Or(webhook.CheckType("type", event.Type), webhook.CheckLine("subject", event.Subject, webhook.MaxName),
		event.CheckLabels())
}

// asJSON returns an event as schemas and profiles judge it. To them, a verbatim body is null.
func asJSON(event *webhook.Event) *webhook.Event {
	if !event.Verbatim() {
		return event
	}
	return &webhook.Event{Type: event.Type, Data: []byte("null")}
}

// checkRules checks an event against the catalog and its workspace's profile.
func (s *Service) checkRules(ctx context.Context, w *webhook.Workspace, event *webhook.Event) error {
	if err := s.checkCatalog(ctx, share.Tenant(w.PublicID), event); err != nil {
		return err
	}
	p, err := s.Profile(w.Profile)
	if err != nil {
		return err
	}
	if err := p.Fits(event.Data); err != nil {
		return webhook.Invalid("data", "%v", err)
	}
	return nil
}

// checkCatalog checks an event against its type's entry, within a tenant's share.
func (s *Service) checkCatalog(ctx context.Context, tenant share.Tenant, event *webhook.Event) error {
	catalog, err := eventtypes.Catalog(ctx, s.store)
	if err != nil {
		return err
	}
	switch t := catalog.ByName[event.Type]; {
	case t == nil && s.config.StrictEventTypes:
		return errUnknownType()
	case t == nil:
	case t.Planned:
		return webhook.Within("type", webhook.Refuse(http.StatusUnprocessableEntity, "PLANNED_EVENT_TYPE",
			"is only planned; make it live in the catalog first"))
	case t.Schema != "" && !t.Unenforced:
		return s.checkSchema(ctx, tenant, t.Schema, event.Data)
	}
	return nil
}

func errUnknownType() error {
	return webhook.Within("type", webhook.Refuse(http.StatusUnprocessableEntity, "UNKNOWN_EVENT_TYPE", "is not in the event catalog"))
}

// fanOut plans a delivery to each endpoint that wants the event, other than the one in except.
func (s *Service) fanOut(ctx context.Context, p *store.Publication, except webhook.LaneID) error {
	filters := s.filtersFor(p)
	defer filters.close(ctx)
	filtering, cancel := filterContext(ctx)
	defer cancel()
	own := p.Event.Source == "" && webhook.IsOwnType(p.Event.Type) && !s.isOperations(p.Workspace)
	for _, e := range p.Workspace.Endpoints {
		if e.ID == except || !e.Wants(p.Event) {
			continue
		}
		profile, err := s.Profile(e.Profile)
		if err != nil {
			return err
		}
		// A receiver that cannot see the type would take one of the server's own events for the host's.
		if own && !e.FeedOnly() && !profile.CarriesType() && !slices.Contains(e.EventTypes, p.Event.Type) {
			continue
		}
		deliver, unfiltered, err := filters.judgeInTime(ctx, filtering, e)
		if err != nil {
			return err
		}
		if !deliver {
			continue
		}
		p.Deliveries = append(p.Deliveries, e.NewDelivery(profile.Version, unfiltered))
	}
	return nil
}

// commit stores prepared publications, all or none.
func (s *Service) commit(ctx context.Context, caller auth.Principal, publications ...*store.Publication) error {
	fresh := make([]*store.Publication, 0, len(publications))
	indexes := make([]int, 0, len(publications))
	var signed *webhook.Workspace
	for i, p := range publications {
		if p.Repeat {
			continue
		}
		if s.isOperations(p.Workspace) && !caller.IsAdmin() { // A source has no rights to be checked.
			return errOperationsOnly
		}
		fresh = append(fresh, p)
		indexes = append(indexes, i)
		if p.Event.CallbackURL != "" && p.Workspace != signed {
			if err := s.ensureCallbackSecret(ctx, Scope{Caller: caller, Workspace: p.Workspace}); err != nil {
				return err
			}
			signed = p.Workspace
		}
	}
	for _, p := range fresh {
		s.limits.charge(p)
	}
	err := s.storeAtHome(ctx, fresh)
	for _, p := range fresh {
		if err != nil || p.Repeat {
			s.limits.refund(p)
		} else {
			s.telemetry.Published(len(p.Deliveries))
		}
	}
	if item, ok := errors.AsType[*store.ItemError](err); ok {
		item.Index = indexes[item.Index]
	}
	return err
}
