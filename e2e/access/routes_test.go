package access

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/api"
	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// routeClass sorts a route by what it does, not by the right that it declares,
// so that a wrong declaration fails the walk. What is not listed here is for
// admins alone, except that a workspace's things may be read, and the server's inspected.
func routeClass(route api.Route) string {
	for class, names := range map[string]string{
		"publish":   "publish publishBatch",
		"view":      "listEndpoints getEndpoint",
		"read":      "listEventTypes getEventType",
		"payloads":  "previewFilter previewTransform getFeed",
		"list":      "listWorkspaces",
		"metrics":   "metrics",
		"list-keys": "listKeys",
		"keys":      "createKey revokeKey",
		"manage": "createEndpoint putEndpoint deleteEndpoint getSecret rotateSecret removeSecret rotateCallbackSecret " +
			"markNotification markNotifications eraseEvent eraseSubject testURL",
		"recover": "patchEndpoint testEndpoint retryDelivery resendDelivery giveUpDelivery replayEndpoint retryEndpoint " +
			"cancelDelivery cancelDeliveries",
		"recover-all": "retryAll replayAll setPause retryRefusedEvent",
		"provision": "putWorkspace deleteWorkspace putEventType deleteEventType applyCatalog signOutMember resetAuthenticator " +
			"createPortalLink",
		"people": "putMember deleteMember createInvitation",
	} {
		if slices.Contains(strings.Fields(names), route.Name) {
			return class
		}
	}
	if route.Method == http.MethodGet && strings.Contains(route.Path, "{workspace}") {
		return "read"
	}
	if route.Method == http.MethodGet {
		return "inspect"
	}
	return "operate"
}

func routePath(route api.Route, workspace, id string) string {
	return strings.NewReplacer("{workspace}", workspace, "{id}", id).Replace(route.Path)
}

type routeCaller struct {
	name, token string
	home        string // the workspace that it is bound to
	may         string // classes of routes
}

func routeCallers(s testServer) []routeCaller {
	s.Workspace("plain", "simple")
	testkit.Must(s.Client.PutWorkspace(s.t.Context(), "self", resource.WorkspaceInput{SelfService: new(true)}))(s.t)
	for _, role := range memberRoles {
		s.member("self", role, role)
		s.member("acme", role, role)
		s.member("plain", role, role)
	}
	key := func(scope, workspace, member string) string {
		return s.key(resource.KeyInput{Scope: scope, Workspace: workspace, AllWorkspaces: workspace == "", Member: member}).Key
	}
	guest := func(readOnly bool) string {
		scope := testkit.Must(s.service().Authorize(s.t.Context(), auth.Operator, auth.Provision, "self"))(s.t)
		_, session, err := s.service().AdmitGuest(s.t.Context(), scope, auth.GuestAccess{ReadOnly: readOnly, Lifetime: time.Hour}, "")
		testkit.Check(s.t, err)
		return session.Token
	}
	const (
		reader     = "read payloads view"
		writer     = reader + " manage recover"
		plain      = "view list-keys keys"
		manager    = writer + " publish list-keys keys"
		backend    = manager + " provision people list"
		everything = backend + " operate inspect recover-all metrics"
		blindStaff = "read view list inspect metrics list-keys"
	)
	return []routeCaller{
		{"admin key", testkit.AdminKey, "", everything},
		{"operator signed in", testkit.Must(s.service().SignInOperator(s.t.Context(), testkit.AdminKey))(s.t).Token, "", everything},
		{"staff admin", s.staffSession("admin", "admin", true), "", everything},
		{"staff operator", s.staffSession("operator", "operator", true), "", blindStaff + " payloads recover recover-all"},
		{"staff viewer", s.staffSession("viewer", "viewer", true), "", blindStaff + " payloads"},
		{"staff operator without payloads", s.staffSession("blind-operator", "operator", false), "", blindStaff + " recover recover-all"},
		{"staff viewer without payloads", s.staffSession("blind-viewer", "viewer", false), "", blindStaff},
		{"provision key", key("provision", "", ""), "", backend},
		{"publish key for all", key("publish", "", ""), "", "publish"},
		{"write key for all", key("write", "", ""), "", writer + " list"},
		{"read key for all", key("read", "", ""), "", reader + " list"},
		{"metrics key", key("metrics", "", ""), "", "metrics"},
		{"publish key", key("publish", "acme", ""), "acme", "publish"},
		{"write key", key("write", "acme", ""), "acme", writer},
		{"read key", key("read", "acme", ""), "acme", reader},
		{"owner's write key", key("write", "acme", "owner"), "acme", writer},
		{"owner's publish key", key("publish", "acme", "owner"), "acme", "publish"},
		{"admin's read key", key("read", "acme", "admin"), "acme", reader},
		{"member's write key", key("write", "acme", "member"), "acme", "view"},
		{"member's publish key", key("publish", "acme", "member"), "acme", ""},
		{"owner", s.portalSession("acme", "owner"), "acme", manager},
		{"admin", s.portalSession("acme", "admin"), "acme", manager},
		{"member", s.portalSession("acme", "member"), "acme", plain},
		{"viewer", s.portalSession("acme", "viewer"), "acme", reader + " list-keys keys"},
		{"viewer's write key", key("write", "acme", "viewer"), "acme", reader},
		{"owner with self-service", s.portalSession("self", "owner"), "self", manager + " people"},
		{"admin with self-service", s.portalSession("self", "admin"), "self", manager},
		{"owner's write key with self-service", key("write", "self", "owner"), "self", writer},
		{"guest", guest(false), "self", writer},
		{"read-only guest", guest(true), "self", reader},
		{"owner under simple", s.portalSession("plain", "owner"), "plain", manager},
		{"admin under simple", s.portalSession("plain", "admin"), "plain", plain},
		{"admin's write key under simple", key("write", "plain", "admin"), "plain", "view"},
	}
}

