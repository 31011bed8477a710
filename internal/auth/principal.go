package auth

import (
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Kind is the sort of credential that a principal holds.
type Kind int

// The kinds of principal.
const (
	KindAdmin  Kind = iota + 1 // the admin key, or a sign-in made with it
	KindKey                    // an API key, which may belong to a member
	KindMember                 // a member's sign-in
	KindStaff                  // the sign-in of one of the staff
)

// SystemActor is the audit log's name for what the server does by itself.
const SystemActor = "system"

// Principal is who makes a request. The zero Principal may do nothing.
type Principal struct {
	Kind Kind

	// Key and Scope are the id and the scope of the API key in use, if any.
	Key, Scope string
	// Session is the id of the sign-in in use, if any.
	Session string
	// Email is that of the person who is signed in, if they have one.
	Email string
	// Sponsor is the provision key or the staff admin that this principal is, or whose link began its sign-in.
	// The links and the keys that it makes inherit it.
	Sponsor webhook.SponsorID

	// Staff is the id of the one of the staff who acts, and Payloads is set if they may read bodies and replies.
	Staff    string
	Payloads bool

	// Workspace is the one workspace that the principal is bound to, if any.
	Workspace *webhook.Workspace
	// Member is the id of the member who acts, in person or through a key.
	Member string
	// MemberID distinguishes that member, or that one of the staff, from a later one with the same id.
	MemberID webhook.MemberID
	// Role is the person's current role, and Managers are the roles that a member's
	// workspace's profile allows to manage endpoints.
	Role     string
	Managers []string
	// NeedsAuthenticator is set for any sign-in of a member who has a password and no second factor.
	NeedsAuthenticator bool
	// Visit and FeatureFlags are set for a guest. See [GuestAccess].
	Visit        int64
	FeatureFlags []string

	// operations is the id of the operations workspace, if any. [Authority.Authorize] sets it.
	operations string
}

// Operator is the holder of the admin key.
var Operator = Principal{Kind: KindAdmin}

// IsOperator reports whether the principal runs the server, as opposed to using it: the admin key, and staff of any role.
func (p Principal) IsOperator() bool { return p.Kind == KindAdmin || p.Kind == KindStaff }

// IsAdmin reports whether the principal may do everything: the admin key, and staff admins.
func (p Principal) IsAdmin() bool {
	return p.Kind == KindAdmin || p.Kind == KindStaff && p.Role == resource.StaffAdmin
}

// Home returns the workspace that the principal is bound to, or 0 for none.
func (p Principal) Home() webhook.WorkspaceID {
	if p.Workspace == nil {
		return 0
	}
	return p.Workspace.ID
}

// Actor names the principal in the audit log.
func (p Principal) Actor() string {
	switch p.Kind {
	case KindAdmin:
		return "operator"
	case KindKey:
		return "key:" + p.Key
	case KindStaff:
		return webhook.StaffPrefix + p.Staff
	}
	return "member:" + p.Member
}

// Scope is a caller whose right to an operation has been checked, and the
// workspace that it acts on, if any. [Authority.Authorize] makes one.
type Scope struct {
	Caller    Principal
	Workspace *webhook.Workspace
	// If is what the caller expects of the object that the operation edits.
	If webhook.Precondition
	// SentBack says that the input is a whole document that the caller has read, and not only what it means to set.
	SentBack bool
}

// WorkspaceID returns the id of the scope's workspace, or 0 for none.
func (s Scope) WorkspaceID() webhook.WorkspaceID {
	if s.Workspace == nil {
		return 0
	}
	return s.Workspace.ID
}

// Check returns nil if the caller has a further right in the scope.
func (s Scope) Check(right Right) error {
	if s.Workspace == nil {
		return s.Caller.Check(right, "")
	}
	return s.Caller.Check(right, s.Workspace.PublicID)
}

// Can reports whether the caller has a further right in the scope.
func (s Scope) Can(right Right) bool { return s.Check(right) == nil }
