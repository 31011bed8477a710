package signature_test

import (
	"errors"
	"net/http"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripe "github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookline/hookline/signature"
)

var (
	body     = []byte(`{"z":9007199254740993, "a":1.10,"h":"<&>"}`)
	tampered = []byte(`{"z":9007199254740992, "a":1.10,"h":"<&>"}`)
)

// header takes names and values in turn.
func header(pairs ...string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
	return h
}

func standardHeader(m signature.Message, value string) http.Header {
	return header("webhook-id", m.ID, "webhook-timestamp", strconv.FormatInt(m.Time.Unix(), 10), "webhook-signature", value)
}

func checkAcceptsOnlyBody(t *testing.T, v signature.Verifier, h http.Header) {
	t.Helper()
	if err := v.Verify(h, body); err != nil {
		t.Errorf("the signed body: %v", err)
	}
	if err := v.Verify(h, tampered); !errors.Is(err, signature.ErrMismatch) {
		t.Errorf("a tampered body: got %v, want a mismatch", err)
	}
}

func TestStandardWebhooksLibrary(t *testing.T) {
	secrets := []string{signature.NewSecret(), signature.NewSecret()}
	m := signature.Message{ID: "msg_1", Time: time.Now(), Body: body}
	ours := standardHeader(m, signature.Standard.Sign(m,
		mustKey(t, signature.Standard, secrets[0]), mustKey(t, signature.Standard, secrets[1])))

	for _, secret := range secrets {
		library, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			t.Fatal(err)
		}
		if err := library.Verify(body, ours); err != nil {
			t.Errorf("the library refuses our signature: %v", err)
		}
		if library.Verify(tampered, ours) == nil {
			t.Error("the library accepts a tampered body")
		}
		theirs, err := library.Sign(m.ID, m.Time, body)
		if err != nil {
			t.Fatal(err)
		}
		checkAcceptsOnlyBody(t, signature.Verifier{Scheme: signature.Standard, Secrets: secrets}, standardHeader(m, theirs))
	}
}

func TestStripeLibrary(t *testing.T) {
	secrets := []string{signature.NewSecret(), signature.NewSecret()}
	ours := signature.Timestamped.Sign(signature.Message{Time: time.Now(), Body: body},
		mustKey(t, signature.Timestamped, secrets[0]), mustKey(t, signature.Timestamped, secrets[1]))
	verifier := signature.Verifier{Scheme: signature.Timestamped, Secrets: secrets, SignatureHeader: "Stripe-Signature"}

	for _, secret := range secrets {
		if err := stripe.ValidatePayload(body, ours, secret); err != nil {
			t.Errorf("the library refuses our signature: %v", err)
		}
		if stripe.ValidatePayload(tampered, ours, secret) == nil {
			t.Error("the library accepts a tampered body")
		}
		theirs := stripe.GenerateTestSignedPayload(&stripe.UnsignedPayload{Payload: body, Secret: secret})
		checkAcceptsOnlyBody(t, verifier, header("Stripe-Signature", theirs.Header))
	}
}
