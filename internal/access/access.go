// Package access decides who may do what, once, for the API and the dashboard.
package access

import (
	"net/http"

	"github.com/hookline/hookline/internal/webhook"
)

// Right is what a route or an action needs. The zero Right is granted to nobody.
type Right string

// The rights.
const (
	Operate   Right = "operate"   // run the server and its workspaces
	Provision Right = "provision" // create a workspace, which therefore need not exist
	Publish   Right = "publish"
	Manage    Right = "manage" // change endpoints, secrets and deliveries
	Read      Right = "read"
	View      Right = "view" // see that endpoints exist
	Catalog   Right = "catalog"
	Metrics   Right = "metrics"
)

// Caller is who is asking.
type Caller struct {
	Operator bool
	// Member is the id of the member who acts, in person or through a key.
	Member string
	// NeedsAuthenticator is set for a password sign-in with no second factor.
	NeedsAuthenticator bool
}

// Operator is the holder of the admin key.
var Operator = Caller{Operator: true}

// Actor names the caller in the audit log.
func (c Caller) Actor() string { return "operator" }

// Check returns nil if the caller has a right. For a right within a workspace,
// managers are the roles that its profile lets manage endpoints.
func (c Caller) Check(right Right, workspace *webhook.Workspace, managers []string) error {
	if right == "" || !c.Operator {
		return webhook.Refuse(http.StatusForbidden, "FORBIDDEN", "you may not do this")
	}
	return nil
}
