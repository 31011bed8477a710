package store

import (
	"context"
	"strconv"
)

const (
	settingPaused   = "paused"
	settingAdminKey = "admin_key_hash"
)

func settingKey(name string) cacheKey { return cacheKey{"setting", name} }

func (s *Store) setting(ctx context.Context, name string) (string, error) {
	return cached(ctx, s, settingKey(name), func(c conn) (value string, err error) {
		err = c.row(`SELECT value FROM hookline.settings WHERE name = $1`, name).scan(&value)
		return value, optional(err)
	})
}

func (t *tx) putSetting(name, value string) error {
	return t.exec(`INSERT INTO hookline.settings (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
}

// Paused reports whether the whole server holds its deliveries.
func (s *Store) Paused(ctx context.Context) (bool, error) {
	value, err := s.setting(ctx, settingPaused)
	return value == "true", err
}

// SetPaused holds every delivery, or lets them go again.
func (c *Change) SetPaused(paused bool) error {
	c.tx.changed(settingKey(settingPaused))
	return c.tx.putSetting(settingPaused, strconv.FormatBool(paused))
}

// AdminKeyHash returns the hash of the generated admin key, or "" if there is none.
func (s *Store) AdminKeyHash(ctx context.Context) (string, error) {
	return s.setting(ctx, settingAdminKey)
}

// SetAdminKeyHash stores the admin key's hash. Unless told to replace one, it
// stores only the first, and reports whether it did.
func (c *Change) SetAdminKeyHash(hash string, replace bool) (stored bool, err error) {
	c.tx.changed(settingKey(settingAdminKey))
	changed, err := c.tx.change(`INSERT INTO hookline.settings (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE $3`, settingAdminKey, hash, replace)
	return changed > 0, err
}
