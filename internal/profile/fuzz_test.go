package profile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"golang.org/x/net/http/httpguts"

	"github.com/hookline/hookline/internal/webhook"
)

// Go's durations keep their meaning, and a day is 24 hours.
func FuzzParseDuration(f *testing.F) {
	f.Add("1h30m", uint16(30))
	f.Add("1.5d12h", uint16(0))
	f.Add("999999d", uint16(1))
	f.Fuzz(func(t *testing.T, text string, days uint16) {
		got, err := ParseDuration(text)
		want, plainErr := time.ParseDuration(text)
		if plain := plainErr == nil && want >= 0; got < 0 || plain && (err != nil || got != want) || !plain && err == nil && !strings.Contains(text, "d") {
			t.Fatalf("%q is read as %s, %v", text, got, err)
		}
		if long, err := ParseDuration(fmt.Sprint(days, "d", text)); plainErr == nil && err == nil && long != time.Duration(days)*24*time.Hour+want {
			t.Fatalf("%d days and %q are read as %s", days, text, long)
		}
	})
}

// Whatever a receiver asks for, it cannot shorten a delay, or more than double it.
func FuzzRetryAfter(f *testing.F) {
	for _, value := range []string{"90", "-1", "99999999999999999999", "Fri, 01 Jan 2027 12:01:30 GMT", "Mon Jan  1 00:00:00 0001"} {
		f.Add(value)
	}
	p, now := Profile{Retry: Retry{Schedule: []time.Duration{time.Minute}, When: []string{"any"}, RetryAfter: true}}, time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, value string) {
		next, ok := p.NextAttempt(webhook.Outcome{Cause: webhook.CauseStatus, StatusCode: http.StatusServiceUnavailable, RetryAfter: value}, 1, now, 0)
		if wait := next.Sub(now); !ok || wait < time.Minute || wait > 2*time.Minute {
			t.Errorf("%q gives a wait of %s, %t", value, wait, ok)
		}
	})
}

// A profile that is accepted survives being stored, and makes requests that can be sent.
func FuzzLoad(f *testing.F) {
	f.Add(`{extends: flat, timeout: 1d, retry: {schedule: [1s], when: [5xx, 429], jitter: 0.5}, test: {marker: m, data: {a: "{Brand}"}}}`)
	f.Add(`{envelope: [{name: v, value: 1.0}, {name: o, members: [{from: spread}, {name: t, from: unix}]}], user_agent: "{brand}"}`)
	f.Add(`{headers: {id: X-Id, type: X-Type}, signature: {scheme: sha256, rotation_overlap: false}, endpoints: {limit: 3}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var written any
		if yaml.Unmarshal([]byte(text), &written) != nil {
			return
		}
		set, err := Load("Acme", map[string]any{"ours": written})
		if err != nil {
			return
		}
		p, m := set["ours"], Message{ID: "dlv_1", Type: "a", Data: []byte(`{"fuzzed":1}`), Test: true}
		stored, err := Decode(p.Encode())
		if err != nil || !bytes.Equal(stored.Encode(), p.Encode()) {
			t.Fatalf("%s does not come back: %v", p.Encode(), err)
		}
		if p.Fits(m.Data) != nil {
			return
		}
		body := p.Body(m)
		if !json.Valid(body) || !bytes.Equal(body, stored.Body(m)) {
			t.Fatalf("the body is %s, and once stored %s", body, stored.Body(m))
		}
		for name, values := range p.Header(m, body, time.Unix(1, 0), [][]byte{[]byte("key")}) {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
				t.Fatalf("a header is %q: %q", name, values)
			}
		}
	})
}
