package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// refused reports whether there is an error, which must then blame the caller.
func refused(t *testing.T, err error) bool {
	t.Helper()
	if err == nil {
		return false
	}
	if problem, _ := webhook.ProblemOf(err); problem.Status/100 != 4 {
		t.Fatalf("bad input got a %d: %v", problem.Status, err)
	}
	return true
}

func expectSame[T any](t *testing.T, encoded []byte, got T) {
	t.Helper()
	var want T
	if err := json.Unmarshal(encoded, &want); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("read %q\n got %#v\nwant %#v, %v", encoded, got, want, err)
	}
}

// An event means what it does to encoding/json, alone and in a batch.
func FuzzParseEvent(f *testing.F) {
	f.Add(` {"type":"a", "d\u0061ta" : [1.0, {"k":"\\\"]"}] ,"subject":null,"callback_url":"\u00e9\/"} `)
	f.Add(`{"workspace":"w","idempotency_key":"k","data":-0e1},{"data":null,"type":"\ud83d\ude00"}`)
	f.Add(`{"type":"\ud800\u0041"}`)
	f.Add(`{"data":[[[[[1]]]]],"data":2}`)
	f.Fuzz(func(t *testing.T, text string) {
		const depth, maxEvents = 4, 3
		event, eventErr := parseEvent(document(text), depth)
		if !refused(t, eventErr) {
			expectSame(t, []byte(text), event)
		}
		batch := document("\n{\"events\": [" + text + "]}")
		events, err := parseBatch(batch, depth, maxEvents)
		if len(events) > maxEvents {
			return // The service refuses it.
		}
		if !refused(t, err) && len(events) > 0 {
			expectSame(t, batch, resource.Batch{Events: events})
		} else if eventErr == nil {
			t.Fatalf("an event is good alone, but not in a batch: %v", err)
		}
	})
}

func decoderOf[T any]() func(*http.Request) (T, error) {
	a := &API{gate: gate.New(share.New(&clock.Clock{}), gate.Limits{LargestBody: maxBody})}
	return func(r *http.Request) (in T, err error) {
		if err := a.decode(&call{ctx: r.Context(), writer: httptest.NewRecorder(), request: r}, Route{maxBody: maxBody}, &in); err != nil {
			return in, err
		}
		return in, validate.Input(in)
	}
}

// The fields that are checked are the ones that are used.
func FuzzDecodeBody(f *testing.F) {
	f.Add([]byte(`{"url":"https://hooks.test","event_types":["a"],"headers":{"A":"1"},"rate_limit":1e2,"filter":null}`))
	f.Add([]byte(`{"max_in_flight":1000,"auth":{"oauth2":{"token_url":"","client_id":"","client_secret":"","scopes":[]}}}`))
	f.Add([]byte(`{"headers":{"A":"checked","A":"used"}}`))
	decode := decoderOf[resource.EndpointInput]()
	f.Fuzz(func(t *testing.T, body []byte) {
		in, err := decode(httptest.NewRequest(http.MethodPatch, "/", bytes.NewReader(body)))
		if refused(t, err) {
			return
		}
		if root, err := document(body).object(maxBodyDepth, 1); err == nil { // The body may be blank.
			expectSame(t, body, root.Value())
		}
		if n := in.MaxInFlight; n != nil && (*n < 1 || *n > 1000) {
			t.Fatalf("max_in_flight is %d", *n)
		}
	})
}

func FuzzDecodeQuery(f *testing.F) {
	f.Add("limit=100&status=failed&subject=a+%26+b&since=2027-01-01T12:00:00+01:00&cursor=")
	f.Add("limit=%2B07&until=0000-01-01T00:00:00Z")
	decode := decoderOf[resource.DeliveryQuery]()
	f.Fuzz(func(t *testing.T, query string) {
		in, err := decode(&http.Request{Method: http.MethodGet, URL: &url.URL{RawQuery: query}})
		if refused(t, err) {
			return
		}
		given, _ := url.ParseQuery(query)
		limit := strings.TrimLeft(given.Get("limit"), "+0")
		if in.Subject != given.Get("subject") || string(in.Status) != given.Get("status") || in.Limit > 100 || limit != "" && fmt.Sprint(in.Limit) != limit {
			t.Fatalf("got %+v", in)
		}
	})
}
