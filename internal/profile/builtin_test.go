package profile_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/profile"
)

func mac(key, signed string) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(signed))
	return h.Sum(nil)
}

func TestBuiltinRequests(t *testing.T) {
	const (
		members     = ` "z":9007199254740993, "a":1.10,"h":"<&>\u00e9"`
		data        = `{` + members + `}`
		standard    = `{"event":"order.paid","timestamp":"2027-01-01T12:00:00.000Z","tenantId":"ws1","sequence":42,"data":` + data + `}`
		timestamped = `{"event_id":"dlv_1","event":"order.paid",` + members + `,"created_at":"2027-01-01T12:00:00.000Z"}`
		flat        = `{"event":"order.paid","delivery_id":"dlv_1",` + members + `,"timestamp":"2027-01-01T12:00:00.000Z"}`
		simple      = `{"event":"order.paid","timestamp":"2027-01-01T12:00:00.000Z","data":` + data + `}`
	)
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil {
		t.Fatal(err)
	}
	for name, lines := range map[string][]string{
		"standard": {
			"webhook-id: dlv_1",
			"webhook-signature: v1," + base64.StdEncoding.EncodeToString(mac(string(decoded), "dlv_1.1798804860."+standard)),
			"webhook-timestamp: 1798804860",
			"", standard,
		},
		"timestamped": {
			"X-Webhook-Event-Id: dlv_1",
			"X-Webhook-Signature: t=1798804860,v1=" + hex.EncodeToString(mac(secret, "1798804860."+timestamped)),
			"", timestamped,
		},
		"flat": {
			"X-Acme-Delivery-ID: dlv_1",
			"X-Acme-Event: order.paid",
			"X-Acme-Signature: sha256=" + hex.EncodeToString(mac(secret, flat)),
			"", flat,
		},
		"simple": {
			"X-Acme-Event: order.paid",
			"X-Acme-Signature: sha256=" + hex.EncodeToString(mac(secret, simple)),
			"", simple,
		},
	} {
		want := "Content-Type: application/json\nUser-Agent: Acme-Webhook/1.0\n" + strings.Join(lines, "\n")
		if got := request(t, builtin(t, name), message(data), secret); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestBuiltinRules(t *testing.T) {
	var all []*profile.Profile
	for _, name := range []string{"standard", "timestamped", "flat", "simple"} {
		all = append(all, builtin(t, name))
	}
	for field, want := range map[string]string{
		"Timeout":         "[10s 10s 10s 10s]",
		"AllowUnsigned":   "[false false true true]",
		"RotationOverlap": "[true false false false]",
		"ReplyMustEnd":    "[false false false true]",
		"DisableAfter":    "[120h0m0s 0s 0s 0s]",
		"AllowPublicHTTP": "[false false false true]",
		"EndpointLimit":   "[10 10 1 10]",
		"SingleEventType": "[false false false true]",
		"Managers":        "[[owner admin] [owner admin] [owner admin] [owner]]",
	} {
		var got []any
		for _, p := range all {
			got = append(got, reflect.ValueOf(p).Elem().FieldByName(field).Interface())
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", field, got, want)
		}
	}
}

func TestTestEvent(t *testing.T) {
	catalog := map[string][]byte{
		"order.paid": []byte(`{"total": 1.10}`),
		"list":       []byte(`[1]`),
		"clash":      []byte(`{"timestamp":1}`),
		"marked":     []byte(`{"test":false}`),
		"broken":     []byte(`{"a":`),
	}
	example := func(eventType string) []byte { return catalog[eventType] }
	for _, c := range []struct {
		profile, subscriptions string
		eventType, data        string
	}{
		{"standard", "order.paid", "webhook.ping", `{}`},
		{"timestamped", "order.paid", "webhook.ping", `{}`},
		{"simple", "order.paid", "test", `{"message":"This is a test webhook from Acme."}`},
		{"flat", "* user.* order.paid list", "order.paid", `{"total": 1.10}`},
		{"flat", "*", "webhook.ping", `{}`},
		{"flat", "", "webhook.ping", `{}`},
		{"flat", "unlisted", "unlisted", `{}`},
		{"flat", "list", "list", `{}`},
		{"flat", "clash", "clash", `{}`},
		{"flat", "marked", "marked", `{}`},
		{"flat", "broken", "broken", `{}`},
	} {
		want := profile.TestEvent{Type: c.eventType, Data: []byte(c.data), Logged: true}
		if c.profile == "flat" {
			want.IDPrefix, want.Logged = "test_", false
		}
		if got := builtin(t, c.profile).TestEvent(strings.Fields(c.subscriptions), example); !reflect.DeepEqual(got, want) {
			t.Errorf("%s with %q: got %+v, want %+v", c.profile, c.subscriptions, got, want)
		}
	}
}
