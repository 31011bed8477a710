package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// A coreRefusal is a call, as "METHOD path" with W for the workspace, and the problem that it gets.
type coreRefusal struct {
	call, body   string
	status       int
	code, member string
}

func coreInvalid(call, body, member string) coreRefusal {
	return coreRefusal{call, body, http.StatusUnprocessableEntity, "INVALID_VALUE", member}
}

func coreMissing(call string) coreRefusal {
	return coreRefusal{call, "", http.StatusNotFound, "NOT_FOUND", ""}
}

func coreNested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func coreString(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }

func coreBatch(items ...string) string { return `{"events":[` + strings.Join(items, ",") + `]}` }

const coreItem = `{"workspace":"acme","type":"a","data":1}`

var publishRefusals = []coreRefusal{
	{"POST W/events", ``, 400, "MALFORMED_JSON", ""},
	{"POST W/events", `{"type":"a","data":{"k":"hush}`, 400, "MALFORMED_JSON", ""},
	{"POST W/events", `{"type":"a","data":1} {}`, 400, "MALFORMED_JSON", ""},
	{"POST W/events", `{"type":"a","data":01}`, 400, "MALFORMED_JSON", ""},
	{"POST W/events", `{"type":"a","data":NaN}`, 400, "MALFORMED_JSON", ""},
	{"POST W/events", `{"type":"a","data":[1,]}`, 400, "MALFORMED_JSON", ""},
	{"POST W/events", "{\"type\":\"a\",\"data\":\"\xff\"}", 400, "MALFORMED_JSON", ""},
	{"POST W/events", "{\"type\":\"a\",\"data\":\"\n\"}", 400, "MALFORMED_JSON", ""},
	{"POST W/events", `{"type":"a","data":1,"payload":1}`, 422, "UNKNOWN_MEMBER", "payload"},
	{"POST W/events", `{"type":"a","data":1,"workspace":"b"}`, 422, "UNKNOWN_MEMBER", "workspace"},
	coreInvalid("POST W/events", `[]`, ""),
	coreInvalid("POST W/events", `{"type":"a","data":1,"idempotency_key":"k"}`, "idempotency_key"),
	coreInvalid("POST W/events", `{"data":1}`, "type"),
	coreInvalid("POST W/events", `{"type":"a"}`, "data"),
	coreInvalid("POST W/events", `{"type":7,"data":1}`, "type"),
	coreInvalid("POST W/events", `{"type":"a","data":1,"data":2}`, "data"),
	coreInvalid("POST W/events", `{"type":"a\u0000","data":1}`, "type"),
	coreInvalid("POST W/events", `{"type":"a\r\nX: y","data":1}`, "type"),
	coreInvalid("POST W/events", `{"type":"a.*","data":1}`, "type"),
	coreInvalid("POST W/events", `{"type":`+coreString(300)+`,"data":1}`, "type"),
	coreInvalid("POST W/events", `{"type":"endpoint.disabled","data":1}`, "type"),
	coreInvalid("POST W/events", `{"type":"a","data":1,"subject":"\u0000"}`, "subject"),
	coreInvalid("POST W/events", `{"type":"a","data":1,"callback_url":"ftp://hooks.test/hush"}`, "callback_url"),
	coreInvalid("POST W/events", `{"type":"a","data":1,"callback_url":"https://10.0.0.1/?k=hush"}`, "callback_url"),
	coreInvalid("POST W/events", `{"type":"a","data":`+coreNested(513)+`}`, "data"),
	coreInvalid("POST W/events", `{"type":"a","data":`+coreNested(400_000)+`}`, "data"),
	coreInvalid("POST W/events", `{"type":"priced","data":{"lines":[{"price":-1}]}}`, "data.lines.0.price"),
	{"POST W/events", `{"type":"soon","data":1}`, 422, "PLANNED_EVENT_TYPE", "type"},
	{"POST W/events", `{"type":"a","data":` + coreString(1<<20+1) + `}`, 413, "TOO_LARGE", "data"},
	{"POST /v1/workspaces/nobody/events", `{"type":"a","data":1}`, 404, "NOT_FOUND", ""},

	coreInvalid("POST /v1/events/batch", `{}`, "events"),
	coreInvalid("POST /v1/events/batch", coreBatch(), "events"),
	coreInvalid("POST /v1/events/batch", coreBatch(coreItem, `7`), "events[1]"),
	coreInvalid("POST /v1/events/batch", coreBatch(coreItem, `{"type":"a","data":1}`), "events[1].workspace"),
	coreInvalid("POST /v1/events/batch", coreBatch(coreItem, `{"workspace":"acme","data":1}`), "events[1].type"),
	coreInvalid("POST /v1/events/batch", coreBatch(coreItem, `{"workspace":"acme","type":"a","data":1,"idempotency_key":"\u0000"}`), "events[1].idempotency_key"),
	coreInvalid("POST /v1/events/batch", coreBatch(coreItem, `{"workspace":"acme","type":"a","data":`+coreNested(513)+`}`), "events[1].data"),
	{"POST /v1/events/batch", coreBatch(coreItem, `{"workspace":"nobody","type":"a","data":1}`), 404, "NOT_FOUND", "events[1].workspace"},
	{"POST /v1/events/batch", coreBatch(coreItem, `{"workspace":"acme","type":"a","data":`+coreString(1<<20+1)+`}`), 413, "TOO_LARGE", "events[1].data"},
	{"POST /v1/events/batch", coreBatch(strings.Repeat(coreItem+",", 1000) + coreItem), 413, "TOO_LARGE", "events"},
	{"POST /v1/events/batch", coreBatch(`{"workspace":"acme","type":"a","data":1,"idempotency_key":"k"}`,
		`{"workspace":"acme","type":"a","data":2,"idempotency_key":"k"}`), 409, "IDEMPOTENCY_CONFLICT", "events[1].idempotency_key"},
}

