package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// The outbox is read again soon after it held something, and less and less often after that.
	busyOutboxPause = 4 * time.Millisecond
	idleOutboxPause = 100 * time.Millisecond

	// relayRows is about the most that one transaction writes, as [store.Publication.Rows] counts.
	// The workspaces in a round divide it between them, but each gets at least one event.
	relayRows = 2000
	// crowdedRows is a workspace's most while others publish through the API. Their commits can
	// wait for the lanes that a relay has locked.
	crowdedRows = 128
	// prepareTime ends a workspace's turn early, so that slow DNS or costly filters hold up no other's rows.
	prepareTime = 50 * time.Millisecond
	// filterTime is how long one row's filters may hold up the relay. The endpoints' lanes run the rest.
	filterTime = 250 * time.Millisecond
	// stuckTime is the longest that a workspace is passed over, when its next row cannot be relayed just now.
	stuckTime = time.Second
)

// relayOutbox publishes what hosts have committed with the SQL function, and what intakes have set aside.
func (s *Service) relayOutbox(ctx context.Context) {
	r := s.newRelay()
	for pause := busyOutboxPause; s.store.AwaitOutbox(ctx, pause); {
		pause = min(2*pause, idleOutboxPause)
		if r.round(ctx) {
			pause = busyOutboxPause
		}
	}
}

// relay works in rounds, in which each workspace that has rows gets one turn.
type relay struct {
	*Service
	// from is where the next round starts, if more workspaces have rows than fit in one.
	from string
	// restsUntil lists the workspaces that are passed over. Their rows wait in order, and others' go ahead.
	restsUntil map[string]time.Time
	// These keep trouble that lasts from filling the log.
	warnings, refusalWarnings rate.Sometimes

	// planned is the next transaction's rows, with their cost and the room that they hold.
	planned     []*store.OutboxRow
	plannedRows int
	releases    []func()
}

func (s *Service) newRelay() *relay {
	r := &relay{Service: s, restsUntil: map[string]time.Time{}}
	r.warnings.Interval = 10 * time.Second
	r.refusalWarnings.Interval = time.Second
	return r
}

// round reports whether there is reason to look again soon.
func (r *relay) round(ctx context.Context) (busy bool) {
	maps.DeleteFunc(r.restsUntil, func(_ string, until time.Time) bool { return time.Now().After(until) })
	workspaces, next, err := r.store.OutboxWorkspaces(ctx, r.from)
	if err != nil {
		r.warn(ctx, err)
		return false
	}
	r.from = next
	contested := len(workspaces) > 1
	r.store.Preload(ctx, workspaces)
	workspaces = slices.DeleteFunc(workspaces, func(id string) bool { return r.resting(id) || !r.isHomeOf(ctx, id) })
	if len(workspaces) == 0 {
		return next != ""
	}
	rows, err := r.store.Outbox(ctx, workspaces, int(r.config.MaxEventSize), int(r.config.MaxURLSize))
	if err != nil {
		r.warn(ctx, err)
		return false
	}
	r.takeTurns(ctx, byWorkspace(rows), contested)
	return true
}

func byWorkspace(rows []*store.OutboxRow) map[string][]*store.OutboxRow {
	turns := map[string][]*store.OutboxRow{}
	for _, row := range rows {
		turns[row.Workspace] = append(turns[row.Workspace], row)
	}
	return turns
}

// takeTurns relays the first of each workspace's rows. Those with little waiting go first.
func (r *relay) takeTurns(ctx context.Context, turns map[string][]*store.OutboxRow, contested bool) {
	defer r.release() // A panic must not leak the room.
	fewerFirst := func(a, b []*store.OutboxRow) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a[0].Workspace, b[0].Workspace))
	}
	for _, rows := range slices.SortedFunc(maps.Values(turns), fewerFirst) {
		r.turn(ctx, rows, relayRows/len(turns), contested)
	}
	r.flush(ctx)
}

// isHomeOf reports whether this node is the one to relay a workspace's rows. That only saves work: it is safe for
// several to relay them at once. Rows for a workspace that does not exist are refused by the oldest node.
func (r *relay) isHomeOf(ctx context.Context, publicID string) bool {
	var id webhook.WorkspaceID
	if r.store.Nodes() > 1 {
		if w, err := r.store.Workspace(ctx, publicID); err == nil {
			id = w.ID
		}
	}
	return r.store.Home(id)
}

// turn plans one workspace's oldest rows, until they cost as much as its portion.
func (r *relay) turn(ctx context.Context, rows []*store.OutboxRow, portion int, contested bool) {
	began := time.Now()
	checked := guarded{}
	cost := 0
	for _, row := range rows {
		if err := r.plan(withFilterTime(refusable(ctx), filterTime), row, checked); err != nil {
			r.passOver(ctx, row.Workspace, err)
			return
		}
		r.planned = append(r.planned, row)
		if row.Refusal == nil {
			cost += row.Publication.Rows()
			r.plannedRows += row.Publication.Rows()
			if r.shares.Crowded(share.Tenant(row.Workspace)) {
				portion = min(portion, crowdedRows)
				contested = true
			}
		}
		if cost >= portion || time.Since(began) > prepareTime {
			break
		}
	}
	// One event can cost many portions. Its workspace then rests for as long as it took.
	overran := contested && (cost > 2*max(portion, crowdedRows) || time.Since(began) > prepareTime)
	if overran || r.plannedRows >= relayRows {
		r.flush(ctx)
	}
	if overran && !r.resting(rows[0].Workspace) {
		r.restsUntil[rows[0].Workspace] = time.Now().Add(time.Since(began))
	}
}

