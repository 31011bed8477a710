package keyring_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/keyring"
)

// A key that is taken is the same key however it was saved, and opens only what it sealed.
func FuzzKeyring(f *testing.F) {
	f.Add("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAE=", []byte("a secret"))
	f.Add("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAE\r\n", []byte{})
	f.Add("too short", []byte{0})
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		ring, err := keyring.Parse([]string{key})
		if err != nil {
			return
		}
		saved, err := keyring.Parse([]string{strings.TrimSpace(key) + "\r\n"})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := saved.Open(ring.Seal(value, "row"), "row"); err != nil || !bytes.Equal(got, value) {
			t.Fatalf("%q is opened as %q, %v", value, got, err)
		}
		for _, forged := range [][]byte{value, append(ring.Tag(), value...)} {
			if _, err := ring.Open(forged, "row"); err == nil {
				t.Fatalf("%q was never sealed, but opens", forged)
			}
		}
	})
}
