package store

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

// secretOutboxURL is the callback URL of a row that stays, if that holds a password.
const secretOutboxURL SecretKind = "outbox_url"

// OutboxRow is an event that a host has published with the SQL function, or through a broker.
type OutboxRow struct {
	// ID is 0 for a message that is on its way from a broker. It enters the table only if it is refused or must wait.
	ID             int64
	Workspace      string
	IdempotencyKey string
	// Event is as the host gave it: nothing is checked yet, and a password in its callback URL is not masked.
	Event webhook.Event
	// Before the row is relayed, it is given a Publication or a Refusal.
	Publication *Publication
	Refusal     *webhook.Problem
	// Relayed is set once it has been published or refused for good.
	Relayed bool

	// Intake and MessageID are set for a message from a broker.
	Intake    string
	MessageID []byte
	// Malformed is set if the message could not be read as an event. The event's data is then the whole message.
	Malformed bool

	sealed bool // its callback URL is among the secrets
}

// OutboxNames selects a row's short texts, cut just past their limit: a host can store any amount.
const OutboxNames = `substr(workspace_id, 1, 256), substr(type, 1, 256), substr(subject, 1, 256), substr(idempotency_key, 1, 256)`

// AwaitOutbox waits for a pause, and then until this node can work. It returns false when ctx ends.
func (s *Store) AwaitOutbox(ctx context.Context, pause time.Duration) bool {
	for ; wake.Sleep(ctx, pause); pause = pollInterval {
		if s.Current() {
			return true
		}
	}
	return false
}

// Relay stores the rows' events and deletes the rows, or records their refusals,
// in one transaction. It returns those that no other node had dealt with first, unless it fails.
func (s *Store) Relay(ctx context.Context, rows []*OutboxRow) (relayed []*OutboxRow, err error) {
	var publications []*Publication
	deliveries := 0
	for _, row := range rows {
		if row.Refusal == nil {
			s.compress(ctx, row.Publication)
			publications = append(publications, row.Publication)
			deliveries += len(row.Publication.Deliveries)
		}
	}
	// Indexing later is cheaper, but makes a pause, which those who publish through the API would feel.
	deferIndexing := deliveries >= deferIndexingFrom && !s.writer.pacer.shares.Crowded(share.Operator)
	err = s.writeHolding(ctx, publications, func(t *Tx) []*Publication {
		t.deferIndexing = deferIndexing
		relayed = t.stillWaiting(rows)
		stored := t.publishRows(relayed)
		t.keepRefused(relayed)
		t.clearRows(relayed)
		return stored
	})
	if deferIndexing { // Even after an error, the commit may have happened.
		s.writer.shards[0].unindexed.add(deliveries)
	}
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		row.Relayed = true
	}
	return relayed, nil
}

// stillWaiting locks the rows. Two nodes that both relay a workspace both begin with its oldest, so its order is kept.
// It discards those that waited for a deleted workspace whose id another has taken, since they are not that one's.
func (t *Tx) stillWaiting(rows []*OutboxRow) []*OutboxRow {
	ids := webhook.Map(inTable(rows), func(row *OutboxRow) int64 { return row.ID })
	if len(ids) == 0 {
		return rows
	}
	query := t.Query(`SELECT id, workspace <> 0 AND workspace <> coalesce(
			(SELECT w.id FROM hookline.workspaces w WHERE w.public_id = o.workspace_id), workspace)
		FROM hookline.outbox o WHERE id = ANY($1) AND refused_at = 0 ORDER BY id FOR UPDATE`, ids)
	orphaned, err := sqldb.Map[int64](query, sqldb.Whole[bool])
	t.Keep(err)
	var waiting []*OutboxRow
	var orphans []int64
	for _, row := range rows {
		switch orphan, found := orphaned[row.ID]; {
		case orphan:
			orphans = append(orphans, row.ID)
		case found, row.ID == 0:
			waiting = append(waiting, row)
		}
	}
	if len(orphans) > 0 {
		t.DiscardOutboxRows(orphans)
	}
	return waiting
}

