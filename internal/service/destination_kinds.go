package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// DestinationTypes returns, in order, what a destination's type may be.
func (s *Service) DestinationTypes() []string { return s.dispatcher.Kinds.Types() }

// DescribeKind returns the description of a type of destination. It is empty for one that this node does not know.
func (s *Service) DescribeKind(name string) destination.Description {
	if kind := s.dispatcher.Kinds[name]; kind != nil {
		return kind.Describe()
	}
	return destination.Description{}
}

// Offers reports whether the portal offers a type of destination.
func (s *Service) Offers(name string) bool {
	return name == resource.DestinationFeed || slices.Contains(s.config.PortalDestinations, name)
}

// DestinationKinds describes every type of destination, with the rights that the workspace would grant to each.
func (s *Service) DestinationKinds(_ context.Context, scope Scope) (resource.DestinationKinds, error) {
	externalID := scope.Workspace.ExternalID
	kinds := webhook.Map(s.DestinationTypes(), func(name string) resource.DestinationKind {
		d := s.DescribeKind(name)
		rights := d.RightsFor(resource.Destination{Type: name, ExternalID: externalID})
		return resource.DestinationKind{
			Type: name, Title: d.Title, Summary: d.Summary, Fields: webhook.Map(d.Inputs(), describeField),
			Guide: append([]string{}, d.Guide...), Rights: rights.Explanation, Policy: rights.Policy,
			Signed: !d.Unsigned, Batches: d.Batches, Offered: s.Offers(name),
		}
	})
	return resource.DestinationKinds{Data: kinds, ExternalID: externalID}, nil
}

func describeField(f destination.Field) resource.DestinationField {
	return resource.DestinationField{
		Name: f.Name, Type: f.Type(), Label: f.Label, Help: f.Help, Example: f.Example, Choices: f.Choices,
		Required: f.Required, Multiline: f.Multiline, Secret: f.Secret, Routes: f.Routes, Unavailable: f.Unavailable,
	}
}

// applySettings points an endpoint at the destination that a request gives. Whatever belonged to its URL is dropped.
func (s *Service) applySettings(w *webhook.Workspace, e, before *webhook.Endpoint, given resource.Destination) error {
	if types := s.DestinationTypes(); !slices.Contains(types, given.Type) {
		return webhook.Invalid("type", "must be one of %s; for a webhook, give a url instead", strings.Join(types, ", "))
	}
	if given.ExternalID != "" && given.ExternalID != w.ExternalID {
		return webhook.Invalid(destination.ExternalIDField, "is set by the server, and is %s for this workspace", w.ExternalID)
	}
	d := s.DescribeKind(given.Type)
	settings, err := d.Resolve(given, before.Credentials.Destination)
	if err != nil {
		return err
	}
	settings.ExternalID = either(settings.RoleARN != "", w.ExternalID, "")
	e.LeaveDestination()
	e.Destination = given.Type
	if e.FeedOnly() {
		return nil
	}
	target := destination.Target{Settings: settings, Profile: s.profiles[e.Profile].Profile}
	if err := s.dispatcher.Kinds.Of(e).Check(target); err != nil {
		return err
	}
	e.Credentials.Destination = &settings
	e.Shown = new(d.Masked(settings))
	e.Place = cmp.Or(d.Place(settings), d.Title)
	return nil
}

// refuseWebhookFields refuses what only a request to a URL can use.
func refuseWebhookFields(e *webhook.Endpoint, in resource.EndpointInput) error {
	const rule = "is only for an endpoint with a url, and this one's destination is %s"
	switch {
	case len(in.Headers) > 0:
		return webhook.Invalid("headers", rule, e.Destination)
	case in.Auth != nil && *in.Auth != (resource.Auth{}):
		return webhook.Invalid("auth", rule, e.Destination)
	case len(in.AcceptStatuses) > 0:
		return webhook.Invalid("accept_statuses", rule, e.Destination)
	}
	return nil
}
