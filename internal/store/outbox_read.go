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
const outboxWorkspace = `substr(workspace_id, 1, 256) /*postgres: COLLATE "C" */`

// givenNames is a table of the texts in a query's first argument, in the column "value".
const givenNames = `/*postgres: unnest($1::text[]) value */ /*sqlite: (SELECT value FROM json_each($1)) */`

// OutboxWorkspaces lists the ids that waiting rows name, in order and beginning with from. Next is where the
// following page begins, or empty. It takes one step in an index for each id, however many rows that has.
func (s *Store) OutboxWorkspaces(ctx context.Context, from string) (ids []string, next string, err error) {
	const first = `SELECT ` + outboxWorkspace + ` FROM hookline.outbox WHERE refused_at = 0 AND ` + outboxWorkspace
	ids, err = sqldb.Column[string](s.db.ReadIndexed(ctx).Query(`WITH RECURSIVE named (name) AS (
			SELECT (`+first+` >= $1 ORDER BY 1 LIMIT 1)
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
	const oldest = `(SELECT id FROM hookline.outbox /*sqlite: INDEXED BY outbox_waiting_by_workspace */
		WHERE refused_at = 0 AND ` + outboxWorkspace + ` BETWEEN value AND value ORDER BY ` + outboxWorkspace + `, id LIMIT $4)`
	query := s.db.ReadIndexed(ctx).Query(`SELECT id, `+OutboxNames+`, substr(callback_url, 1, $3), substr(data, 1, $2),
			(SELECT sealed FROM hookline.secrets WHERE callback_url <> '' AND owner = id AND kind = $6),
			intake, message_id, substr(labels, 1, $8), deliver_at, malformed, code, cause
		FROM (SELECT id AS chosen, sum(size) OVER (ORDER BY place, size > $7, id) - size AS ahead
			FROM (SELECT id, length(data) AS size, row_number() OVER (PARTITION BY value ORDER BY id) AS place
				FROM `+givenNames+` CROSS JOIN hookline.outbox
				WHERE id /*postgres: = ANY(ARRAY */ /*sqlite: IN */ `+oldest+` /*postgres: ) */) placed
		) measured CROSS JOIN hookline.outbox WHERE id = chosen AND ahead < $5 ORDER BY id`,
		workspaces, maxData+1, maxURL+1, maxOutboxRows/len(workspaces), maxOutboxBytes, secretOutboxURL,
		maxOutboxBytes/maxOutboxWorkspaces, maxOutboxLabels)
	err = query.Each(func(rows sqldb.Row) error {
		row := &OutboxRow{}
		e := &row.Event
		var labels string
		var sealed []byte
		var earlier webhook.Problem
		err := rows.Scan(&row.ID, &row.Workspace, &e.Type, &e.Subject, &row.IdempotencyKey, &e.CallbackURL, &e.Data, &sealed,
			&row.Intake, &row.MessageID, &labels, &e.DeliverAt, &row.Malformed, &earlier.Code, &earlier.Detail)
		if ScanLabels(&e.Labels).Scan(labels) != nil {
			row.Refusal, _ = webhook.ProblemOf(webhook.Invalid("",
				"uid, tags or channels is too long, or an array has more than one dimension"))
		}
		if row.Malformed {
			row.Refusal = &earlier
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
