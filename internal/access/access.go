// Package access decides who may do what, once, for the API and the dashboard.
// It also makes and checks credentials. It does no I/O.
package access

import (
	"net/http"
	"slices"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Right is what a route or an action needs. The zero Right is granted to nobody.
type Right string

// The rights.
const (
	Operate   Right = "operate"   // run the server, its workspaces and their members
	Provision Right = "provision" // create a workspace, which therefore need not exist
	Publish   Right = "publish"
	Manage    Right = "manage" // change endpoints, secrets and deliveries
	Read      Right = "read"
	View      Right = "view"      // see that endpoints exist
	Catalog   Right = "catalog"   // read the event catalog
	Directory Right = "directory" // list the workspaces, for those who may read them all
	Metrics   Right = "metrics"
	Keys      Right = "keys"    // list and revoke keys; see [Caller.MayIssue] for making them
	Account   Right = "account" // change one's own password, authenticator and sign-ins
)

var (
	operatorRights = []Right{Operate, Provision, Publish, Manage, Read, View, Catalog, Directory, Metrics, Keys}
	managerRights  = []Right{Publish, Manage, Read, View, Catalog, Keys, Account}
	memberRights   = []Right{View, Keys, Account}
	scopeRights    = map[string][]Right{
		resource.ScopePublish: {Publish},
		resource.ScopeWrite:   {Manage, Read, View, Catalog, Directory},
		resource.ScopeRead:    {Read, View, Catalog, Directory},
		resource.ScopeMetrics: {Metrics},
	}

	// serverRights are those that anyone but the operator may use without naming
	// a workspace. A batch of events names its workspaces item by item.
	serverRights = []Right{Publish, Catalog, Directory, Metrics, Keys, Account}
)

// The prefixes of the ids of keys and sign-ins.
const (
	KeyID     webhook.Prefix = "key_"
	SessionID webhook.Prefix = "ses_"
)

// Caller is who is asking. The zero Caller may do nothing.
type Caller struct {
	Operator bool

	// Key and Scope are the id and the scope of the API key in use, if any.
	Key, Scope string
	// Session is the id of the sign-in in use, if any.
	Session string

	// Workspace is the one workspace that the caller is bound to, if any.
	Workspace *webhook.Workspace
	// Member is the id of the member who acts, in person or through a key.
	Member string
	// MemberKey tells that member from a later one with the same id.
	MemberKey int64
	// Role is the member's present role, and Managers are the roles that their
	// workspace's profile lets manage endpoints.
	Role     string
	Managers []string
	// NeedsAuthenticator is set for any sign-in of a member who has a password and no second factor.
	NeedsAuthenticator bool
}

// Operator is the holder of the admin key.
var Operator = Caller{Operator: true}

// Actor names the caller in the audit log.
func (c Caller) Actor() string {
	switch {
	case c.Operator:
		return "operator"
	case c.Key != "":
		return "key:" + c.Key
	}
	return "member:" + c.Member
}

// Check returns nil if the caller has a right, within a workspace unless its id
// is empty. The answer does not depend on whether that workspace exists.
func (c Caller) Check(right Right, workspace string) error {
	switch {
	case workspace != "" && c.Workspace != nil && workspace != c.Workspace.ID:
		return webhook.NotFound("workspace")
	case right == Directory && c.Workspace != nil:
		return forbidden("this needs a key to all workspaces")
	case !c.has(right), workspace == "" && !c.Operator && !slices.Contains(serverRights, right):
		return c.lacks(right)
	}
	return nil
}

func (c Caller) has(right Right) bool {
	switch {
	case c.Operator:
		return slices.Contains(operatorRights, right)
	case c.Key != "" && !slices.Contains(scopeRights[c.Scope], right):
		return false
	case c.Member == "":
		return c.Key != ""
	case slices.Contains(c.Managers, c.Role):
		return slices.Contains(managerRights, right)
	}
	return slices.Contains(memberRights, right)
}

func (c Caller) lacks(right Right) error {
	switch {
	case right == Operate || right == Provision:
		return forbidden("this needs the admin key")
	case c.Key != "" && !slices.Contains(scopeRights[c.Scope], right):
		return forbidden("a %s key may not do this", c.Scope)
	case c.Member != "":
		return forbidden("the role %s may not do this in this workspace", c.Role)
	}
	return forbidden("you may not do this")
}

// MayIssue returns nil if the caller may make a key. A member makes only keys of
// their own, and none that publishes: such a key would get around the rule that
// a callback needs an authenticator.
func (c Caller) MayIssue(key resource.KeyInput) error {
	if err := c.Check(Keys, key.Workspace); err != nil || c.Operator {
		return err
	}
	switch {
	case key.AllWorkspaces || key.Member != c.Member:
		return forbidden("you may make keys only for yourself, in your own workspace")
	case key.Scope != resource.ScopeRead && key.Scope != resource.ScopeWrite:
		return forbidden("only the operator makes a %s key", key.Scope)
	}
	return c.Check(Manage, key.Workspace)
}

func forbidden(format string, args ...any) error {
	return webhook.Refuse(http.StatusForbidden, "FORBIDDEN", format, args...)
}