var endpointRefusals = []coreRefusal{
	{"POST W/endpoints", `{"url":`, 400, "MALFORMED_JSON", ""},
	{"POST W/endpoints", `{"URL":"https://hooks.test"}`, 422, "UNKNOWN_MEMBER", "URL"},
	coreInvalid("POST W/endpoints", `null`, ""),
	coreInvalid("POST W/endpoints", `{"url":"https://hooks.test","url":"https://other.test"}`, "url"),
	coreInvalid("POST W/endpoints", `{"headers":{"X-Key":"hush","X-Key":"hush"}}`, "headers.X-Key"),
	coreInvalid("POST /v1/import", `{"workspaces":[{"workspace":"new","endpoints":[{"id":"a"},{"id":"b","max_in_flight":1,"max_in_flight":1001}]}]}`,
		"workspaces[0].endpoints[1].max_in_flight"),
	coreInvalid("POST /v1/import", `{"workspaces":[{"workspace":"new","endpoint_limit":5.0}]}`, "workspaces[0].endpoint_limit"),
	coreInvalid("POST W/endpoints", `{"url":7}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":""}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":"hooks.test/hush"}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":"http://public.test/hush"}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":"https://u:hush@10.0.0.1/"}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":"https://[::ffff:10.0.0.1]/"}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":"https://167772161/"}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":"https://inside.test/?k=hush"}`, "url"),
	coreInvalid("POST W/endpoints", `{"url":"https://hooks.test/`+strings.Repeat("x", 8<<10)+`"}`, "url"),
	coreInvalid("POST W/endpoints", `{"event_types":[]}`, "event_types"),
	coreInvalid("POST W/endpoints", `{"event_types":"a"}`, "event_types"),
	coreInvalid("POST W/endpoints", `{"event_types":["a",null]}`, "event_types[1]"),
	coreInvalid("POST W/endpoints", `{"event_types":["a","*.paid"]}`, "event_types[1]"),
	coreInvalid("POST W/endpoints", `{"description":"\u0000"}`, "description"),
	coreInvalid("POST W/endpoints", `{"headers":{"WEBHOOK-ID":"hush"}}`, "headers"),
	coreInvalid("POST W/endpoints", `{"headers":{"Host":"hush"}}`, "headers"),
	coreInvalid("POST W/endpoints", `{"headers":{"content-type":"hush"}}`, "headers"),
	coreInvalid("POST W/endpoints", `{"headers":{"X-Key":"hush\r\nX: y"}}`, "headers"),
	coreInvalid("POST W/endpoints", `{"headers":{"X-Key":"hush","x-key":"hush"}}`, "headers"),
	coreInvalid("POST W/endpoints", `{"headers":{"X-Key":["hush"]}}`, "headers.X-Key"),
	{"POST W/endpoints", `{"auth":{"oauth":{"client_secret":"hush"}}}`, 422, "UNKNOWN_MEMBER", "auth.oauth"},
	{"POST W/endpoints", `{"auth":{"oauth2":{"secret":"hush"}}}`, 422, "UNKNOWN_MEMBER", "auth.oauth2.secret"},
	coreInvalid("POST W/endpoints", `{"signing_secret":""}`, "signing_secret"),
	coreInvalid("POST W/endpoints", `{"signing_secret":"whsec_"}`, "signing_secret"),
	coreInvalid("POST W/endpoints", `{"signing_secret":"whsec_hush!hush!hush!hush!hush!hush!hush!"}`, "signing_secret"),
	coreInvalid("POST W/endpoints", `{"signing_secret":"whsec_hushhushhushhush"}`, "signing_secret"),
	coreInvalid("POST W/endpoints", `{"signing_secret":"whsec_`+strings.Repeat("hush", 22)+`"}`, "signing_secret"),
	coreInvalid("POST W/endpoints", `{"signing_secret":"whsec_`+strings.Repeat("hush", 8)+`","generate_signing_secret":true}`, "generate_signing_secret"),
	coreInvalid("POST W/endpoints", `{"generate_signing_secret":false}`, "generate_signing_secret"),
	coreInvalid("POST W/endpoints", `{"max_in_flight":0}`, "max_in_flight"),
	coreInvalid("POST W/endpoints", `{"rate_limit":1.5}`, "rate_limit"),
	coreInvalid("POST W/endpoints", `{"rate_limit":1e999}`, "rate_limit"),
	coreInvalid("POST W/endpoints", `{"profile":"nothing"}`, "profile"),
	coreInvalid("POST /v1/workspaces/plain/endpoints", `{"event_types":["a","b"]}`, "event_types"),
	coreInvalid("POST /v1/workspaces/plain/endpoints", `{"event_types":["a"],"signing_secret":"hush-15-letters"}`, "signing_secret"),
	coreInvalid("PUT W/endpoints/a%20b", `{}`, "id"),
	coreInvalid("PATCH W/endpoints/main", `{"enabled":null}`, "enabled"),
	coreInvalid("PATCH W/endpoints/main", `{"enabled":"false"}`, "enabled"),
	coreInvalid("PATCH /v1/workspaces/plain/endpoints/main", `{"profile":"standard"}`, "profile"),
	coreInvalid("POST W/endpoints/main/secret", `{"grace_seconds":604801}`, "grace_seconds"),
	coreInvalid("POST W/endpoints/main/secret", `{"grace_seconds":-1}`, "grace_seconds"),
	coreInvalid("POST /v1/workspaces/plain/endpoints/main/secret", `{"grace_seconds":1}`, "grace_seconds"),
	coreInvalid("DELETE W/endpoints/main/secret", ``, ""),
	coreMissing("GET W/endpoints/nothing"),
	coreMissing("PATCH W/endpoints/nothing"),
	coreMissing("DELETE W/endpoints/nothing"),
	coreMissing("POST W/endpoints/nothing/secret"),
}

