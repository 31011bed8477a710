package history

import (
	"context"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// The failing endpoints share countedWaiting, which is how many of their deliveries are counted.
const (
	countedWaiting = 500_000
	leastEach      = 10
	mostEach       = 10_000
)

// retryingSince selects when the first of a lane's retrying events first failed, or NULL. The lane is l.
var retryingSince = `(SELECT (SELECT started_at + duration_ns / 1000 FROM hookline.attempts WHERE delivery = d.id AND number = 1)
	FROM (SELECT id, attempts, kind, position ` + inLane("l.id", "retrying") + ` ORDER BY position LIMIT 5) d
	WHERE attempts > 0 AND kind = 'event' ORDER BY position LIMIT 1)`

// troubled selects the lanes that are failing or whose endpoint was disabled for it, each with the time since when.
// One success, even a test's, closes a failure window, so a delivery that has been retrying for longer dates the outage.
// The two seconds allow for the time between an attempt's end and the commit that opens the window.
var troubled = `SELECT id, coalesce((SELECT at FROM (SELECT ` + retryingSince + ` AS at) retrying
				WHERE at < l.failing_since - 2000000), failing_since) AS since
		FROM hookline.lanes l WHERE failing_since > 0
	UNION ALL SELECT id, coalesce((SELECT outage_since FROM hookline.lanes WHERE id = e.id AND outage_since > 0), updated_at)
		FROM hookline.endpoints e WHERE deleted_at = 0
			AND disabled_reason NOT IN ('', '` + webhook.DisabledByHand + `', '` + webhook.DisabledByMemberRemoval + `')`

// timedLanes selects each lane that has a delivery which is retrying or being sent, and then NULL.
// It skips through an index from one lane to the next, so its cost does not grow with their backlogs.
const timedLanes = `WITH RECURSIVE timed (id) AS (
		SELECT (SELECT lane ` + timedRows + ` ORDER BY lane LIMIT 1)
		UNION ALL SELECT (SELECT lane ` + timedRows + ` AND lane > timed.id ORDER BY lane LIMIT 1) FROM timed WHERE timed.id IS NOT NULL)
	SELECT id FROM timed`

const timedRows = `FROM hookline.deliveries /*sqlite: INDEXED BY deliveries_timed */ WHERE status IN ('sending', 'retrying')`

// behind selects the lanes whose last attempt succeeded while earlier events still wait for a retry.
var behind = `SELECT id, since FROM (SELECT l.id, ` + retryingSince + ` AS since FROM (` + timedLanes + `) l
	WHERE (SELECT failing_since FROM hookline.lanes WHERE id = l.id) = 0) well WHERE since IS NOT NULL`

// recentFailure selects the cause and message of a failure in the lane l, for parseFailure.
// Deliveries that are queued, dropped or cancelled have been tried only if they were at the front.
var recentFailure = `coalesce(` + strings.Join([]string{tried("retrying", "DESC"), tried("sending", "ASC"),
	tried("failed", "DESC"), tried("pending", "ASC"), tried("dropped", "ASC"), tried("cancelled", "ASC")}, ", ") + `, '')`

func parseFailure(failure string) (_ webhook.Cause, message string) {
	cause, message, found := strings.Cut(failure, " ")
	if !found {
		return webhook.CauseUnknown, ""
	}
	return webhook.Cause(cause), message
}

// RecentFailure returns the message of a recent failure in a lane, or "".
func (r *Reader) RecentFailure(ctx context.Context, lane webhook.LaneID) (string, error) {
	var failure string
	err := r.counted(ctx).Query(`SELECT `+recentFailure+` FROM hookline.lanes l WHERE l.id = $1`, lane).Scan(&failure)
	_, message := parseFailure(failure)
	return message, sqldb.OrNotFound(err, "endpoint")
}

// FailingEndpoints lists every endpoint that is failing or was disabled for it, the longest failing first.
func (r *Reader) FailingEndpoints(ctx context.Context) ([]webhook.FailingEndpoint, error) {
	var failing int64
	if err := r.counted(ctx).Query(`SELECT count(*) FROM hookline.lanes WHERE failing_since > 0`).Scan(&failing); err != nil {
		return nil, err
	}
	return r.describeLanes(ctx, troubled, min(max(countedWaiting/max(failing, 1), leastEach), mostEach))
}

// BehindEndpoints lists every endpoint that is no longer failing but has events that wait for a retry, the longest first.
func (r *Reader) BehindEndpoints(ctx context.Context) ([]webhook.FailingEndpoint, error) {
	all, err := r.describeLanes(ctx, behind, leastEach)
	return slices.DeleteFunc(all, func(f webhook.FailingEndpoint) bool { return f.Disabled }), err
}

// describeLanes takes a query for lanes and their times, and how many waiting deliveries to count in each.
func (r *Reader) describeLanes(ctx context.Context, lanes string, each int64) (all []webhook.FailingEndpoint, _ error) {
	// This leaves PostgreSQL no order to choose. With stale statistics it would list the troubled again for each endpoint.
	err := r.counted(ctx).Query(`SELECT l.id, w.public_id, e.url, e.disabled_reason <> '', l.since / 1000 * 1000, `+recentFailure+`,
			e.settings,
			(SELECT count(*) FROM (SELECT 1 FROM hookline.deliveries /*sqlite: INDEXED BY deliveries_queue */
				WHERE lane = l.id AND status IN ('pending', 'sending', 'retrying') AND `+store.Undelivered+` LIMIT $1) counted)
		FROM (`+lanes+`) l
		/*sqlite: JOIN hookline.endpoints e ON e.id = l.id + 0 JOIN hookline.workspaces w ON w.id = e.workspace + 0 */
		/*postgres: , LATERAL (SELECT * FROM hookline.endpoints WHERE id = l.id OFFSET 0) e,
			LATERAL (SELECT * FROM hookline.workspaces WHERE id = e.workspace OFFSET 0) w */
		WHERE e.deleted_at + 0 = 0 AND w.deleted_at + 0 = 0 ORDER BY 5, 1`, each).Each(func(row sqldb.Row) error {
		var f webhook.FailingEndpoint
		var e webhook.Endpoint
		var failure string
		err := row.Scan(&f.Lane, &f.WorkspaceID, &e.URL, &f.Disabled, &f.Since, &failure, sqldb.FromJSON(&e.Settings), &f.Waiting)
		f.Host = e.Host()
		f.Cause, f.Message = parseFailure(failure)
		f.Capped = f.Waiting == each
		all = append(all, f)
		return err
	})
	return all, err
}

// tried selects the cause and message of a failed attempt, from the few deliveries of a status at one end of a lane, l.
func tried(status, direction string) string {
	return `(SELECT (SELECT cause || ' ' || message FROM hookline.attempts WHERE delivery = d.id AND number = d.attempts)
		FROM (SELECT id, attempts, kind, position ` + inLane("l.id", status) + ` ORDER BY position ` + direction + ` LIMIT 5) d
		WHERE attempts > 0 AND kind = 'event' ORDER BY position ` + direction + ` LIMIT 1)`
}

// inLane is the FROM and WHERE of a query on a lane's deliveries of one status, other than delivered.
func inLane(lane, status string) string {
	return `FROM hookline.deliveries /*sqlite: INDEXED BY deliveries_queue */
		WHERE lane = ` + lane + ` AND status = '` + status + `' AND ` + store.Undelivered
}
