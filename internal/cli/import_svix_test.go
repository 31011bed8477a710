package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/svixstandin"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

type object = svixstandin.Object

// fromSvix runs an import, and checks that it shows neither the token nor a secret.
func (r rig) fromSvix(url, token string, code int, args ...string) *result {
	r.t.Helper()
	done := r.pipe(token+"\n", append(args, "--from-svix="+url, "--svix-token-file=-")...).wants(code)
	for _, hidden := range []string{token, "whsec_"} {
		testkit.Equal(r.t, hidden+" is shown", done.out.Contains(hidden) || done.err.Contains(hidden), false)
	}
	return done
}

func (r rig) svixDocument(path, fields string) string {
	return gjson.Get(r.Call("GET", "/api/v1"+path, "").Body, fields).Raw
}

func TestImportFromSvix(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := newRig(t, db, testkit.Flags("--strict-event-types=true"))
		receiver := testkit.NewReceiver(t)
		svix := svixstandin.Start(t, 2, 13)
		svix.PutEventType(object{"name": "order.paid", "description": "Paid", "groupName": "Orders", "featureFlag": "beta",
			"schemas": object{"1": object{"type": "object", "required": []string{"absent"}}}})
		svix.PutEventType(object{"name": "order.sent", "description": "Sent", "deprecated": true})
		svix.PutEventType(object{"name": "order.void", "description": "Void", "archived": true})
		secrets := map[string]string{}
		for _, app := range []string{"app_1", "app_2", "app_3"} {
			svix.PutApplication(object{"id": app, "uid": "uid-" + app, "name": "Two\nlines", "metadata": object{"plan": "pro"}, "rateLimit": 70})
			secrets["/"+app] = signature.NewSecret()
			path := svix.PutEndpoint(app, object{"id": "ep_1", "url": receiver.URL + "/" + app}, secrets["/"+app])
			svix.Set(path+"/headers", object{"headers": object{"X-Tenant": app}, "sensitive": []string{}})
		}
		svix.PutEndpoint("app_1", object{"id": "ep_2", "uid": "old", "url": receiver.URL, "disabled": true, "rateLimit": 5,
			"filterTypes": []string{"order.void", "order.paid"}, "channels": []string{"eu"}, "metadata": object{"a": "b"}}, secret)
		svix.PutEndpoint("app_1", object{"id": "ep_3", "url": receiver.URL, "throttleRate": 6, "eventTypes": []string{"order.sent"}}, secret)
		svix.Refuse(svix.PutEndpoint("app_1", object{"id": "ep_deleted", "url": receiver.URL}, secret)+"/secret", http.StatusNotFound)
		copySvix := func(args ...string) *result {
			return s.fromSvix(svix.URL, svixstandin.Token, 0, append([]string{"import"}, args...)...)
		}

		copySvix("--dry-run").wants(0, "Types:      3 new", "Workspaces: 3 new", "Endpoints:  5 new", "nothing was stored")
		testkit.Equal(t, "rows after a dry run", s.Storage.Count("workspaces")+s.Storage.Count("event_types"), 0)
		copySvix("--paused").wants(0, "Endpoints:  5 new", "hookline import --release")
		again := copySvix("--paused").wants(0, "0 updated, 3 unchanged\nWorkspaces: 0 new, 0 updated, 3 unchanged", "0 updated, 5 unchanged")
		testkit.Equal(t, "notes on a repeat", again.out.Contains("here"), false)
		testkit.Equal(t, "every kind of fault was met", svix.Faults() >= 3, true)

		testkit.Equal(t, "an application", s.svixDocument("/app/uid-app_1", "[id,name,metadata,throttleRate]"), `["app_1","Two lines",{"plan":"pro"},70]`)
		testkit.Equal(t, "an endpoint", s.svixDocument("/app/app_1/endpoint/old", "[id,disabled,throttleRate,eventTypes,channels,metadata]"),
			`["ep_2",true,5,["order.paid","order.void"],["eu"],{"a":"b"}]`)
		testkit.Equal(t, "its headers", s.svixDocument("/app/app_1/endpoint/ep_1/headers", "[headers,sensitive]"), `[{"X-Tenant":"app_1"},[]]`)
		testkit.Equal(t, "a newer one", s.svixDocument("/app/app_1/endpoint/ep_3", "[throttleRate,eventTypes]"), `[6,["order.sent"]]`)
		testkit.Equal(t, "a type", s.svixDocument("/event-type/order.paid", "[groupName,featureFlags,schemas.1.required]"), `["Orders",["beta"],["absent"]]`)
		testkit.Equal(t, "an archived type", s.svixDocument("/event-type/order.void", "archived"), "true")

		// What customers change in Svix before the switch comes over with the last import.
		secrets["/app_2"] = signature.NewSecret()
		svix.Set("/app/app_2/endpoint/ep_1/secret", object{"key": secrets["/app_2"]})
		svix.PutApplication(object{"id": "app_2", "uid": "renamed", "name": "Two lines", "metadata": object{"plan": "pro"}, "rateLimit": 70})
		svix.PutEventType(object{"name": "order.sent", "description": "Shipped"})
		copySvix("--paused").wants(0, "order.sent: the event type is different", "Workspaces: 0 new, 1 updated", "Endpoints:  0 new, 1 updated")
		testkit.Equal(t, "a renamed application", s.svixDocument("/app/renamed", "id"), `"app_2"`)
		copySvix("--paused", "--overwrite").wants(0, "Types:      0 new, 1 updated")

		for path := range secrets {
			s.Publish(path[1:], "order.paid", `{"id":1}`)
		}
		s.run("import", "--release").wants(0, "Released 5 endpoints.")
		for _, got := range receiver.Wait(3) {
			testkit.Equal(t, "the header", "/"+got.Header.Get("X-Tenant"), got.URI)
			testkit.Equal(t, "the body", string(got.Body), `{"id":1}`)
			for _, name := range []string{"Id", "Timestamp", "Signature"} { // Svix's verifier is this one under other names.
				got.Header.Set("Webhook-"+name, got.Header.Get("Svix-"+name))
			}
			testkit.Check(t, testkit.Must(standardwebhooks.NewWebhook(secrets[got.URI]))(t).Verify(got.Body, got.Header))
		}
	})
}

