// Package keyring seals the secrets that Hookline must be able to read back.
//
// A sealed value is the key's tag, a random 12-byte nonce, and the output of
// AES-256-GCM with the row's name as additional data. The tag lets a query
// find the rows that an old key sealed without opening any.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// TagSize is the length of the tag that starts every sealed value.
const TagSize = 8

const keySize = 32

var (
	// ErrUnknownKey means that the value may be sound, but the key that sealed
	// it is not on the ring.
	ErrUnknownKey = errors.New("sealed with an encryption key that is not configured")
	// ErrCorrupt means that the value was damaged or belongs to another row.
	ErrCorrupt = errors.New("the sealed value is damaged or belongs to another row")
)

type tag = [TagSize]byte

// A Keyring seals with one key and opens with any. It is safe for concurrent
// use.
type Keyring struct {
	sealing tag
	ciphers map[tag]cipher.AEAD
}

// NewKey returns a random key in the form that [Parse] takes.
func NewKey() string {
	var key [keySize]byte
	rand.Read(key[:])
	return base64.StdEncoding.EncodeToString(key[:])
}

// Parse makes a ring of 32-byte keys in base64. The first key seals. An error
// names a key by its position alone.
func Parse(keys []string) (*Keyring, error) {
	if len(keys) == 0 {
		return nil, errors.New("no encryption key is given")
	}
	k := &Keyring{ciphers: make(map[tag]cipher.AEAD, len(keys))}
	for i, text := range keys {
		t, aead, err := parseKey(text)
		if err != nil {
			return nil, fmt.Errorf("encryption key %d: %w; make one with `openssl rand -base64 32`", i+1, err)
		}
		if i == 0 {
			k.sealing = t
		}
		k.ciphers[t] = aead
	}
	return k, nil
}

func parseKey(text string) (tag, cipher.AEAD, error) {
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(text), "="))
	if err != nil {
		return tag{}, nil, errors.New("it is not base64")
	}
	if len(key) != keySize {
		return tag{}, nil, fmt.Errorf("it holds %d bytes instead of %d", len(key), keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return tag{}, nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return tag{}, nil, err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte("hookline key tag"))
	return tag(mac.Sum(nil)), aead, nil
}

// Seal encrypts plain so that it opens only for the same row. Let row name the
// table, the column and the id: a value copied elsewhere is then useless.
func (k *Keyring) Seal(plain []byte, row string) []byte {
	return k.ciphers[k.sealing].Seal(k.Tag(), nil, plain, []byte(row))
}

// Open decrypts what [Keyring.Seal] made for row. It fails with
// [ErrUnknownKey] or [ErrCorrupt].
func (k *Keyring) Open(sealed []byte, row string) ([]byte, error) {
	if len(sealed) < TagSize+k.ciphers[k.sealing].Overhead() {
		return nil, ErrCorrupt
	}
	aead, ok := k.ciphers[tag(sealed)]
	if !ok {
		return nil, ErrUnknownKey
	}
	plain, err := aead.Open(nil, nil, sealed[TagSize:], []byte(row))
	if err != nil {
		return nil, ErrCorrupt
	}
	return plain, nil
}

// Tag returns the sealing key's tag, which gives away nothing of the key.
func (k *Keyring) Tag() []byte {
	t := k.sealing
	return t[:]
}

// Has reports whether the key with the tag t is on the ring.
func (k *Keyring) Has(t []byte) bool {
	return len(t) == TagSize && k.ciphers[tag(t)] != nil
}
