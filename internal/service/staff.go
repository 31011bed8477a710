package service

import (
	"context"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/accounts"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const staffNoun = "staff account"

// PutStaff adds or changes one of the staff. Someone whom only a group had let in must be given a role, which they keep
// from then on whatever their groups are. A new role holds from the next request on.
func (s *Service) PutStaff(ctx context.Context, scope Scope, id string, in resource.StaffInput) (out resource.Staff, err error) {
	if err := validate.Input(in); err != nil {
		return out, err
	}
	if err := webhook.CheckID("id", id); err != nil {
		return out, err
	}
	err = s.editStaff(ctx, scope, func(e *store.Edit) error {
		before, created, err := findOrBegin(e, scope, staffNoun,
			accounts.Member{PublicID: id, Role: resource.StaffViewer, Staff: accounts.Staff{Payloads: true}})
		if err != nil {
			return err
		}
		if scope.SentBack && before.Staff.ByGroup { // Repeating the role that their group gives must not list them.
			in.Email = unlessEqual(in.Email, before.Email)
			in.Role = unlessEqual(in.Role, before.Role)
			in.Payloads = unlessEqual(in.Payloads, before.Staff.Payloads)
		}
		person, err := applyStaff(before, in)
		if err != nil {
			return err
		}
		out = describeStaff(person)
		if !created && person.ETag() == before.ETag() {
			return nil
		}
		accounts.ForgetRemoval(e, person.Email)
		accounts.PutStaff(e, person)
		afterPut(e, "staff", before, person, created)
		return nil
	})
	return out, err
}

func applyStaff(person accounts.Member, in resource.StaffInput) (accounts.Member, error) {
	if person.Staff.ByGroup && in.Role == nil {
		if in == (resource.StaffInput{}) {
			return person, nil
		}
		return person, webhook.Conflict("STAFF_NOT_LISTED", "only a group lets this person in, and an edit would list them, so that "+
			"leaving it no longer ends their access; give a role too if you mean that, or change --oidc-group-roles, "+
			"where GROUP=viewer-no-payloads hides payloads")
	}
	webhook.Set(&person.Email, in.Email)
	webhook.Set(&person.Role, in.Role)
	webhook.Set(&person.Staff.Payloads, in.Payloads)
	person.Staff.ByGroup = false
	switch {
	case person.Email == "":
		return person, webhook.Invalid("email", "is required, since staff sign in with it")
	case person.Role == resource.StaffAdmin && !person.Staff.Payloads:
		return person, webhook.Invalid("payloads", "must be allowed for an admin, who could have them sent to an endpoint anyway")
	}
	return person, checkMember(person)
}

// Staff returns one of the staff.
func (s *Service) Staff(ctx context.Context, _ Scope, id string) (resource.Staff, error) {
	person, err := s.accounts.Member(ctx, 0, id)
	return describeStaff(person), asStaffError(err)
}

// ListStaff lists the staff.
func (s *Service) ListStaff(ctx context.Context, _ Scope, paging resource.Paging) (none resource.Page[resource.Staff], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	page, err := s.accounts.Members(ctx, 0, paging)
	return webhook.MapPage(page, describeStaff), err
}

// DeleteStaff removes one of the staff, with their sign-ins and those that their links began. No group lets them in
// again until they are listed anew. It returns the keys that were made through them, or nil if there are none.
func (s *Service) DeleteStaff(ctx context.Context, scope Scope, id string) (*resource.Revocation, error) {
	err := s.changeStaff(ctx, scope, id, func(e *store.Edit, person accounts.Member) {
		accounts.DeleteStaff(e, person)
		accounts.RecordRemoval(e, person)
		e.Audit("staff.deleted", id, webhook.Diff(person.State(), nil)...)
	})
	if err != nil {
		return nil, err
	}
	left, err := s.KeysLeftBy(ctx, scope, webhook.StaffPrefix+id)
	if len(left.Keys) == 0 {
		return nil, err
	}
	return left, err
}

// SignOutStaff ends the sign-ins of one of the staff.
func (s *Service) SignOutStaff(ctx context.Context, scope Scope, id string) error {
	return s.changeStaff(ctx, scope, id, signOut)
}

// ResetStaffAuthenticator removes the authenticator of one of the staff who has lost it and their recovery codes.
func (s *Service) ResetStaffAuthenticator(ctx context.Context, scope Scope, id string) error {
	return s.changeStaff(ctx, scope, id, resetAuthenticator)
}

// InviteStaff returns an address at which one of the staff sets their password, once.
func (s *Service) InviteStaff(
	ctx context.Context, scope Scope, id string, in resource.StaffInvitationInput, origin string,
) (out resource.Invitation, err error) {
	err = s.editStaff(ctx, scope, func(e *store.Edit) error {
		person, err := accounts.FindMember(e, id)
		if err != nil {
			return asStaffError(err)
		}
		if person.Staff.ByGroup {
			return webhook.Conflict("STAFF_NOT_LISTED",
				"only a group lets this person in, and a password would outlast that; give them a role of their own first")
		}
		out, err = s.IssueInvitation(e, scope.Caller, person, origin, in.Send)
		return err
	})
	return out, err
}

// Setup says whether a server still relies on its admin key for daily work.
type Setup struct{ HasStaff, HasProvisionKey bool }

// Setup returns how far the server has been set up.
func (s *Service) Setup(ctx context.Context, _ Scope) (out Setup, _ error) {
	staff, err := s.accounts.Members(ctx, 0, resource.Paging{Limit: 1})
	if err != nil {
		return out, err
	}
	out.HasStaff = len(staff.Data) > 0
	out.HasProvisionKey, err = s.accounts.HasServerKey(ctx, resource.ScopeProvision)
	return out, err
}

// changeStaff runs fn on one of the staff.
func (s *Service) changeStaff(ctx context.Context, scope Scope, id string, fn personEdit) error {
	return s.editStaff(ctx, scope, func(e *store.Edit) error {
		person, err := accounts.FindMember(e, id)
		if err != nil {
			return asStaffError(err)
		}
		if err := scope.If.Check(staffNoun, person.ETag()); err != nil {
			return err
		}
		fn(e, person)
		return nil
	})
}

// editStaff runs fn with the staff held. It looks at a staff caller's role again, because a request that was let in
// just before their removal could otherwise undo it.
func (s *Service) editStaff(ctx context.Context, scope Scope, fn func(*store.Edit) error) error {
	return accounts.Edit(ctx, s.store, 0, scope.Caller.Actor(), func(e *store.Edit) error {
		if _, stands := accounts.HoldSponsor(e.Tx, scope.Caller.Sponsor); !stands {
			return auth.ErrAccessEnded
		}
		return fn(e)
	})
}

func asStaffError(err error) error {
	if webhook.IsNotFound(err) {
		return webhook.NotFound(staffNoun)
	}
	return err
}

func describeStaff(m accounts.Member) resource.Staff {
	return resource.Staff{ID: m.PublicID, Email: m.Email, Role: m.Role, Payloads: m.Staff.Payloads, ByGroup: m.Staff.ByGroup,
		HasSingleSignOn: m.Staff.Identity != accounts.Identity{}, HasPassword: m.PasswordHash != "",
		HasAuthenticator: m.HasAuthenticator(), CreatedAt: webhook.TimeOf(m.ID), ETag: m.ETag()}
}