// plan gives a row its publication or its refusal. An error means that the row must wait.
func (r *relay) plan(ctx context.Context, row *store.OutboxRow, checked guarded) error {
	if row.Refusal != nil {
		return nil //nolint:nilerr // The row keeps its refusal.
	}
	p, err := r.prepareRow(ctx, row, checked)
	if err == nil {
		row.Publication = p
		r.limits.charge(p)
		return nil
	}
	problem, refused := errors.AsType[*resource.Problem](err)
	if !refused || problem.Status == http.StatusTooManyRequests || problem.Status >= http.StatusInternalServerError {
		return err
	}
	row.Refusal = problem
	return nil
}

// prepareRow does for a row all that the API does for an item of a batch, short of storing it.
func (r *relay) prepareRow(ctx context.Context, row *store.OutboxRow, checked guarded) (*store.Publication, error) {
	event := &row.Event
	if size := len(event.Data); size > 0 && size <= int(r.config.MaxEventSize) { // Other sizes are refused below.
		if err := webhook.CheckJSON(event.Data, r.config.MaxEventDepth, 0); err != nil {
			return nil, err
		}
	}
	scope, err := r.authorizeItem(ctx, auth.Operator, row.Workspace)
	if err != nil {
		return nil, err
	}
	if r.isOperations(scope.Workspace) {
		return nil, errOperationsOnly
	}
	release, err := r.room.takeFor(ctx, scope.Workspace, event, prepareTime)
	if err != nil {
		return nil, err
	}
	r.releases = append(r.releases, release)
	p, err := r.prepare(ctx, scope, new(*event), row.IdempotencyKey, checked) // The row keeps the event as it was given.
	if p != nil && p.Idempotency == nil && row.MessageID != nil {
		p.Idempotency = row.MessageIdempotency()
		err = r.unlessPublished(ctx, p, err)
	}
	if err == nil && event.CallbackURL != "" {
		err = r.ensureCallbackSecret(ctx, scope)
	}
	return p, err
}

// flush stores what is planned.
func (r *relay) flush(ctx context.Context) {
	stored := map[*store.OutboxRow]bool{}
	refused := 0
	for _, row := range r.relayApart(ctx, r.planned, map[string]bool{}) {
		if row.Refusal != nil {
			refused++
		} else if !row.Publication.Repeat {
			stored[row] = true
			r.telemetry.Published(len(row.Publication.Deliveries))
		}
	}
	for _, row := range r.planned {
		if row.Publication != nil && !stored[row] {
			r.limits.refund(row.Publication)
		}
	}
	if refused > 0 {
		r.refusalWarnings.Do(func() {
			r.log.Warn("events from the SQL function or an intake were refused; GET /v1/outbox/refused gives the causes",
				"count", refused)
		})
	}
	r.release()
}

func (r *relay) release() {
	for _, release := range r.releases {
		release()
	}
	r.releases = nil
	r.planned = nil
	r.plannedRows = 0
}

// relayApart returns the rows that it has dealt with. If they fail together while the database is well,
// it halves them until the one at fault stands alone. Only that one's workspace is then stuck.
// It also halves rows that make more deliveries than a batch may.
func (r *relay) relayApart(ctx context.Context, rows []*store.OutboxRow, stuck map[string]bool) []*store.OutboxRow {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row *store.OutboxRow) bool { return stuck[row.Workspace] })
	if len(rows) == 0 {
		return nil
	}
	if len(rows) == 1 || deliveriesOf(rows) <= r.config.MaxBatchDeliveries {
		relayed, err := r.store.Relay(ctx, rows)
		if err == nil {
			return relayed
		}
		if len(rows) == 1 || ctx.Err() != nil || r.store.Ready(ctx) != nil {
			for _, row := range rows {
				r.passOver(ctx, row.Workspace, err)
				stuck[row.Workspace] = true
			}
			return nil
		}
	}
	half := len(rows) / 2
	return append(r.relayApart(ctx, rows[:half], stuck), r.relayApart(ctx, rows[half:], stuck)...)
}

func deliveriesOf(rows []*store.OutboxRow) (deliveries int) {
	for _, row := range rows {
		if row.Refusal == nil {
			deliveries += len(row.Publication.Deliveries)
		}
	}
	return deliveries
}

func (r *relay) resting(workspace string) bool { return time.Now().Before(r.restsUntil[workspace]) }

func (r *relay) passOver(ctx context.Context, workspace string, err error) {
	wait := stuckTime
	if problem, ok := errors.AsType[*resource.Problem](err); ok && problem.Status == http.StatusTooManyRequests {
		wait = min(wait, problem.RetryAfter) // Being over a share is no trouble, and is counted as a refusal already.
	} else {
		r.warn(ctx, err)
	}
	r.restsUntil[workspace] = time.Now().Add(wait)
}

func (r *relay) warn(ctx context.Context, err error) {
	if ctx.Err() == nil {
		r.warnings.Do(func() { r.log.Warn("some events in the outbox must wait", "error", err) })
	}
}
