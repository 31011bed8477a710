package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// MessageID returns what a broker's message is known by when it comes again. Producers reuse ids and brokers
// reuse offsets, so the time and the body are part of it. A redelivery changes neither.
func MessageID(brokersID string, stamp time.Time, body []byte) []byte {
	bodySum := sha256.Sum256(body)
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(bodySum[:], uint64(sqldb.Micros(stamp))), brokersID...))
	return append(neighbourhood(brokersID), sum[:16]...)
}

// MessageIdempotency makes a message that has no idempotency key happen once.
func (row *OutboxRow) MessageIdempotency() *Idempotency {
	// The id covers the body, so the fingerprint has nothing to add.
	return &Idempotency{ID: string(row.MessageID), Fingerprint: []byte{0}, Window: webhook.IdempotencyWindow}
}

// WorkspacesWithWaitingMessages returns those of some workspaces that have messages waiting in the outbox.
func (s *Store) WorkspacesWithWaitingMessages(ctx context.Context, workspaces []string) ([]string, error) {
	return sqldb.Column[string](s.db.ReadIndexed(ctx).Query(`SELECT value FROM `+givenNames+`
		WHERE (SELECT 1 FROM hookline.outbox WHERE workspace_id = value AND refused_at = 0 AND intake <> '' LIMIT 1) = 1`,
		workspaces))
}

// SetAside adds messages to the outbox, in order, where they wait for its relay.
func (s *Store) SetAside(ctx context.Context, rows []*OutboxRow) error {
	if len(rows) == 0 {
		return nil
	}
	return s.Write(ctx, func(t *Tx) error {
		t.addMessages(rows)
		return nil
	})
}

var insertMessages = sqldb.BulkInsert("hookline.outbox", `id bigint, created_at bigint, refused_at bigint, workspace bigint,
	workspace_id text, type text, subject text, idempotency_key text, callback_url text, code text, cause text, data bytea,
	intake text, message_id bytea, malformed boolean, labels text, deliver_at bigint`, "")

// addMessages adds the messages that the outbox does not hold already. Those with a refusal are added as refused.
// Two nodes that both find one missing both insert it, and the index makes the second start again.
func (t *Tx) addMessages(rows []*OutboxRow) {
	if len(rows) == 0 {
		return
	}
	held := map[string]bool{}
	ids := webhook.Map(rows, func(row *OutboxRow) []byte { return row.MessageID })
	for _, id := range sqldb.ColumnInTx[[]byte](t.Query(`SELECT message_id FROM hookline.outbox
		WHERE message_id = ANY($1::bytea[]) AND message_id IS NOT NULL`, ids)) {
		held[string(id)] = true
	}
	names := webhook.Map(rows, func(row *OutboxRow) string { return row.Workspace })
	query := t.Query(`SELECT public_id, id FROM hookline.workspaces WHERE public_id = ANY($1)`, names)
	workspaces, err := sqldb.Map[string](query, sqldb.Whole[webhook.WorkspaceID])
	t.Keep(err)
	for _, row := range rows {
		if !held[string(row.MessageID)] {
			held[string(row.MessageID)] = true
			t.addMessage(row, workspaces[row.Workspace])
		}
	}
}

// userinfoInJSON finds the passwords of URLs in text that need not be valid JSON.
var userinfoInJSON = regexp.MustCompile(`(:\\?/\\?/)[^\s"]*@`)

func (t *Tx) addMessage(row *OutboxRow, workspace webhook.WorkspaceID) {
	id := t.NewID()
	e := row.Event
	var refusedAt int64
	var code, cause string
	if row.Refusal != nil {
		refusedAt = sqldb.Micros(t.now)
		code = row.Refusal.Code
		cause = sqldb.Storable(row.Refusal.Detail)
	}
	if row.Malformed { // It can never be published, so no password in it is needed again.
		e.Data = userinfoInJSON.ReplaceAll(e.Data, []byte("${1}"+webhook.Mask+"@"))
	}
	masked := maskRawURL(e.CallbackURL)
	if masked != e.CallbackURL {
		t.addSecret(workspace, id, secretOutboxURL, e.CallbackURL)
	}
	if e.Data == nil {
		e.Data = []byte{}
	}
	t.Add(insertMessages, id, t.now, refusedAt, workspace, row.Workspace, e.Type, e.Subject, row.IdempotencyKey, masked,
		code, cause, e.Data, row.Intake, row.MessageID, row.Malformed, storedLabels(e.Labels), e.DeliverAt)
}

// keepRefused adds the messages that were refused on their way from a broker.
func (t *Tx) keepRefused(rows []*OutboxRow) {
	t.addMessages(slices.DeleteFunc(slices.Clone(rows), func(row *OutboxRow) bool { return row.ID != 0 || row.Refusal == nil }))
}
