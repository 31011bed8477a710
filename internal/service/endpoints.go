package service

import (
	"context"
	"errors"
	"reflect"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/eventtypes"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// CreateEndpoint adds an endpoint under a generated id.
func (s *Service) CreateEndpoint(ctx context.Context, scope Scope, in resource.EndpointInput) (resource.Endpoint, error) {
	out, _, err := s.saveEndpoint(ctx, scope, endpointDraft{in: in, replace: true})
	return out, err
}

// PutEndpoint creates or replaces the endpoint with an id.
func (s *Service) PutEndpoint(
	ctx context.Context, scope Scope, id string, in resource.EndpointInput,
) (_ resource.Endpoint, created bool, _ error) {
	if err := webhook.CheckID("id", id); err != nil {
		return resource.Endpoint{}, false, err
	}
	return s.saveEndpoint(ctx, scope, endpointDraft{id: id, in: in, replace: true})
}

// PatchEndpoint changes the fields that are given. The right to recover is enough to pause, resume and enable.
func (s *Service) PatchEndpoint(
	ctx context.Context, scope Scope, id string, in resource.EndpointInput,
) (resource.Endpoint, error) {
	if err := scope.Check(auth.Manage); err != nil && !onlyRecovers(in) {
		return resource.Endpoint{}, err
	}
	out, _, err := s.saveEndpoint(ctx, scope, endpointDraft{id: id, in: in})
	return out, err
}

// onlyRecovers reports whether a change at most pauses, resumes or enables. Disabling would drop deliveries.
func onlyRecovers(in resource.EndpointInput) bool {
	disables := in.Enabled != nil && !*in.Enabled
	in.Enabled = nil
	in.Paused = nil
	return !disables && reflect.ValueOf(in).IsZero()
}

func (s *Service) saveEndpoint(
	ctx context.Context, scope Scope, draft endpointDraft,
) (out resource.Endpoint, created bool, err error) {
	if err := validate.Input(draft.in); err != nil {
		return out, false, err
	}
	if draft.catalog, err = eventtypes.Catalog(ctx, s.store); err != nil {
		return out, false, err
	}
	// A first pass checks what needs the network, which no transaction may wait for.
	built, err := s.buildEndpoint(scope, draft)
	if err != nil {
		return out, false, err
	}
	if err := s.checkFilter(ctx, scope, built.Endpoint); err != nil {
		return out, false, err
	}
	if err := s.checkTransform(ctx, scope, built.Endpoint); err != nil {
		return out, false, err
	}
	if err := s.guardEndpoint(ctx, scope.Workspace, built.Endpoint, draft.in); err != nil {
		return out, false, err
	}

	save := func(e *store.Edit) (err error) {
		built, err = s.putEndpoint(e, scope, draft)
		return err
	}
	if err = s.edit(ctx, scope, save); errors.Is(err, store.ErrStillDropping) {
		if err = s.store.FinishDropping(ctx, built.ID); err == nil {
			err = s.edit(ctx, scope, save)
		}
	}
	if err != nil {
		return out, false, err
	}
	if before := scope.Workspace.Endpoint(built.PublicID); before != nil && !before.FeedOnly() && built.FeedOnly() {
		_ = s.store.FinishDropping(ctx, built.ID) // The lane drops any that are left as they come due.
	}
	// The secret is shown only once, so a failed read must not lose this response.
	traffic, _ := s.store.Traffic(ctx, built.Endpoint)
	out = s.describeEndpoint(scope, built.Endpoint, traffic[built.ID])
	if !built.created {
		counts, _ := s.countUndelivered(ctx, []*webhook.Endpoint{built.Endpoint})
		out.Undelivered = describeUndelivered(counts[built.ID])
	}
	if !s.DescribeKind(built.Destination).Unsigned {
		out.SigningSecret = built.generatedSecret
	}
	return out, built.created, nil
}

// putEndpoint builds the endpoint again from the locked workspace, and stores it.
func (s *Service) putEndpoint(e *store.Edit, scope Scope, draft endpointDraft) (builtEndpoint, error) {
	scope.Workspace = e.Workspace
	built, err := s.buildEndpoint(scope, draft)
	if err != nil {
		return built, err
	}
	before := e.Workspace.Endpoint(built.PublicID)
	// A new endpoint's creator may have just been removed. An old one may go on naming a creator who has left.
	if (built.created || built.CreatedBy != before.CreatedBy) && built.CreatedBy != "" {
		if !e.HasMember(built.CreatedBy) {
			return built, webhook.Invalid("created_by", "must be the id of one of the workspace's members")
		}
	}
	if err := checkSources(e, draft.in.Sources, before); err != nil {
		return built, err
	}
	changes := webhook.Diff(before.State(), built.State())
	e.PutEndpoint(built.Endpoint)
	e.Audit(verb("endpoint", built.created), built.PublicID, changes...)
	return built, nil
}

func findEndpoint(w *webhook.Workspace, id string) (*webhook.Endpoint, error) {
	if e := w.Endpoint(id); e != nil {
		return e, nil
	}
	return nil, webhook.NotFound("endpoint")
}

// editEndpoint runs fn on a copy of an endpoint, with its workspace locked.
func (s *Service) editEndpoint(ctx context.Context, scope Scope, id string, fn func(*store.Edit, *webhook.Endpoint) error) error {
	return s.edit(ctx, scope, func(e *store.Edit) error {
		endpoint, err := findEndpoint(e.Workspace, id)
		if err != nil {
			return err
		}
		if err := scope.If.Check("endpoint", endpoint.ETag()); err != nil {
			return err
		}
		return fn(e, new(*endpoint))
	})
}

// DeleteEndpoint removes an endpoint. Its deliveries stay in the log.
func (s *Service) DeleteEndpoint(ctx context.Context, scope Scope, id string) error {
	return s.editEndpoint(ctx, scope, id, func(e *store.Edit, endpoint *webhook.Endpoint) error {
		e.DeleteEndpoint(endpoint)
		e.Audit("endpoint.deleted", id, webhook.Diff(endpoint.State(), nil)...)
		return nil
	})
}

// Endpoint returns as much of an endpoint as the caller may see.
func (s *Service) Endpoint(ctx context.Context, scope Scope, id string) (resource.Endpoint, error) {
	endpoint, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return resource.Endpoint{}, err
	}
	describe, err := s.endpointDescriber(ctx, scope, endpoint)
	return describe(endpoint), err
}

