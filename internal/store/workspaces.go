package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

func workspaceKey(id string) CacheKey { return CacheKey{Kind: "workspace", ID: id} }

// deletedWorkspaceKey drops a workspace for good. Its own key would keep its state, secrets and all, for the next read.
func deletedWorkspaceKey(id string) CacheKey { return CacheKey{Kind: "deleted_workspace", ID: id} }

// Workspace returns a workspace's present state, which the caller must not change.
func (s *Store) Workspace(ctx context.Context, id string) (*webhook.Workspace, error) {
	return Cached(ctx, s, workspaceKey(id), func(c sqldb.Conn) (*webhook.Workspace, error) {
		if known := s.cache.lastKnown(id); known != nil {
			return s.refreshWorkspace(c, id, known)
		}
		if webhook.CheckID("id", id) != nil { // Other text could fail the read that it shares.
			return nil, webhook.NotFound("workspace")
		}
		w, err := s.workspaces.Get(ctx, id)
		return w, sqldb.OrNotFound(err, "workspace")
	})
}

// Preload reads together those workspaces that Workspace would have to read one
// by one. It leaves any failure for Workspace to meet.
func (s *Store) Preload(ctx context.Context, ids []string) {
	if !s.Current() {
		return
	}
	entries := map[string]*cacheEntry{}
	for _, id := range ids {
		key := workspaceKey(id)
		if entry := s.cache.lookup(key); (entry == nil || !entry.loaded.Load()) && webhook.CheckID("id", id) == nil {
			entries[id] = s.cache.entry(key)
		}
	}
	var err error
	for some := range slices.Chunk(slices.Collect(maps.Keys(entries)), maxCoalesced) {
		var found map[string]*webhook.Workspace
		if err == nil {
			found, err = s.readWorkspaces(ctx, some)
		}
		for _, id := range some {
			if entry, w := entries[id], found[id]; w != nil {
				entry.fill(func() (any, error) { return w, nil })
			} else {
				s.cache.discard(workspaceKey(id), entry)
			}
		}
	}
}

// WorkspacePublicID returns the public id of a workspace that has not been deleted.
func (s *Store) WorkspacePublicID(ctx context.Context, id webhook.WorkspaceID) (string, error) {
	publicID, err := s.workspaceIDs.Get(ctx, id)
	return publicID, sqldb.OrNotFound(err, "workspace")
}

func (s *Store) readWorkspaceIDs(ctx context.Context, ids []webhook.WorkspaceID) (map[webhook.WorkspaceID]string, error) {
	query := s.db.Read(ctx).Query(`SELECT id, public_id FROM hookline.workspaces WHERE id = ANY($1) AND deleted_at = 0`, ids)
	return sqldb.Map[webhook.WorkspaceID](query, sqldb.Whole[string])
}

func (s *Store) readWorkspaces(ctx context.Context, ids []string) (map[string]*webhook.Workspace, error) {
	return s.loadWorkspaces(s.db.Read(ctx), ids, nil)
}

// refreshWorkspace reads one workspace. Given an earlier state of it, it reads only the endpoints that have changed.
func (s *Store) refreshWorkspace(c sqldb.Conn, id string, known *webhook.Workspace) (*webhook.Workspace, error) {
	found, err := s.loadWorkspaces(c, []string{id}, known)
	switch w := found[id]; {
	case err != nil:
		return nil, err
	case w == nil:
		return nil, webhook.NotFound("workspace")
	case known != nil && (w.ID != known.ID || w.Revision < known.Revision):
		return s.refreshWorkspace(c, id, nil) // Another workspace has the id now, or a failover has lost edits.
	default:
		return w, nil
	}
}

// revisedEndpoints selects a workspace's endpoints from the revision $5 on. Unless that is 0, it includes deleted ones.
const revisedEndpoints = `workspace = w.id AND e.revision >= $5 AND (e.deleted_at = 0 OR $5 > 0)`

// selectWorkspaces leaves PostgreSQL no join to choose: it would take longer to
// plan them than to run them, and with stale statistics read whole tables.
const selectWorkspaces = `SELECT w.id, w.public_id, w.revision, w.name, w.profile, w.endpoint_limit, w.publish_limit,
		w.allowed_networks, w.self_service, w.uid, w.metadata, w.rate_limit, w.external_id, w.updated_at,
		(SELECT sealed FROM hookline.secrets WHERE owner = w.id AND kind = $2),
		coalesce(e.id, 0), coalesce(e.public_id, ''), coalesce(e.revision, 0), coalesce(e.destination, ''), coalesce(e.url, ''),
		coalesce(e.profile, ''), coalesce(e.disabled_reason, ''), coalesce(e.paused, FALSE), coalesce(e.ordering, ''),
		coalesce(e.settings, '{}'), e.updated_at, e.deleted_at,
		(SELECT sealed FROM hookline.secrets WHERE owner = e.id AND kind = $3),
		(SELECT sealed FROM hookline.secrets WHERE owner = e.id AND kind = $4)
	FROM hookline.workspaces w
	/*sqlite: LEFT JOIN hookline.endpoints e ON ` + revisedEndpoints + ` */
	/*postgres: LEFT JOIN LATERAL (SELECT * FROM hookline.endpoints e WHERE ` + revisedEndpoints + ` OFFSET 0) e ON TRUE */
	WHERE w.public_id = ANY($1) ORDER BY e.id`

