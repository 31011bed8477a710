package service

import (
	"context"
	"strings"

	"github.com/hookline/hookline/internal/filter"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// previewEvents is how many recent events a preview looks at.
const previewEvents = 50

// passes reports whether a filter lets an event through, as it does when it fails.
func (s *Service) passes(expression string, input filter.Input) (bool, error) {
	f, err := s.filters.get(expression)
	if err != nil {
		return true, err
	}
	return f.Passes(input)
}

// PreviewFilter tries a filter on the workspace's recent events.
func (s *Service) PreviewFilter(ctx context.Context, scope Scope, in resource.FilterPreviewInput) (resource.FilterPreview, error) {
	out := resource.FilterPreview{Data: []resource.FilterVerdict{}}
	expression := strings.TrimSpace(in.Filter)
	if expression == "" {
		return out, webhook.Invalid("filter", "is required")
	}
	if err := s.checkFilter(expression); err != nil {
		return out, err
	}
	err := s.eachRecentEvent(ctx, scope, func(e store.LoggedEvent) {
		if e.Test || len(in.EventTypes) > 0 && !webhook.Subscriptions(in.EventTypes).Match(e.Type) {
			return
		}
		passes, failure := s.passes(expression, filter.NewInput(&e.Event))
		verdict := resource.FilterVerdict{EventID: webhook.EventID.Format(e.Key), EventType: e.Type, Subject: e.Subject, Delivered: passes}
		if failure != nil {
			verdict.Error = failure.Error()
		}
		out.Data = append(out.Data, verdict)
	})
	return out, err
}

// eachRecentEvent holds one page at a time, since large events come in several.
func (s *Service) eachRecentEvent(ctx context.Context, scope Scope, visit func(store.LoggedEvent)) error {
	for paging := (resource.Paging{Limit: previewEvents}); ; {
		holding, release := context.WithCancel(ctx)
		page, err := s.store.Events(holding, scope.Workspace.Key, paging)
		for _, e := range page.Data {
			visit(e)
		}
		release()
		if paging.Limit -= len(page.Data); err != nil || page.NextCursor == nil || paging.Limit == 0 {
			return err
		}
		paging.Cursor = *page.NextCursor
	}
}
