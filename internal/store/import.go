package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// Import is a batch from another sender. It gathers in memory, where a dry run
// ends, and is then written a table at a time.
type Import struct {
	tx         *Tx
	workspaces map[string]*ImportedWorkspace
	names      map[string]*ImportedWorkspace // by the ids and uids that they have claimed
}

// ImportedWorkspace is a workspace as an import will leave it.
type ImportedWorkspace struct {
	*webhook.Workspace
	// Changed is set if its settings are not as an earlier import left them.
	Changed bool

	stored    *webhook.Workspace // nil for a new one
	stamp     int64
	earlier   map[string]*ImportedEndpoint // what past imports recorded, by id
	endpoints map[string]*ImportedEndpoint // what this one will
}

// ImportedEndpoint is what an import knows of an endpoint, beside its settings.
type ImportedEndpoint struct {
	// Changed is set if it was made, edited or deleted by other means than an import.
	Changed bool
	// Held is set while it is paused until the import is released.
	Held bool
	// Missing is what could not be copied. A release passes the endpoint by while it lacks any of it.
	Missing []string
	// Last is its newest sequence number, and Inherited the last that another sender used.
	Last, Inherited int64

	lane   webhook.LaneID
	stamp  int64
	edited *webhook.Endpoint
}

// ImportSubjects names what an import may change.
type ImportSubjects struct {
	Workspaces []string
	// Endpoints may be given with a single workspace, whose others the import must then leave alone.
	// A workspace that comes in many batches is thus not read and locked whole for each.
	Endpoints []string
}

// Import runs fn with its subjects held, and then stores what it did, unless this is a dry run.
func (s *Store) Import(ctx context.Context, actor string, subjects ImportSubjects, dryRun bool, fn func(*Import) error) error {
	if subjects.Endpoints != nil {
		_, _ = s.Workspace(ctx, subjects.Workspaces[0]) // This only fills the cache, which an edit then reads from.
	}
	return s.Transact(ctx, actor, func(t *Tx) error {
		in := &Import{tx: t, workspaces: map[string]*ImportedWorkspace{}, names: map[string]*ImportedWorkspace{}}
		if err := in.hold(subjects); err != nil {
			return err
		}
		if err := fn(in); err != nil || dryRun {
			return err
		}
		in.write()
		return nil
	})
}

func (in *Import) hold(subjects ImportSubjects) error {
	t := in.tx
	all, err := t.holdWorkspaces(subjects.Workspaces)
	if err != nil || len(all) == 0 {
		return err
	}
	named := map[string]bool{}
	for _, id := range subjects.Endpoints {
		named[id] = true
	}
	var ids []webhook.WorkspaceID
	var lanes []webhook.LaneID
	byID := map[webhook.WorkspaceID]*ImportedWorkspace{}
	for _, stored := range all {
		w := in.add(new(*stored))
		w.stored = stored
		w.Endpoints = slices.Clone(stored.Endpoints)
		byID[w.ID] = w
		ids = append(ids, w.ID)
		for _, e := range w.Endpoints {
			if subjects.Endpoints == nil || named[e.PublicID] {
				lanes = append(lanes, e.ID)
			}
		}
	}
	t.LockLanes(lanes...)
	where, args := `workspace = ANY($1)`, []any{ids}
	if subjects.Endpoints != nil { // The workspace's own record has an empty id.
		where, args = `workspace = $1 AND endpoint_id = ANY($2)`, []any{ids[0], append([]string{""}, subjects.Endpoints...)}
	}
	return t.Query(`SELECT workspace, endpoint_id, lane, stamp, position, held, missing FROM hookline.imports
		WHERE `+where, args...).Each(func(rows sqldb.Row) error {
		var id webhook.WorkspaceID
		var publicID, missing string
		e := &ImportedEndpoint{}
		if err := rows.Scan(&id, &publicID, &e.lane, &e.stamp, &e.Inherited, &e.Held, &missing); err != nil {
			return err
		}
		e.Missing = splitMissing(missing)
		if w := byID[id]; publicID == "" {
			w.stamp = e.stamp
			w.Changed = e.stamp != settingsStamp(w.Workspace)
		} else {
			w.earlier[publicID] = e
		}
		return nil
	})
}

