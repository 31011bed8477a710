package accounts

import (
	"context"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// Staff is what one of the staff has beyond a workspace's member. Staff are stored as the members of the
// workspace 0, so passwords, invitations, authenticators and sign-ins are the same for both.
type Staff struct {
	// Payloads is set if they may read bodies and replies.
	Payloads bool
	// ByGroup is set if nobody has listed them, and their role is that of a group at the OpenID provider.
	ByGroup  bool
	Identity Identity
}

// Identity is who a person is at an OpenID provider. It is zero until they first sign in through one.
type Identity struct{ Issuer, Subject string }

// IsStaff reports whether the person runs the server, as opposed to belonging to a workspace.
func (m Member) IsStaff() bool { return m.ID != 0 && m.Workspace == 0 }

// Noun is the word for the person in the audit log: "staff" or "member".
func (m Member) Noun() string {
	if m.IsStaff() {
		return "staff"
	}
	return "member"
}

// Actor names the person in the audit log.
func (m Member) Actor() string { return m.Noun() + ":" + m.PublicID }

// Edit runs fn with a workspace's members held or, with 0, the staff. The staff's Workspace is an empty one.
func Edit(ctx context.Context, s *store.Store, workspace webhook.WorkspaceID, actor string, fn func(*store.Edit) error) error {
	if workspace != 0 {
		return s.Edit(ctx, workspace, actor, fn)
	}
	return s.Transact(ctx, actor, func(t *store.Tx) error {
		t.Lock("staff")
		return fn(&store.Edit{Tx: t, Workspace: &webhook.Workspace{}})
	})
}

// FindStaffByEmail returns the one of the staff who has an email.
func FindStaffByEmail(e *store.Edit, email string) (Member, error) {
	return readMember(e.Conn, `s.login = $1`, Login(email))
}

// FindStaffByIdentity returns the one of the staff who is tied to an identity.
func FindStaffByIdentity(e *store.Edit, id Identity) (Member, error) {
	return readMember(e.Conn, `s.issuer = $1 AND s.subject = $2 AND s.subject <> ''`, id.Issuer, id.Subject)
}

// PutStaff stores one of the staff. It fails the transaction if another has their email.
func PutStaff(e *store.Edit, m Member) {
	var taken bool
	e.Keep(e.Query(`SELECT EXISTS (SELECT 1 FROM hookline.staff WHERE login = $1 AND id <> $2)`, Login(m.Email), m.ID).Scan(&taken))
	if taken {
		e.Keep(webhook.Conflict("EMAIL_IN_USE", "another of the staff has this email"))
	}
	e.Exec(`INSERT INTO hookline.staff (id, login, payloads, by_group, issuer, subject) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET login = $2, payloads = $3, by_group = $4, issuer = $5, subject = $6`,
		m.ID, Login(m.Email), m.Staff.Payloads, m.Staff.ByGroup, m.Staff.Identity.Issuer, m.Staff.Identity.Subject)
	PutMember(e, m)
	if m.Role != webhook.StaffAdmin {
		endSponsored(e.Tx, webhook.SponsorID(m.ID))
	}
}

// DeleteStaff removes one of the staff with their credentials and sign-ins, and the sign-ins that their links began.
// Unless the removal is also recorded, a group can let them in again.
func DeleteStaff(e *store.Edit, m Member) {
	DeleteMember(e, m)
	e.Exec(`DELETE FROM hookline.staff WHERE id = $1`, m.ID)
	endSponsored(e.Tx, webhook.SponsorID(m.ID))
}

// RecordRemoval keeps any group from letting a person in, under their email or their identity.
func RecordRemoval(e *store.Edit, m Member) {
	e.Exec(`INSERT INTO hookline.staff_removals (id, login, issuer, subject) VALUES ($1, $2, $3, $4)`,
		e.NewID(), Login(m.Email), m.Staff.Identity.Issuer, m.Staff.Identity.Subject)
}

// WasRemoved reports whether a removal is recorded for an email, or for an identity.
func WasRemoved(e *store.Edit, email string, id Identity) (removed bool) {
	e.Keep(e.Query(`SELECT EXISTS (SELECT 1 FROM hookline.staff_removals
		WHERE login = $1 AND login <> '' OR issuer = $2 AND subject = $3 AND subject <> '')`,
		Login(email), id.Issuer, id.Subject).Scan(&removed))
	return removed
}

// ForgetRemoval is for an email that is listed again. The removed person's identity stays on record, since the
// address may now be someone else's.
func ForgetRemoval(e *store.Edit, email string) {
	e.Exec(`DELETE FROM hookline.staff_removals WHERE login = $1 AND subject = ''`, Login(email))
	e.Exec(`UPDATE hookline.staff_removals SET login = '' WHERE login = $1`, Login(email))
}
