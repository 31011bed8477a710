package api

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func refusalOf[T any](method, target, body string) string {
	_, err := decoderOf[T]()(httptest.NewRequest(method, target, strings.NewReader(body)))
	if err == nil {
		return ""
	}
	problem, _ := webhook.ProblemOf(err)
	return problem.Code + " " + problem.Member
}

func TestRefusalsNameTheirField(t *testing.T) {
	query := func(text string) string { return refusalOf[resource.DeliveryQuery](http.MethodGet, "/?"+text, "") }
	endpoint := func(body string) string { return refusalOf[resource.EndpointInput](http.MethodPatch, "/", body) }
	imported := func(body string) string { return refusalOf[resource.ImportedWorkspace](http.MethodPost, "/", body) }
	for i, test := range [][2]string{
		{query("limit=&status="), ""},
		{query("limit=0"), "INVALID_VALUE limit"},
		{query("since=yesterday"), "INVALID_VALUE since"},
		{query("Limit=1"), "UNKNOWN_MEMBER Limit"},
		{refusalOf[resource.ReplayInput](http.MethodPost, "/", `{"limit":0}`), "INVALID_VALUE limit"},
		{refusalOf[resource.EventTypeInput](http.MethodPut, "/", `{"status":""}`), "INVALID_VALUE status"},
		{refusalOf[resource.Pause](http.MethodPut, "/", `{"paused":null}`), "INVALID_VALUE paused"},
		{endpoint(`{"destination":null,"rate_limit":null,"headers":null,"sources":null,"auth":{"oauth2":null}}`), ""},
		{endpoint(`{"enabled":null}`), "INVALID_VALUE enabled"},
		{endpoint(`{"rate_limit":1e2}`), "INVALID_VALUE rate_limit"},
		{endpoint(`{"event_types":["a",null]}`), "INVALID_VALUE event_types[1]"},
		{endpoint(`{"headers":{"A":1}}`), "INVALID_VALUE headers.A"},
		{endpoint(`{"filter":null,"filter":"true"}`), "INVALID_VALUE filter"},
		{endpoint(`{"destination":{}}`), "INVALID_VALUE destination"},
		{endpoint(`{"destination":{"type":null}}`), "INVALID_VALUE destination.type"},
		{endpoint(`{"auth":{"basic":{}}}`), "UNKNOWN_MEMBER auth.basic"},
		{imported(`{"workspace":"w","endpoints":[{"id":"e","next_sequence":0}]}`), "INVALID_VALUE endpoints[0].next_sequence"},
		{imported(`{"workspace":"w","endpoints":[{"id":"e","ulr":""}]}`), "INVALID_VALUE endpoints[0].ulr"},
	} {
		if test[0] != test[1] {
			t.Errorf("case %d: got %q, want %q", i, test[0], test[1])
		}
	}
}

func TestEventsKeepTheirDataByteForByte(t *testing.T) {
	const data = "[ 1.0,\n\"<]null}\" ]"
	event := resource.Event{Type: `"data":null}`, Data: []byte(data)}
	for events, response := range []any{
		resource.Page[resource.Event]{Data: []resource.Event{}},
		event,
		resource.Page[resource.Event]{Data: []resource.Event{event, event}, NextCursor: new("]")},
	} {
		encoded, err := encode(response)
		if err != nil || strings.Count(string(encoded), data) != events {
			t.Errorf("got %s, %v", encoded, err)
		}
		var want any
		if err := json.Unmarshal(jsonenc.Must(response), &want); err != nil {
			t.Fatal(err)
		}
		expectSame(t, encoded, want)
	}
}
