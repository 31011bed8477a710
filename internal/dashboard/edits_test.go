package dashboard_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

const acmeAPI = "/v1/workspaces/" + acme

// inventor makes values that the API accepts, and that a form is likely to mangle.
type inventor struct{ *rand.Rand }

func oneOf[T any](in inventor, choices ...T) T { return choices[in.IntN(len(choices))] }

var awkwardPieces = []string{"Order Shipped", " ", ",", "é", "\u00a0", "\u2028", "\ufeff", `"`, "&amp;", "</textarea>", "+", "%41", "😀"}

func (in inventor) from(pieces []string) (text string) {
	for range in.IntN(6) {
		text += oneOf(in, pieces...)
	}
	return text
}

func (in inventor) line() string { return in.from(awkwardPieces) }

func (in inventor) text() string {
	return in.from(append([]string{"\n", "\r\n", "\r", "\t", "\n\n"}, awkwardPieces...))
}

func (in inventor) typeName() string { return "t" + in.line() + "x" }

func (in inventor) space() string { return in.from([]string{" ", "\r\n", "\n", "\r", "\t"}) }

func (in inventor) endpoint(origin string, catalog, sources []string) map[string]any {
	types := []string{oneOf(in, in.typeName(), "*", "order.*")}
	for range in.IntN(4) {
		types = append(types, oneOf(in, in.typeName(), oneOf(in, catalog...), "*"))
	}
	e := map[string]any{"description": in.text(), "event_types": types, "sources": sources[in.IntN(len(sources)+1):],
		"filter":     oneOf(in, "", "data.a =="+in.space()+"'''x"+oneOf(in, "\r\n", "\r", " ")+"y'''"),
		"rate_limit": oneOf(in, 0, 1, 1_000_000), "max_in_flight": oneOf(in, 1, 32, 1000), "paused": in.IntN(2) == 0,
		"ordering": oneOf(in, "none", "subject", "endpoint"), "enabled": in.IntN(2) == 0, "profile": oneOf(in, "standard", "timestamped")}
	if in.IntN(4) > 0 {
		e["url"] = strings.Replace(origin, "//", oneOf(in, "//", "//ann:p%40ss@", "//token@"), 1) + oneOf(in, "", "/a%2Fb?x=a b&y=é", "/é")
		e["accept_statuses"] = oneOf(in, []int{}, []int{410, 302})
		e["batch"] = oneOf(in, resource.EndpointBatch{}, resource.EndpointBatch{MaxEvents: 5}, resource.EndpointBatch{MaxEvents: 1000, MaxWait: 300})
		e["headers"] = oneOf(in, map[string]string{}, map[string]string{"x-lower": "a: b", "X-Empty": ""})
		e["auth"] = oneOf(in, resource.Auth{}, resource.Auth{OAuth2: &resource.OAuth2{TokenURL: origin, ClientID: "a", ClientSecret: "b"}})
	}
	return e
}

func (in inventor) eventType() string {
	description, _ := json.Marshal(in.text())
	return fmt.Sprintf(`{"description":%s,"status":%q,"example":%s,"schema":%s}`, description, oneOf(in, "live", "planned"),
		oneOf(in, "null", `""`, `{"a":`+in.space()+"1.10,\"b\":\"</textarea>\u0085\"}"), oneOf(in, "null", "true", "{"+in.space()+"}"))
}

func mustCall(t *testing.T, shop *dashboardtest.Shop, method, path string, body any) map[string]json.RawMessage {
	t.Helper()
	text, isText := body.(string)
	if !isText {
		text = string(testkit.Must(json.Marshal(body))(t))
	}
	response := shop.Call(method, path, text)
	if response.Status/100 != 2 {
		t.Fatalf("%s %s %s: %s", method, path, text, response.Body)
	}
	return testkit.Decode[map[string]json.RawMessage](t, response)
}

func documentAt(t *testing.T, shop *dashboardtest.Shop, path string) map[string]string {
	t.Helper()
	document := map[string]string{}
	for name, value := range mustCall(t, shop, http.MethodGet, path, "") {
		document[name] = string(value)
	}
	return document
}

// unstamped takes out of a document what every edit changes.
func unstamped(document map[string]string) map[string]string {
	delete(document, "etag")
	delete(document, "updated_at")
	return document
}

func newSource(t *testing.T, shop *dashboardtest.Shop, description string) string {
	t.Helper()
	in := resource.SourceInput{Provider: "standard", SigningSecret: signature.NewSecret(), Description: description}
	return testkit.Must(shop.Client.CreateSource(t.Context(), acme, in))(t).ID
}

