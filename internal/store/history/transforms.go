package history

import (
	"context"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// FailedTransforms returns the newest events whose deliveries in a lane stand failed because of their transform.
// It looks through only as many failed deliveries as a report of an outage does.
func (r *Reader) FailedTransforms(ctx context.Context, lane webhook.LaneID, limit int) ([]webhook.EventID, error) {
	return sqldb.Column[webhook.EventID](r.counted(ctx).Query(`SELECT DISTINCT event
		FROM (SELECT event, kind, cause `+inLane("$1", "failed")+` ORDER BY position DESC LIMIT $2) newest
		WHERE kind = 'event' AND cause = $3 ORDER BY event DESC LIMIT $4`, lane, outageRows, string(webhook.CauseTransform), limit))
}
