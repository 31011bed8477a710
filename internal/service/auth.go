package service

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"

	"github.com/hookline/hookline/internal/access"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

var errUnauthorized = webhook.Refuse(http.StatusUnauthorized, "UNAUTHORIZED", "send a valid key, as in: Authorization: Bearer KEY")

func hashKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

// Authenticate returns who holds a bearer key.
func (s *Service) Authenticate(ctx context.Context, key string) (access.Caller, error) {
	want := hashKey(s.config.AdminKey)
	if s.config.AdminKey == "" {
		var err error
		if want, err = s.store.AdminKeyHash(ctx); err != nil {
			return access.Caller{}, err
		}
	}
	if subtle.ConstantTimeCompare([]byte(hashKey(key)), []byte(want)) == 1 {
		return access.Operator, nil
	}
	return access.Caller{}, errUnauthorized
}

// Authorize checks a caller's right, within a workspace unless its id is empty.
func (s *Service) Authorize(ctx context.Context, caller access.Caller, right access.Right, workspaceID string) (Scope, error) {
	if workspaceID == "" || right == access.Provision {
		return Scope{Caller: caller}, caller.Check(right, nil, nil)
	}
	w, err := s.store.Workspace(ctx, workspaceID)
	if err != nil {
		return Scope{}, err
	}
	scope := Scope{caller, w}
	return scope, s.check(scope, right)
}

// Can reports whether a scope's caller has a further right in it.
func (s *Service) Can(scope Scope, right access.Right) bool { return s.check(scope, right) == nil }

func (s *Service) check(scope Scope, right access.Right) error {
	var managers []string
	if w := scope.Workspace; w != nil {
		if p, ok := s.profiles[w.Profile]; ok {
			managers = p.Managers
		}
	}
	return scope.Caller.Check(right, scope.Workspace, managers)
}

// MakeAdminKey generates an admin key and stores its hash. Unless told to
// replace one, it makes only the first, and otherwise returns "".
func MakeAdminKey(ctx context.Context, st *store.Store, replace bool) (key string, err error) {
	err = st.Change(ctx, systemActor, func(c *store.Change) error {
		fresh := "hl_admin_" + rand.Text()
		stored, err := c.SetAdminKeyHash(hashKey(fresh), replace)
		if err != nil || !stored {
			return err
		}
		key = fresh
		return c.Audit("admin_key.generated", "")
	})
	return key, err
}
