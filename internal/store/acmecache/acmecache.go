// Package acmecache keeps an ACME account, its certificate and its open challenges where every node can read them.
package acmecache

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"golang.org/x/crypto/acme/autocert"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/throttle"
)

const (
	// turn is how long other nodes leave an order alone. It outlasts the minute for which autocert remembers a failure.
	turn = 90 * time.Second
	// ordersPerHour stays under the five failed validations that Let's Encrypt allows.
	ordersPerHour = 4
)

// Cache is an [autocert.Cache]. Its entries are stored as secrets, so they are sealed, and move to a new key with the rest.
type Cache struct {
	store *store.Store
	// scope keeps a staging authority's certificate from being served once the real one is named.
	scope string
}

// New returns the cache for a domain at the authority that has a directory URL.
func New(s *store.Store, directory, domain string) *Cache {
	return &Cache{store: s, scope: directory + " " + domain}
}

// owner makes up an id for an entry, since no row owns it.
func (c *Cache) owner(name string) int64 {
	hash := sha256.Sum256([]byte(c.scope + " " + name))
	return int64(binary.BigEndian.Uint64(hash[:]) >> 1)
}

// Get implements [autocert.Cache]. An entry that cannot be opened counts as missing, so that it is replaced.
func (c *Cache) Get(ctx context.Context, name string) (data []byte, err error) {
	var sealed []byte
	err = c.store.DB().Read(ctx).Query(`SELECT sealed FROM hookline.secrets WHERE owner = $1 AND kind = $2`,
		c.owner(name), store.SecretACME).Scan(&sealed)
	if err := sqldb.Optional(err); err != nil {
		return nil, err
	}
	if sealed == nil || !c.store.OpenSecret(sealed, c.owner(name), store.SecretACME, &data) {
		return nil, autocert.ErrCacheMiss
	}
	return data, nil
}

// Put implements [autocert.Cache].
func (c *Cache) Put(ctx context.Context, name string, data []byte) error {
	return c.store.Write(ctx, func(t *store.Tx) error {
		t.PutSecret(0, c.owner(name), store.SecretACME, data)
		return nil
	})
}

// Delete implements [autocert.Cache].
func (c *Cache) Delete(ctx context.Context, name string) error {
	return c.store.Write(ctx, func(t *store.Tx) error {
		t.DeleteSecret(c.owner(name), store.SecretACME)
		return nil
	})
}

// TakeTurn reports whether the caller may order a certificate now. Turns are counted over all nodes and restarts.
func (c *Cache) TakeTurn(ctx context.Context) (mine bool, err error) {
	err = c.store.Write(ctx, func(t *store.Tx) error {
		mine = throttle.CountIn(t, "acme turn "+c.scope, 1, turn) == 0 &&
			throttle.CountIn(t, "acme orders "+c.scope, ordersPerHour, time.Hour) == 0
		return nil
	})
	return mine, err
}
