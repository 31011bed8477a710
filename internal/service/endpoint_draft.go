package service

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// endpointDraft is a request to create, replace or patch an endpoint.
type endpointDraft struct {
	id      string // empty to generate one
	in      resource.EndpointInput
	replace bool // Settings that are left out take their defaults.
	whole   bool // It is a full copy from another system, so what it leaves out is meant to go.
	catalog *webhook.Catalog
}

type builtEndpoint struct {
	*webhook.Endpoint
	created         bool
	generatedSecret string
}

// buildEndpoint returns the endpoint that a draft results in, or refuses the draft. It does no I/O.
func (s *Service) buildEndpoint(scope Scope, draft endpointDraft) (built builtEndpoint, err error) {
	in := draft.in
	before := scope.Workspace.Endpoint(draft.id)
	if built.created = before == nil; built.created {
		if before, err = s.blankEndpoint(scope, draft); err != nil {
			return built, err
		}
	} else if err := scope.If.Check("endpoint", before.ETag()); err != nil {
		return built, err
	}
	e := new(*before)
	built.Endpoint = e
	if err := checkOmissions(before, draft); err != nil {
		return built, err
	}
	if scope.SentBack && before.Credentials.Unreadable && len(in.Headers) == 0 {
		in.Headers = nil // None are shown while they will not decrypt, which they may again once their key is back.
	}
	if draft.replace {
		e.Reset()
	}
	if draft.whole {
		e.Credentials = webhook.Credentials{}
	}
	e.Apply(in)
	if e.Profile != before.Profile || e.CreatedBy != before.CreatedBy {
		if err := scope.Check(auth.Provision); err != nil {
			return built, webhook.Within(either(e.Profile != before.Profile, "profile", "created_by"), err)
		}
	}
	if err := s.checkProfileName(e.Profile); err != nil {
		return built, err
	}
	p := s.profiles[e.Profile]
	err = cmp.Or(
		e.Check(),
		checkEndpointNames(scope.Workspace, built, before),
		checkTransformFits(e, before, p),
		s.checkSubscriptions(e, p, draft),
		s.applyDestination(scope.Workspace, e, before, in),
		s.checkBatch(e, p),
	)
	if err != nil {
		return built, err
	}
	built.generatedSecret, err = applySigning(scope.Workspace, built, before, in, p)
	return built, err
}

// checkEndpointNames keeps each id and uid to one endpoint of the workspace.
func checkEndpointNames(w *webhook.Workspace, e builtEndpoint, before *webhook.Endpoint) error {
	taken := func(name string) bool {
		other := w.EndpointNamed(name)
		return other != nil && other.ID != e.ID
	}
	switch {
	case e.created && taken(e.PublicID):
		return webhook.NameTaken("id", "endpoint")
	case e.UID != before.UID && taken(e.UID):
		return webhook.NameTaken("uid", "endpoint")
	}
	return nil
}

// checkOmissions refuses a replacement that would, by leaving a field out, stop all sending,
// let in events that the endpoint does not get now, or send them in another shape, out of order or too fast.
func checkOmissions(before *webhook.Endpoint, draft endpointDraft) error {
	switch in := draft.in; {
	case !draft.replace, draft.whole:
	case before.Shown != nil && in.URL == nil && in.Destination == nil:
		return webhook.Invalid("destination", "is required, since the endpoint has one; a secret given as %s is kept", webhook.Mask)
	case !before.FeedOnly() && in.URL == nil && in.Destination == nil:
		return webhook.Invalid("url",
			`is required; to stop sending and drop the waiting deliveries, give "destination":{"type":"feed"}`)
	case len(before.Sources) > 0 && in.Sources == nil:
		return webhook.Invalid("sources",
			`is required, since the endpoint has some; for it to get the workspace's published events instead, give []`)
	case len(before.EventTypes) > 0 && !slices.Contains(before.EventTypes, "*") && in.EventTypes == nil:
		return webhook.Invalid("event_types", `is required, since the endpoint gets only some; for every type, give ["*"]`)
	case len(before.Channels) > 0 && in.Channels == nil:
		return webhook.Invalid("channels", `is required, since the endpoint has some; for every event, give []`)
	case before.Filter != "" && in.Filter == nil:
		return webhook.Invalid("filter", `is required, since the endpoint has one; to remove it, give ""`)
	case before.Transform != "" && in.Transform == nil:
		return webhook.Invalid("transform", `is required, since the endpoint has one; to remove it, give ""`)
	case before.Ordering != "" && before.Ordering != resource.OrderNone && in.Ordering == nil:
		return webhook.Invalid("ordering", `is required, since the endpoint has one; to send in any order, give "none"`)
	case before.RateLimit > 0 && in.RateLimit == nil:
		return webhook.Invalid("rate_limit", `is required, since the endpoint has one; for no limit, give 0`)
	case len(before.AcceptStatuses) > 0 && in.AcceptStatuses == nil:
		return webhook.Invalid("accept_statuses", `is required, since the endpoint has some; to remove them, give []`)
	case before.Batch.On() && in.Batch == nil:
		return webhook.Invalid("batch", `is required, since the endpoint has one; for a request for each event, give {}`)
	}
	return nil
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func (s *Service) blankEndpoint(scope Scope, draft endpointDraft) (*webhook.Endpoint, error) {
	w := scope.Workspace
	if !draft.replace {
		return nil, webhook.NotFound("endpoint")
	}
	if err := scope.If.Check("endpoint", ""); err != nil {
		return nil, err
	}
	if limit := s.endpointLimit(w); len(w.Endpoints) >= limit {
		return nil, webhook.Conflict("ENDPOINT_LIMIT_REACHED",
			"this workspace's limit on endpoints is %d; delete one, or have its endpoint_limit raised", limit)
	}
	id := webhook.LaneID(s.store.NewID())
	return &webhook.Endpoint{ID: id, PublicID: cmp.Or(draft.id, id.String()), Profile: w.Profile,
		Destination: webhook.DestinationFeed, Settings: webhook.Settings{CreatedBy: scope.Caller.Member}}, nil
}

func (s *Service) checkSubscriptions(e *webhook.Endpoint, p store.Profile, draft endpointDraft) error {
	if p.SingleEventType && (len(e.EventTypes) != 1 || draft.replace && draft.in.EventTypes == nil) {
		return webhook.Invalid("event_types", "must have exactly one entry under the profile %q", p.Name)
	}
	if !s.config.StrictEventTypes || len(e.Sources) > 0 {
		return nil
	}
	for i, name := range draft.in.EventTypes {
		own := webhook.IsOwnType(name) || s.config.OperationsWorkspace != "" && slices.Contains(webhook.NoticeTypes, name)
		if !webhook.Pattern(name).Wild() && !own && draft.catalog.ByName[name] == nil {
			return webhook.Invalid(fmt.Sprintf("event_types[%d]", i), "is not in the event catalog")
		}
	}
	return nil
}
