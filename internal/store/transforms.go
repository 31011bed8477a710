package store

import (
	"context"
	"fmt"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

var insertTransforms = sqldb.BulkInsert("hookline.transforms", "lane bigint, id bigint, expression text",
	"ON CONFLICT DO NOTHING")

var updateTransformErrors = sqldb.BulkUpdate("hookline.lanes", "id bigint, message text",
	"transform_error = r.message", "t.id = r.id")

// transformToSendAgain is the transform of a delivery, d, that a person sends again. One whose transform failed
// has never had a body, so it can take the endpoint's present transform, and still no body ever changes.
const transformToSendAgain = `CASE WHEN d.cause = '` + string(webhook.CauseTransform) + `'
	THEN coalesce((SELECT transform FROM hookline.endpoints WHERE id = d.lane), d.transform) ELSE d.transform END`

// TransformOf returns the text of a delivery's transform. Its endpoint, which is nil once deleted, usually has it still.
func (s *Store) TransformOf(ctx context.Context, e *webhook.Endpoint, d *webhook.Delivery) (string, error) {
	if e != nil && e.TransformID() == d.Transform {
		return e.Transform, nil
	}
	key := CacheKey{Kind: "transform", ID: fmt.Sprint(int64(d.Lane), d.Transform)}
	return Cached(ctx, s, key, func(c sqldb.Conn) (text string, _ error) {
		query := c.Query(`SELECT expression FROM hookline.transforms WHERE lane = $1 AND id = $2`, d.Lane, d.Transform)
		if err := query.Scan(&text); err != nil {
			return "", fmt.Errorf("read the transform of %s: %w", d.ID, err)
		}
		return text, nil
	})
}

// storedTransform is NULL for a delivery that has no transform, as most do not.
func storedTransform(d *webhook.Delivery) any {
	if d.Transform == 0 {
		return nil
	}
	return int64(d.Transform)
}
