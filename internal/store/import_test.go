package store

import "testing"

func TestAnImportReadsOnlyItsOwnWorkspacesOnPostgres(t *testing.T) {
	t.Parallel()
	n := NewSteppedNode(t, emptySchema(t))
	n.Exec(`INSERT INTO hookline.workspaces (id, public_id, name, profile, endpoint_limit, allowed_networks)
		SELECT i, 'w' || i, '', 'standard', 0, '[]' FROM generate_series(1, 2000) i`)
	NoError(t, n.Transact(t.Context(), "test", func(c *Tx) error {
		rowsRead := func() (rows int) {
			NoError(t, c.Query(`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
				WHERE relid = 'hookline.workspaces'::regclass`).Scan(&rows))
			return rows
		}
		before, in := rowsRead(), &Import{tx: c, workspaces: map[string]*ImportedWorkspace{}}
		err := in.hold(ImportSubjects{Workspaces: []string{"w7", "new"}})
		if read := rowsRead() - before; read > 10 || len(in.workspaces) != 1 {
			t.Errorf("read %d rows to hold %d workspaces", read, len(in.workspaces))
		}
		return err
	}))
}