var otherRefusals = []coreRefusal{
	coreInvalid("PUT /v1/workspaces/a%2Fb", ``, "id"),
	coreInvalid("PUT /v1/workspaces/%2E%2E%2E", ``, "id"),
	coreInvalid("PUT /v1/workspaces/"+strings.Repeat("a", 129), ``, "id"),
	coreInvalid("PUT /v1/workspaces/new", `{"profile":"nothing"}`, "profile"),
	coreInvalid("PUT /v1/workspaces/new", `{"name":"a\nb"}`, "name"),
	coreInvalid("PUT /v1/workspaces/new", `{"endpoint_limit":-1}`, "endpoint_limit"),
	coreInvalid("PUT /v1/workspaces/new", `{"allowed_networks":["10.0.0.0/8","10.0.0.1"]}`, "allowed_networks[1]"),
	coreInvalid("PUT /v1/event-types/a", `{"status":"gone"}`, "status"),
	coreInvalid("PUT /v1/event-types/a", `{"schema":{"type":"thing"}}`, "schema"),
	coreInvalid("PUT /v1/event-types/a", `{"example":`+coreNested(200)+`}`, ""),
	coreInvalid("PUT /v1/event-types/a%00", ``, "name"),
	coreInvalid("GET W/deliveries?limit=0", ``, "limit"),
	coreInvalid("GET W/deliveries?limit=101", ``, "limit"),
	coreInvalid("GET W/deliveries?limit=ten", ``, "limit"),
	coreInvalid("GET W/deliveries?limit=1&limit=2", ``, "limit"),
	coreInvalid("GET W/deliveries?cursor=hush", ``, "cursor"),
	coreInvalid("GET W/deliveries?status=lost", ``, "status"),
	coreInvalid("GET W/deliveries?since=yesterday", ``, "since"),
	coreInvalid("GET W/deliveries?subject=%00", ``, "subject"),
	{"GET W/deliveries?state=failed", ``, 422, "UNKNOWN_MEMBER", "state"},
	{"GET W/deliveries?subject=%zz", ``, 400, "MALFORMED_QUERY", ""},
	{"PATCH W", ``, 405, "METHOD_NOT_ALLOWED", ""},
	coreMissing("GET /v1/workspaces/nobody"),
	coreMissing("GET /v1/workspaces/%00"),
	coreMissing("GET /v1/event-types/nothing"),
	coreMissing("DELETE /v1/event-types/nothing"),
	coreMissing("GET W/events/evt_1"),
	coreMissing("DELETE W/events/nothing"),
	coreMissing("GET W/deliveries/nothing"),
	coreMissing("GET /v1/nothing"),
}

