// Package service holds the operations that the API and the dashboard share:
// each validates its input, applies the rules, and has the store commit it.
// Errors meant for the caller are [resource.Problem] values.
package service

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/expression"
	"github.com/hookline/hookline/internal/peer"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/accounts"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/store/refusals"
	"github.com/hookline/hookline/internal/store/rekey"
	"github.com/hookline/hookline/internal/telemetry"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Parts are what the operations work with.
type Parts struct {
	Config      *config.Config
	Profiles    map[string]store.Profile
	Store       *store.Store
	Shares      *share.Shares
	Expressions *expression.Evaluator
	// Memory is what the server may use, in bytes.
	Memory     int64
	Dispatcher *dispatch.Dispatcher
	Egress     *egress.Client
	Peers      *peer.Network
	Telemetry  *telemetry.Telemetry
	Log        *slog.Logger
}

// Service is the operations. It is safe for concurrent use.
type Service struct {
	// Authority adds the operations on keys and sign-ins, so that the API and the dashboard need only a Service.
	*auth.Authority
	// SingleSignOn is nil unless a provider is configured.
	SingleSignOn *auth.SingleSignOn

	config     *config.Config
	profiles   map[string]store.Profile
	store      *store.Store
	shares     *share.Shares
	history    *history.Reader
	accounts   *accounts.Reader
	rekey      *rekey.Migration
	refusals   *refusals.Log
	dispatcher *dispatch.Dispatcher
	egress     *egress.Client
	peers      *peer.Network
	telemetry  *telemetry.Telemetry
	log        *slog.Logger

	expressions *expression.Evaluator

	room       commitRoom
	limits     *publishLimits
	testWrites *share.Pool
	handoffs   *share.Pool
	exports    *share.Pool

	intakes func() []resource.Intake

	draining context.Context
	drain    context.CancelFunc
}

// New returns the operations on the given parts.
func New(p Parts) *Service {
	s := &Service{config: p.Config, profiles: p.Profiles, store: p.Store, dispatcher: p.Dispatcher,
		egress: p.Egress, telemetry: p.Telemetry, log: p.Log}
	s.shares = p.Shares
	s.peers = p.Peers
	s.history = history.New(p.Store, p.Shares, p.Memory)
	s.room = newCommitRoom(p)
	s.handoffs = p.Shares.Pool(handoffsResource, min(p.Memory/32, maxHandoffs), maxHandoff)
	s.exports = p.Shares.Pool(exportsResource, maxExports, 1).HalfEach()
	s.limits = newPublishLimits(p.Shares)
	s.testWrites = newTestWrites(p.Shares)
	s.accounts = accounts.New(p.Store)
	s.rekey = rekey.New(p.Store, p.Log)
	s.refusals = refusals.New(p.Store, p.Log)
	s.expressions = p.Expressions
	s.intakes = func() []resource.Intake { return nil }
	s.draining, s.drain = context.WithCancel(context.Background())
	s.Authority = auth.New(p.Config, p.Store, s.Profile, p.Log)
	s.SingleSignOn = auth.NewSingleSignOn(s.Authority, p.Egress.OperatorTransport())
	return s
}

// Scope is an authorized caller and the workspace that it acts on, if any.
type Scope = auth.Scope

// Config returns the server's settings, which must not be changed.
func (s *Service) Config() *config.Config { return s.config }

// Shares returns what divides the server's resources among its tenants.
func (s *Service) Shares() *share.Shares { return s.shares }

// Now returns the server's time.
func (s *Service) Now() time.Time { return s.store.Now() }

// Drain ends long polls and fails Ready, as the server begins to stop.
func (s *Service) Drain() { s.drain() }

// Ready returns why the server should not be sent requests now, or nil.
func (s *Service) Ready(ctx context.Context) error {
	if s.draining.Err() != nil {
		return fmt.Errorf("%w: the server is stopping", webhook.ErrUnavailable)
	}
	return s.store.Ready(ctx)
}

// Profile returns the current version of a profile that something stored refers to.
func (s *Service) Profile(name string) (store.Profile, error) {
	p, ok := s.profiles[name]
	if !ok {
		// Another node may have it, part way through a change of configuration.
		return p, fmt.Errorf("%w: this node's configuration lacks the profile %q", webhook.ErrUnavailable, name)
	}
	return p, nil
}

func (s *Service) edit(ctx context.Context, scope Scope, fn func(*store.Edit) error) error {
	return s.store.Edit(ctx, scope.Workspace.ID, scope.Caller.Actor(), fn)
}
