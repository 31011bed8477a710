// Package auth finds out who makes a request and what they may do, for the API and the dashboard alike.
// It holds the table of rights (rights.go), the admin key, API keys and every way of signing in.
package auth

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/accounts"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Authority issues credentials and checks them. It is safe for concurrent use.
type Authority struct {
	config   *config.Config
	store    *store.Store
	accounts *accounts.Reader
	profile  func(name string) (store.Profile, error)
	log      *slog.Logger

	hasher           hasher
	keyUses          keyUses
	proxies          trustedProxies
	wrongKeys        wrongKeys
	delayedKeys      *semaphore.Weighted
	wrongKeyWarnings rate.Sometimes
	askedResets      chan string // addresses
}

// New returns an Authority. It calls profile to learn which roles manage a workspace.
func New(cfg *config.Config, st *store.Store, profile func(string) (store.Profile, error), log *slog.Logger) *Authority {
	a := &Authority{config: cfg, store: st, accounts: accounts.New(st), profile: profile, log: log,
		delayedKeys: semaphore.NewWeighted(maxDelayedKeys), askedResets: make(chan string, maxAskedResets)}
	a.keyUses.unsaved = map[webhook.APIKeyID]time.Time{}
	a.wrongKeyWarnings.Interval = time.Minute
	for _, network := range cfg.TrustedProxies {
		a.proxies = append(a.proxies, network.Prefix)
	}
	return a
}

var (
	errUnauthorized = unauthorized("UNAUTHORIZED", "send a valid key, as in: Authorization: Bearer KEY")
	errKeyExpired   = unauthorized("UNAUTHORIZED", "this key has expired; use a new one")
)

// ErrAccessEnded refuses a request whose caller was revoked, removed or lowered after it had been let in.
var ErrAccessEnded = unauthorized("UNAUTHORIZED", "your access ended while this request was under way")

func unauthorized(code, detail string) error {
	return webhook.Refuse(http.StatusUnauthorized, code, "%s", detail)
}

// ifMissing replaces the error for something that was not found.
func ifMissing(err, instead error) error {
	if webhook.IsNotFound(err) {
		return instead
	}
	return err
}

// Authenticate returns who holds a bearer token: the admin key, an API key or a sign-in.
func (a *Authority) Authenticate(ctx context.Context, token string) (Principal, error) {
	hash := hashToken(token)
	// A chosen admin key may look like an API key. It must not be looked up as one, since lookups that miss are slowed.
	if APIKey.Is(token) && !sameHash(token, a.config.AdminKey) {
		caller, err := a.keyHolder(ctx, hash)
		return caller, ifMissing(err, errUnauthorized)
	}
	admin, err := a.adminKeyHash(ctx)
	switch {
	case err != nil:
		return Principal{}, err
	case sameHash(hash, admin):
		return Operator, nil
	case MemberSession.Is(token), OperatorSession.Is(token):
		return a.Resume(ctx, token)
	}
	return Principal{}, errUnauthorized
}

func (a *Authority) keyHolder(ctx context.Context, hash string) (Principal, error) {
	key, err := a.accounts.APIKey(ctx, hash)
	if err != nil {
		return Principal{}, err
	}
	now := a.store.Now()
	if key.Expired(now) {
		return Principal{}, errKeyExpired
	}
	a.keyUses.note(key.ID, now)
	caller := Principal{Kind: KindKey, Key: key.ID.String(), Scope: key.Scope,
		Member: key.MemberPublicID, MemberID: key.Member, Role: key.Role}
	if key.Scope == resource.ScopeProvision {
		caller.Sponsor = webhook.SponsorID(key.ID)
	}
	if key.Workspace == 0 {
		return caller, nil
	}
	return a.bind(ctx, caller, key.WorkspacePublicID, key.Workspace)
}

// sessionHolder returns the member, or the one of the staff, who holds a sign-in. It is read afresh for each request,
// so a removal or a new role holds at once on every node.
func (a *Authority) sessionHolder(ctx context.Context, session accounts.Token) (Principal, error) {
	m := session.Member
	caller := Principal{Session: session.ID.String(), Email: m.Email, Sponsor: session.Sponsor, MemberID: m.ID, Role: m.Role}
	if m.IsStaff() {
		caller.Kind = KindStaff
		caller.Staff = m.PublicID
		caller.Payloads = m.Staff.Payloads
		caller.Sponsor = webhook.SponsorID(m.ID)
		return caller, nil
	}
	caller.Kind = KindMember
	caller.Member = m.PublicID
	caller.Visit = session.Visit.ID
	caller.FeatureFlags = session.Visit.FeatureFlags
	caller.NeedsAuthenticator = m.PasswordHash != "" && !m.HasAuthenticator()
	return a.bind(ctx, caller, m.WorkspacePublicID, m.Workspace)
}

// bind ties a caller to a workspace, unless that has been deleted: a new one may have its id by now.
func (a *Authority) bind(ctx context.Context, caller Principal, publicID string, id webhook.WorkspaceID) (Principal, error) {
	w, err := a.store.Workspace(ctx, publicID)
	if err != nil {
		return Principal{}, err
	}
	if w.ID != id {
		return Principal{}, webhook.NotFound("workspace")
	}
	caller.Workspace = w
	if caller.Member == "" {
		return caller, nil
	}
	profile, err := a.profile(w.Profile)
	if err != nil {
		return Principal{}, err
	}
	caller.Managers = profile.Managers
	return caller, nil
}

// Authorize checks a caller's right, within a workspace unless its id is empty.
func (a *Authority) Authorize(ctx context.Context, caller Principal, right Right, workspaceID string) (Scope, error) {
	caller.operations = a.config.OperationsWorkspace
	if err := caller.Check(right, workspaceID); err != nil {
		return Scope{}, err
	}
	if workspaceID == "" || right == Create {
		return Scope{Caller: caller}, nil
	}
	w, err := a.store.Workspace(ctx, workspaceID)
	if err != nil {
		return Scope{}, err
	}
	if caller.Workspace != nil && caller.Workspace.ID != w.ID {
		return Scope{}, webhook.NotFound("workspace")
	}
	return Scope{Caller: caller, Workspace: w}, nil
}

// AuthorizeNamed is Authorize for a workspace that may also be named by its uid.
func (a *Authority) AuthorizeNamed(ctx context.Context, caller Principal, right Right, name string) (Scope, error) {
	switch {
	case name == "":
	case caller.Workspace != nil: // It may not even learn whether another workspace exists.
		if name == caller.Workspace.UID {
			name = caller.Workspace.PublicID
		}
	default:
		w, err := a.store.WorkspaceNamed(ctx, name)
		if err == nil {
			name = w.PublicID
		} else if !webhook.IsNotFound(err) {
			return Scope{}, err
		}
	}
	return a.Authorize(ctx, caller, right, name)
}

// edit runs fn with the scope's workspace held or, if it has none, the staff.
func (a *Authority) edit(ctx context.Context, scope Scope, fn func(*store.Edit) error) error {
	return accounts.Edit(ctx, a.store, scope.WorkspaceID(), scope.Caller.Actor(), fn)
}
