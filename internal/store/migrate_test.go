package store

import (
	"strings"
	"testing"
)

func TestFailedMigrationLeavesTheOldSchemaWhole(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		n := newSteppedNode(t, opts)
		var latest int64
		noError(t, n.read(t.Context()).row(`SELECT max(version) FROM hookline.migrations`).scan(&latest))
		noError(t, n.migrate(t.Context(), false))
		n.expect(latest, `SELECT count(*) FROM hookline.migrations`)

		// The first script runs again, makes its first table, and fails on its second.
		n.exec(`DROP TABLE hookline.settings`)
		n.exec(`DELETE FROM hookline.migrations`)
		if err := n.migrate(t.Context(), true); err == nil || !strings.Contains(err.Error(), "hookline serve") {
			t.Errorf("a visitor got %v, want to be told to have the server migrate", err)
		}
		if err := n.migrate(t.Context(), false); err == nil || !strings.Contains(err.Error(), "0001_core.sql") {
			t.Errorf("got %v, want an error that names the script", err)
		}
		n.expect(0, `SELECT count(*) FROM hookline.migrations`)
		n.exec(`CREATE TABLE hookline.settings (name TEXT)`) // which fails if the script's was kept
	})
}