// loadWorkspaces returns those that exist, by id. Known, unless it is nil, is an
// earlier state of the only one. It reads in one statement, so that an edit is seen
// whole or not at all: new credentials must never be paired with an old URL.
func (s *Store) loadWorkspaces(c sqldb.Conn, ids []string, known *webhook.Workspace) (map[string]*webhook.Workspace, error) {
	var fromRevision int64
	var unchanged []*webhook.Endpoint
	if known != nil {
		fromRevision = known.Revision + 1
		unchanged = known.Endpoints
	}
	found := make(map[string]*webhook.Workspace, len(ids))
	query := c.Query(selectWorkspaces, ids, SecretCallback, SecretSigning, SecretCredentials, fromRevision)
	return found, query.Each(func(row sqldb.Row) error {
		w := &webhook.Workspace{}
		e := &webhook.Endpoint{Settings: webhook.DefaultSettings()}
		var callback, signing, credentials []byte
		var deletedAt time.Time
		err := row.Scan(&w.ID, &w.PublicID, &w.Revision, &w.Name, &w.Profile, &w.EndpointLimit, &w.PublishLimit,
			sqldb.FromJSON(&w.Networks), &w.SelfService, &w.UID, sqldb.FromJSON(&w.Metadata), &w.RateLimit,
			&w.ExternalID, &w.EditedAt, &callback,
			&e.ID, &e.PublicID, &e.Revision, &e.Destination, &e.URL, &e.Profile, &e.DisabledReason, &e.Paused, &e.Ordering,
			sqldb.FromJSON(&e.Settings), &e.UpdatedAt, &deletedAt, &signing, &credentials)
		if found[w.PublicID] == nil {
			w.CallbackSigning.Unreadable = !s.OpenSecret(callback, int64(w.ID), SecretCallback, &w.CallbackSigning)
			w.Endpoints = slices.Clone(unchanged)
			found[w.PublicID] = w
		}
		if !deletedAt.IsZero() {
			found[w.PublicID].Remove(e.ID)
		} else if e.ID != 0 {
			s.openEndpoint(e, signing, credentials)
			found[w.PublicID].Put(e)
		}
		return err
	})
}

func (s *Store) openEndpoint(e *webhook.Endpoint, signing, credentials []byte) {
	e.Signing.Unreadable = !s.OpenSecret(signing, int64(e.ID), SecretSigning, &e.Signing)
	e.Credentials.Unreadable = !s.OpenSecret(credentials, int64(e.ID), SecretCredentials, &e.Credentials)
	if strings.HasSuffix(e.Credentials.Userinfo, ":") { // Schema 6 stored such a user name unmasked.
		u, _ := webhook.UnmaskUserinfo(e.URL, e.Credentials.Userinfo)
		e.URL, _ = webhook.MaskUserinfo(u)
	}
}

// SaveWorkspace stores the workspace's own settings.
func (e *Edit) SaveWorkspace() {
	e.Changed(workspaceKey(e.Workspace.PublicID))
	e.Changed(DirectoryKey)
	w := e.Workspace
	e.Exec(`UPDATE hookline.workspaces SET name = $2, profile = $3, endpoint_limit = $4, allowed_networks = $5,
		publish_limit = $6, self_service = $7, uid = $8, metadata = $9, rate_limit = $10, updated_at = $11 WHERE id = $1`,
		w.ID, w.Name, w.Profile, w.EndpointLimit, sqldb.ToJSON(w.Networks), w.PublishLimit, w.SelfService,
		w.UID, sqldb.ToJSON(w.Metadata), w.RateLimit, w.EditedAt)
}

// DeleteWorkspace hides the workspace and frees its names. Its secrets go now, and
// the rest is purged in the background.
func (e *Edit) DeleteWorkspace() {
	id := e.Workspace.ID
	e.changedEach(SourceKey, sqldb.ColumnInTx[string](e.Query(`SELECT public_id FROM hookline.sources WHERE workspace = $1`, id)))
	e.Changed(deletedWorkspaceKey(e.Workspace.PublicID))
	e.Changed(DirectoryKey)
	e.Exec(`UPDATE hookline.workspaces SET public_id = NULL, uid = '', deleted_at = $2 WHERE id = $1`, id, e.Now())
	e.Exec(`DELETE FROM hookline.secrets WHERE workspace = $1 AND kind <> $2`, id, SecretCallbackURL)
}

// SetCallbackSecret replaces the secret that signs the workspace's callbacks.
func (e *Edit) SetCallbackSecret(secret string) {
	w := e.Workspace
	if w.CallbackSigning.Unreadable {
		waiting := sqldb.ColumnInTx[webhook.LaneID](e.Query(`SELECT id FROM hookline.lanes
			WHERE workspace = $1 AND id < 0 AND due_at > 0`, w.ID))
		e.wakeLanes(waiting...)
	}
	e.Changed(workspaceKey(e.Workspace.PublicID))
	w.CallbackSigning = webhook.Signing{Secret: secret, Serial: e.NewID()}
	e.PutSecret(w.ID, int64(w.ID), SecretCallback, w.CallbackSigning)
}

// SourceKey names a cached source, which must go when its workspace does.
func SourceKey(id string) CacheKey { return CacheKey{Kind: "source", ID: id} }

// DirectoryKey names the cached list of all workspaces.
var DirectoryKey = CacheKey{Kind: "directory", ID: "all"}

// KeptTombstones is how long a deleted workspace or endpoint keeps its row. It
// outlasts any request that began before the deletion.
const KeptTombstones = 10 * time.Minute