// For random objects of each kind, saving the form untouched changes nothing, and changing one field changes no other.
func TestAFormChangesOnlyWhatWasChanged(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		shop := dashboardtest.Empty(t, db.Start())
		operator, origin := signIn(t, shop, "operator"), testkit.NewReceiver(t).URL
		check := func(page, object, field, value string) {
			t.Helper()
			before, changes := documentAt(t, shop, object), db.Count("audit")
			form := operator.open(page)
			if to := form.send().want(http.StatusSeeOther).location(); !strings.HasSuffix(to, "done=unchanged") {
				t.Errorf("the untouched form of %v leads to %s", before, to)
			}
			testkit.Equal(t, "after saving it untouched", documentAt(t, shop, object), before)
			testkit.Equal(t, "the changes on record", db.Count("audit"), changes)

			form.send(field, value).want(http.StatusSeeOther)
			after := documentAt(t, shop, object)
			before[field] = fmt.Sprintf("%q", value)
			testkit.Equal(t, "after changing "+field, unstamped(after), unstamped(before))
			// The record also covers write-only values, which the document does not show.
			testkit.Equal(t, "the fields on record", db.Int(`SELECT count(*) FROM hookline.audit
				WHERE id = (SELECT max(id) FROM hookline.audit) AND changed = $1`, fmt.Sprintf("[%q]", field)), 1)
		}
		var catalog, sources []string
		for seed := range uint64(10) {
			in := inventor{rand.New(rand.NewPCG(seed, 1))}
			typed := fmt.Sprint("typed ", seed)

			catalog = append(catalog, fmt.Sprint(seed, in.typeName()))
			eventType := "/event-types/" + url.PathEscape(catalog[seed])
			mustCall(t, shop, http.MethodPut, "/v1"+eventType, in.eventType())
			check(eventType, "/v1"+eventType, "description", typed)

			sources = append(sources, newSource(t, shop, in.text()))
			check(base+"/sources/"+sources[seed], acmeAPI+"/sources/"+sources[seed], "description", typed)

			mustCall(t, shop, http.MethodPut, acmeAPI+"/endpoints/e", in.endpoint(origin, catalog, sources))
			check(base+"/endpoints/e/edit", acmeAPI+"/endpoints/e", "description", typed)
			testkit.Check(t, shop.Client.DeleteEndpoint(t.Context(), acme, "e"))

			mustCall(t, shop, http.MethodPut, acmeAPI+"/members/m", map[string]any{"role": oneOf(in, "admin", "member"),
				"email": oneOf(in, "", "Ann+x@Example.com", "zoë@bücher.example")})
			check(base+"/members/m", acmeAPI+"/members/m", "role", "owner")

			mustCall(t, shop, http.MethodPut, "/v1/workspaces/w", map[string]any{"name": in.line(), "profile": oneOf(in, "standard", "flat"),
				"endpoint_limit": oneOf(in, 0, 1, 10_000), "publish_limit": oneOf(in, 0, 7),
				"allowed_networks": []string{"10.1.0.0/16", "fd00::/8", "10.1.0.0/16"}[in.IntN(4):]})
			check("/w/w/settings", "/v1/workspaces/w", "name", typed)
		}
	})
}

func TestTypedValuesAreSavedAsTyped(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start())
	owner, receiver := signIn(t, shop, "owner"), testkit.NewReceiver(t)
	mustCall(t, shop, http.MethodPut, acmeAPI+"/endpoints/e", map[string]any{"url": receiver.URL, "headers": map[string]string{"X-Empty": ""}})
	owner.open(base+"/endpoints/e/edit").send("description", "One\r\nTwo", "subscribe", "some",
		"event_types", "Order Shipped\r\n a,b \r\n", "headers", "X-Empty: ****\r\nX-New: 1").want(http.StatusSeeOther)
	e := endpointOf(t, shop, "e")
	testkit.Equal(t, "the text", append(e.EventTypes, e.Description), []string{"Order Shipped", "a,b", "One\nTwo"})
	testkit.Equal(t, "the headers", slices.Sorted(maps.Keys(e.Headers)), []string{"X-Empty", "X-New"})

	trial := owner.open(base + "/new-endpoint")
	trial.action += "/test"
	receiver.Respond(http.StatusFound)
	trial.send("url", receiver.URL, "headers", "X-Key: typed", "accept_statuses", "302").want(http.StatusOK, "The test was delivered.")
	testkit.Equal(t, "the test's header", receiver.Wait(1)[0].Header.Get("X-Key"), "typed")
}

