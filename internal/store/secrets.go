package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// SecretKind says which of its owner's secrets a row holds.
type SecretKind string

// These are the kinds of secret, each with the type of its value.
const (
	SecretSigning       SecretKind = "signing"       // an endpoint's webhook.Signing
	SecretCredentials   SecretKind = "credentials"   // an endpoint's webhook.Credentials
	SecretCallback      SecretKind = "callback"      // a workspace's webhook.Signing
	SecretCallbackURL   SecretKind = "callback_url"  // an event's webhook.Credentials
	SecretSource        SecretKind = "source"        // a source's webhook.Signing
	SecretAuthenticator SecretKind = "authenticator" // a member's TOTP secret, as a string
	SecretMail          SecretKind = "mail"          // the body of a queued mail that carries a link, as a string
	SecretACME          SecretKind = "acme"          // an entry of the cache for the server's own certificate, as bytes
)

// SecretRow is what a sealed value is bound to, so that it opens nowhere else.
func SecretRow(owner int64, kind SecretKind) string { return fmt.Sprintf("%s/%d", kind, owner) }

// PutSecret seals a value as JSON, in place of any earlier one.
func (t *Tx) PutSecret(workspace webhook.WorkspaceID, owner int64, kind SecretKind, value any) {
	t.addSecret(workspace, owner, kind, value)
	t.Flush()
}

// addSecret is PutSecret for many secrets, each of which the transaction stores only once.
func (t *Tx) addSecret(workspace webhook.WorkspaceID, owner int64, kind SecretKind, value any) {
	ring := t.store.ring
	t.Add(putSecrets, owner, kind, workspace, ring.Tag(), ring.Seal(jsonenc.Must(value), SecretRow(owner, kind)))
}

var putSecrets = sqldb.BulkInsert("hookline.secrets", "owner bigint, kind text, workspace bigint, key_tag bytea, sealed bytea",
	`ON CONFLICT (owner, kind) DO UPDATE SET key_tag = excluded.key_tag, sealed = excluded.sealed, tries = 0, unreadable = FALSE`)

// DeleteSecret removes a secret, if there is one.
func (t *Tx) DeleteSecret(owner int64, kind SecretKind) {
	t.Exec(`DELETE FROM hookline.secrets WHERE owner = $1 AND kind = $2`, owner, kind)
}

// OpenSecret decodes a sealed value, and reports whether it could. NULL, for no
// secret, leaves into as it is.
func (s *Store) OpenSecret(sealed []byte, owner int64, kind SecretKind, into any) (readable bool) {
	if sealed == nil {
		return true
	}
	plain, err := s.ring.Open(sealed, SecretRow(owner, kind))
	if err != nil {
		s.log.Error("a stored secret cannot be opened; what needs it waits until it is replaced, or its key is configured",
			"secret", SecretRow(owner, kind), "error", err)
		return false
	}
	return json.Unmarshal(plain, into) == nil
}

// KeyTags returns the tags of the encryption keys that stored secrets need.
// It steps from one to the next in their index, where DISTINCT would read every row.
func (s *Store) KeyTags(ctx context.Context) (tags [][]byte, err error) {
	for tag := []byte{0}; ; tags = append(tags, tag) {
		err := s.db.ReadIndexed(ctx).Query(`SELECT key_tag FROM hookline.secrets
			WHERE key_tag > $1 AND NOT unreadable ORDER BY key_tag LIMIT 1`, tag).Scan(&tag)
		if err != nil {
			return tags, sqldb.Optional(err)
		}
	}
}

// CheckKeys refuses to go on if no configured key has sealed anything here.
func (s *Store) CheckKeys(ctx context.Context) error {
	tags, err := s.KeyTags(ctx)
	if err != nil || len(tags) == 0 || slices.ContainsFunc(tags, s.ring.Has) {
		return err
	}
	return errors.New("none of the encryption keys fits this database; give --encryption-keys the key that sealed its secrets, " +
		"or put that key's file back in the data folder")
}

// Keyring returns the keys that seal the secrets.
func (s *Store) Keyring() *keyring.Keyring { return s.ring }