// expectUnauthorized makes each request, a method and a path, with each token. The server rests after a lookup that
// finds nothing, so the requests go together and share those rests.
func (s testServer) expectUnauthorized(tokens, requests []string) {
	var calls sync.WaitGroup
	for _, request := range requests {
		calls.Go(func() {
			method, path, _ := strings.Cut(request, " ")
			for _, token := range tokens {
				got, err := s.TryCall(method, path, strings.NewReader("{"), "Authorization", "Bearer "+token)
				if err != nil || got.Status != http.StatusUnauthorized {
					s.t.Errorf("%s with %q got %d, %v", request, token, got.Status, err)
				}
			}
		})
	}
	calls.Wait()
}

func TestEveryRouteHoldsEveryCallerToItsRights(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := start(t, db)
		s.Workspace("other", "")
		strangers := []string{"", "nonsense", auth.APIKey.New(), auth.MemberSession.New(), auth.OperatorSession.New()}
		callers := routeCallers(s)
		strangers = append(strangers, s.portalToken("acme", "owner"), s.invitationToken("acme", "owner"))

		s.expectUnauthorized(strangers, webhook.Map(s.Running.API.Routes(), func(route api.Route) string {
			return route.Method + " " + routePath(route, "acme", "none")
		}))
		for _, route := range s.Running.API.Routes() {
			// The body is malformed, so a call that is let in changes nothing.
			call := func(token, workspace string) testkit.Response {
				return s.callWith(token, route.Method, routePath(route, workspace, "none"), "{")
			}
			for _, c := range callers {
				what, workspace := route.Name+" by "+c.name, c.home
				if workspace == "" {
					workspace = "other"
				}
				got := call(c.token, workspace)
				if !slices.Contains(strings.Fields(c.may), routeClass(route)) {
					testkit.Equal(t, what, got.Status, http.StatusForbidden)
				} else if got.Status == 401 || got.Status == 403 || got.Status >= 500 || got.Problem().Detail == "no such workspace" {
					t.Errorf("%s was not let in: %d %s", what, got.Status, got.Body)
				}
				if c.home != "" && strings.Contains(route.Path, "{workspace}") {
					foreign := call(c.token, "other")
					testkit.Equal(t, what+" in a foreign workspace", foreign.Status, http.StatusNotFound)
					testkit.Equal(t, what+" in a missing workspace", call(c.token, "missing").Body, foreign.Body)
				}
			}
		}
		walkSvixRoutes(t, s, strangers, callers)
	})
}

func TestEveryDescribedOperationIsInTheRouteTable(t *testing.T) {
	t.Parallel()
	s := start(t, testkit.SQLite(t))
	described := testkit.Decode[struct {
		Paths map[string]map[string]struct{ OperationID string }
	}](t, s.Call("GET", "/openapi.json", ""))
	var outside []string
	for _, operations := range described.Paths {
		for _, op := range operations {
			if !slices.ContainsFunc(s.Running.API.Routes(), func(r api.Route) bool { return r.Name == op.OperationID }) {
				outside = append(outside, op.OperationID)
			}
		}
	}
	testkit.Equal(t, "operations that take no key", outside, []string{"receiveWebhook"})
}

