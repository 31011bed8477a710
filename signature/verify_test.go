package signature_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/signature"
)

const (
	secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	noon   = 1798804800
)

var schemes = []signature.Scheme{signature.Standard, signature.Timestamped, signature.SHA256}

func mac(signed string) []byte {
	h := hmac.New(sha256.New, []byte(secret))
	h.Write([]byte(signed))
	return h.Sum(nil)
}

func TestNewSecret(t *testing.T) {
	s := signature.NewSecret()
	encoded, prefixed := strings.CutPrefix(s, "whsec_")
	if key, err := base64.StdEncoding.DecodeString(encoded); !prefixed || err != nil || len(key) != 32 {
		t.Errorf("%s is not whsec_ and 32 bytes in padded base64", s)
	}
	if s == signature.NewSecret() {
		t.Error("two secrets are equal")
	}
}

func TestUnknownSchemeDoesNothing(t *testing.T) {
	for _, scheme := range []signature.Scheme{"", "md5"} {
		if _, err := scheme.Key(secret); !errors.Is(err, signature.ErrUnknownScheme) {
			t.Errorf("Key under %q: %v", scheme, err)
		}
		if got := scheme.Sign(signature.Message{}, []byte("key")); got != "" {
			t.Errorf("Sign under %q: %s", scheme, got)
		}
		if err := (signature.Verifier{Scheme: scheme}).Verify(nil, nil); !errors.Is(err, signature.ErrUnknownScheme) {
			t.Errorf("Verify under %q: %v", scheme, err)
		}
	}
}

func TestNoKeysGiveNoSignature(t *testing.T) {
	for _, scheme := range schemes {
		if got := scheme.Sign(signature.Message{Time: time.Unix(noon, 0)}); got != "" {
			t.Errorf("%s: %s", scheme, got)
		}
	}
}

func TestOwnFormats(t *testing.T) {
	// The id looks like a placeholder, and must be signed as it is.
	m := signature.Message{ID: "{timestamp}", Time: time.Unix(noon, 0), Body: body}
	for _, c := range []struct {
		format signature.Format
		want   string
	}{
		{signature.Format{Base64: true}, base64.StdEncoding.EncodeToString(mac(string(body)))},
		{signature.Format{Separator: ","}, hex.EncodeToString(mac(string(body)))},
		{signature.Format{Preamble: "v0:{timestamp}:", Prefix: "v0="}, "v0=" + hex.EncodeToString(mac("v0:1798804800:"+string(body)))},
		{signature.Format{Preamble: "{id}|", Prefix: "HMAC "}, "HMAC " + hex.EncodeToString(mac("{timestamp}|"+string(body)))},
	} {
		if got := c.format.Sign(m, []byte(secret)); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.format, got, c.want)
		}
		checkAcceptsOnlyBody(t, signature.Verifier{
			Scheme: signature.SHA256, Secrets: []string{secret}, Format: c.format, Now: clockAt(noon),
			SignatureHeader: "X-Sig", IDHeader: "X-Id", TimestampHeader: "X-Time",
		}, header("X-Sig", c.want, "X-Id", m.ID, "X-Time", "1798804800"))
	}
}

func TestSignaturesOnSeveralLines(t *testing.T) {
	const name = "X-Hookline-Signature"
	h := header(name, "sha256=00", name, "sha256="+hex.EncodeToString(mac(string(body))))
	checkAcceptsOnlyBody(t, signature.Verifier{Scheme: signature.SHA256, Secrets: []string{secret}}, h)
}

func TestFarFutureTimestampIsStale(t *testing.T) {
	m := signature.Message{ID: "msg_1", Time: time.Unix(1<<62-1, 0), Body: body}
	h := standardHeader(m, signature.Standard.Sign(m, mustKey(t, signature.Standard, secret)))
	v := signature.Verifier{Scheme: signature.Standard, Secrets: []string{secret}}
	if err := v.Verify(h, body); !errors.Is(err, signature.ErrStaleTimestamp) {
		t.Errorf("got %v", err)
	}
}

// FuzzVerify checks that only the one message signed with the secret passes,
// and only with its whole signature.
func FuzzVerify(f *testing.F) {
	m := signature.Message{ID: "msg_1", Time: time.Unix(noon, 0), Body: body}
	var macs []string
	for _, scheme := range schemes {
		value := scheme.Sign(m, mustKey(f, scheme, secret))
		macs = append(macs, value[len(value)-44:])
		f.Add(value, m.ID, "1798804800", body)
		f.Add(value[:len(value)-1], m.ID, "1798804800", body)
		f.Add(value, "", "-1", tampered)
	}
	f.Fuzz(func(t *testing.T, value, id, timestamp string, payload []byte) {
		h := http.Header{"Sig": {value}, "Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}}
		for i, scheme := range schemes {
			v := signature.Verifier{Scheme: scheme, Secrets: []string{secret}, SignatureHeader: "Sig", Now: clockAt(noon)}
			if v.Verify(h, payload) == nil && (!bytes.Equal(payload, body) || !strings.Contains(value, macs[i])) {
				t.Errorf("%s accepted %q over %q", scheme, value, payload)
			}
		}
	})
}

func BenchmarkSign(b *testing.B) {
	m := signature.Message{ID: "msg_1", Time: time.Unix(noon, 0), Body: make([]byte, 1024)}
	for _, scheme := range schemes {
		key := mustKey(b, scheme, secret)
		b.Run(string(scheme), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				scheme.Sign(m, key)
			}
		})
	}
}
