package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/intake"
	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
)

// KeyFile is the name of the generated encryption key in the data folder.
const KeyFile = "encryption.key"

// Check refuses settings that are wrong whatever the database holds. It connects to nothing.
func Check(cfg *config.Config) error {
	if err := cfg.Check(); err != nil {
		return err
	}
	if err := intake.Check(cfg.Intakes); err != nil {
		return err
	}
	if cfg.DatabaseURL != "" {
		return sqldb.CheckPostgres(cfg.DatabaseURL, cfg.DatabaseSchema)
	}
	if info, err := os.Stat(cfg.Data); err == nil && !info.IsDir() {
		return fmt.Errorf("--data: %s is a file, and must be a folder", cfg.Data)
	}
	return sqldb.CheckNotMoved(cfg.Data)
}

// OpenStore opens the configured database. Of opts, the caller sets Clock, Log and Visitor.
func OpenStore(ctx context.Context, cfg *config.Config, opts store.Options) (_ *store.Store, err error) {
	opts.Dir = cfg.Data
	opts.URL = cfg.DatabaseURL
	opts.Schema = cfg.DatabaseSchema
	opts.Lease = cfg.Lease.Duration
	opts.Notices = cfg.OperationsWorkspace != ""
	if len(cfg.EncryptionKeys) > 0 {
		opts.Keys, err = keyring.Parse(cfg.EncryptionKeys)
	} else if !opts.Visitor {
		opts.Keys, err = folderKey(cfg.Data)
	}
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, opts)
}

// folderKey reads the data folder's key, which it makes on first use.
func folderKey(dir string) (*keyring.Keyring, error) {
	path := filepath.Join(dir, KeyFile)
	key, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		// A new key could not decrypt anything in an existing database.
		if _, err := os.Stat(filepath.Join(dir, sqldb.SQLiteFile)); err == nil {
			return nil, fmt.Errorf("%s is missing; put it back, "+
				"or give --encryption-keys the encryption keys that sealed this database", path)
		}
		if err = createKey(path); err == nil || errors.Is(err, os.ErrExist) {
			key, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the data folder's encryption key: %w", err)
	}
	ring, err := keyring.Parse([]string{strings.TrimSpace(string(key))})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ring, nil
}

// createKey makes the file appear whole or not at all, and never replaces one.
// SQLite syncs the folder before the first secret is committed.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), KeyFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, keyring.NewKey())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}
