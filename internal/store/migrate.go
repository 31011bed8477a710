package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"
)

// Migrations run in the order of their names, and never change once released.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies the missing migrations in one transaction, so that nodes
// which start together take turns and a failure leaves the old schema whole.
func (s *Store) migrate(ctx context.Context, onlyCheck bool) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	return s.writeWithin(ctx, time.Hour, func(t *tx) error {
		version, err := t.schemaVersion()
		switch {
		case err != nil:
			return err
		case version > len(files):
			return fmt.Errorf("the database has schema version %d, and this Hookline knows only %d; run a newer one", version, len(files))
		case version < len(files) && onlyCheck:
			return fmt.Errorf("the database has schema version %d, not %d; run this version of hookline serve on it first", version, len(files))
		}
		for ; version < len(files); version++ {
			script, err := migrations.ReadFile(files[version])
			if err != nil {
				return err
			}
			if err := t.exec(string(script)); err != nil {
				return fmt.Errorf("%s: %w", files[version], err)
			}
			if err := t.exec(`INSERT INTO hookline.migrations (version) VALUES ($1)`, version+1); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *tx) schemaVersion() (version int, err error) {
	if err := t.lock("migrations"); err != nil {
		return 0, err
	}
	if err := t.engine.prepareSchema(t.conn); err != nil {
		return 0, err
	}
	if err := t.exec(`CREATE TABLE IF NOT EXISTS hookline.migrations (version BIGINT PRIMARY KEY)`); err != nil {
		return 0, err
	}
	err = t.row(`SELECT coalesce(max(version), 0) FROM hookline.migrations`).scan(&version)
	return version, err
}

// lock waits for other transactions that have taken the same name.
func (t *tx) lock(name string) error { return t.engine.lock(t.conn, name) }
