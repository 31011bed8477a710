package store

import (
	"context"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

var errKeyMissing = webhook.Conflict("ENCRYPTION_KEY_MISSING",
	"some secrets are sealed with a key that this node does not have; add it to --encryption-keys, after the first")

// toMove selects the secrets that are not yet under the key with the tag $1.
const toMove = `FROM hookline.secrets WHERE key_tag <> $1 AND NOT unreadable`

type sealedSecret struct {
	owner  int64
	kind   secretKind
	tag    []byte
	sealed []byte
}

// Reencrypt moves a batch of secrets to the first key. Their values stay the
// same, so nothing that is cached or being sent is affected.
func (s *Store) Reencrypt(ctx context.Context, actor string, limit int) (out resource.Reencryption, err error) {
	tags, err := column[[]byte](s.read(ctx).rows(`SELECT DISTINCT key_tag `+toMove, s.ring.Tag()))
	if err != nil || len(tags) == 0 {
		return out, err
	}
	if slices.ContainsFunc(tags, func(tag []byte) bool { return !s.ring.Has(tag) }) {
		return out, errKeyMissing
	}
	err = s.Change(ctx, actor, func(c *Change) error {
		// Rows are read under their locks, so a rotation is never overwritten. One
		// that is being rotated now is passed over, which also rules out a deadlock.
		batch, err := collect(c.tx.rows(`SELECT owner, kind, key_tag, sealed `+toMove+` ORDER BY tries, owner LIMIT $2 FOR UPDATE SKIP LOCKED`,
			s.ring.Tag(), limit), func(row *sealedSecret) []any { return []any{&row.owner, &row.kind, &row.tag, &row.sealed} })
		if err != nil {
			return err
		}
		for _, row := range batch {
			if err := c.tx.reseal(row, &out); err != nil {
				return err
			}
		}
		if out.Reencrypted+out.Skipped() == 0 {
			return nil
		}
		return c.Audit("secrets.reencrypted", "")
	})
	if err != nil {
		return resource.Reencryption{}, err
	}
	return out, s.read(ctx).row(`SELECT count(*) `+toMove, s.ring.Tag()).scan(&out.Remaining)
}

// reseal moves one secret or says why not, and counts the outcome.
func (t *tx) reseal(row sealedSecret, counts *resource.Reencryption) error {
	const where = ` WHERE owner = $1 AND kind = $2`
	ring, name := t.store.ring, secretRow(row.owner, row.kind)
	if !ring.Has(row.tag) { // sealed by another node since the batch began
		return errKeyMissing
	}
	plain, err := ring.Open(row.sealed, name)
	if err != nil {
		*skippedCount(counts, row.kind)++
		return t.exec(`UPDATE hookline.secrets SET unreadable = TRUE`+where, row.owner, string(row.kind))
	}
	failure, err := t.try(`UPDATE hookline.secrets SET key_tag = $3, sealed = $4, tries = 0`+where,
		row.owner, string(row.kind), ring.Tag(), ring.Seal(plain, name))
	if err != nil {
		return err
	}
	if failure == nil {
		counts.Reencrypted++
		return nil
	}
	t.store.log.Warn("a secret could not be moved to the new key; it will be tried again", "secret", name, "error", failure)
	counts.FailedTransient++
	return t.exec(`UPDATE hookline.secrets SET tries = tries + 1`+where, row.owner, string(row.kind))
}

// try runs a statement whose failure need not end the transaction. Err is set if it did.
func (t *tx) try(statement string, args ...any) (failure, err error) {
	if err := t.exec(`SAVEPOINT attempt`); err != nil {
		return nil, err
	}
	if failure = t.exec(statement, args...); failure != nil {
		if t.exec(`ROLLBACK TO attempt`) != nil {
			return failure, failure
		}
	}
	return failure, t.exec(`RELEASE attempt`)
}

func skippedCount(counts *resource.Reencryption, kind secretKind) *int {
	switch kind {
	case secretSigning, secretCredentials:
		return &counts.WebhooksSkipped
	case secretCallback:
		return &counts.OrgCallbackSecretsSkipped
	default:
		return &counts.GrantsSkipped
	}
}

// Unreadable lists what has secrets that were set aside and have not been replaced.
func (s *Store) Unreadable(ctx context.Context, paging resource.Paging) (resource.Page[resource.Unreadable], error) {
	type row struct {
		resource.Unreadable
		kinds string
	}
	page, err := list(s.read(ctx), paging,
		func(r *row) []any { return []any{&r.Workspace, &r.ID, &r.kinds} },
		func(r *row, owner int64) {
			r.Secrets = slices.Sorted(strings.SplitSeq(r.kinds, " "))
			switch secretKind(r.Secrets[0]) {
			case secretSigning, secretCredentials:
				r.Type = "endpoint"
			case secretAuthenticator:
				r.Type = "member"
			case secretCallback:
				r.Type, r.ID = "workspace", r.Workspace
			case secretCallbackURL:
				r.Type, r.ID = "event", webhook.EventID.Format(owner)
			case secretSource:
				r.Type = "source"
			}
		},
		`SELECT s.owner, w.public_id, coalesce(e.public_id, m.public_id, i.public_id, ''), string_agg(s.kind, ' ')
			FROM hookline.secrets s
			JOIN hookline.workspaces w ON w.id = s.workspace AND w.deleted_at = 0
			LEFT JOIN hookline.endpoints e ON e.id = s.owner
			LEFT JOIN hookline.members m ON m.id = s.owner
			LEFT JOIN hookline.sources i ON i.id = s.owner
			WHERE unreadable AND s.owner < $1 GROUP BY 1, 2, 3 ORDER BY 1 DESC LIMIT $2`)
	return MapPage(page, func(r row) resource.Unreadable { return r.Unreadable }), err
}
