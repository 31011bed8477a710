package signature_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/hookline/hookline/signature"
)

type vector struct {
	Name      string
	Scheme    signature.Scheme
	Secrets   []string
	Body      []byte `json:"body_base64"`
	ID        string
	Timestamp int64
	Signature string
	Headers   map[string]string
	Now       int64
	Result    string
}

func readVectors(t *testing.T) (sign, verify []vector) {
	t.Helper()
	text, err := os.ReadFile("testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Sign, Verify []vector }
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	if len(file.Sign) == 0 || len(file.Verify) == 0 {
		t.Fatal("the file holds no vectors")
	}
	return file.Sign, file.Verify
}

func mustKey(tb testing.TB, scheme signature.Scheme, secret string) []byte {
	tb.Helper()
	key, err := scheme.Key(secret)
	if err != nil {
		tb.Fatal(err)
	}
	return key
}

func clockAt(unix int64) func() time.Time {
	return func() time.Time { return time.Unix(unix, 0) }
}

func TestSignVectors(t *testing.T) {
	vectors, _ := readVectors(t)
	for _, v := range vectors {
		t.Run(v.Name, func(t *testing.T) {
			var keys [][]byte
			for _, secret := range v.Secrets {
				keys = append(keys, mustKey(t, v.Scheme, secret))
			}
			m := signature.Message{ID: v.ID, Time: time.Unix(v.Timestamp, 0), Body: v.Body}
			if got := v.Scheme.Sign(m, keys...); got != v.Signature {
				t.Errorf("got %s, want %s", got, v.Signature)
			}
		})
	}
}

func TestVerifyVectors(t *testing.T) {
	results := map[string]error{
		"ok":                nil,
		"no_secret":         signature.ErrNoSecret,
		"malformed_secret":  signature.ErrMalformedSecret,
		"missing_signature": signature.ErrMissingSignature,
		"malformed_header":  signature.ErrMalformedHeader,
		"mismatch":          signature.ErrMismatch,
		"stale_timestamp":   signature.ErrStaleTimestamp,
	}
	_, vectors := readVectors(t)
	for _, v := range vectors {
		t.Run(v.Name, func(t *testing.T) {
			want, ok := results[v.Result]
			if !ok {
				t.Fatalf("unknown result %q", v.Result)
			}
			header := http.Header{}
			for name, value := range v.Headers {
				header[name] = []string{value}
			}
			verifier := signature.Verifier{Scheme: v.Scheme, Secrets: v.Secrets, Now: clockAt(v.Now)}
			if err := verifier.Verify(header, v.Body); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}
