package service

import (
	"cmp"
	"context"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Deliveries lists a workspace's deliveries.
func (s *Service) Deliveries(
	ctx context.Context, scope Scope, query resource.DeliveryQuery,
) (resource.Page[resource.Delivery], error) {
	return s.SearchDeliveries(ctx, scope, resource.DeliverySearch{DeliveryQuery: query})
}

// SearchDeliveries lists the deliveries of the scope's workspace, or else of every workspace.
func (s *Service) SearchDeliveries(
	ctx context.Context, scope Scope, search resource.DeliverySearch,
) (none resource.Page[resource.Delivery], _ error) {
	workspace, err := s.checkLogSearch(ctx, scope, search)
	if err != nil {
		return none, err
	}
	page, err := s.history.SearchDeliveries(ctx, workspace, search.ID, webhook.DeliveryQuery(search.DeliveryQuery))
	return webhook.MapPage(page, sightOf(scope).delivery), err
}

// checkLogSearch returns the workspace whose log is to be searched, or 0 for all.
func (s *Service) checkLogSearch(ctx context.Context, scope Scope, search resource.DeliverySearch) (webhook.WorkspaceID, error) {
	err := cmp.Or(validate.Input(search), checkSearch("event_type", search.EventType, search.Subject, search.Since, search.Until))
	switch {
	case err != nil:
		return 0, err
	case scope.Workspace != nil:
		return scope.Workspace.ID, nil
	case search.Workspace == "" && search.EndpointID != "":
		return 0, webhook.Invalid("workspace", "is required with endpoint_id, since workspaces may use the same ids")
	case search.Workspace == "":
		return 0, nil
	}
	w, err := s.store.Workspace(ctx, search.Workspace)
	if err != nil {
		return 0, err
	}
	return w.ID, nil
}

// Delivery returns a delivery with its body and attempts.
func (s *Service) Delivery(ctx context.Context, scope Scope, id string) (detail resource.DeliveryDetail, _ error) {
	d, err := s.findDelivery(ctx, scope, id)
	if err != nil {
		return detail, err
	}
	if err := s.history.PayloadToShow(ctx, d); err != nil {
		return detail, err
	}
	row, err := s.history.Delivery(ctx, d.ID)
	if err != nil {
		return detail, err
	}
	attempts, err := s.history.Attempts(ctx, row)
	if err != nil {
		return detail, err
	}
	sight := sightOf(scope)
	detail.Delivery = sight.delivery(row)
	detail.AttemptLog = webhook.Map(attempts, sight.attempt)
	rendered, err := s.body(ctx, scope, d.Delivery)
	detail.Body = rendered.body
	if detail.Withheld = detail.Body != nil && !sight.payloads; detail.Withheld {
		detail.Body = nil
	}
	return detail, err
}

func (s *Service) findDelivery(ctx context.Context, scope Scope, id string) (store.Queued, error) {
	return s.store.Delivery(ctx, scope.Workspace.ID, webhook.ParseID[webhook.DeliveryID](id))
}

// rendering is what a delivery's request carries.
type rendering struct {
	body           *string
	contentType    string // empty for the profile's
	transformFails bool
}

// body returns what a delivery sends, or nil if it has nothing to send.
func (s *Service) body(ctx context.Context, scope Scope, d *webhook.Delivery) (out rendering, _ error) {
	p, err := s.store.ProfileVersion(ctx, d.Profile)
	if err != nil {
		return out, err
	}
	if d, out.transformFails, err = s.transformed(ctx, scope.Workspace, d); err != nil {
		return out, err
	}
	if message, body, unfit := dispatch.Render(p, scope.Workspace.PublicID, d); unfit == nil {
		out.body = new(string(body))
		out.contentType = message.ContentType
	}
	return out, nil
}

// Blockers returns the deliveries that hold up an ordered endpoint's lines.
func (s *Service) Blockers(ctx context.Context, scope Scope, id string) (out resource.Page[resource.Delivery], err error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return out, err
	}
	limit := map[string]int{resource.OrderEndpoint: 1, resource.OrderSubject: 20}[e.Ordering]
	blockers, err := s.history.Blockers(ctx, e.ID, limit)
	out.Data = webhook.Map(blockers, sightOf(scope).delivery)
	return out, err
}

func describeDelivery(d webhook.LoggedDelivery) resource.Delivery {
	out := resource.Delivery{
		ID: d.ID.String(), WorkspaceID: d.Workspace, EndpointID: d.Endpoint, CallbackURL: webhook.Nullable(d.Event.CallbackURL),
		EventID: d.Event.ID.String(), EventType: d.Event.Type, Subject: webhook.Nullable(d.Event.Subject),
		Kind: d.Kind, Profile: d.ProfileName, Sequence: d.Sequence, Status: d.Status, Attempts: d.Attempts,
		CreatedAt: webhook.TimeOf(d.ID), UpdatedAt: webhook.Shown(d.UpdatedAt),
	}
	if out.UpdatedAt.Before(out.CreatedAt) { // The ids of a large commit run a little ahead of its time.
		out.UpdatedAt = out.CreatedAt
	}
	if d.Original != 0 {
		out.OriginalID = new(d.Original.String())
	}
	if d.Status == resource.Pending || d.Status == resource.Retrying {
		out.NextAttemptAt = new(webhook.Shown(d.DueAt))
	}
	if d.Status == resource.Pending && d.Attempts > 0 { // It is due since it was queued again, even if that is early.
		out.NextAttemptAt = new(out.UpdatedAt)
	}
	if d.Attempts > 0 || d.Last.Cause != "" {
		out.LastResult = new(describeResult(d.Last))
	}
	return out
}

func describeAttempt(a webhook.LoggedAttempt) resource.Attempt {
	return resource.Attempt{Number: a.Number, StartedAt: webhook.Shown(a.StartedAt),
		Result: describeResult(a.Attempt), ResponseBody: string(a.Body)}
}

func describeResult(a webhook.Attempt) resource.Result {
	return resource.Result{StatusCode: webhook.Nullable(a.StatusCode), Cause: string(a.Cause), Message: a.Message,
		DurationMS: a.Duration.Milliseconds()}
}
