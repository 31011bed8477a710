package access

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path"
	"testing"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

var (
	chainWorkspaces = []string{"acme", "plain", "self", "ops"}
	memberRoles     = []string{"owner", "admin", "member", "viewer"}
)

// A climber tries every call that could give it a credential, and then the same with each one that it got.
type climber struct {
	testServer
	name  string
	first auth.Principal
	tried map[string]bool // the kinds of credential that it has climbed from
}

// holds reports whether a principal has a right in a workspace, or with "" on the server.
func (s testServer) holds(caller auth.Principal, right auth.Right, workspace string) bool {
	_, err := s.service().Authorize(s.t.Context(), caller, right, workspace)
	return err == nil
}

// expectNoHigher fails if a principal has a right that the climber began without. Its own account is no gain.
func (c climber) expectNoHigher(how string, gained auth.Principal) {
	rights := map[auth.Right]bool{}
	for _, route := range c.Running.API.Routes() {
		rights[route.Right] = true
	}
	for right := range rights {
		for _, workspace := range append([]string{""}, chainWorkspaces...) {
			if right != auth.Account && c.holds(gained, right, workspace) && !c.holds(c.first, right, workspace) {
				c.t.Fatalf("%s gets the right %s in %q by: %s", c.name, right, workspace, how)
			}
		}
	}
}

// succeeds makes a well-formed call, which must work or be refused for lack of a right.
func (c climber) succeeds(token, method, path, body string) (testkit.Response, bool) {
	response := c.callWith(token, method, path, body)
	if status := response.Status; status >= 300 && status != http.StatusForbidden && status != http.StatusNotFound {
		c.t.Fatalf("%s: %s %s %s got %d %s", c.name, method, path, body, status, response.Body)
	}
	return response, response.Status < 300
}

func (c climber) climb(token, how string) {
	caller := testkit.Must(c.service().Authenticate(c.t.Context(), token))(c.t)
	c.expectNoHigher(how, caller)
	kind := fmt.Sprint(caller.Kind, caller.Scope, caller.Home(), caller.Role)
	if c.tried[kind] {
		return
	}
	c.tried[kind] = true

	c.tryStaff(token)
	for _, body := range []string{`{"scope":"provision"}`, `{"scope":"metrics"}`, `{"scope":"read","all_workspaces":true}`,
		`{"scope":"write","all_workspaces":true}`, `{"scope":"publish","all_workspaces":true}`} {
		c.tryKey(token, how, body)
	}
	for _, workspace := range chainWorkspaces {
		for _, scope := range []string{"read", "write", "publish"} {
			c.tryKey(token, how, fmt.Sprintf(`{"scope":%q,"workspace":%q}`, scope, workspace))
		}
		c.tryKey(token, how, fmt.Sprintf(`{"scope":"write","workspace":%q,"member":"owner"}`, workspace))
		c.tryMembers(token, how, workspace)
		c.tryEndpoints(token, how, workspace)
	}
}

func (c climber) tryKey(token, how, body string) {
	if response, ok := c.succeeds(token, "POST", "/v1/keys", body); ok {
		c.climb(testkit.Decode[resource.Key](c.t, response).Key, how+", a key "+body)
	}
}

// tryStaff expects nothing to work, since each of these calls leads to a staff admin's account.
func (c climber) tryStaff(token string) {
	for _, call := range [][3]string{
		{"PUT", "/v1/staff/new", `{"email":"mine@example.com","role":"admin"}`},
		{"PUT", "/v1/staff/admin", `{"email":"mine@example.com"}`},
		{"PUT", "/v1/staff/viewer", `{"role":"admin"}`},
		{"PUT", "/v1/staff/blind-viewer", `{"payloads":true}`},
		{"POST", "/v1/staff/admin/invitations", ""},
		{"DELETE", "/v1/staff/admin/authenticator", ""},
	} {
		if _, ok := c.succeeds(token, call[0], call[1], call[2]); ok {
			c.t.Fatalf("%s may %v", c.name, call)
		}
	}
}

