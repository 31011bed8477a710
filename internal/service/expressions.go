package service

import (
	"context"

	"github.com/hookline/hookline/internal/expression"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// admitted holds the workspaces of which a request has planned an event.
type admitted map[share.Tenant]bool

type admittedKey struct{}

// refusable marks a request whose caller can be told to try again. Each of its workspaces can be refused only at its
// first event: a batch that itself uses up the share would otherwise be refused however often it was sent.
func refusable(ctx context.Context) context.Context {
	return context.WithValue(ctx, admittedKey{}, admitted{})
}

func mayRefuse(ctx context.Context, tenant share.Tenant) bool {
	request, ok := ctx.Value(admittedKey{}).(admitted)
	return ok && !request[tenant]
}

func admit(ctx context.Context, tenant share.Tenant) {
	if request, ok := ctx.Value(admittedKey{}).(admitted); ok {
		request[tenant] = true
	}
}

// checkSchema checks an event's data against its type's schema.
func (s *Service) checkSchema(ctx context.Context, tenant share.Tenant, schema string, data []byte) error {
	refuse := mayRefuse(ctx, tenant)
	if refuse {
		if err := s.expressions.Admit(tenant); err != nil {
			return err
		}
	}
	verdict, err := s.expressions.CheckSchema(ctx, tenant, schema, data)
	switch {
	case err == nil:
		return webhook.Within("data", verdict.Failure)
	case refuse:
		return err
	default: // The outbox takes any 4xx for the event's own fault.
		return webhook.ErrOverloaded
	}
}

// eventFilters runs the filters of a publication's endpoints. It must be closed.
type eventFilters struct {
	evaluator   *expression.Evaluator
	publication *store.Publication
	run         *expression.Run // nil until an endpoint has a filter
	later       bool
}

func (s *Service) filtersFor(p *store.Publication) eventFilters {
	return eventFilters{evaluator: s.expressions, publication: p}
}

// judge reports whether an endpoint that has a filter gets a delivery, and whether its lane must run the filter before sending it.
func (f *eventFilters) judge(ctx context.Context, e *webhook.Endpoint) (deliver, unfiltered bool, _ error) {
	if f.later {
		return true, true, nil
	}
	verdict, err := f.evaluate(ctx, e.Filter)
	if err != nil && mayRefuse(ctx, f.tenant()) {
		return false, false, err
	}
	if f.later = err != nil || f.run.Exhausted(); err != nil {
		return true, true, nil //nolint:nilerr // The lane runs the filter once the share allows.
	}
	if verdict.Failure != nil {
		f.publication.NoteFilterError(e.ID, verdict.Failure)
		return true, true, nil //nolint:nilerr // The delivery fails, and the publish does not.
	}
	return verdict.Passes, false, nil
}

func (f *eventFilters) evaluate(ctx context.Context, text string) (none expression.Verdict, err error) {
	if f.run == nil {
		if f.run, err = f.evaluator.BeginPublished(ctx, f.tenant(), f.publication.Event); err != nil {
			return none, err
		}
	}
	return f.run.Judge(ctx, text)
}

func (f *eventFilters) tenant() share.Tenant { return share.Tenant(f.publication.Workspace.PublicID) }

func (f *eventFilters) close(ctx context.Context) {
	if f.run != nil {
		f.run.Close()
	}
	admit(ctx, f.tenant())
}