func inTable(rows []*OutboxRow) []*OutboxRow {
	return slices.DeleteFunc(slices.Clone(rows), func(row *OutboxRow) bool { return row.ID == 0 })
}

// publishRows makes each row a request of its own, so that one whose
// idempotency key conflicts is refused alone. It returns the publications that are new.
func (t *Tx) publishRows(rows []*OutboxRow) []*Publication {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row *OutboxRow) bool { return row.Refusal != nil || row.Publication.Repeat })
	requests := make([]*request, len(rows))
	for i, row := range rows {
		requests[i] = &request{publications: []*Publication{row.Publication}}
	}
	stored := t.lockAndPublish(requests)
	for i, r := range requests {
		var refused bool
		if rows[i].Refusal, refused = errors.AsType[*webhook.Problem](r.err); r.err != nil && !refused {
			t.Keep(r.err)
		}
	}
	return stored
}

// A row that waited for a workspace stays that one's if it is deleted meanwhile, so that the purge finds it.
var refuseRows = sqldb.BulkUpdate("hookline.outbox", "id bigint, refused_at bigint, code text, cause text",
	`refused_at = r.refused_at, code = r.code, cause = r.cause,
		workspace = coalesce((SELECT w.id FROM hookline.workspaces w WHERE w.public_id = t.workspace_id), t.workspace)`,
	"t.id = r.id")

func (t *Tx) clearRows(rows []*OutboxRow) {
	if rows = inTable(rows); len(rows) == 0 {
		return
	}
	var published []int64
	for _, row := range rows {
		if row.Refusal == nil {
			published = append(published, row.ID)
		} else {
			t.Add(refuseRows, row.ID, t.now, row.Refusal.Code, sqldb.Storable(row.Refusal.Detail))
		}
	}
	for _, row := range rows {
		t.keepPassword(row)
	}
	t.Exec(`DELETE FROM hookline.outbox WHERE id = ANY($1)`, published)
}

// keepPassword seals the callback URL of a row that stays, which the SQL
// function has no key to do, and discards it once the row goes.
func (t *Tx) keepPassword(row *OutboxRow) {
	if row.Refusal == nil && row.sealed {
		t.DeleteSecret(row.ID, secretOutboxURL)
		return
	}
	masked := maskRawURL(row.Event.CallbackURL)
	if row.Refusal == nil || row.sealed || masked == row.Event.CallbackURL {
		return
	}
	var workspace webhook.WorkspaceID
	t.Keep(t.Query(`UPDATE hookline.outbox SET callback_url = $2 WHERE id = $1 RETURNING workspace`, row.ID, masked).Scan(&workspace))
	t.PutSecret(workspace, row.ID, secretOutboxURL, row.Event.CallbackURL)
}

var rawUserinfo = regexp.MustCompile(`(?s)^(\s*\w+://)?.*@`)

// maskRawURL hides whatever may be a password in a URL that need not parse.
func maskRawURL(text string) string {
	return rawUserinfo.ReplaceAllString(text, "${1}"+webhook.Mask+"@")
}

// RetryRefused puts a refused row back among those that wait.
func (t *Tx) RetryRefused(id int64) {
	t.ExecOn("refused event", `UPDATE hookline.outbox SET refused_at = 0 WHERE id = $1 AND refused_at > 0`, id)
}

// DiscardRefused deletes a refused row.
func (t *Tx) DiscardRefused(id int64) {
	t.ExecOn("refused event", `DELETE FROM hookline.outbox WHERE id = $1 AND refused_at > 0`, id)
	t.DeleteSecret(id, secretOutboxURL)
}

// DiscardOutboxRows deletes rows, whether they wait or were refused, and returns how many there were.
func (t *Tx) DiscardOutboxRows(ids []int64) int {
	deleted := t.Exec(`DELETE FROM hookline.outbox WHERE id = ANY($1)`, ids)
	t.Exec(`DELETE FROM hookline.secrets WHERE owner = ANY($1) AND kind = $2`, ids, secretOutboxURL)
	return deleted
}
