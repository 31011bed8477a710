package store

import (
	"context"
	"reflect"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

var putEndpoints = sqldb.BulkInsert("hookline.endpoints", `id bigint, workspace bigint, public_id text, destination text, url text,
	profile text, disabled_reason text, paused boolean, ordering text, settings text, transform bigint, updated_at bigint`,
	`ON CONFLICT (id) DO UPDATE SET destination = excluded.destination, url = excluded.url, profile = excluded.profile,
		disabled_reason = excluded.disabled_reason, paused = excluded.paused, ordering = excluded.ordering,
		settings = excluded.settings, transform = excluded.transform, updated_at = excluded.updated_at`)

// PutEndpoint stores a new endpoint, or a changed copy of one of the workspace's.
// It may fail the transaction with [ErrStillDropping].
func (e *Edit) PutEndpoint(endpoint *webhook.Endpoint) {
	w := e.Workspace
	before := w.EndpointOf(endpoint.ID)
	if before == nil {
		before = &webhook.Endpoint{}
		e.Add(insertLanes, endpoint.ID, w.ID, 0)
	} else {
		e.adjustLane(before, endpoint)
	}
	w.Put(endpoint)
	e.revise(endpoint.ID)
	e.addEndpoint(w.ID, before, endpoint)
	e.Flush()
}

// addEndpoint gathers the rows of an endpoint and of its changed secrets. An unchanged
// secret is left alone, which keeps an unreadable one unreadable.
func (t *Tx) addEndpoint(workspace webhook.WorkspaceID, before, e *webhook.Endpoint) {
	if before.ID == 0 || e.Differs(before) { // A host that repeats its PUT must not make every ETag stale.
		e.UpdatedAt = webhook.NextEdit(e.UpdatedAt, t.now)
	}
	t.Add(putEndpoints, e.ID, workspace, e.PublicID, e.Destination, e.URL,
		e.Profile, e.DisabledReason, e.Paused, e.Ordering, sqldb.ToJSON(e.Settings), int64(e.TransformID()), e.UpdatedAt)
	if e.Transform != "" {
		t.Add(insertTransforms, e.ID, int64(e.TransformID()), e.Transform)
	}
	if t.store.notices {
		t.notice(workspace, e.ID, webhook.NoticeOfEdit(before, e))
	}
	replace := func(kind SecretKind, before, after any, wasEmpty, empty bool) {
		switch {
		case reflect.DeepEqual(before, after), wasEmpty && empty:
		case empty:
			t.DeleteSecret(int64(e.ID), kind)
		default:
			t.addSecret(workspace, int64(e.ID), kind, after)
		}
	}
	replace(SecretSigning, before.Signing, e.Signing, !before.Signing.Configured(), !e.Signing.Configured())
	replace(SecretCredentials, before.Credentials, e.Credentials, before.Credentials.Empty(), e.Credentials.Empty())
}

// adjustLane brings an endpoint's lane into line with an edit.
func (t *Tx) adjustLane(before, after *webhook.Endpoint) {
	lane := t.lockLane(after.ID)
	if lane.owner != 0 || !lane.dueAt.IsZero() {
		lane.wake(t.now) // What held it back may be gone.
	}
	if lane.health.DisablingStatus != 0 && after.Differs(before) {
		lane.health.Unwatch() // The edit may have mended what the receiver refused.
	}
	if before.Paused != after.Paused {
		t.endHold(lane.id)
		t.notePause(lane.id, after.Paused)
	}
	if before.Filter != after.Filter {
		t.Exec(`UPDATE hookline.lanes SET filter_error = '' WHERE id = $1`, lane.id)
	}
	if before.Transform != after.Transform {
		t.Exec(`UPDATE hookline.lanes SET transform_error = '' WHERE id = $1`, lane.id)
	}
	toFeed := after.FeedOnly() && !before.FeedOnly()
	if before.Disabled() == after.Disabled() && !toFeed {
		return
	}
	if more := t.closeLane(lane); more && before.Disabled() && !after.Disabled() {
		t.Keep(ErrStillDropping)
	}
}

// closeLane ends a lane's failure window, its replay round, its catch-ups and the first of its
// waiting deliveries. If there are more, its owner drops them in the background.
func (t *Tx) closeLane(lane *laneRow) (more bool) {
	lane.health.Clear()
	t.EndRound(lane.id)
	t.Exec(`DELETE FROM hookline.catch_ups WHERE lane = $1`, lane.id)
	if more = t.dropSome(lane.id, SweepSize); more {
		lane.wake(t.now)
	}
	return more
}

// DeleteEndpoint discards an endpoint's secrets and drops its waiting deliveries.
func (e *Edit) DeleteEndpoint(endpoint *webhook.Endpoint) {
	e.revise(endpoint.ID)
	e.closeLane(e.lockLane(endpoint.ID))
	e.notice(e.Workspace.ID, endpoint.ID, webhook.Notice{Type: webhook.TypeEndpointDeleted})
	e.Exec(`DELETE FROM hookline.secrets WHERE owner = $1`, endpoint.ID)
	e.Exec(`UPDATE hookline.endpoints SET deleted_at = $2, url = '' WHERE id = $1`, endpoint.ID, e.Now())
}

// Traffic is what an endpoint's deliveries have done to it.
type Traffic struct {
	LastSequence   int64
	FailingSince   time.Time
	FilterError    string
	TransformError string
}

// Traffic returns the state of some endpoints, by id.
func (s *Store) Traffic(ctx context.Context, endpoints ...*webhook.Endpoint) (map[webhook.LaneID]Traffic, error) {
	lanes := webhook.Map(endpoints, func(e *webhook.Endpoint) webhook.LaneID { return e.ID })
	return sqldb.Map[webhook.LaneID](
		s.db.Read(ctx).Query(`SELECT id, last_position, failing_since / 1000 * 1000, filter_error, transform_error
			FROM hookline.lanes WHERE id = ANY($1)`, lanes),
		func(t *Traffic) []any {
			return []any{&t.LastSequence, &t.FailingSince, &t.FilterError, &t.TransformError}
		})
}

// HasMember reports whether the workspace has a member with this id.
func (e *Edit) HasMember(id string) (found bool) {
	e.Keep(e.Query(`SELECT EXISTS (SELECT 1 FROM hookline.members WHERE workspace = $1 AND public_id = $2)`,
		e.Workspace.ID, id).Scan(&found))
	return found
}
