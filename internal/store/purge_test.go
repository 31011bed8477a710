package store_test

import (
	"testing"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/prune"
)

// On a busy server the other chores can take seconds, so a purge of one workspace in each round would fall behind.
func TestARoundOfPruningPurgesManyWorkspaces(t *testing.T) {
	store.OnEngines(t, func(t *testing.T, opts store.Options) {
		n := store.NewSteppedNode(t, opts)
		for id := 1; id <= 60; id++ {
			n.Exec(`INSERT INTO hookline.workspaces (id, name, profile, endpoint_limit, allowed_networks, deleted_at)
				VALUES ($1, 'Acme', 'standard', 0, '[]', $2)`, id, n.Now())
		}
		pruner := prune.New(n.Store, 0)
		for _, left := range []int64{10, 0} {
			more, err := pruner.Prune(t.Context())
			store.NoError(t, err)
			n.Expect(left, `SELECT count(*) FROM hookline.workspaces WHERE name <> ''`)
			if left > 0 && !more {
				t.Error("the pruner would rest with workspaces left to purge")
			}
		}
	})
}
