package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

func eachEngine(t *testing.T, test func(t *testing.T, s rig, receiver *testkit.Receiver)) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) { test(t, newRig(t, db), testkit.NewReceiver(t)) })
}

// oldEndpoint is a line of an import: one of acme's endpoints, with further members.
func oldEndpoint(id, url, more string) string {
	return fmt.Sprintf(`{"workspace":"acme","endpoints":[{"id":%q,"url":%q,"signing_secret":"c2hvcnQ="%s}]}`+"\n", id, url, more)
}

func (r rig) endpoint(id string) resource.Endpoint {
	return testkit.Must(r.Client.Endpoint(r.t.Context(), "acme", id))(r.t)
}

func TestImportedEndpointGoesOnWhereItLeftOff(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		file := "\uFEFF" + `{"workspace":"acme","name":"Acme","endpoint_limit":null,"callback_secret":"Y2FsbA=="}` + "\r\n\r\n" +
			oldEndpoint("17", receiver.URL, `,"next_sequence":42,"headers":{"X-Token":"t"},"description":null,"filter":null`) +
			oldEndpoint("18", "https://id.example.com", `,"enabled":false,"headers":{},`+
				`"auth":{"oauth2":{"token_url":"https://id.example.com","client_id":"a","client_secret":"b","scopes":[]}}`)
		s.pipe(file, "import", "--dry-run").wants(0, "Workspaces: 1 new", "Endpoints:  2 new", "nothing was stored")
		testkit.Equal(t, "workspaces after a dry run", s.Storage.Count("workspaces"), 0)
		s.pipe(file, "import", "-").wants(0, "Endpoints:  2 new")
		testkit.Equal(t, "the callback secret", testkit.Must(s.Client.CallbackSecret(t.Context(), "acme"))(t).Configured, true)

		s.Publish("acme", "a", `{}`)
		got := receiver.Wait(1)[0]
		testkit.Check(t, signature.Verifier{Scheme: signature.Standard, Secrets: []string{"c2hvcnQ="}}.Verify(got.Header, got.Body))
		testkit.Equal(t, "the number is in "+string(got.Body), strings.Contains(string(got.Body), `"sequence":42,`), true)
		testkit.Equal(t, "the header", got.Header.Get("X-Token"), "t")

		audited := s.Storage.Count("audit")
		again := s.pipe(file, "import", "-").wants(0, "Workspaces: 0 new, 0 updated, 1 unchanged", "Endpoints:  0 new, 0 updated, 2 unchanged")
		testkit.Equal(t, "notes on a repeat", again.out.Contains("line"), false)
		testkit.Equal(t, "audit entries after a repeat", s.Storage.Count("audit"), audited)
	})
}

func TestImportReportsEveryBadLineAndStoresNothing(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, _ *testkit.Receiver) {
		const url = "https://hooks.example.com"
		file := oldEndpoint("good", url, "") + "{oops\n[]\n" + `{"workspace":"a b"}` + "\n" + `{"workspace":"b","profil":"flat"}` + "\n" +
			oldEndpoint("good", url, "") + oldEndpoint("c", "https://10.0.0.1", "") + oldEndpoint("d", url, `,"next_sequence":0`) +
			`{"workspace":"e","endpoints":[{"id":"1","url":"` + url + `"},{"id":"2","url":"` + url + `","signing_secret":"not base64!"}]}` + "\n" +
			`{"workspace":"f","endpoint_limit":1,"endpoints":[{"id":"1","url":"` + url + `","profile":"flat","generate_signing_secret":false}]}` + "\n"
		file += strings.Repeat(`{"workspace":"filler"}`+"\n", 600) // more than a batch
		file += strings.Replace(oldEndpoint("2", url, ""), "acme", "f", 1)
		refused := s.pipe(file, "import", "-").wants(3, "line 2: the JSON is malformed", "line 3: must be one JSON object", "line 4: workspace: must be",
			"line 5: profil: is not known", "line 6: endpoints[0].id: good is given twice", "line 7: endpoints[0].url: the URL leads to a private",
			"line 8: endpoints[0].next_sequence", "line 9: endpoints[0].signing_secret: is required", "line 9: endpoints[1].signing_secret: gives no key",
			"line 611: endpoints[0]: this workspace's limit", "10 faults; nothing was imported")
		testkit.Equal(t, "a secret is shown", refused.out.Contains("not base64!"), false)

		s.pipe("\n", "import", "-").wants(3, "is empty")
		s.pipe("[\n{}\n]", "import", "-").wants(3, "is a JSON array")

		_, err := s.Client.Import(t.Context(), resource.Import{Workspaces: []resource.ImportedWorkspace{{Workspace: "fine"}, {Workspace: "."}}})
		testkit.Equal(t, "the member at fault", testkit.Refused(t, err, 422).Member, "workspaces[1].workspace")
		testkit.Equal(t, "workspaces", s.Storage.Count("workspaces"), 0)
	})
}

