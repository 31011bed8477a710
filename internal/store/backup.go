package store

import (
	"context"
	"errors"
)

// Backup writes a SQLite database, as it is at one moment, into an empty file.
// The copy has no free pages, so nothing that was deleted is in it.
func (s *Store) Backup(ctx context.Context, path string) error {
	engine, ok := s.engine.(*sqliteEngine)
	if !ok {
		return errors.New("only SQLite can be copied to a file")
	}
	db := engine.pool(1) // of its own: the readers may not write even another file
	_, err := db.ExecContext(ctx, `VACUUM INTO ?`, path)
	return err
}