// holdWorkspaces locks and reads those of some workspaces that exist.
func (t *Tx) holdWorkspaces(publicIDs []string) (map[string]*webhook.Workspace, error) {
	// Without the arithmetic, PostgreSQL would spare itself a sort by reading every workspace in order.
	found, err := sqldb.Column[string](t.Query(`SELECT public_id FROM hookline.workspaces
		WHERE public_id = ANY($1) ORDER BY id + 0 FOR UPDATE`, publicIDs))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if len(found) > 1 {
		return t.store.loadWorkspaces(t.Conn, found, nil)
	}
	edit, err := t.edit(`public_id = $1`, found[0])
	if err != nil {
		return nil, err
	}
	return map[string]*webhook.Workspace{found[0]: edit.Workspace}, nil
}

// settingsStamp changes with a workspace's own settings.
func settingsStamp(w *webhook.Workspace) int64 {
	sum := fnv.New64a()
	fmt.Fprintf(sum, "%q %q %d %v", w.Name, w.Profile, w.EndpointLimit, w.Networks)
	if w.PublishLimit > 0 { // Stamps that were stored without a limit must still match.
		fmt.Fprintf(sum, " %d", w.PublishLimit)
	}
	if w.SelfService {
		fmt.Fprint(sum, " self-service")
	}
	if w.UID != "" || len(w.Metadata) > 0 || w.RateLimit > 0 {
		fmt.Fprintf(sum, " %q %q %d", w.UID, w.Metadata, w.RateLimit)
	}
	return int64(sum.Sum64())
}

// Workspace returns one of the batch's workspaces, which it starts under a profile if need be.
func (in *Import) Workspace(id, profile string) *ImportedWorkspace {
	if w := in.workspaces[id]; w != nil {
		return w
	}
	return in.add(&webhook.Workspace{ID: webhook.WorkspaceID(in.tx.NewID()), PublicID: id, Profile: profile,
		ExternalID: rand.Text()})
}

func (in *Import) add(w *webhook.Workspace) *ImportedWorkspace {
	w.IndexNames()
	in.workspaces[w.PublicID] = &ImportedWorkspace{Workspace: w, earlier: map[string]*ImportedEndpoint{},
		endpoints: map[string]*ImportedEndpoint{}}
	return in.workspaces[w.PublicID]
}

// Outcome reports whether the import makes the workspace, or changes its own settings.
func (w *ImportedWorkspace) Outcome() (created, updated bool) {
	if w.stored == nil {
		return true, false
	}
	return false, settingsStamp(w.Workspace) != settingsStamp(w.stored) || w.CallbackSigning != w.stored.CallbackSigning
}

// History returns what is known of the endpoint that has an id, or had it.
func (in *Import) History(w *ImportedWorkspace, id string) *ImportedEndpoint {
	h := w.earlier[id]
	e := w.Endpoint(id)
	switch {
	case e == nil && h == nil:
		return &ImportedEndpoint{}
	case e == nil:
		return &ImportedEndpoint{Changed: true}
	case h == nil || h.lane != e.ID:
		h = &ImportedEndpoint{}
	}
	return &ImportedEndpoint{Changed: h.stamp != sqldb.Micros(e.UpdatedAt), Held: h.Held, Inherited: h.Inherited,
		Last: in.tx.ledger[e.ID].lastPosition, lane: e.ID, stamp: h.stamp}
}

// Brought returns the endpoints that earlier imports brought, and that are still here.
func (w *ImportedWorkspace) Brought() []*webhook.Endpoint {
	return slices.DeleteFunc(slices.Clone(w.Endpoints), func(e *webhook.Endpoint) bool {
		return w.earlier[e.PublicID] == nil || w.earlier[e.PublicID].lane != e.ID
	})
}

// Put records an endpoint's history, and unless edited is nil its new settings.
func (w *ImportedWorkspace) Put(id string, h *ImportedEndpoint, edited *webhook.Endpoint) {
	w.endpoints[id] = h
	if edited != nil {
		h.lane = edited.ID
		h.edited = edited
		w.Workspace.Put(edited)
	}
}

// ImportedThrough returns the last sequence number that another sender used for an endpoint, or 0.
func (s *Store) ImportedThrough(ctx context.Context, workspace webhook.WorkspaceID, e *webhook.Endpoint) (position int64, err error) {
	err = s.db.Read(ctx).Query(`SELECT position FROM hookline.imports WHERE workspace = $1 AND endpoint_id = $2 AND lane = $3`,
		workspace, e.PublicID, e.ID).Scan(&position)
	return position, sqldb.Optional(err)
}
