package guide

import (
	"bufio"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/signature"
)

func allProfiles(t *testing.T) profile.Set {
	t.Helper()
	var config struct{ Profiles map[string]any }
	text, err := os.ReadFile("../testkit/signed/profiles.yaml")
	if err = errors.Join(err, yaml.Unmarshal(text, &config)); err != nil {
		t.Fatal(err)
	}
	set, err := profile.Load("Acme", config.Profiles)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestGuideFollowsItsProfile(t *testing.T) {
	profiles := allProfiles(t)
	catalog := []*webhook.EventType{{Name: "order.paid", Example: []byte(`{"account":"{workspace_id}"}`)}, {Name: "list", Example: []byte(`[1]`), Planned: true}}
	for name, want := range map[string]struct{ present, absent []string }{
		"standard": {
			[]string{"| 8 | 10 hours | 1 day 3 hours 35 minutes 5 seconds |", "20% either way", "at least 1 minute", "failing for 5 days",
				"two signatures", "the `webhook-id` header, and skip", "the body's `sequence`", "a transform cannot add the number",
				`    "account": "w1"`, "Standard Webhooks", "not sent yet"},
			[]string{"| 9 |", "`http://`"}},
		"timestamped": {[]string{"follows `t=`", "never disabled", "the body's `event_id`", "\n  \"account\": \"w1\""}, []string{"Retry-After", `"event": "list"`}},
		"every-placeholder": {[]string{"HMAC-SHA512", "URL-safe base64", "`{timestamp_ms}` follows `ms=`", "`{url}` is your endpoint's URL", "`WEBHOOK_URL`",
			"Remember the `X-Delivery` header", "`{id_uuid}` is in the `X-Ids` header", "Refuse a timestamp"}, []string{"HMAC-SHA256"}},
		"whole-form":   {[]string{"URL-encoded form", "&data=%7B%22account", "Remember the body's `ref`"}, nil},
		"ecdsa-pem":    {[]string{"Store its public key", "BEGIN PUBLIC KEY", "ASN.1 DER", "`WEBHOOK_PUBLIC_KEY`"}, []string{"HMAC", "Standard Webhooks", "only once", "new secret"}},
		"like-gitlab":  {[]string{"Remember the `webhook-id` header"}, nil},
		"two-hashes":   {[]string{"| `X-Old-Signature` | Another signature"}, nil},
		"awkward-text": {[]string{"respond with a 200 status", "decoded from hex"}, []string{"2xx"}},
		"flat":         {[]string{"| 16 | 8 hours |", "`X-Acme-Delivery-ID`", "field `test` set to", "takes effect at once"}, []string{"Refuse a timestamp"}},
		"simple":       {[]string{"a 5xx status, a network error, a timeout", "carry no id", "`http://`", "reply must end"}, []string{"Standard Webhooks"}},
	} {
		got := Write(Facts{Brand: "Acme", Workspace: "w1", Profile: profiles[name], Catalog: catalog}).Markdown()
		for _, words := range want.present {
			if !strings.Contains(got, words) {
				t.Errorf("%s lacks %q", name, words)
			}
		}
		for _, words := range append(want.absent, "%!") {
			if strings.Contains(got, words) {
				t.Errorf("%s has %q", name, words)
			}
		}
	}
}

func TestSampleRequestVerifiesWithWhatTheGuideGives(t *testing.T) {
	for name, p := range allProfiles(t) {
		facts := Facts{Profile: p, Workspace: "w1"}
		sample := facts.sampleRequest()
		request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(sample)))
		if err != nil {
			t.Fatal(err)
		}
		_, body, _ := strings.Cut(sample, "\n\n")
		guide := Write(facts).Markdown()
		_, given, _ := strings.Cut(guide, "takes one:\n\n```json\n")
		given, _, _ = strings.Cut(given, "\n```")
		contract, err := signature.ParseContract([]byte(given))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_, held := facts.sampleSecret()
		verifier := signature.Verifier{Contract: contract, Secrets: []string{held}, URL: sampleURL.String(),
			Now: func() time.Time { return facts.sample("", nil).Time }}
		if err := verifier.Verify(request.Header, []byte(body)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if !strings.Contains(guide, sample) || !strings.Contains(guide, held) {
			t.Errorf("%s: the sample changes each time, or its key is not shown", name)
		}
		if strings.Contains(guide, "%!") || strings.Contains(guide, "|  |") || strings.Contains(guide, "private-key") {
			t.Errorf("%s has a gap or a private key:\n%s", name, guide)
		}
	}
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	for _, c := range []struct {
		block Block
		want  string
	}{
		{Block{Paragraph: text("%v", "<b>`a` [b](c) *d* &amp; \\ %v")}, "\\<b\\>\\`a\\` \\[b\\](c) \\*d\\* \\&amp; \\\\ %v\n"},
		{Block{Paragraph: text("%v", "    a\n\n# b\r\n===")}, "a \\# b ===\n"},
		{Block{Paragraph: text("%v", " - a")}, "\\- a\n"},
		{Block{Paragraph: text("%v", "12. a")}, "12\\. a\n"},
		{Block{Heading: text("`%v`", "`a")}, "### `` `a ``\n"},
		{Block{Code: &Code{"json", "```\n<b>"}}, "``````json\n```\n<b>\n``````\n"},
		{Block{Table: &Table{[]string{"A"}, [][]Text{{text("%v `%v`", "a|b", "c|d")}}}}, "| A |\n|---|\n| a\\|b `c\\|d` |\n"},
	} {
		var got strings.Builder
		if c.block.writeMarkdown(&got); got.String() != c.want {
			t.Errorf("got %q, want %q", got.String(), c.want)
		}
	}
}

func TestGuideTellsOfEventsAboutOtherEndpoints(t *testing.T) {
	for want, settings := range map[string]map[string]any{
		"`*` covers such events":      {"extends": "simple", "disable_on": []any{410}},
		"Only an endpoint that names": {"extends": "standard", "envelope": "bare"},
	} {
		set, err := profile.Load("Acme", map[string]any{"ours": settings})
		if err != nil {
			t.Fatal(err)
		}
		got := Write(Facts{Brand: "Acme", Profile: set["ours"]}).Markdown()
		if !strings.Contains(got, want) || !strings.Contains(got, "`endpoint.disabled`") {
			t.Errorf("the guide for %v lacks %q or the event's name", settings, want)
		}
	}
}
