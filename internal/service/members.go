package service

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/accounts"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// PutMember creates or changes a member. A new role holds from the next request on.
func (s *Service) PutMember(
	ctx context.Context, scope Scope, id string, in resource.MemberInput,
) (out resource.Member, err error) {
	if err := validate.Input(in); err != nil {
		return out, err
	}
	if err := webhook.CheckID("id", id); err != nil {
		return out, err
	}
	err = s.editPeople(ctx, scope, func(e *store.Edit) error {
		before, created, err := findOrBegin(e, scope, "member",
			accounts.Member{Workspace: e.Workspace.ID, PublicID: id, Role: resource.RoleMember})
		if err != nil {
			return err
		}
		member := before
		webhook.Set(&member.Email, in.Email)
		webhook.Set(&member.Role, in.Role)
		if err := cmp.Or(checkOwnersChange(scope, before, member, created), checkMember(member)); err != nil {
			return err
		}
		out = auth.DescribeMember(member)
		if !created && member.ETag() == before.ETag() {
			return nil // Hosts may repeat this call before every portal link, so it writes nothing.
		}
		if before.Role == resource.RoleOwner && member.Role != resource.RoleOwner {
			accounts.EndInvitationsBy(e, member)
		}
		accounts.PutMember(e, member)
		afterPut(e, "member", before, member, created)
		return nil
	})
	return out, err
}

// findOrBegin returns the person who has blank's id, or else blank as a new one. It checks the request's precondition.
func findOrBegin(e *store.Edit, scope Scope, noun string, blank accounts.Member) (_ accounts.Member, created bool, _ error) {
	person, err := accounts.FindMember(e, blank.PublicID)
	if created = webhook.IsNotFound(err); created {
		person = blank
		person.ID = webhook.MemberID(e.NewID())
	} else if err != nil {
		return person, false, err
	}
	return person, created, scope.If.Check(noun, either(created, "", person.ETag()))
}

// afterPut does what follows from storing a member or one of the staff.
func afterPut(e *store.Edit, kind string, before, after accounts.Member, created bool) {
	if after.Email != before.Email { // Any invitation or reset went to the old address.
		auth.EndPasswordLinks(e, after)
	}
	e.Audit(verb(kind, created), after.PublicID, webhook.Diff(either(created, nil, before.State()), after.State())...)
}

func checkMember(m accounts.Member) error {
	switch address, err := mail.ParseAddress(m.Email); {
	case m.Email == "" && m.PasswordHash != "":
		return webhook.Invalid("email", "cannot be removed, since the member signs in with it")
	case m.Email != "" && (err != nil || address.Address != m.Email):
		return webhook.Invalid("email", "must be a bare address, such as name@example.com")
	}
	return webhook.CheckLine("email", m.Email, webhook.MaxName)
}

// Member returns a member.
func (s *Service) Member(ctx context.Context, scope Scope, id string) (resource.Member, error) {
	member, err := s.accounts.Member(ctx, scope.Workspace.ID, id)
	return auth.DescribeMember(member), err
}

// Members lists a workspace's members.
func (s *Service) Members(
	ctx context.Context, scope Scope, paging resource.Paging,
) (none resource.Page[resource.Member], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	page, err := s.accounts.Members(ctx, scope.Workspace.ID, paging)
	return webhook.MapPage(page, auth.DescribeMember), err
}

// DeleteMember removes a member with their keys, sign-ins and invitations, and disables the endpoints that they created.
func (s *Service) DeleteMember(ctx context.Context, scope Scope, id string) error {
	if isSelfService(scope) && id == scope.Caller.Member {
		return errOwnerChangesSelf
	}
	return s.editMember(ctx, scope, id, func(e *store.Edit, member accounts.Member) {
		var theirs []webhook.LaneID
		for _, endpoint := range e.Workspace.Endpoints {
			if endpoint.CreatedBy == id && !endpoint.Disabled() {
				theirs = append(theirs, endpoint.ID)
			}
		}
		e.LockLanes(theirs...)
		for _, lane := range theirs {
			endpoint := e.Workspace.EndpointOf(lane)
			message := fmt.Sprintf("The webhook endpoint %s was disabled, because its creator %s has left the workspace.",
				nameOf(endpoint), id)
			disable(e, new(*endpoint), resource.DisabledByMemberRemoval, message)
		}
		accounts.EndInvitationsBy(e, member)
		accounts.DeleteMember(e, member)
		e.Audit("member.deleted", id, webhook.Diff(member.State(), nil)...)
	})
}

// SignOutMember ends a member's sign-ins, and the links that would begin new ones.
func (s *Service) SignOutMember(ctx context.Context, scope Scope, id string) error {
	return s.editMember(ctx, scope, id, signOut)
}

// ResetAuthenticator removes the authenticator of a member who has lost it and their recovery codes.
func (s *Service) ResetAuthenticator(ctx context.Context, scope Scope, id string) error {
	return s.editMember(ctx, scope, id, resetAuthenticator)
}

// personEdit changes a member or one of the staff, and audits that.
type personEdit func(*store.Edit, accounts.Member)

func signOut(e *store.Edit, person accounts.Member) {
	auth.EndSignIns(e, person, "")
	e.Audit(person.Noun()+".signed_out", person.PublicID)
}

func resetAuthenticator(e *store.Edit, person accounts.Member) {
	auth.EndSignIns(e, person, "")
	auth.ClearAuthenticator(e, person)
	e.Audit("authenticator.removed", person.PublicID)
}

// editMember runs fn on a member while their workspace is locked.
func (s *Service) editMember(ctx context.Context, scope Scope, id string, fn personEdit) error {
	return s.editPeople(ctx, scope, func(e *store.Edit) error {
		member, err := accounts.FindMember(e, id)
		if err != nil {
			return err
		}
		if err := scope.If.Check("member", member.ETag()); err != nil {
			return err
		}
		fn(e, member)
		return nil
	})
}
