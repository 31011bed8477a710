package profile_test

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/signature"
)

func TestHomeGrownContract(t *testing.T) {
	p := custom(t, `extends: simple, envelope: bare, content_type: "application/json; charset=utf-8", user_agent: "{Brand}Bot",
		headers: {type: x-topic, event_id: X-Event, workspace: X-SHOP, sequence: X-Seq, timestamp: X-Sent, signature: X-Hmac, static: {X-Version: "2"}},
		signature: {signs: "v0:{timestamp}:{body}", prefix: "", encoding: base64}`)
	want := strings.Join([]string{
		"Content-Type: application/json; charset=utf-8",
		"User-Agent: AcmeBot",
		"X-Event: evt_1",
		"X-Hmac: " + base64.StdEncoding.EncodeToString(mac(secret, "v0:1798804860:[1]")),
		"X-SHOP: ws1",
		"X-Sent: 1798804860",
		"X-Seq: 42",
		"X-Version: 2",
		"x-topic: order.paid",
		"", "[1]",
	}, "\n")
	if got := request(t, p, message("[1]"), secret); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestVerifierMatchesTheContract(t *testing.T) {
	previous := signature.NewSecret()
	for name, p := range mustLoad(t, everything) {
		m := message(`{"a":1}`)
		body := p.Body(m)
		verify := func(secret string, signers ...string) error {
			v := p.Verifier(secret)
			v.Now = func() time.Time { return attempted }
			return v.Verify(p.Header(m, body, attempted, keys(t, p, signers...)), body)
		}
		if err := verify(secret, secret, previous); err != nil {
			t.Errorf("%s, the new secret: %v", name, err)
		}
		if err := verify(previous, secret, previous); (err == nil) != p.RotationOverlap {
			t.Errorf("%s, the previous secret: %v", name, err)
		}
		if err := verify(secret); !errors.Is(err, signature.ErrMissingSignature) {
			t.Errorf("%s, unsigned: %v", name, err)
		}
	}
}

func TestNewestSignatureComesFirst(t *testing.T) {
	p, previous := builtin(t, "standard"), signature.NewSecret()
	sign := func(secrets ...string) string {
		return p.Header(message("1"), nil, attempted, keys(t, p, secrets...))[p.Headers.Signature][0]
	}
	if got, want := sign(secret, previous), sign(secret)+" "+sign(previous); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUnsignedRequestHasNoSignatureHeader(t *testing.T) {
	if got := request(t, builtin(t, "flat"), message("{}")); strings.Contains(got, "Signature") {
		t.Errorf("got\n%s", got)
	}
}

func TestAddingAValueLeavesOtherHeadersAlone(t *testing.T) {
	h := builtin(t, "standard").Header(message("1"), nil, attempted, nil)
	h.Add("Content-Type", "text/plain")
	if got := h.Get("User-Agent"); got != "Acme-Webhook/1.0" {
		t.Errorf("User-Agent became %s", got)
	}
}

func TestReservesHeader(t *testing.T) {
	p := mustLoad(t, everything)["everything"]
	for name, want := range map[string]bool{
		"WEBHOOK-ID": true, "Webhook-Signature": true, "content-type": true, "USER-AGENT": true, "X-A": true,
		"X-Acme-Event": false, "Authorization": false, "": false,
	} {
		if p.ReservesHeader(name) != want {
			t.Errorf("%q: want %t", name, want)
		}
	}
}

func TestCheckSecret(t *testing.T) {
	encoded := func(n int) string { return base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", n))) }
	standard, flat := builtin(t, "standard"), builtin(t, "flat")
	for _, c := range []struct {
		secret         string
		standard, flat bool
	}{
		{signature.NewSecret(), true, true},
		{strings.TrimRight(secret, "="), true, true},
		{"whsec_" + encoded(23), false, true},
		{"whsec_" + encoded(24), true, true},
		{"whsec_" + encoded(64), true, true},
		{"whsec_" + encoded(65), false, true},
		{encoded(32), false, true},
		{"whsec_" + strings.Repeat("!", 44), false, true},
		{strings.Repeat("é", 16), false, true},
		{strings.Repeat("é", 15), false, false},
		{"whsec_", false, false},
		{"", false, false},
	} {
		check := func(name string, err error, want bool) {
			if (err == nil) != want || err != nil && len(c.secret) > len("whsec_") && strings.Contains(err.Error(), c.secret) {
				t.Errorf("%q under %s: %v", c.secret, name, err)
			}
		}
		check("standard", standard.CheckSecret(c.secret), c.standard)
		check("flat", flat.CheckSecret(c.secret), c.flat)
	}
}