func TestRepeatedImportFollowsTheFileButNotOverChangesMadeHere(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		file := func(name, path string, next int) string {
			text := fmt.Sprintf(`{"workspace":"acme","name":%q}`+"\n", name)
			for _, id := range []string{"idle", "used", "rotated", "deleted"} {
				text += oldEndpoint(id, receiver.URL+path, fmt.Sprintf(`,"event_types":[%q],"next_sequence":%d`, id, next))
			}
			return text
		}
		s.pipe(file("One", "/1", 10), "import", "-").wants(0)
		s.Clock.Advance(time.Second)
		s.Publish("acme", "used", `{}`)
		receiver.Wait(1)
		s.run("endpoints", "rotate-secret", "acme", "rotated", "--signing-secret="+secret, "--grace=0").wants(0)
		s.run("endpoints", "delete", "acme", "deleted").wants(0)

		s.pipe(file("Two", "/2", 20), "import", "-").wants(0, "0 new, 1 updated", "would leave a gap", "rotated has been changed here", "stays deleted")
		state := func(id string) string {
			e := s.endpoint(id)
			return fmt.Sprint(strings.TrimPrefix(e.URL, receiver.URL), " ", e.LastSequence)
		}
		testkit.Equal(t, "endpoints", []string{state("idle"), state("used"), state("rotated")}, []string{"/2 19", "/2 10", "/1 19"})
		s.Publish("acme", "rotated", `{}`)
		got := receiver.Wait(2)[1]
		testkit.Check(t, signature.Verifier{Scheme: signature.Standard, Secrets: []string{secret}}.Verify(got.Header, got.Body))

		s.run("workspaces", "put", "acme", "--name=Ours").wants(0)
		s.pipe(file("One", "/2", 5), "import", "-").wants(0, "never goes back", "workspace acme has been changed here")
		s.run("workspaces", "show", "acme").wants(0, "Ours")
		s.pipe(file("One", "/3", 5), "import", "-", "--overwrite").wants(0, "1 new, 3 updated")
		testkit.Equal(t, "overwritten", []string{state("idle"), state("rotated"), state("deleted")}, []string{"/3 19", "/3 20", "/3 4"})
		s.run("workspaces", "show", "acme").wants(0, "One")
	})
}