// Whatever in these calls could be a secret is spelled "hush".
func TestBadInputIsRefusedAndStoresNothing(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := db.Start(), t.Context()
		s.Network.Resolve("inside.test", "10.0.0.1")
		s.Network.Resolve("public.test", "93.184.216.34")
		s.Workspace("acme", "")
		s.Workspace("plain", "simple")
		testkit.Must(s.Client.PutEndpoint(ctx, "acme", "main", resource.EndpointInput{}))(t)
		testkit.Must(s.Client.PutEndpoint(ctx, "plain", "main", resource.EndpointInput{EventTypes: []string{"a"}, SigningSecret: new("hush-hush-hush-hush")}))(t)
		testkit.Must(s.Client.PutEventType(ctx, "soon", resource.EventTypeInput{Status: resource.TypePlanned}))(t)
		testkit.Must(s.Client.PutEventType(ctx, "priced", resource.EventTypeInput{
			Schema: []byte(`{"properties":{"lines":{"items":{"properties":{"price":{"minimum":0}}}}}}`)}))(t)
		rows := func() (counts string) {
			for _, table := range []string{"workspaces", "event_types", "endpoints", "secrets", "events", "deliveries", "idempotency_keys", "audit"} {
				counts += fmt.Sprint(table, ":", db.Count(table), " ")
			}
			return counts
		}
		before := rows()

		for _, refusals := range [][]coreRefusal{publishRefusals, endpointRefusals, otherRefusals} {
			for _, want := range refusals {
				method, path, _ := strings.Cut(strings.Replace(want.call, " W", " /v1/workspaces/acme", 1), " ")
				answer := s.Call(method, path, want.body)
				got := answer.Problem()
				if answer.Status != want.status || got.Status != want.status || got.Code != want.code || got.Member != want.member ||
					got.Detail == "" || !strings.HasPrefix(got.Detail, want.member) || strings.Contains(answer.Body, "hush") ||
					answer.Header.Get("Content-Type") != "application/problem+json" {
					t.Errorf("%.80s %.120s\n got %.300s\nwant %d %s about %q", want.call, want.body, answer.Body, want.status, want.code, want.member)
				}
			}
		}
		testkit.Equal(t, "rows", rows(), before)
		testkit.Equal(t, "addresses dialled", s.Network.Dialed(), nil)
		testkit.Equal(t, "a secret in the log", s.Log.Contains("hush"), false)
	})
}

func TestLimitsAreSettings(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start(testkit.Flags("--max-event-size=100KiB", "--max-event-depth=3", "--max-batch-events=2", "--max-batch-size=1000", "--max-url-size=20"))
	s.Workspace("acme", "")
	const events, batch, endpoints = "/v1/workspaces/acme/events", "/v1/events/batch", "/v1/workspaces/acme/endpoints"
	event := func(data string) string { return `{"type":"a","data":` + data + `}` }
	padded := func(size int) string { return fmt.Sprintf("%*s", size, coreBatch(coreItem)) }
	for _, c := range []struct {
		path, body string
		status     int
	}{
		{events, event(coreString(100 << 10)), 202}, {events, event(coreString(100<<10 + 1)), 413}, {events, event(coreString(120 << 10)), 413},
		{events, event(coreNested(3)), 202}, {events, event(coreNested(4)), 422}, {events, event(`"[[[[[\"[[["`), 202},
		{events, "\uFEFF" + event("null") + "\r\n", 202},
		{batch, coreBatch(coreItem, coreItem), 202}, {batch, coreBatch(coreItem, coreItem, coreItem), 413},
		{batch, padded(1000), 202}, {batch, padded(1001), 413},
		{endpoints, `{"url":"https://hooks.test/a"}`, 201}, {endpoints, `{"url":"https://hooks.test/ab"}`, 422},
	} {
		testkit.Equal(t, fmt.Sprintf("%.60s (%d bytes)", c.body, len(c.body)), s.Call(http.MethodPost, c.path, c.body).Status, c.status)
		chunked := testkit.Must(s.TryCall(http.MethodPost, c.path, io.MultiReader(strings.NewReader(c.body))))(t)
		testkit.Equal(t, fmt.Sprintf("%.60s (%d bytes, chunked)", c.body, len(c.body)), chunked.Status, c.status)
	}
}