func TestAnotherWorkspacesIDsAreNotFound(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver := start(t, db), testkit.NewReceiver(t)
		s.Workspace("other", "")
		s.member("other", "stays", "owner")
		s.member("other", "leaves", "owner")
		s.EndpointWith("other", resource.EndpointInput{CreatedBy: new("leaves")})
		testkit.Check(t, s.Client.DeleteMember(t.Context(), "other", "leaves"))
		ids := map[string]string{
			"members":       "stays",
			"endpoints":     s.Endpoint("other", receiver.URL).ID,
			"events":        s.Publish("other", "a", `{}`).ID,
			"deliveries":    s.WaitDeliveries("other", resource.Delivered, 1)[0].ID,
			"notifications": testkit.All(t, s.Client.Notifications(t.Context(), "other", resource.NotificationQuery{}))[0].ID,
			"sources": testkit.Decode[resource.Source](t,
				s.Call("POST", "/v1/workspaces/other/sources", `{"provider":"github","signing_secret":"sixteen-characters"}`)).ID,
		}
		bodies := map[string]string{"markNotification": `{"read":true}`, "rotateSourceSecret": `{"signing_secret":"sixteen-characters"}`}

		for _, route := range s.Running.API.Routes() {
			collection, _, hasID := strings.Cut(strings.TrimPrefix(route.Path, "/v1/workspaces/{workspace}/"), "/{id}")
			if !hasID || !strings.Contains(route.Path, "{workspace}") || route.Method == http.MethodPut { // which makes one of its own
				continue
			}
			if ids[collection] == "" {
				t.Fatalf("give this test one of the other workspace's %s", collection)
			}
			got := s.Call(route.Method, routePath(route, "acme", ids[collection]), bodies[route.Name])
			testkit.Equal(t, route.Name, got.Status, http.StatusNotFound)
		}
	})
}

func TestPlainMemberSeesOnlyThatEndpointsExist(t *testing.T) {
	t.Parallel()
	s := start(t, testkit.SQLite(t))
	s.member("acme", "m", "member")
	id := s.EndpointWith("acme", resource.EndpointInput{URL: new("https://hooks.example.com/private?token=x"), Description: new("Billing")}).ID
	session := s.portalSession("acme", "m")

	want := `{"id":"` + id + `","host":"hooks.example.com","description":"Billing","status":"enabled"}`
	testkit.Equal(t, "one", strings.TrimSpace(s.callWith(session, "GET", "/v1/workspaces/acme/endpoints/"+id, "").Body), want)
	page := testkit.Decode[resource.Page[json.RawMessage]](t, s.callWith(session, "GET", "/v1/workspaces/acme/endpoints", ""))
	testkit.Equal(t, "the list", page.Data, []json.RawMessage{[]byte(want)})
}

func TestAllowedNetworksDoNotLeakThroughAPooledConnection(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver := start(t, db, testkit.Without("--allow-networks")), testkit.NewReceiver(t)
		allow := func(workspace string, networks ...string) {
			in := resource.WorkspaceInput{Profile: new("simple"), AllowedNetworks: append([]string{}, networks...)}
			testkit.Must(s.Client.PutWorkspace(t.Context(), workspace, in))(t)
		}
		expectBlocked := func(workspace string) {
			t.Helper()
			s.Publish(workspace, "a", `{}`)
			attempt := s.WaitAttempts(workspace, s.Deliveries(workspace)[0].ID, 1).AttemptLog[0]
			testkit.Equal(t, workspace+"'s cause", attempt.Cause, "blocked")
		}
		allow("acme", "127.0.0.0/8")
		allow("other")
		// Both can save the name while it does not resolve.
		url := strings.Replace(receiver.URL, "127.0.0.1", "intranet.example.com", 1)
		s.Endpoint("acme", url, "a")
		s.Endpoint("other", url, "a")
		s.Network.Resolve("intranet.example.com", "127.0.0.1")

		for n := 1; n <= 2; n++ {
			s.Publish("acme", "a", `{}`)
			s.WaitDeliveries("acme", resource.Delivered, n)
		}
		testkit.Equal(t, "connections, one of which is now idle", len(s.Network.Dialed()), 1)
		expectBlocked("other")
		allow("acme")
		expectBlocked("acme")
		testkit.Equal(t, "requests", receiver.Count(), 2)
		testkit.Equal(t, "connections", len(s.Network.Dialed()), 1)
	})
}