func TestReleaseResumesOnlyWhatTheImportPaused(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		var others strings.Builder
		for i := range 600 {
			others.WriteString(strings.Replace(oldEndpoint("1", receiver.URL, ""), "acme", fmt.Sprint("w", i), 1))
		}
		file := func(later string) string {
			return oldEndpoint("held", receiver.URL+"/held", "") + oldEndpoint("theirs", receiver.URL, `,"paused":true`) +
				oldEndpoint("later", receiver.URL, later) + oldEndpoint("ours", receiver.URL, `,"event_types":["none"]`)
		}
		s.pipe(file("")+others.String(), "import", "-", "--paused").wants(0, "604 new", "--release")
		s.Publish("acme", "a", `{}`)
		s.pipe(file(`,"paused":true`), "import", "-").wants(0, "1 updated, 3 unchanged")
		s.run("endpoints", "update", "acme", "ours", "--no-paused").wants(0)
		s.run("endpoints", "update", "acme", "ours", "--paused").wants(0)
		testkit.Equal(t, "requests while held", receiver.Count(), 0)

		s.run("import", "--release").wants(0, "Released 601 endpoints")
		testkit.Equal(t, "the first request", receiver.Wait(1)[0].URI, "/held")
		s.pipe(file(""), "import", "-", "--paused").wants(0)
		for id, paused := range map[string]bool{"held": false, "theirs": true, "later": true, "ours": true} {
			testkit.Equal(t, id+" is paused", s.endpoint(id).Paused, paused)
		}
		s.run("import", "--release").wants(0, "Released 0")

		s.run("workspaces", "delete", "acme", "--yes").wants(0)
		testkit.Eventually(t, "its records are purged", func() bool { s.Clock.Advance(time.Minute); return s.Storage.Count("imports") == 1200 })
	})
}

func TestRepeatedImportRemovesWhatTheFileNoLongerHas(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		narrow := `,"event_types":["a"],"filter":"data.ok == true","transform":"[data]","headers":{"X-Key":"hush"}`
		s.pipe(oldEndpoint("main", receiver.URL, narrow), "import", "-").wants(0)
		s.Publish("acme", "a", `{"ok":true}`)
		testkit.Equal(t, "the body", string(receiver.Wait(1)[0].Body), `[{"ok":true}]`)
		s.run("endpoints", "update", "acme", "main", "--transform", "[data]").wants(0, "[data]")
		s.pipe(oldEndpoint("main", receiver.URL, `,"filter":null`), "import", "-").wants(0, "1 updated")
		e := s.endpoint("main")
		testkit.Equal(t, "what is left", []any{e.EventTypes, e.Filter, e.Transform, len(e.Headers)}, []any{[]string{"*"}, "", "", 0})
	})
}

func TestSelfServiceIsImportedAndSwitched(t *testing.T) {
	s := sendRig(t)
	expect := func(when string, want bool) {
		t.Helper()
		listed := testkit.All(t, s.Client.Workspaces(t.Context(), resource.WorkspaceQuery{Search: "globex"}))
		testkit.Equal(t, when, listed[0].SelfService, want)
	}
	s.pipe(`{"workspace":"globex","self_service":true}`, "import", "-").wants(0, "1 new")
	expect("after an import", true)
	s.run("workspaces", "put", "globex", "--name=Globex").wants(0)
	expect("after another change", true)
	s.run("workspaces", "put", "globex", "--no-self-service").wants(0)
	expect("after it is turned off", false)
}

func TestWorkspaceThatTakesSeveralRequestsCountsOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		file := func(lastMore string) string {
			lines := `{"workspace":"acme","endpoint_limit":1000}` + "\n"
			for i := range 501 {
				lines += oldEndpoint(fmt.Sprint(i), receiver.URL, "")
			}
			return lines + oldEndpoint("last", receiver.URL, lastMore) + `{"workspace":"other"}` + "\n"
		}
		s.pipe(file(""), "import", "--dry-run").wants(0, "Workspaces: 2 new, 0 updated, 0 unchanged")
		s.pipe(file(""), "import").wants(0, "Workspaces: 2 new, 0 updated, 0 unchanged", "Endpoints:  502 new")

		testkit.Must(s.Client.PatchEndpoint(t.Context(), "acme", "500", resource.EndpointInput{Description: new("Theirs")}))(t)
		s.pipe(file(`,"next_sequence":7`), "import").wants(0, "Workspaces: 0 new, 0 updated, 2 unchanged",
			"Endpoints:  0 new, 1 updated, 501 unchanged", "endpoint 500 has been changed here")
	})
}
