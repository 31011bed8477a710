package history

import (
	"context"
	"strconv"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// maxOutboxCount is where counting stops, to stay quick.
const maxOutboxCount = 100_000

// OutboxBacklog counts the outbox's rows that wait, up to a limit.
func (r *Reader) OutboxBacklog(ctx context.Context) (webhook.OutboxBacklog, error) {
	var backlog webhook.OutboxBacklog
	var oldest time.Time
	err := r.db.Read(ctx).Query(`SELECT count(*), min(created_at)
		FROM (SELECT created_at FROM hookline.outbox WHERE refused_at = 0 ORDER BY id LIMIT $1) counted`,
		maxOutboxCount).Scan(&backlog.Waiting, &oldest)
	backlog.Capped = backlog.Waiting == maxOutboxCount
	if !oldest.IsZero() {
		backlog.OldestAt = new(webhook.Shown(oldest))
	}
	return backlog, err
}

// RefusedEvents lists the outbox's rows that failed validation.
func (r *Reader) RefusedEvents(ctx context.Context, paging webhook.Paging) (webhook.Page[webhook.RefusedEvent], error) {
	return sqldb.List(r.db.Read(ctx), paging,
		func(e *webhook.RefusedEvent) []any {
			return []any{&e.Workspace, &e.Type, &e.Subject, &e.IdempotencyKey, &e.CallbackURL, &e.Data, &e.Size,
				&e.Code, &e.Cause, &e.CreatedAt, &e.RefusedAt, &e.Intake}
		},
		func(e *webhook.RefusedEvent, id int64) {
			e.ID = strconv.FormatInt(id, 10)
			e.CreatedAt = webhook.Shown(e.CreatedAt)
			e.RefusedAt = webhook.Shown(e.RefusedAt)
			e.Subject = webhook.Nullable(*e.Subject)
			e.IdempotencyKey = webhook.Nullable(*e.IdempotencyKey)
			e.CallbackURL = webhook.Nullable(*e.CallbackURL)
			e.Intake = webhook.Nullable(*e.Intake)
		},
		`SELECT id, `+store.OutboxNames+`, substr(callback_url, 1, 8192), coalesce(substr(data, 1, 4096), data), length(data),
				code, cause, created_at, refused_at, intake
			FROM hookline.outbox WHERE refused_at > 0 AND id < $1 ORDER BY id DESC LIMIT $2`)
}
