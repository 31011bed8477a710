package testkit

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/sqldb"
)

// migratedFile is a SQLite database that has been migrated, and that no server has run on.
var migratedFile = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "hookline-template")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	db, err := sqldb.Open(ctx, sqldb.Options{Dir: dir, Clock: &clock.Clock{}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(db.Migrate(ctx, false), db.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, sqldb.SQLiteFile))
})

// skipMigrating makes a SQLite data folder that is not there yet, as a first start would. Migrating
// takes longer than most tests do. Processes still migrate for themselves, as does every PostgreSQL schema.
func skipMigrating(cfg *config.Config) error {
	if _, err := os.Stat(cfg.Data); cfg.DatabaseURL != "" || !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	file, err := migratedFile()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(cfg.Data, 0o700); err != nil {
		return err
	}
	if len(cfg.EncryptionKeys) == 0 {
		err = os.WriteFile(filepath.Join(cfg.Data, server.KeyFile), []byte(keyring.NewKey()+"\n"), 0o600)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(cfg.Data, sqldb.SQLiteFile), file, 0o600))
}
