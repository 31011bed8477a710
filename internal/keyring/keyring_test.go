package keyring_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/keyring"
)

const row = "endpoints.secret/7"

var plain = []byte("whsec_a signing secret")

func ring(t *testing.T, keys ...string) *keyring.Keyring {
	t.Helper()
	k, err := keyring.Parse(keys)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func checkOpens(t *testing.T, k *keyring.Keyring, sealed, want []byte) {
	t.Helper()
	if got, err := k.Open(sealed, row); err != nil || !bytes.Equal(got, want) {
		t.Errorf("Open gave %q, %v; want %q", got, err, want)
	}
}

func TestSealAndOpen(t *testing.T) {
	k := ring(t, keyring.NewKey())
	sealed := k.Seal(plain, row)
	checkOpens(t, k, sealed, plain)
	checkOpens(t, k, k.Seal(nil, row), nil)
	if bytes.Contains(sealed, plain) {
		t.Error("the sealed value shows the secret")
	}
	if bytes.Equal(sealed, k.Seal(plain, row)) {
		t.Error("two seals are equal, so the nonce repeats")
	}
	if !bytes.Equal(sealed[:keyring.TagSize], k.Tag()) {
		t.Error("the sealed value does not start with the key's tag")
	}
}

// Databases hold values in this form. This one was made with Python's
// cryptography package, from the description in the package comment.
func TestStoredFormIsStable(t *testing.T) {
	sealed, err := hex.DecodeString("74d5e0b69a8126026e6e6e6e6e6e6e6e6e6e6e6ed033640cd603d6df18450d348025b0ae8c1b8d4e472c54ad97a2d621f994b7d0ca45f727826c")
	if err != nil {
		t.Fatal(err)
	}
	checkOpens(t, ring(t, "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="), sealed, plain)
}

func TestRotation(t *testing.T) {
	oldKey, newKey := keyring.NewKey(), keyring.NewKey()
	before, during, after := ring(t, oldKey), ring(t, newKey, oldKey), ring(t, newKey)
	old := before.Seal(plain, row)

	checkOpens(t, during, old, plain)
	checkOpens(t, after, during.Seal(plain, row), plain)
	if _, err := after.Open(old, row); !errors.Is(err, keyring.ErrUnknownKey) {
		t.Errorf("without the old key: %v", err)
	}
	if !during.Has(before.Tag()) || !during.Has(after.Tag()) || after.Has(before.Tag()) || after.Has(nil) {
		t.Error("Has does not match the keys on the ring")
	}
}

func TestDamageIsNoticed(t *testing.T) {
	k := ring(t, keyring.NewKey())
	sealed := k.Seal(plain, row)
	if _, err := k.Open(sealed, "endpoints.secret/8"); !errors.Is(err, keyring.ErrCorrupt) {
		t.Errorf("in another row: %v", err)
	}
	for i := range sealed {
		if _, err := k.Open(sealed[:i], row); !errors.Is(err, keyring.ErrCorrupt) {
			t.Errorf("cut to %d bytes: %v", i, err)
		}
		damaged, want := bytes.Clone(sealed), keyring.ErrCorrupt
		damaged[i] ^= 1
		if i < keyring.TagSize {
			want = keyring.ErrUnknownKey
		}
		if _, err := k.Open(damaged, row); !errors.Is(err, want) {
			t.Errorf("byte %d changed: got %v, want %v", i, err, want)
		}
	}
}

func TestPastedKeyIsTheSameKey(t *testing.T) {
	key := keyring.NewKey()
	for _, pasted := range []string{" " + key + "\n", strings.TrimRight(key, "=")} {
		if !bytes.Equal(ring(t, pasted).Tag(), ring(t, key).Tag()) {
			t.Errorf("%q is another key", pasted)
		}
	}
}

func TestParseNamesTheBadKeyWithoutShowingIt(t *testing.T) {
	if _, err := keyring.Parse(nil); err == nil {
		t.Error("no keys are accepted")
	}
	for bad, want := range map[string]string{
		"not a key, but private!":                       "encryption key 2: it is not base64",
		base64.StdEncoding.EncodeToString(plain):        "encryption key 2: it holds 22 bytes instead of 32",
		hex.EncodeToString(bytes.Repeat(plain, 2)[:32]): "encryption key 2: it holds 48 bytes instead of 32",
	} {
		_, err := keyring.Parse([]string{keyring.NewKey(), bad})
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), bad) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