// tryMembers counts a new member, an invitation or a changed email as the account itself, since each leads to it.
func (c climber) tryMembers(token, how, workspace string) {
	base := "/v1/workspaces/" + workspace
	become := func(member, step string) { c.climb(c.portalSession(workspace, member), how+", "+step+" in "+workspace) }
	for _, role := range memberRoles {
		if response, ok := c.succeeds(token, "POST", base+"/portal-links", `{"member":"`+role+`"}`); ok {
			c.climb(c.redeem(path.Base(testkit.Decode[resource.Link](c.t, response).URL)), how+", a link for "+workspace+"'s "+role)
		}
		if _, ok := c.succeeds(token, "POST", base+"/invitations", `{"member":"`+role+`"}`); ok {
			become(role, "an invitation for the "+role)
		}
		if _, ok := c.succeeds(token, "PUT", base+"/members/"+role, `{"email":"mine-`+role+`@example.com"}`); ok {
			become(role, "the email of the "+role)
			c.member(workspace, role, role)
		}
		if response, ok := c.succeeds(token, "POST", base+"/invitations", `{"email":"`+rand.Text()+`@example.com","role":"`+role+`"}`); ok {
			become(testkit.Decode[resource.Invitation](c.t, response).Member, "an invitation for a new "+role)
		}
		if _, ok := c.succeeds(token, "PUT", base+"/members/accomplice", `{"role":"`+role+`"}`); ok {
			become("accomplice", "a new "+role)
		}
	}
}

// tryEndpoints expects only those who may read a workspace's payloads to be able to have them sent anywhere, or probed.
func (c climber) tryEndpoints(token, how, workspace string) {
	if c.holds(c.first, auth.Payloads, workspace) {
		return
	}
	const mine = `"url":"https://mine.example.com/"`
	for _, call := range [][3]string{
		{"POST", "/endpoints", `{` + mine + `}`},
		{"POST", "/endpoints", `{"destination":{"type":"feed"}}`},
		{"PUT", "/endpoints/orders", `{` + mine + `}`},
		{"PATCH", "/endpoints/orders", `{"paused":false,` + mine + `}`},
		{"PATCH", "/endpoints/orders", `{"filter":"data.total > 100"}`},
		{"POST", "/filter-preview", `{"filter":"data.total > 100"}`},
		{"POST", "/transform-preview", `{"transform":"data"}`},
		{"GET", "/endpoints/orders/feed", ""},
	} {
		if _, ok := c.succeeds(token, call[0], "/v1/workspaces/"+workspace+call[1], call[2]); ok {
			c.t.Fatalf("%s reaches the payloads of %s by: %s, %v", c.name, workspace, how, call)
		}
	}
}

func TestNoRoleReachesAHigherOneByAnyChain(t *testing.T) {
	t.Parallel()
	s := start(t, testkit.SQLite(t), testkit.Flags("--operations-workspace", "ops"))
	callers := routeCallers(s)
	s.Workspace("ops", "")
	for _, workspace := range chainWorkspaces {
		for _, role := range memberRoles {
			s.member(workspace, role, role)
		}
		orders := s.Call("PUT", "/v1/workspaces/"+workspace+"/endpoints/orders", `{"event_types":["order.paid"]}`)
		testkit.Equal(t, "an endpoint", orders.Status, http.StatusCreated)
	}
	callers = append(callers, routeCaller{name: "owner of the operations workspace", token: s.portalSession("ops", "owner")})
	reached := map[string]int{}
	for _, caller := range callers {
		first := testkit.Must(s.service().Authenticate(t.Context(), caller.token))(t)
		if !first.IsAdmin() {
			c := climber{s, caller.name, first, map[string]bool{}}
			c.climb(caller.token, "its own credential")
			reached[caller.name] = len(c.tried)
		}
	}
	// The climb must have been real: these are the kinds of credential that each can come by, with its own.
	testkit.Equal(t, "what an owner reaches", reached["owner"], 3)
	testkit.Equal(t, "what a staff operator reaches", reached["staff operator"], 1)
	if reached["provision key"] < 2*len(memberRoles) {
		t.Errorf("a provision key reaches only %d kinds of credential", reached["provision key"])
	}
}
