package service

import (
	"cmp"
	"context"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store/broadcasts"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Broadcast stores an event that is then published in every workspace. Its data must have passed [webhook.CheckJSON].
func (s *Service) Broadcast(
	ctx context.Context, scope Scope, in resource.BroadcastInput, idempotencyKey string,
) (none resource.Broadcast, _ error) {
	event := &webhook.Event{Type: in.Type, Subject: in.Subject, Data: in.Data,
		Labels: webhook.Labels{Tags: in.Tags, Channels: in.Channels}}
	if err := cmp.Or(s.checkForm(event), webhook.CheckLine("idempotency_key", idempotencyKey, webhook.MaxName)); err != nil {
		return none, err
	}
	once := broadcasts.Idempotency(idempotencyKey, event)
	if once != nil { // The catalog may have changed since the first request, whose broadcast then stands.
		first, repeat, err := s.store.Published(ctx, once)
		if err != nil {
			return none, err
		}
		if repeat {
			b, err := broadcasts.Find(ctx, s.store, webhook.BroadcastID(first.Event))
			return describeBroadcast(b), err
		}
	}
	if err := s.checkCatalog(refusable(ctx), share.TenantOf(ctx), event); err != nil {
		return none, err
	}
	b, err := broadcasts.Create(ctx, s.store, scope.Caller.Actor(), event, once, s.config.OperationsWorkspace)
	return describeBroadcast(b), err
}

// Broadcasts lists broadcasts, newest first.
func (s *Service) Broadcasts(ctx context.Context, _ Scope, paging resource.Paging) (none resource.Page[resource.Broadcast], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	page, err := broadcasts.List(ctx, s.store, paging)
	return webhook.MapPage(page, describeBroadcast), err
}

// BroadcastProgress returns how far a broadcast has come.
func (s *Service) BroadcastProgress(ctx context.Context, _ Scope, id string) (resource.Broadcast, error) {
	b, err := broadcasts.Find(ctx, s.store, webhook.ParseID[webhook.BroadcastID](id))
	return describeBroadcast(b), err
}

// BroadcastRefusals lists the workspaces that could not take a broadcast.
func (s *Service) BroadcastRefusals(
	ctx context.Context, _ Scope, id string, paging resource.Paging,
) (none resource.Page[resource.BroadcastRefusal], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	b, err := broadcasts.Find(ctx, s.store, webhook.ParseID[webhook.BroadcastID](id))
	if err != nil {
		return none, err
	}
	page, err := broadcasts.Refusals(ctx, s.store, b.ID, paging)
	return webhook.MapPage(page, func(r webhook.BroadcastRefusal) resource.BroadcastRefusal {
		return resource.BroadcastRefusal{Workspace: r.PublicID, Reason: r.Reason}
	}), err
}

// CancelBroadcast keeps a broadcast from the workspaces that it has not reached.
func (s *Service) CancelBroadcast(ctx context.Context, scope Scope, id string) (resource.Broadcast, error) {
	b, err := broadcasts.Cancel(ctx, s.store, scope.Caller.Actor(), webhook.ParseID[webhook.BroadcastID](id))
	return describeBroadcast(b), err
}

func describeBroadcast(b webhook.Broadcast) resource.Broadcast {
	out := resource.Broadcast{ID: b.ID.String(), Type: b.Type, Status: b.Status, Workspaces: b.Workspaces,
		Published: b.Published, Refused: b.Refused, Deliveries: b.Deliveries, CreatedAt: webhook.TimeOf(b.ID)}
	if !b.FinishedAt.IsZero() {
		out.FinishedAt = new(webhook.Shown(b.FinishedAt))
	}
	return out
}
