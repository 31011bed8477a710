package service

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/eventtypes"
	"github.com/hookline/hookline/internal/store/throttle"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	urlTestsPerHour = 10
	urlTestExcerpt  = 500 // characters
	// testGrace is how long past its deadline a test's result may arrive,
	// before its lane assumes that this node has died.
	testGrace = 30 * time.Second
	// testWritePatience is how long a test waits for its turn to write.
	testWritePatience = 10 * time.Second
)

// newTestWrites returns the turns in which tests are stored: one for a workspace, and two in all. Each is a transaction
// of its own, so a burst of them would otherwise all stand ahead of the next commit of everybody's events.
func newTestWrites(shares *share.Shares) *share.Pool {
	return shares.Pool("test_writes", 3, 1).HalfEach()
}

// TestEndpoint makes one attempt to an endpoint with its profile's test event, or with a type's example.
func (s *Service) TestEndpoint(ctx context.Context, scope Scope, id string, in resource.TestInput) (out resource.TestResult, err error) {
	endpoint, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return out, err
	}
	if endpoint.Disabled() {
		return out, store.ErrDisabled
	}
	return s.sendTest(ctx, scope, endpoint, in.Type)
}

func (s *Service) sendTest(
	ctx context.Context, scope Scope, endpoint *webhook.Endpoint, eventType string,
) (out resource.TestResult, _ error) {
	w := scope.Workspace
	switch {
	case endpoint.FeedOnly():
		return out, errNoURL
	case s.dispatcher.Route(w, endpoint).Unusable():
		return out, webhook.Conflict("SECRET_UNREADABLE",
			"one of the endpoint's secrets will not decrypt, or does not fit its profile; replace it first")
	}
	d, p, err := s.testDelivery(ctx, scope, endpoint, eventType)
	if err != nil {
		return out, err
	}
	if p.Test.Logged {
		d.Status = resource.Sending
		d.DueAt = s.Now().Add(p.Timeout + testGrace)
		publication := &store.Publication{Workspace: w, Event: d.Event, Deliveries: []*webhook.Delivery{d}}
		if err := s.publishTest(ctx, publication); err != nil {
			return out, err
		}
	}
	// The attempt is finished and recorded even if the caller hangs up.
	ctx = context.WithoutCancel(ctx)
	result := s.dispatcher.Deliver(ctx, s.dispatcher.Route(w, endpoint), d)
	out = sightOf(scope).test(describeTest(result))
	if p.Test.Logged {
		out.DeliveryID = d.ID.String()
	} else {
		result.Delivery = 0
	}
	// A result is recorded even if its turn never comes.
	if tenant := share.Tenant(w.PublicID); s.testWrites.Wait(ctx, tenant, 1, testWritePatience) == nil {
		defer s.testWrites.Release(tenant, 1)
	}
	return out, s.store.RecordNow(ctx, result)
}

func (s *Service) publishTest(ctx context.Context, p *store.Publication) error {
	tenant := share.Tenant(p.Workspace.PublicID)
	if err := s.testWrites.Wait(ctx, tenant, 1, testWritePatience); err != nil {
		return err
	}
	defer s.testWrites.Release(tenant, 1)
	return s.store.PublishTest(ctx, p)
}

