package store

import (
	"context"
	"time"

	"github.com/hookline/hookline/resource"
)

// Backlog counts unfinished deliveries, up to a limit for each state.
func (s *Store) Backlog(ctx context.Context, limit int64) (b resource.Backlog, err error) {
	const index = `hookline.deliveries /*sqlite: INDEXED BY deliveries_by_status_anywhere */`
	count := func(statuses string) string {
		return `(SELECT count(*) FROM (SELECT 1 FROM ` + index + ` WHERE status IN (` + statuses + `) AND ` + filedQueued + ` LIMIT $1) counted)`
	}
	// A due retry that nobody has taken up shows in its lane.
	var pendingSince, laneSince time.Time
	err = s.readLog(ctx).row(`SELECT `+count(`'pending', 'sending'`)+`, `+count(`'retrying'`)+`,
		(SELECT due_at FROM `+index+` WHERE status = 'pending' AND `+filedQueued+` ORDER BY id LIMIT 1),
		(SELECT min(due_at) FROM hookline.lanes WHERE due_at > 0 AND due_at <= $2)`,
		limit, s.Now()).scan(&b.Pending, &b.Retrying, instant{&pendingSince}, instant{&laneSince})
	for _, since := range []time.Time{pendingSince, laneSince} {
		if !since.IsZero() && (b.OldestDueAt == nil || since.Before(*b.OldestDueAt)) {
			b.OldestDueAt = new(shown(since))
		}
	}
	b.Capped = max(b.Pending, b.Retrying) == limit
	return b, err
}

// FailingEndpoints lists the endpoints that have been failing for longest.
func (s *Store) FailingEndpoints(ctx context.Context, limit int) ([]resource.FailingEndpoint, error) {
	// Not joins, for which PostgreSQL with stale statistics reads every endpoint.
	return collect(s.read(ctx).rows(`SELECT workspace_id, endpoint_id, failing_since / 1000 * 1000 FROM (SELECT failing_since,
				(SELECT public_id FROM hookline.workspaces WHERE id = l.workspace AND deleted_at = 0) AS workspace_id,
				(SELECT public_id FROM hookline.endpoints WHERE id = l.id AND deleted_at = 0) AS endpoint_id
			FROM hookline.lanes l WHERE failing_since > 0) failing
		WHERE workspace_id IS NOT NULL AND endpoint_id IS NOT NULL ORDER BY failing_since LIMIT $1`, limit),
		func(f *resource.FailingEndpoint) []any {
			return []any{&f.WorkspaceID, &f.EndpointID, instant{&f.FailingSince}}
		})
}

// Nodes returns how many servers are taking work.
func (s *Store) Nodes() int { return int(s.node.membership.Load().size) }