func TestAStaleFormOverwritesNothing(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		shop := dashboardtest.Empty(t, db.Start())
		operator, origin := signIn(t, shop, "operator"), testkit.NewReceiver(t).URL
		mustCall(t, shop, http.MethodPut, acmeAPI+"/endpoints/e", map[string]any{"url": origin, "rate_limit": 5})
		mustCall(t, shop, http.MethodPut, "/v1/event-types/a", "{}")
		source := "/sources/" + newSource(t, shop, "")
		for _, c := range []struct{ page, object, method, theirs, field, mine, told, blank string }{
			{base + "/endpoints/e/edit", acmeAPI + "/endpoints/e", http.MethodPatch,
				`{"url":"` + origin + `/new","headers":{"X-Key":"k"},"rate_limit":0,"ordering":"subject"}`,
				"description", hostile, "Order is now “In sequence for each subject”.", base + "/new-endpoint"},
			{base + "/members/admin", acmeAPI + "/members/admin", http.MethodPut, `{"role":"member"}`,
				"email", "new@example.com", "Role is now “Member”.", base + "/new-member"},
			{"/event-types/a", "/v1/event-types/a", http.MethodPut, `{"schema":{}}`,
				"description", "Mine", "JSON Schema is now “{}”.", "/new-event-type"},
			{base + source, acmeAPI + source, http.MethodPatch, `{"description":"<injected>"}`,
				"description", "Mine", "Description is now “<injected>”. Saving again replaces that with yours.", base + "/new-source"},
			{base + "/settings", acmeAPI, http.MethodPut, `{"allowed_networks":["10.0.0.0/8"]}`,
				"name", "Mine", "Allowed private networks is now “10.0.0.0/8”.", ""},
		} {
			form := operator.open(c.page)
			mustCall(t, shop, c.method, c.object, c.theirs)
			want := documentAt(t, shop, c.object)
			refused := form.send(c.field, c.mine).want(http.StatusPreconditionFailed, "changed after you opened the page", c.told)
			checkInert(t, refused)
			testkit.Equal(t, c.page+" after the refusal", documentAt(t, shop, c.object), want)

			operator.formOn(refused, c.page).send().want(http.StatusSeeOther)
			got := documentAt(t, shop, c.object)
			want[c.field] = fmt.Sprintf("%q", c.mine)
			testkit.Equal(t, c.page+" with both changes", unstamped(got), unstamped(want))

			if c.blank != "" {
				form = operator.open(c.page)
				testkit.Equal(t, "the deletion", shop.Call(http.MethodDelete, c.object, "").Status, http.StatusNoContent)
				refused = form.send(c.field, "late@example.com").want(http.StatusNotFound, "was deleted while your form was open")
				testkit.Equal(t, "what was typed", operator.formOn(refused, c.blank).values.Get(c.field), "late@example.com")
				testkit.Equal(t, c.object+" stays deleted", shop.Call(http.MethodGet, c.object, "").Status, http.StatusNotFound)
			}
		}
	})
}

func TestAStaleButtonDoesNothing(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start(testkit.Flags("--default-profile=timestamped")))
	operator := signIn(t, shop, "operator")
	mustCall(t, shop, http.MethodPut, acmeAPI+"/endpoints/e", "{}")
	mustCall(t, shop, http.MethodPut, "/v1/event-types/a", "{}")
	source := "/sources/" + newSource(t, shop, "")
	secret := func() string { return fmt.Sprintf(`{"signing_secret":%q}`, signature.NewSecret()) }
	for _, c := range []struct{ page, suffix, method, object, theirs string }{
		{base + "/callbacks", "", http.MethodPost, acmeAPI + "/callback-secret", ""}, // It creates the secret.
		{base + "/callbacks", "", http.MethodPost, acmeAPI + "/callback-secret", ""},
		{base + "/endpoints/e/secret", "", http.MethodPost, acmeAPI + "/endpoints/e/secret", ""},
		{base + "/endpoints/e", "/delete", http.MethodPatch, acmeAPI + "/endpoints/e", `{"description":"Kept"}`},
		{base + source, "/secret", http.MethodPost, acmeAPI + source + "/secret", secret()},
		{base + source, "/delete", http.MethodPost, acmeAPI + source + "/secret", secret()},
		{base + "/members/admin", "/delete", http.MethodPut, acmeAPI + "/members/admin", `{"role":"owner"}`},
		{"/event-types/a", "/delete", http.MethodPut, "/v1/event-types/a", `{"description":"Kept"}`},
		{base + "/settings", "/delete", http.MethodPut, acmeAPI, `{"name":"Kept"}`},
	} {
		form := operator.formOn(operator.get(c.page), c.page+c.suffix)
		mustCall(t, shop, c.method, c.object, c.theirs)
		changes := shop.Storage.Count("audit")
		form.send("confirm", acme, "signing_secret", signature.NewSecret()).want(http.StatusPreconditionFailed, "so nothing was done")
		testkit.Equal(t, "the changes by "+form.action, shop.Storage.Count("audit"), changes)
	}
}

