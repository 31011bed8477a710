package service

import (
	"context"
	"slices"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/guide"
	"github.com/hookline/hookline/internal/store/eventtypes"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Guide writes the receivers' guide for a workspace, or for one of its endpoints.
func (s *Service) Guide(ctx context.Context, scope Scope, query resource.GuideQuery) (none guide.Document, _ error) {
	name := usualProfile(scope.Workspace)
	var kind destination.Description
	if query.EndpointID != "" {
		endpoint, err := findEndpoint(scope.Workspace, query.EndpointID)
		if err != nil {
			return none, err
		}
		name = endpoint.Profile
		kind = s.DescribeKind(endpoint.Destination)
	}
	p, err := s.Profile(name)
	if err != nil {
		return none, err
	}
	catalog, err := eventtypes.Catalog(ctx, s.store)
	if err != nil {
		return none, err
	}
	return guide.Write(guide.Facts{Brand: s.config.Brand, Workspace: scope.Workspace.PublicID,
		Service: kind.Title, ServiceNotes: kind.Guide,
		Profile: p.Profile, Catalog: catalog.OfferedTo(scope.Caller.FeatureFlags)}), nil
}

// usualProfile returns the newest endpoint's profile if none has the workspace's own, whose guide would then help nobody.
func usualProfile(w *webhook.Workspace) string {
	inUse := slices.ContainsFunc(w.Endpoints, func(e *webhook.Endpoint) bool { return e.Profile == w.Profile })
	if inUse || len(w.Endpoints) == 0 {
		return w.Profile
	}
	return w.Endpoints[len(w.Endpoints)-1].Profile
}
