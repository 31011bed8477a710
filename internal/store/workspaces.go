package store

import (
	"context"
	"database/sql"

	"github.com/hookline/hookline/internal/webhook"
)

func workspaceKey(id string) cacheKey { return cacheKey{"workspace", id} }

// Workspace returns a workspace's present state, which the caller must not change.
func (s *Store) Workspace(ctx context.Context, id string) (*webhook.Workspace, error) {
	return cached(ctx, s, workspaceKey(id), func(c conn) (*webhook.Workspace, error) { return s.loadWorkspace(c, id) })
}

// WorkspaceID returns the public id of a workspace that has not been deleted.
func (s *Store) WorkspaceID(ctx context.Context, key int64) (id string, err error) {
	err = s.read(ctx).row(`SELECT public_id FROM hookline.workspaces WHERE id = $1 AND deleted_at = 0`, key).scan(&id)
	return id, orNotFound(err, "workspace")
}

// loadWorkspace reads in one statement, so that an edit is seen whole or not at
// all: new credentials must never be paired with an old URL.
func (s *Store) loadWorkspace(c conn, id string) (*webhook.Workspace, error) {
	if webhook.CheckID("id", id) != nil {
		return nil, webhook.NotFound("workspace")
	}
	w := &webhook.Workspace{ID: id}
	var callback []byte
	err := c.rows(`SELECT w.id, w.name, w.profile, w.endpoint_limit, w.allowed_networks, callback.sealed,
			coalesce(e.id, 0), coalesce(e.public_id, ''), coalesce(e.url, ''), coalesce(e.description, ''),
			coalesce(e.event_types, '[]'), coalesce(e.sources, '[]'), coalesce(e.profile, ''), coalesce(e.created_by, ''),
			coalesce(e.disabled_reason, ''), coalesce(e.paused, FALSE), coalesce(e.rate_limit, 0), coalesce(e.max_in_flight, 0),
			coalesce(e.ordering, ''), coalesce(e.event_filter, ''), e.updated_at, signing.sealed, credentials.sealed
		FROM hookline.workspaces w
		LEFT JOIN hookline.secrets callback ON callback.owner = w.id AND callback.kind = $2
		LEFT JOIN hookline.endpoints e ON e.workspace = w.id AND e.deleted_at = 0
		LEFT JOIN hookline.secrets signing ON signing.owner = e.id AND signing.kind = $3
		LEFT JOIN hookline.secrets credentials ON credentials.owner = e.id AND credentials.kind = $4
		WHERE w.public_id = $1 ORDER BY e.id`,
		id, string(secretCallback), string(secretSigning), string(secretCredentials)).each(func(rows *sql.Rows) error {
		e := &webhook.Endpoint{}
		var signing, credentials []byte
		err := rows.Scan(&w.Key, &w.Name, &w.Profile, &w.EndpointLimit, fromJSON{&w.Networks}, &callback,
			&e.Key, &e.ID, &e.URL, &e.Description, fromJSON{&e.EventTypes}, fromJSON{&e.Sources}, &e.Profile, &e.CreatedBy,
			&e.DisabledReason, &e.Paused, &e.RateLimit, &e.MaxInFlight, &e.Ordering, &e.Filter, instant{&e.UpdatedAt}, &signing, &credentials)
		if e.Key != 0 {
			e.Signing.Unreadable = !s.openSecret(signing, e.Key, secretSigning, &e.Signing)
			e.Credentials.Unreadable = !s.openSecret(credentials, e.Key, secretCredentials, &e.Credentials)
			w.Endpoints = append(w.Endpoints, e)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if w.Key == 0 {
		return nil, webhook.NotFound("workspace")
	}
	w.CallbackSigning.Unreadable = !s.openSecret(callback, w.Key, secretCallback, &w.CallbackSigning)
	return w, nil
}

// SaveWorkspace stores the workspace's own settings.
func (e *Edit) SaveWorkspace() error {
	e.changed()
	e.tx.changed(directoryKey)
	w := e.Workspace
	return e.tx.exec(`UPDATE hookline.workspaces SET name = $2, profile = $3, endpoint_limit = $4, allowed_networks = $5 WHERE id = $1`,
		w.Key, w.Name, w.Profile, w.EndpointLimit, toJSON(w.Networks))
}

// DeleteWorkspace hides the workspace and frees its id. Its secrets go now, and
// the rest is purged in the background.
func (e *Edit) DeleteWorkspace() error {
	e.changed()
	e.tx.changed(directoryKey)
	key := e.Workspace.Key
	if err := e.tx.exec(`UPDATE hookline.workspaces SET public_id = NULL, deleted_at = $2 WHERE id = $1`, key, e.Now()); err != nil {
		return err
	}
	return e.tx.exec(`DELETE FROM hookline.secrets WHERE workspace = $1 AND kind <> $2`, key, string(secretCallbackURL))
}

// SetCallbackSecret replaces the secret that signs the workspace's callbacks.
func (e *Edit) SetCallbackSecret(secret string) error {
	w := e.Workspace
	if w.CallbackSigning.Unreadable {
		waiting, err := column[int64](e.tx.rows(`SELECT id FROM hookline.lanes WHERE workspace = $1 AND id < 0 AND due_at > 0`, w.Key))
		if err != nil {
			return err
		}
		if err := e.tx.wakeLanes(waiting...); err != nil {
			return err
		}
	}
	e.changed()
	w.CallbackSigning = webhook.Signing{Secret: secret}
	return e.tx.putSecret(w.Key, w.Key, secretCallback, w.CallbackSigning)
}
