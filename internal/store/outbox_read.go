package store

import (
	"context"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// The most that is read from the outbox at once.
const (
	maxOutboxWorkspaces = 200
	maxOutboxRows       = 1000
	maxOutboxBytes      = 4 << 20
)

// maxOutboxLabels is more characters than valid labels can take as JSON.
const maxOutboxLabels = 8 << 10

// outboxWorkspace is the expression in the index outbox_waiting_by_workspace.
const outboxWorkspace = `substr(workspace_id, 1, 256) COLLATE "C"`

// OutboxWorkspaces lists the ids that waiting rows name, in order and beginning with from. Next is where the
// following page begins, or empty. It takes one step in an index for each id, however many rows that has.
func (s *Store) OutboxWorkspaces(ctx context.Context, from string) (ids []string, next string, err error) {
	const first = `SELECT ` + outboxWorkspace + ` FROM hookline.outbox WHERE refused_at = 0 AND ` + outboxWorkspace
	ids, err = sqldb.Column[string](s.db.ReadIndexed(ctx).Query(`WITH RECURSIVE named (name) AS (
			(`+first+` >= $1 ORDER BY 1 LIMIT 1)
			UNION ALL SELECT (`+first+` > name ORDER BY 1 LIMIT 1) FROM named WHERE name IS NOT NULL
		) SELECT name FROM named WHERE name IS NOT NULL LIMIT $2`, from, maxOutboxWorkspaces+1))
	if len(ids) > maxOutboxWorkspaces {
		return ids[:maxOutboxWorkspaces], ids[maxOutboxWorkspaces], err
	}
	return ids, "", err
}

// Outbox returns the oldest waiting rows of each of some workspaces, in order. Past the limit on
// bytes, every workspace's first row goes before any second one. Rows so small that one of each workspace's
// would fit go first, and then the oldest, so that neither size can keep the other out.
// Data and URLs are cut one byte past their limits.
//
// Ids commit out of order, so it always starts from the lowest. A transaction's
// rows appear together, and so each comes after all that preceded it there.
func (s *Store) Outbox(ctx context.Context, workspaces []string, maxData, maxURL int) (waiting []*OutboxRow, err error) {
	// The range and the order name the whole index, or PostgreSQL might walk all waiting rows by id instead.
	query := s.db.ReadIndexed(ctx).Query(`SELECT id, `+OutboxNames+`, substr(callback_url, 1, $3), substr(data, 1, $2),
			substr(labels, 1, $8), deliver_at,
			(SELECT sealed FROM hookline.secrets WHERE callback_url <> '' AND owner = id AND kind = $6)
		FROM (SELECT *, sum(length(data)) OVER (ORDER BY place, length(data) > $7, id) - length(data) AS ahead
			FROM unnest($1::text[]) name, LATERAL (SELECT *, row_number() OVER (ORDER BY id) AS place FROM (
				SELECT * FROM hookline.outbox WHERE refused_at = 0 AND `+outboxWorkspace+` BETWEEN name AND name
				ORDER BY `+outboxWorkspace+`, id LIMIT $4) oldest) placed
		) measured WHERE ahead < $5 ORDER BY id`,
		workspaces, maxData+1, maxURL+1, maxOutboxRows/len(workspaces), maxOutboxBytes, secretOutboxURL,
		maxOutboxBytes/maxOutboxWorkspaces, maxOutboxLabels)
	err = query.Each(func(rows sqldb.Row) error {
		row := &OutboxRow{}
		e := &row.Event
		var labels string
		var sealed []byte
		err := rows.Scan(&row.ID, &row.Workspace, &e.Type, &e.Subject, &row.IdempotencyKey, &e.CallbackURL, &e.Data,
			&labels, &e.DeliverAt, &sealed)
		if ScanLabels(&e.Labels).Scan(labels) != nil {
			row.Refusal, _ = webhook.ProblemOf(webhook.Invalid("",
				"uid, tags or channels is too long, or an array has more than one dimension"))
		}
		row.sealed = sealed != nil
		if !s.OpenSecret(sealed, row.ID, secretOutboxURL, &e.CallbackURL) {
			row.Refusal, _ = webhook.ProblemOf(webhook.Invalid("callback_url",
				"its password cannot be decrypted with this server's keys"))
		}
		waiting = append(waiting, row)
		return err
	})
	return waiting, err
}
