package broadcasts

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// Spreading returns the unfinished broadcasts, oldest first.
func Spreading(ctx context.Context, s *store.Store, limit int) ([]webhook.Broadcast, error) {
	return read(s.DB().ReadIndexed(ctx), `finished_at = 0 ORDER BY id LIMIT $1`, limit)
}

// Recipient is a workspace that a broadcast has yet to reach.
type Recipient struct {
	ID       webhook.WorkspaceID
	PublicID string
}

// NextRecipients returns the workspaces whose turn is next.
func NextRecipients(ctx context.Context, s *store.Store, b webhook.Broadcast, operations string, limit int) ([]Recipient, error) {
	return sqldb.Collect(s.DB().ReadIndexed(ctx).Query(`SELECT id, public_id FROM hookline.workspaces
		WHERE `+audience+` AND id > $2 AND id <= $3 ORDER BY id LIMIT $4`, operations, b.Reached, b.Last, limit),
		func(r *Recipient) []any { return []any{&r.ID, &r.PublicID} })
}

// Turn is what a broadcast does in the next few workspaces, up to and including Reached.
type Turn struct {
	Reached      webhook.WorkspaceID
	Publications []*store.Publication
	Refusals     []webhook.BroadcastRefusal
}

// ErrOvertaken means that a broadcast has been cancelled, or that another node has taken the same turn.
var ErrOvertaken = errors.New("the broadcast is no longer as it was read")

var insertRefusals = sqldb.BulkInsert("hookline.broadcast_refusals", "broadcast bigint, workspace bigint, reason text", "")

// Save stores a turn's events together with the broadcast's new place, so each workspace gets it exactly once.
// It returns the broadcast as it now is.
func (turn Turn) Save(ctx context.Context, s *store.Store, b webhook.Broadcast) (after webhook.Broadcast, err error) {
	deliveries := 0
	for _, p := range turn.Publications {
		deliveries += len(p.Deliveries)
	}
	err = s.Write(ctx, func(t *store.Tx) error {
		status, finishedAt := webhook.BroadcastSpreading, time.Time{}
		if turn.Reached == b.Last {
			status, finishedAt = webhook.BroadcastDone, t.Now()
		}
		// This row may be locked before the lanes, since no transaction that holds a lane waits for it.
		saved := t.Exec(`UPDATE hookline.broadcasts SET reached = $3, published = published + $4, refused = refused + $5,
			deliveries = deliveries + $6, status = $7, finished_at = $8 WHERE id = $1 AND reached = $2 AND finished_at = 0`,
			b.ID, b.Reached, turn.Reached, len(turn.Publications), len(turn.Refusals), deliveries, status, sqldb.Micros(finishedAt))
		if saved == 0 && t.Err() == nil {
			return ErrOvertaken
		}
		if err := t.PublishShared(b.ID, turn.Publications); err != nil {
			return err
		}
		for _, r := range turn.Refusals {
			t.Add(insertRefusals, int64(b.ID), int64(r.Workspace), sqldb.Storable(r.Reason))
		}
		after, err = readOne(t.Conn, `id = $1`, b.ID)
		return err
	})
	return after, err
}
