package service

import (
	"context"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// PutWorkspace creates or changes a workspace.
func (s *Service) PutWorkspace(
	ctx context.Context, scope Scope, id string, in resource.WorkspaceInput,
) (out resource.Workspace, err error) {
	if err := validate.Input(in); err != nil {
		return out, err
	}
	err = s.store.Transact(ctx, scope.Caller.Actor(), func(tx *store.Tx) error {
		edit, err := s.putWorkspace(tx, scope, id, in)
		if err == nil {
			out = s.DescribeWorkspace(edit.Workspace)
		}
		return err
	})
	return out, err
}

func (s *Service) putWorkspace(tx *store.Tx, scope Scope, id string, in resource.WorkspaceInput) (*store.Edit, error) {
	if err := webhook.CheckID("id", id); err != nil {
		return nil, err
	}
	edit, created, err := tx.EnsureWorkspace(id, s.config.DefaultProfile)
	if err != nil {
		return nil, err
	}
	if err := scope.If.Check("workspace", either(created, "", edit.Workspace.ETag())); err != nil {
		return nil, err
	}
	if !created && reflect.ValueOf(in).IsZero() { // Hosts may call this before every publish, so it must be cheap.
		return edit, nil
	}
	before := either(created, nil, edit.Workspace.State())
	oldUID := edit.Workspace.UID
	oldProfile := edit.Workspace.Profile
	oldNetworks := edit.Workspace.Networks
	if scope.SentBack { // The limit shown may be the profile's, which the workspace goes on following.
		in.EndpointLimit = unlessEqual(in.EndpointLimit, s.endpointLimit(edit.Workspace))
	}
	if err := s.applyWorkspace(edit.Workspace, in); err != nil {
		return nil, err
	}
	if err := claimNames(edit, scope, created, oldUID); err != nil {
		return nil, err
	}
	if !slices.Equal(edit.Workspace.Networks, oldNetworks) {
		if err := scope.Check(auth.Operate); err != nil {
			return nil, webhook.Within("allowed_networks", err)
		}
	}
	if in.Profile != nil {
		if err := s.refitCallbackSecret(edit, oldProfile); err != nil {
			return nil, err
		}
	}
	if changes := webhook.Diff(before, edit.Workspace.State()); len(changes) > 0 {
		if !created {
			edit.Workspace.EditedAt = webhook.NextEdit(edit.Workspace.UpdatedAt(), edit.Now())
		}
		edit.SaveWorkspace()
		edit.Audit(verb("workspace", created), id, changes...)
	}
	return edit, nil
}

// claimNames keeps each id and uid to one workspace.
func claimNames(e *store.Edit, scope Scope, created bool, oldUID string) error {
	w := e.Workspace
	fields := map[string]string{}
	if created {
		fields[w.PublicID] = "id"
	}
	if w.UID != oldUID && w.UID != "" {
		if err := scope.Caller.Check(auth.Create, w.UID); err != nil { // It may be the id of the operations workspace.
			return webhook.Within("uid", err)
		}
		fields[w.UID] = "uid"
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !e.ClaimName(name) {
			return webhook.NameTaken(fields[name], "workspace")
		}
	}
	return nil
}

// ProfileNames returns the names of the configured profiles, in order.
func (s *Service) ProfileNames() []string { return slices.Sorted(maps.Keys(s.profiles)) }

func (s *Service) checkProfileName(name string) error {
	if _, ok := s.profiles[name]; !ok {
		return webhook.Invalid("profile", "must be one of %s", strings.Join(s.ProfileNames(), ", "))
	}
	return nil
}

// DescribeWorkspace returns a workspace as the API shows it.
func (s *Service) DescribeWorkspace(w *webhook.Workspace) resource.Workspace {
	return resource.Workspace{ID: w.PublicID, Name: w.Name, Profile: w.Profile, EndpointLimit: s.endpointLimit(w),
		PublishLimit: w.PublishLimit, AllowedNetworks: webhook.Map(w.Networks, netip.Prefix.String), SelfService: w.SelfService,
		UID: w.UID, Metadata: w.Metadata, RateLimit: w.RateLimit,
		CreatedAt: webhook.TimeOf(w.ID), UpdatedAt: w.UpdatedAt(), ETag: w.ETag()}
}

func (s *Service) endpointLimit(w *webhook.Workspace) int {
	if p, ok := s.profiles[w.Profile]; ok && w.EndpointLimit == 0 {
		return p.EndpointLimit
	}
	return w.EndpointLimit
}

// Workspaces lists workspaces.
func (s *Service) Workspaces(
	ctx context.Context, _ Scope, query resource.WorkspaceQuery,
) (none resource.Page[resource.Workspace], _ error) {
	if err := validate.Input(query); err != nil {
		return none, err
	}
	page, err := s.history.Workspaces(ctx, query.Search, query.Paging)
	return webhook.MapPage(page, func(w webhook.Workspace) resource.Workspace { return s.DescribeWorkspace(&w) }), err
}

// ScanWorkspaces lists workspaces in either direction, without their endpoints and secrets.
func (s *Service) ScanWorkspaces(ctx context.Context, _ Scope, scan webhook.WorkspaceScan) ([]webhook.Workspace, error) {
	return s.history.ScanWorkspaces(ctx, scan)
}

// DeleteWorkspace hides a workspace and all that it holds.
func (s *Service) DeleteWorkspace(ctx context.Context, scope Scope) error {
	return s.edit(ctx, scope, func(e *store.Edit) error {
		if err := scope.If.Check("workspace", e.Workspace.ETag()); err != nil {
			return err
		}
		e.DeleteWorkspace()
		e.Tx.Audit("workspace.deleted", e.Workspace.PublicID)
		e.AuditIn(webhook.KeptLog(e.Workspace.ID), "workspace.deleted", e.Workspace.PublicID)
		return nil
	})
}