// Endpoints lists as much of a workspace's endpoints as the caller may see.
func (s *Service) Endpoints(
	ctx context.Context, scope Scope, paging resource.Paging,
) (none resource.Page[resource.Endpoint], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	page, err := webhook.Paginate(scope.Workspace.Endpoints, paging, func(e *webhook.Endpoint) webhook.LaneID { return e.ID })
	if err != nil {
		return none, err
	}
	describe, err := s.endpointDescriber(ctx, scope, page.Data...)
	return webhook.MapPage(page, describe), err
}

func (s *Service) endpointDescriber(
	ctx context.Context, scope Scope, endpoints ...*webhook.Endpoint,
) (func(*webhook.Endpoint) resource.Endpoint, error) {
	traffic, err := s.store.Traffic(ctx, endpoints...)
	var counts map[webhook.LaneID]history.Counts
	if err == nil && scope.Can(auth.Read) {
		counts, err = s.countUndelivered(ctx, endpoints)
	}
	return func(e *webhook.Endpoint) resource.Endpoint {
		out := s.describeEndpoint(scope, e, traffic[e.ID])
		out.Undelivered = describeUndelivered(counts[e.ID])
		if !scope.Can(auth.Read) {
			out.EndpointDetail = nil
		}
		return out
	}, err
}

// Outline returns the fields that identify an endpoint. It reads nothing from the database.
func Outline(e *webhook.Endpoint) resource.Endpoint {
	return resource.Endpoint{ID: e.PublicID, Host: e.Host(), Description: e.Description}
}

func (s *Service) describeEndpoint(scope Scope, e *webhook.Endpoint, traffic store.Traffic) resource.Endpoint {
	out := Outline(e)
	out.EndpointDetail = e.Detail()
	out.SecretUnreadable = s.dispatcher.Route(scope.Workspace, e).Unusable()
	out.FilterError = sightOf(scope).expressionError(traffic.FilterError)
	out.TransformError = sightOf(scope).expressionError(traffic.TransformError)
	out.LastSequence = traffic.LastSequence
	s.describeSigning(out.EndpointDetail, e)
	switch {
	case e.Disabled():
		out.Status = resource.EndpointDisabled
	case !traffic.FailingSince.IsZero():
		out.Status = resource.EndpointFailing
		out.FailingSince = &traffic.FailingSince
	default:
		out.Status = resource.EndpointEnabled
	}
	return out
}
