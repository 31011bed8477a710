package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

const (
	sourceSecret      = "whsec_MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1u"
	otherSourceSecret = "whsec_bm1sa2ppaGdmZWRjYmE5ODc2NTQzMjEw"
)

// inboundRequest is a provider's webhook, not yet signed.
type inboundRequest struct {
	secret, id, eventType, body string
	at                          time.Time
}

// inboundSigners return headers as each provider makes them, without this
// module's signature package.
var inboundSigners = map[string]func(inboundRequest) []string{
	"stripe": func(r inboundRequest) []string {
		signed := stripewebhook.GenerateTestSignedPayload(&stripewebhook.UnsignedPayload{Payload: []byte(r.body), Secret: r.secret, Timestamp: r.at})
		return []string{"Stripe-Signature", signed.Header}
	},
	"github": func(r inboundRequest) []string {
		return []string{"X-Hub-Signature-256", "sha256=" + hex.EncodeToString(r.mac("")), "X-GitHub-Delivery", r.id, "X-GitHub-Event", r.eventType}
	},
	"shopify": func(r inboundRequest) []string {
		return []string{"X-Shopify-Hmac-Sha256", base64.StdEncoding.EncodeToString(r.mac("")), "X-Shopify-Webhook-Id", r.id, "X-Shopify-Topic", r.eventType}
	},
	"slack": func(r inboundRequest) []string {
		return []string{"X-Slack-Signature", "v0=" + hex.EncodeToString(r.mac("v0:"+r.unix()+":")), "X-Slack-Request-Timestamp", r.unix()}
	},
	"standard": func(r inboundRequest) []string {
		signer, _ := standardwebhooks.NewWebhook(r.secret) // the tests' secrets are well formed
		signed, _ := signer.Sign(r.id, r.at, []byte(r.body))
		return []string{"Webhook-Signature", signed, "Webhook-Id", r.id, "Webhook-Timestamp", r.unix()}
	},
}

func (r inboundRequest) unix() string { return strconv.FormatInt(r.at.Unix(), 10) }

func (r inboundRequest) mac(preamble string) []byte {
	h := hmac.New(sha256.New, []byte(r.secret))
	h.Write([]byte(preamble + r.body))
	return h.Sum(nil)
}

// testSource is a source of the workspace "acme", and the provider that posts to it.
type testSource struct {
	resource.Source
	t testing.TB
	s *testkit.Server
}

func newTestSource(t testing.TB, s *testkit.Server, provider string) testSource {
	t.Helper()
	s.Workspace("acme", "")
	in := resource.SourceInput{Provider: provider, SigningSecret: sourceSecret}
	return testSource{testkit.Must(s.Client.CreateSource(t.Context(), "acme", in))(t), t, s}
}

// event returns a request whose body has the id and type wherever a provider puts them.
func (src testSource) event(id, eventType string) inboundRequest {
	body := `{"id":"` + id + `", "event_id":"` + id + `", "type":"` + eventType + `", "n":9007199254740993, "h":"<&>"}`
	return inboundRequest{sourceSecret, id, eventType, body, src.s.Clock.Now()}
}

// post signs and sends a request. It may be called from any goroutine.
func (src testSource) post(r inboundRequest, headers ...string) testkit.Answer {
	headers = append(append(inboundSigners[src.Provider](r), "Authorization", ""), headers...)
	answer, err := src.s.TryCall("POST", "/in/"+src.ID, strings.NewReader(r.body), headers...)
	if err != nil {
		src.t.Error(err)
	}
	return answer
}

// expect checks an answer's status and code.
func (src testSource) expect(answer testkit.Answer, status int, code string) {
	src.t.Helper()
	if answer.Status != status || answer.Problem().Code != code || (answer.Header.Get("Retry-After") != "") != (status == 503) {
		src.t.Errorf("%s: got %d %s %v, want %d %s", src.Provider, answer.Status, answer.Body, answer.Header, status, code)
	}
}

func (src testSource) accepts(r inboundRequest, headers ...string) {
	src.t.Helper()
	src.expect(src.post(r, headers...), 200, "")
}

// subscribe adds an endpoint for the source's events of the given types, or else all.
func (src testSource) subscribe(eventTypes ...string) (*testkit.Receiver, resource.Endpoint) {
	src.t.Helper()
	receiver := testkit.NewReceiver(src.t)
	return receiver, src.s.EndpointWith("acme", resource.EndpointInput{URL: &receiver.URL, Sources: []string{src.ID}, EventTypes: eventTypes})
}

// stored returns the types of the source's events, newest first.
func (src testSource) stored() (types []string) {
	src.t.Helper()
	for _, e := range testkit.All(src.t, src.s.Client.Events(src.t.Context(), "acme")) {
		if e.SourceID != nil && *e.SourceID == src.ID {
			types = append(types, e.Type)
		}
	}
	return types
}

func (src testSource) refusals() []resource.Refusal {
	src.t.Helper()
	return testkit.All(src.t, src.s.Client.Refusals(src.t.Context(), "acme", src.ID))
}

// runSources runs a test in parallel, with a server on each engine.
func runSources(t *testing.T, test func(*testing.T, *testkit.Server), options ...testkit.Option) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) { test(t, db.Start(options...)) })
}