func TestReleasePassesByWhatSvixDidNotRevealUntilItIsMended(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		svix := svixstandin.Start(t, 250, 1000)
		svix.PutApplication(object{"id": "acme", "name": "Acme"})
		add := func(id, secret string) string {
			return svix.PutEndpoint("acme", object{"id": id, "url": receiver.URL}, secret)
		}
		hidden := object{"headers": object{}, "sensitive": []string{"Authorization"}}
		svix.Set(add("header", secret)+"/headers", hidden)
		svix.Set(add("oauth", secret)+"/oauth", object{"clientId": "a"})
		svix.Set(add("mtls", secret)+"/mtls", object{})
		svix.Set(add("script", secret)+"/transformation", object{"enabled": true, "code": "function handler(w) { return w }"})
		add("pair", "whpk_bm90IGEgc2hhcmVkIHNlY3JldCwgYnV0IGEga2V5ISE=")
		whole := add("whole", secret)
		svix.Set(whole+"/transformation", object{"enabled": false, "code": "function handler(w) { return w }"})
		svix.Set(whole+"/ca", object{"cert": nil})
		svix.Refuse(whole+"/mtls", http.StatusForbidden)
		svix.Set("/app/acme/destination", object{"data": []object{{"id": "sink_1"}}})
		running := func() []string {
			return slices.DeleteFunc([]string{"header", "mtls", "oauth", "pair", "script", "whole"}, func(id string) bool { return s.endpoint(id).Paused })
		}

		const note = "acme %s: endpoint %[1]s stays paused until it is mended, since this was not copied: %s\n"
		s.fromSvix(svix.URL, svixstandin.Token, 0, "import").wants(0, fmt.Sprintf(note, "header", "header:Authorization"),
			fmt.Sprintf(note, "oauth", "oauth2"), fmt.Sprintf(note, "mtls", "certificate"), fmt.Sprintf(note, "script", "transformation"),
			fmt.Sprintf(note, "pair", "signing_secret"), "acme: its polling endpoints", "nothing uses them: certificate\n")
		s.run("import", "--release").wants(0, "Released 0 endpoints. Passed by 5")
		testkit.Equal(t, "running at first", running(), []string{"whole"})

		s.Clock.Advance(time.Second)
		edit := func(id string, in resource.EndpointInput) {
			testkit.Must(s.Client.PatchEndpoint(t.Context(), "acme", id, in))(t)
		}
		edit("header", resource.EndpointInput{Headers: map[string]string{"authorization": "Bearer theirs"}})
		edit("oauth", resource.EndpointInput{Description: new("An edit that mends nothing")})
		edit("script", resource.EndpointInput{Paused: new(false)})
		generated := s.svixDocument("/app/acme/endpoint/pair/secret", "key")
		svix.Refuse("/app/acme/endpoint/mtls/mtls", http.StatusNotFound)
		svix.Set(whole+"/headers", hidden)
		repeated := s.fromSvix(svix.URL, svixstandin.Token, 0, "import").wants(0, "oauth stays paused", "whole stays paused")
		testkit.Equal(t, "a mended endpoint is listed", repeated.out.Contains("header stays paused"), false)
		s.run("import", "--release").wants(0, "Released 2 endpoints. Passed by 3")
		testkit.Equal(t, "the secret in place of a key pair", s.svixDocument("/app/acme/endpoint/pair/secret", "key"), generated)
		testkit.Equal(t, "running in the end", running(), []string{"header", "mtls", "script"})
	})
}