func TestSideEffectsAreToldFirst(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start())
	operator, source := signIn(t, shop, "operator"), newSource(t, shop, "")
	mustCall(t, shop, http.MethodPut, acmeAPI, `{"allowed_networks":["10.1.0.0/16"]}`)
	mustCall(t, shop, http.MethodPut, acmeAPI+"/endpoints/e", map[string]any{"url": testkit.NewReceiver(t).URL, "paused": true})
	mustCall(t, shop, http.MethodPut, "/v1/event-types/a", "{}")
	shop.Publish(acme, "a", "{}")
	edit := base + "/endpoints/e/edit"
	for _, c := range []struct {
		page, field, value string
		told               []string
	}{
		{base + "/settings", "allowed_networks", "10.1.2.0/24", []string{"Deliveries to 10.1.0.0/16 will fail"}},
		{base + "/settings", "profile", "flat", []string{"keep their own profiles", "not a JSON object", "limit will go from"}},
		{edit, "profile", "timestamped", []string{"a receiver that expects standard may refuse"}},
		{edit, "sources", source, []string{"no longer get the workspace's own events"}},
		{edit, "sources", "", []string{"get the workspace's own events instead"}},
		{edit, "delivery", "feed", []string{"waiting will be dropped"}},
		{"/event-types/a", "status", "planned", []string{"Publishing this type will be refused"}},
	} {
		changes := shop.Storage.Count("audit")
		warned := operator.open(c.page).send(c.field, c.value).want(http.StatusOK, append(c.told, "Nothing is saved yet.")...)
		testkit.Equal(t, "the changes before confirming "+c.field, shop.Storage.Count("audit"), changes)
		operator.formOn(warned, c.page).send().want(http.StatusSeeOther)
		testkit.Equal(t, "the changes after confirming "+c.field, shop.Storage.Count("audit"), changes+1)
	}
	operator.post(base + "/callbacks").want(http.StatusOK)
	operator.open(base+"/settings").send("profile", "like-discord").want(http.StatusOK, "The callback secret will be replaced")
	operator.open(edit).send("subscribe", "some", "event_types", "order.* invoice.paid").want(http.StatusOK, "will be one event type")
	operator.open(base+"/settings").send("allowed_networks", "10.0.0.0/8").want(http.StatusSeeOther)

	// The workspace's profile is now one that none of its endpoints has.
	operator.get(base+"/guide").want(http.StatusOK, "for endpoints with the profile timestamped", "new endpoints get flat")
	mustCall(t, shop, http.MethodPut, acmeAPI, `{"profile":"standard"}`)
	mustCall(t, shop, http.MethodPut, acmeAPI+"/endpoints/newer", "{}")
	operator.get(base+"/guide").want(http.StatusOK, "for endpoints with the profile standard", "see the guide for")

	const ends = "Rotating again ends it at once"
	rotation := base + "/endpoints/newer/secret"
	testkit.Equal(t, "a warning with no overlap", strings.Contains(operator.get(rotation).text(), ends), false)
	operator.open(rotation).send().want(http.StatusOK, "Copy the signing secret now")
	operator.get(rotation).want(http.StatusOK, ends)
}

func TestASourceShowsItsGoodRequests(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		shop := dashboardtest.Empty(t, db.Start())
		operator, id, other := signIn(t, shop, "operator"), newSource(t, shop, "Its secret is a placeholder"), newSource(t, shop, "")
		page, secret := base+"/sources/"+id, signature.NewSecret()
		rotate := func(secret string) {
			operator.formOn(operator.get(page), page+"/secret").send("signing_secret", secret).want(http.StatusSeeOther)
		}
		operator.get(page).want(http.StatusOK, "None is in the log.")
		rotate(secret)
		testkit.Equal(t, "the placeholder's overlap", documentAt(t, shop, acmeAPI+"/sources/"+id)["previous_expires_at"], "null")

		shop.SendToSource(id, secret, "invoice.paid")
		shop.Publish(acme, "our.own", "{}")
		text := operator.get(page).want(http.StatusOK, "invoice.paid", "just now").text()
		testkit.Equal(t, "the workspace's own event", strings.Contains(text, "our.own"), false)
		operator.get(base+"/sources/"+other).want(http.StatusOK, "None is in the log.")
		// A source that is in use keeps its overlap when its events have left the log.
		shop.Storage.Exec(`UPDATE hookline.events SET data = NULL`)
		rotate(signature.NewSecret())
		operator.get(page).want(http.StatusOK, "Replacing again ends it at once")
	})
}