// TestURL is TestEndpoint for a URL or a destination that is not saved. Nothing is logged.
func (s *Service) TestURL(ctx context.Context, scope Scope, in resource.URLTestInput) (out resource.TestResult, err error) {
	if err := validate.Input(in); err != nil {
		return out, err
	}
	w := scope.Workspace
	endpoint := &webhook.Endpoint{Profile: cmp.Or(in.Profile, w.Profile), Settings: webhook.DefaultSettings()}
	if endpoint.Profile != w.Profile {
		if err := cmp.Or(webhook.Within("profile", scope.Check(auth.Provision)), s.checkProfileName(in.Profile)); err != nil {
			return out, err
		}
	}
	p, err := s.Profile(endpoint.Profile)
	if err != nil {
		return out, err
	}
	if in.URL == "" && (in.Destination == nil || in.Destination.Type == resource.DestinationFeed) {
		return out, webhook.Invalid("url", "is required, or else a destination that is sent to")
	}
	before := &webhook.Endpoint{}
	if in.EndpointID != "" {
		saved, err := findEndpoint(w, in.EndpointID)
		if err != nil {
			return out, err
		}
		before.Credentials.Destination = saved.Credentials.Destination
	}
	given := resource.EndpointInput{URL: &in.URL, Destination: in.Destination,
		Headers: in.Headers, Auth: in.Auth, AcceptStatuses: in.AcceptStatuses, Batch: in.Batch, Transform: &in.Transform}
	endpoint.Apply(given)
	if err := cmp.Or(endpoint.Check(), s.applyDestination(w, endpoint, before, given), s.checkBatch(endpoint, p)); err != nil {
		return out, err
	}
	if in.SigningSecret != "" || !p.AllowUnsigned {
		if endpoint.Signing.Secret, _, err = chooseSecret(scope.Workspace, webhook.Nullable(in.SigningSecret), nil, p); err != nil {
			return out, err
		}
	}
	if err := cmp.Or(checkTransformFits(endpoint, before, p), s.checkTransform(ctx, scope, endpoint)); err != nil {
		return out, err
	}
	if err := s.guardEndpoint(ctx, w, endpoint, given); err != nil {
		return out, err
	}
	wait, err := throttle.Count(ctx, s.store, fmt.Sprint("url test ", w.ID), urlTestsPerHour, time.Hour)
	if err != nil || wait > 0 {
		return out, cmp.Or(err, webhook.Throttled(wait, "a workspace may test %d unsaved URLs or destinations an hour", urlTestsPerHour))
	}
	d, _, err := s.testDelivery(ctx, scope, endpoint, "")
	if err != nil {
		return out, err
	}
	out = describeTest(s.dispatcher.Deliver(ctx, s.dispatcher.Route(w, endpoint), d))
	out.ResponseBody = fmt.Sprintf("%.*s", urlTestExcerpt, out.ResponseBody)
	return out, nil
}

func (s *Service) testDelivery(
	ctx context.Context, scope Scope, e *webhook.Endpoint, eventType string,
) (*webhook.Delivery, store.Profile, error) {
	p, err := s.Profile(e.Profile)
	if err != nil {
		return nil, p, err
	}
	catalog, err := eventtypes.Catalog(ctx, s.store)
	if err != nil {
		return nil, p, err
	}
	example := func(eventType string) []byte {
		if t := catalog.ByName[eventType]; seesEventType(scope, t) {
			return t.ExampleFor(scope.Workspace.PublicID)
		}
		return nil
	}
	var test profile.TestEvent
	switch {
	case eventType == "":
		test = p.TestEvent(e.EventTypes, example)
	case !seesEventType(scope, catalog.ByName[eventType]):
		return nil, p, errUnknownType()
	case example(eventType) == nil:
		return nil, p, webhook.Invalid("type", "has no example in the event catalog")
	default:
		if test, err = p.TestEventOf(eventType, example(eventType)); err != nil {
			return nil, p, webhook.Invalid("type", "its example does not fit the profile %q: %v", p.Name, err)
		}
	}
	event := &webhook.Event{ID: webhook.EventID(s.store.NewID()), Type: test.Type, Data: test.Data, Test: true}
	return &webhook.Delivery{ID: webhook.DeliveryID(s.store.NewID()), Lane: e.ID, Event: event,
		Kind: resource.KindTest, Profile: p.Version, Transform: e.TransformID()}, p, nil
}

func describeTest(result *store.Result) resource.TestResult {
	a := result.Attempt
	if a == nil {
		return resource.TestResult{Message: cmp.Or(result.Message, "the server could not make the request just now; try again")}
	}
	out := resource.TestResult{
		Delivered: a.Succeeded(), StatusCode: webhook.Nullable(a.StatusCode), ResponseBody: string(a.Body), Message: a.Message,
	}
	switch {
	case out.Delivered && a.StatusCode == 0:
		out.Message = "the service accepted the message"
	case out.Delivered:
		out.Message = fmt.Sprintf("the receiver responded with %d %s", a.StatusCode, http.StatusText(a.StatusCode))
	}
	return out
}
