package service

import (
	"context"
	"strings"

	"github.com/hookline/hookline/internal/filter"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// previewBodySize is how much of each body a preview shows.
const previewBodySize = 16 << 10

// compileTransform checks a transform that a caller has written. It may wait for its turn, so no transaction may be open.
func (s *Service) compileTransform(ctx context.Context, scope Scope, text string) (*filter.Transform, error) {
	if err := webhook.CheckText("transform", text, webhook.MaxDescription); err != nil {
		return nil, err
	}
	return s.expressions.CompileTransform(ctx, share.Tenant(scope.Workspace.PublicID), text)
}

// checkTransform checks an endpoint's transform if it is new.
func (s *Service) checkTransform(ctx context.Context, scope Scope, e *webhook.Endpoint) error {
	before := scope.Workspace.Endpoint(e.PublicID)
	if e.Transform == "" || before != nil && before.Transform == e.Transform {
		return nil
	}
	_, err := s.compileTransform(ctx, scope, e.Transform)
	return err
}

// checkTransformFits refuses to bring a transform, which makes JSON, together with a profile that sends forms.
func checkTransformFits(e, before *webhook.Endpoint, p store.Profile) error {
	if p.Form && e.Transform != "" && (e.Transform != before.Transform || e.Profile != before.Profile) {
		return webhook.Invalid("transform", "makes JSON, but the profile %q sends forms", p.Name)
	}
	return nil
}

// transformed returns a delivery that is ready to be rendered, unless its transform fails.
func (s *Service) transformed(
	ctx context.Context, w *webhook.Workspace, d *webhook.Delivery,
) (_ *webhook.Delivery, failed bool, _ error) {
	if d.Transform == 0 || d.Unfiltered || d.Event.Data == nil {
		return d, false, nil
	}
	text, err := s.store.TransformOf(ctx, w.EndpointOf(d.Lane), d)
	if err != nil {
		return nil, false, err
	}
	output, err := s.expressions.TransformInTurn(ctx, share.Tenant(w.PublicID), text, d.Event)
	return d.WithBody(output.Body), output.Failure != nil, err
}

// testable returns the endpoint, without its transform if that fails on the test event.
// A transform that suits every real event may still need a field which that one lacks.
func (s *Service) testable(ctx context.Context, scope Scope, e *webhook.Endpoint) (*webhook.Endpoint, error) {
	if e.Transform == "" {
		return e, nil
	}
	d, _, err := s.testDelivery(ctx, scope, e, "")
	if err != nil {
		return nil, err
	}
	_, failed, err := s.transformed(ctx, scope.Workspace, d)
	if failed {
		e = new(*e)
		e.Transform = ""
	}
	return e, err
}

// PreviewTransform tries a transform on the workspace's recent events, or on chosen ones.
func (s *Service) PreviewTransform(
	ctx context.Context, scope Scope, in resource.TransformPreviewInput,
) (none resource.TransformPreview, _ error) {
	if err := validate.Input(in); err != nil {
		return none, err
	}
	text := strings.TrimSpace(in.Transform)
	if text == "" {
		return none, webhook.Invalid("transform", "is required")
	}
	t, err := s.compileTransform(ctx, scope, text)
	if err != nil {
		return none, err
	}
	out := resource.TransformPreview{Data: []resource.TransformOutput{}}
	if out.Warnings, err = s.headerWarnings(ctx, scope, t.Program); err != nil {
		return none, err
	}
	unseen := t.Fields()
	err = s.eachEventToTransform(ctx, scope, in, func(e history.LoggedEvent) error {
		run, err := s.expressions.BeginTransform(ctx, share.Tenant(scope.Workspace.PublicID), &e.Event)
		if err != nil {
			return err
		}
		defer run.Close()
		output, err := run.TryTransform(ctx, t)
		unseen = run.Lacking(unseen)
		out.Data = append(out.Data, describeOutput(&e.Event, output.Body, output.Failure))
		return err
	})
	if len(out.Data) > 0 {
		out.Warnings = append(out.Warnings, fieldWarnings(unseen)...)
	}
	return out, err
}

// eachEventToTransform visits the events that a preview asks for.
func (s *Service) eachEventToTransform(
	ctx context.Context, scope Scope, in resource.TransformPreviewInput, use func(history.LoggedEvent) error,
) error {
	switch {
	case in.EventID != "" && in.FailedOn != "":
		return webhook.Invalid("event_id", "cannot be given when trying the events that failed")
	case in.EventID != "":
		err := s.withEvent(ctx, scope, webhook.ParseID[webhook.EventID](in.EventID), use)
		if webhook.IsNotFound(err) {
			return webhook.Invalid("event_id", "names no event that this workspace still has")
		}
		return err
	case in.FailedOn != "":
		return s.eachFailedTransform(ctx, scope, in.FailedOn, use)
	}
	passes, err := s.previewSelector(ctx, scope, strings.TrimSpace(in.Filter))
	if err != nil {
		return err
	}
	return s.eachPreviewEvent(ctx, scope, in.EventTypes, func(e history.LoggedEvent) error {
		if wanted, err := passes(&e.Event); err != nil || !wanted {
			return err
		}
		return use(e)
	})
}

// eachFailedTransform visits the newest events on which an endpoint's transform failed, apart from erased ones.
func (s *Service) eachFailedTransform(ctx context.Context, scope Scope, id string, use func(history.LoggedEvent) error) error {
	endpoint := scope.Workspace.Endpoint(id)
	if endpoint == nil {
		return webhook.Invalid("failed_on", "names no endpoint of this workspace")
	}
	events, err := s.history.FailedTransforms(ctx, endpoint.ID, previewEvents)
	if err != nil {
		return err
	}
	for _, event := range events {
		if err := s.withEvent(ctx, scope, event, use); err != nil && !webhook.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// withEvent holds the memory for an event's data only while it is in use.
func (s *Service) withEvent(ctx context.Context, scope Scope, id webhook.EventID, use func(history.LoggedEvent) error) error {
	holding, release := context.WithCancel(ctx)
	defer release()
	event, err := s.history.Event(holding, scope.Workspace.ID, id)
	if err != nil {
		return err
	}
	return use(event)
}

// previewSelector returns a function that reports whether an event passes a filter, which may be empty.
func (s *Service) previewSelector(ctx context.Context, scope Scope, text string) (func(*webhook.Event) (bool, error), error) {
	if text == "" {
		return func(*webhook.Event) (bool, error) { return true, nil }, nil
	}
	f, err := s.compileFilter(ctx, scope, text)
	return func(event *webhook.Event) (bool, error) {
		run, err := s.expressions.Begin(ctx, share.Tenant(scope.Workspace.PublicID), event)
		if err != nil {
			return false, err
		}
		defer run.Close()
		verdict, err := run.Try(ctx, f)
		return verdict.Passes, err
	}, err
}

func describeOutput(event *webhook.Event, body []byte, failure error) resource.TransformOutput {
	out := resource.TransformOutput{EventID: event.ID.String(), EventType: event.Type, Subject: event.Subject}
	if failure != nil {
		out.Error = failure.Error()
		return out
	}
	out.Size = len(body)
	out.Body = new(strings.ToValidUTF8(string(body[:min(len(body), previewBodySize)]), ""))
	return out
}