func TestWhatSvixHasDeletedIsListedAndNotReleased(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		svix := svixstandin.Start(t, 250, 1000)
		copySvix := func(code int, flags ...string) *result {
			return s.fromSvix(svix.URL, svixstandin.Token, code, append([]string{"import"}, flags...)...)
		}
		add := func(app, id string) {
			svix.PutEndpoint(app, object{"id": id, "uid": "uid-" + id, "url": receiver.URL}, secret)
		}
		svix.PutApplication(object{"id": "acme", "name": "Acme"})
		add("acme", "running")
		copySvix(0)
		svix.PutApplication(object{"id": "app_old", "uid": "globex", "name": "Globex"})
		add("acme", "kept")
		add("acme", "held")
		add("app_old", "orphan")
		copySvix(0, "--paused")
		s.run("workspaces").wants(0, "UID", "globex")
		testkit.Must(s.Client.PutEndpoint(t.Context(), "acme", "native", resource.EndpointInput{URL: &receiver.URL}))(t)

		svix.Delete("/app/acme/endpoint", "running")
		svix.Delete("/app/acme/endpoint", "held")
		svix.Delete("/app", "app_old")
		const note = " has been deleted at its origin, and stays paused"
		listed := []string{"acme: endpoint running" + note, "acme: endpoint held" + note, "app_old: endpoint orphan" + note}
		copySvix(0, "--dry-run").wants(0, listed...)
		testkit.Equal(t, "paused by a dry run", s.endpoint("running").Paused, false)
		copySvix(0, "--paused").wants(0, listed...)
		s.run("import", "--release").wants(0, "Released 1 endpoint. Passed by 3")
		for id, paused := range map[string]bool{"running": true, "held": true, "kept": false, "native": false} {
			testkit.Equal(t, id+" is paused", s.endpoint(id).Paused, paused)
		}
		testkit.Equal(t, "orphan is paused", testkit.Must(s.Client.Endpoint(t.Context(), "app_old", "orphan"))(t).Paused, true)

		svix.PutApplication(object{"id": "app_new", "uid": "globex", "name": "Globex"})
		svix.PutEndpoint("acme", object{"id": "again", "uid": "uid-held", "url": receiver.URL}, secret)
		copySvix(3).wants(3, `"globex" already names the workspace app_old`, "hookline workspaces delete app_old --yes",
			`"uid-held" already names the endpoint held`, `"hookline endpoints delete acme held"`)
		s.run("workspaces", "delete", "app_old", "--yes").wants(0)
		s.run("endpoints", "delete", "acme", "held").wants(0)
		copySvix(0).wants(0, "Workspaces: 1 new", "Endpoints:  1 new")
	})
}

func TestImportFromSvixStoresNothingWhenItFails(t *testing.T) {
	t.Parallel()
	s := newRig(t, testkit.SQLite(t))
	svix := svixstandin.Start(t, 250, 1000)
	svix.PutEventType(object{"name": "order.paid", "description": "Paid"})
	svix.PutApplication(object{"id": "app_1", "name": "Acme"})
	path := svix.PutEndpoint("app_1", object{"id": "ep_1", "url": "https://10.0.0.1"}, secret)
	redirect := httptest.NewServer(http.RedirectHandler(svix.URL+"/api/v1/event-type", http.StatusFound))
	defer redirect.Close()

	s.fromSvix(svix.URL+"/api/v1/", svixstandin.Token, 3, "import").wants(3, "app_1 ep_1: url: the URL leads to a private", "nothing was imported")
	s.fromSvix(svix.URL, "sk_wrong", 4, "import").wants(4, "read Svix: GET /api/v1/event-type", "401", "[token]")
	s.fromSvix(redirect.URL, svixstandin.Token, 1, "import").wants(1, "302")
	s.fromSvix(testkit.NewReceiver(t).URL, svixstandin.Token, 1, "import").wants(1, "not what Svix's API gives")
	s.fromSvix("http://"+svixstandin.Token+"@127.0.0.1", svixstandin.Token, 2, "import").wants(2, "no token in it")
	s.fromSvix(svix.URL, "Bearer "+svixstandin.Token, 2, "import").wants(2, "one word")
	s.fromSvix(svix.URL, svixstandin.Token, 2, "import", "file.jsonl").wants(2, "either a file")
	s.run("import", "--from-svix="+svix.URL, "--svix-token-file=-").wants(2, "SVIX_AUTH_TOKEN")
	svix.Refuse(path+"/secret", http.StatusForbidden)
	s.fromSvix(svix.URL, svixstandin.Token, 4, "import").wants(4, "may read secrets")
	testkit.Equal(t, "rows", s.Storage.Count("workspaces")+s.Storage.Count("event_types"), 0)
}

// The list of an application's endpoints cannot be divided, so a request must hold as many as the profile allows.
func TestImportTakesTheLongestListOfRemainingEndpoints(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start()
	item := resource.ImportedWorkspace{Workspace: "app_1"}
	for i := range 100_000 {
		item.RemainingEndpoints = append(item.RemainingEndpoints, fmt.Sprintf("ep_%027d", i))
	}
	report := testkit.Must(s.Client.Import(t.Context(), resource.Import{Workspaces: []resource.ImportedWorkspace{item}}))(t)
	testkit.Equal(t, "workspaces", report.Workspaces.Created, 1)
}
