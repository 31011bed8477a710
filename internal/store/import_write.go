package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

var (
	importWorkspaces = sqldb.BulkInsert("hookline.workspaces",
		"id bigint, public_id text, name text, profile text, endpoint_limit bigint, publish_limit bigint, allowed_networks text, "+
			"self_service boolean, uid text, metadata text, rate_limit bigint, external_id text", "")
	importRecords = sqldb.BulkInsert("hookline.imports",
		"workspace bigint, endpoint_id text, lane bigint, stamp bigint, position bigint, held boolean, missing text",
		`ON CONFLICT (workspace, endpoint_id) DO UPDATE SET
			lane = excluded.lane, stamp = excluded.stamp, position = excluded.position, held = excluded.held,
			missing = excluded.missing`)
)

// write gathers the rows of what is new. What exists already is changed as any edit would change it.
func (in *Import) write() {
	t := in.tx
	for _, w := range in.workspaces {
		t.importWorkspace(w)
		for id, h := range w.endpoints {
			t.importEndpoint(w, id, h)
		}
	}
	if len(t.changes) > 1 { // One row in the list of changes does for hundreds.
		t.changes = []CacheKey{workspaceKey("")}
	}
	t.Changed(DirectoryKey)
}

func (t *Tx) importWorkspace(w *ImportedWorkspace) {
	if stamp := settingsStamp(w.Workspace); !w.Changed && stamp != w.stamp {
		t.Add(importRecords, w.ID, "", 0, stamp, 0, false, "")
	}
	changes := webhook.Diff(w.stored.State(), w.State())
	switch created, updated := w.Outcome(); {
	case created:
		t.Add(importWorkspaces, w.ID, w.PublicID, w.Name, w.Profile, w.EndpointLimit, w.PublishLimit, sqldb.ToJSON(w.Networks),
			w.SelfService, w.UID, sqldb.ToJSON(w.Metadata), w.RateLimit, w.ExternalID)
	case updated:
		w.EditedAt = webhook.NextEdit(w.UpdatedAt(), t.now)
		(&Edit{t, w.Workspace}).SaveWorkspace()
	default:
		return
	}
	t.AuditIn(w.ID, "workspace.imported", w.PublicID, changes...)
	if w.CallbackSigning.Secret != "" && (w.stored == nil || !w.stored.CallbackSigning.Configured()) {
		t.addSecret(w.ID, int64(w.ID), SecretCallback, w.CallbackSigning)
	}
}

func (t *Tx) importEndpoint(w *ImportedWorkspace, id string, h *ImportedEndpoint) {
	lane := t.ledger[h.lane]
	e := h.edited
	renumbered := lane != nil && lane.lastPosition != h.Last
	var changes []webhook.FieldChange
	switch {
	case e == nil && !renumbered && slices.Equal(h.Missing, cmp.Or(w.earlier[id], &ImportedEndpoint{}).Missing):
		return
	case lane == nil:
		changes = webhook.Diff(nil, e.State())
		t.Add(insertLanes, e.ID, w.ID, h.Last)
		t.addEndpoint(w.ID, &webhook.Endpoint{}, e)
		if w.stored != nil { // No node has cached a workspace that did not exist.
			t.revise(e.ID)
		}
	case e != nil:
		changes = webhook.Diff(w.stored.EndpointOf(e.ID).State(), e.State())
		(&Edit{t, w.stored}).PutEndpoint(e)
	}
	if renumbered {
		was, is := webhook.State{"last_sequence": lane.lastPosition}, webhook.State{"last_sequence": h.Last}
		changes = append(changes, webhook.Diff(was, is)...)
		lane.lastPosition = h.Last
	}
	if e != nil {
		h.stamp = sqldb.Micros(e.UpdatedAt)
	}
	t.Add(importRecords, w.ID, id, h.lane, h.stamp, h.Inherited, h.Held, joinMissing(h.Missing))
	t.AuditIn(w.ID, "endpoint.imported", id, changes...)
}

const releaseSize = 500

// ReleaseImport resumes a batch of the endpoints that imports are holding, other than incomplete ones.
func (s *Store) ReleaseImport(ctx context.Context, actor string) (released int, more bool, err error) {
	err = s.Transact(ctx, actor, func(t *Tx) error {
		workspaces, err := sqldb.Map[webhook.LaneID](
			t.Query(`SELECT lane, workspace FROM hookline.imports WHERE held AND missing = '' ORDER BY lane LIMIT $1`, releaseSize),
			sqldb.Whole[webhook.WorkspaceID])
		lanes := slices.Collect(maps.Keys(workspaces))
		if err != nil || len(lanes) == 0 {
			return err
		}
		t.lockWorkspaces(slices.Collect(maps.Values(workspaces))...)
		t.LockLanes(lanes...)
		released = t.resumeHeld(lanes)
		more = len(lanes) == releaseSize
		return nil
	})
	return released, more, err
}

func (t *Tx) resumeHeld(lanes []webhook.LaneID) int {
	type endpoint struct {
		id        webhook.LaneID
		workspace webhook.WorkspaceID
		publicID  string
	}
	// Not a join, which PostgreSQL plans badly for tables that have only just been filled.
	held := sqldb.ColumnInTx[webhook.LaneID](t.Query(`UPDATE hookline.imports SET held = FALSE
		WHERE held AND lane = ANY($1) RETURNING lane`, lanes))
	resumed, err := sqldb.Collect(t.Query(`UPDATE hookline.endpoints SET paused = FALSE, updated_at = $2
		WHERE id = ANY($1) AND paused AND deleted_at = 0 RETURNING id, workspace, public_id`, held, webhook.Shown(t.now)),
		func(e *endpoint) []any { return []any{&e.id, &e.workspace, &e.publicID} })
	t.Keep(err)
	changes := webhook.Diff(webhook.State{"paused": true}, webhook.State{"paused": false})
	for _, e := range resumed {
		if lane := t.ledger[e.id]; lane != nil && (lane.owner != 0 || !lane.dueAt.IsZero()) {
			lane.wake(t.now)
		}
		t.AuditIn(e.workspace, "endpoint.released", e.publicID, changes...)
		t.notice(e.workspace, e.id, webhook.Notice{Type: webhook.TypeEndpointUpdated, Changed: []string{"paused"}})
	}
	t.endPauses(held...)
	t.revise(held...)
	return len(resumed)
}

// endHold takes an endpoint out of an import's hands, once someone else has paused or resumed it.
func (t *Tx) endHold(lane webhook.LaneID) {
	t.Exec(`UPDATE hookline.imports SET held = FALSE WHERE held AND lane = $1`, lane)
}
