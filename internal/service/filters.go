package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/filter"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/store/sources"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// previewEvents is how many recent events a preview looks at.
const previewEvents = 50

// compileFilter checks a filter that a caller has written. It may wait for its turn, so no transaction may be open.
func (s *Service) compileFilter(ctx context.Context, scope Scope, text string) (*filter.Filter, error) {
	if err := webhook.CheckText("filter", text, webhook.MaxDescription); err != nil {
		return nil, err
	}
	return s.expressions.Compile(ctx, share.Tenant(scope.Workspace.PublicID), text)
}

// checkFilter checks an endpoint's filter if it is new. One that is stored must not stand in the way of other edits.
func (s *Service) checkFilter(ctx context.Context, scope Scope, e *webhook.Endpoint) error {
	if before := scope.Workspace.Endpoint(e.PublicID); e.Filter == "" || before != nil && before.Filter == e.Filter {
		return nil
	}
	_, err := s.compileFilter(ctx, scope, e.Filter)
	return err
}

// checkImportedExpression draws on no workspace's share, since an import is the operator's own work.
func checkImportedExpression[T any](field, text string, compile func(string) (T, error)) error {
	if err := webhook.CheckText(field, text, webhook.MaxDescription); err != nil || text == "" {
		return err
	}
	if _, err := compile(text); err != nil {
		return webhook.Invalid(field, "%v", err)
	}
	return nil
}

// PreviewFilter tries a filter on the workspace's recent events.
func (s *Service) PreviewFilter(
	ctx context.Context, scope Scope, in resource.FilterPreviewInput,
) (none resource.FilterPreview, _ error) {
	if err := validate.Input(in); err != nil {
		return none, err
	}
	out := resource.FilterPreview{Data: []resource.FilterVerdict{}, Warnings: []resource.FilterWarning{}}
	expression := strings.TrimSpace(in.Filter)
	if expression == "" {
		return out, webhook.Invalid("filter", "is required")
	}
	f, err := s.compileFilter(ctx, scope, expression)
	if err != nil {
		return out, err
	}
	if out.Warnings, err = s.headerWarnings(ctx, scope, f.Program); err != nil {
		return out, err
	}
	unseen := f.Fields()
	err = s.eachPreviewEvent(ctx, scope, in.EventTypes, func(e history.LoggedEvent) error {
		run, err := s.expressions.Begin(ctx, share.Tenant(scope.Workspace.PublicID), &e.Event)
		if err != nil {
			return err
		}
		defer run.Close()
		judged, err := run.Try(ctx, f)
		if err != nil {
			return err
		}
		unseen = run.Lacking(unseen)
		verdict := resource.FilterVerdict{EventID: e.ID.String(), EventType: e.Type,
			Subject: e.Subject, Delivered: judged.Passes}
		if judged.Failure != nil {
			verdict.Error = judged.Failure.Error()
		}
		out.Data = append(out.Data, verdict)
		return nil
	})
	if err != nil || len(out.Data) == 0 {
		return out, err
	}
	out.Warnings = append(out.Warnings, fieldWarnings(unseen)...)
	return out, nil
}

func fieldWarnings(unseen []filter.Field) (warnings []resource.FilterWarning) {
	for _, field := range unseen {
		warnings = append(warnings, resource.FilterWarning{
			Field:   field.String(),
			Message: fmt.Sprintf("No recent event has %s, so it counts as null. Check its spelling.", field),
		})
	}
	return warnings
}

// HeaderWarnings names the headers that a filter reads and none of the workspace's sources stores.
func (s *Service) HeaderWarnings(ctx context.Context, scope Scope, expression string) ([]resource.FilterWarning, error) {
	f, err := s.compileFilter(ctx, scope, expression)
	if err != nil {
		return nil, err
	}
	return s.headerWarnings(ctx, scope, f.Program)
}

func (s *Service) headerWarnings(ctx context.Context, scope Scope, p *filter.Program) ([]resource.FilterWarning, error) {
	unstored := p.Headers()
	for paging := (resource.Paging{}); len(unstored) > 0; {
		page, err := sources.List(ctx, s.store, scope.Workspace.ID, paging)
		if err != nil {
			return nil, err
		}
		for _, source := range page.Data {
			for _, stored := range s.storedHeaders(source) {
				unstored = slices.DeleteFunc(unstored, func(name string) bool { return strings.EqualFold(name, stored) })
			}
		}
		if page.NextCursor == nil {
			break
		}
		paging.Cursor = *page.NextCursor
	}
	warnings := []resource.FilterWarning{}
	for _, name := range unstored {
		warnings = append(warnings, resource.FilterWarning{
			Field:   fmt.Sprintf("headers[%q]", name),
			Message: fmt.Sprintf("No source stores the header %q, so it counts as null. Each source lists those that it stores.", name),
		})
	}
	return warnings, nil
}

// subscribed reports whether the subscriptions cover a stored event, by its type or by its family.
func (s *Service) subscribed(ctx context.Context, subscriptions webhook.Subscriptions, event *webhook.Event) bool {
	if matched := subscriptions.Match(event.Type); matched || event.Source == "" {
		return matched
	}
	family, err := s.familyOf(ctx, event)
	return err == nil && slices.Contains(subscriptions, family)
}

// familyOf returns a stored event's family, if it has one. A deleted source's events have none.
func (s *Service) familyOf(ctx context.Context, event *webhook.Event) (string, error) {
	if event.Source == "" {
		return "", nil
	}
	source, _, err := sources.Find(ctx, s.store, event.Source)
	if webhook.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return s.inboundFamily(source, event.Type), nil
}

// eachPreviewEvent visits those of the recent events that are no tests, and are of the types given, if any are.
// It reads page by page, so that large events are not all in memory at once.
func (s *Service) eachPreviewEvent(
	ctx context.Context, scope Scope, types webhook.Subscriptions, use func(history.LoggedEvent) error,
) error {
	for paging := (resource.Paging{Limit: previewEvents}); ; {
		holding, release := context.WithCancel(ctx)
		page, err := s.history.Events(holding, scope.Workspace.ID, webhook.EventQuery{Paging: paging})
		for _, e := range page.Data {
			if err == nil && !e.Test && (len(types) == 0 || s.subscribed(ctx, types, &e.Event)) {
				err = use(e)
			}
		}
		release()
		if paging.Limit -= len(page.Data); err != nil || page.NextCursor == nil || paging.Limit == 0 {
			return err
		}
		paging.Cursor = *page.NextCursor
	}
}
