// Package server wires the parts together, starts them, and stops them in order.
package server

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/api"
	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/brand"
	"github.com/hookline/hookline/internal/certificate"
	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/dashboard"
	"github.com/hookline/hookline/internal/destination/kinds"
	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/expression"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/intake"
	"github.com/hookline/hookline/internal/peer"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/svix"
	"github.com/hookline/hookline/internal/telemetry"
	"github.com/hookline/hookline/resource"
)

// stopTimeout is how long open requests, in and out, get to finish.
const stopTimeout = 15 * time.Second

// headerTimeout is how long a connection may take over each step before its request is known.
const headerTimeout = 10 * time.Second

// Options are what a server takes from its surroundings. Only Log is required.
type Options struct {
	Log   *slog.Logger
	Clock *clock.Clock
	// Memory sizes the room for requests, in bytes. By default it is found from the system.
	Memory int64
	// Resolver and Dial stand in for the network in tests.
	Resolver egress.Resolver
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	// WeakPasswordHashes saves tests the time that a real hash is meant to take.
	WeakPasswordHashes bool
}

// Server is a running Hookline.
type Server struct {
	// URL is where it listens.
	URL string
	// NewAdminKey is set if this start generated the admin key.
	NewAdminKey string
	Service     *service.Service
	API         *api.API
	Svix        *svix.API

	failed      chan error
	wrongSchema context.Context
	stops       []func(context.Context) error
}

// Start returns once the server takes requests.
func Start(ctx context.Context, cfg *config.Config, opts Options) (_ *Server, err error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	if opts.Clock == nil {
		opts.Clock = &clock.Clock{}
	}
	if opts.Memory == 0 {
		opts.Memory = limitMemory()
	}
	redirectStandardLog(opts.Log)
	s := &Server{failed: make(chan error, 1)}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Stop())
		}
	}()
	parts, err := s.open(ctx, cfg, opts)
	if err != nil {
		return nil, err
	}
	// Listen first, so that a taken port fails before anything is sent, or an admin key is made that nobody would see.
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	s.onStop(func() { listener.Close() })
	certificates, err := openCertificate(parts)
	if err != nil {
		return nil, err
	}
	s.Service = service.New(parts)
	if opts.WeakPasswordHashes {
		s.Service.WeakenPasswordHashes()
	}
	if err := s.Service.CheckMail(); err != nil {
		return nil, err
	}

	intakes, err := intake.New(s.Service, parts.Egress, parts.Log)
	if err != nil {
		return nil, err
	}
	s.Service.WatchIntakes(intakes.States)
	parts.Telemetry.WatchIntakes(intakes.States)

	mux := http.NewServeMux()
	admission := newAdmission(opts.Memory, dispatch.SpareFiles(), mux)
	front := gate.New(parts.Shares, gate.Limits{
		Requests:       admission.maxRequests,
		Waiting:        admission.maxWaiting,
		Memory:         opts.Memory,
		LargestBody:    max(api.LargestBody(cfg), dashboard.LargestForm(cfg)),
		LargestInbound: int64(cfg.MaxInboundSize),
	})
	look, err := brand.Load(cfg.Brand, cfg.BrandLogo, cfg.BrandColor)
	if err != nil {
		return nil, err
	}
	s.API = api.Mount(mux, s.Service, front, look, parts.Log)
	s.Svix = svix.Mount(mux, s.Service, front, parts.Log)
	if err := dashboard.Mount(mux, s.Service, front, look, parts.Log); err != nil {
		return nil, err
	}
	if err := s.meetPeers(mux, listener.Addr().(*net.TCPAddr), parts); err != nil {
		return nil, err
	}
	if err := s.startWork(ctx, parts, intakes); err != nil {
		return nil, err
	}
	s.serve(ctx, listener, admission, certificates, parts)
	return s, nil
}

// open connects the parts, none of which does anything yet.
func (s *Server) open(ctx context.Context, cfg *config.Config, opts Options) (parts service.Parts, err error) {
	parts = service.Parts{Config: cfg, Log: opts.Log, Memory: opts.Memory, Shares: share.New(opts.Clock)}
	if parts.Telemetry, err = telemetry.New(ctx, cfg.OTLPEndpoint, cfg.TraceRatio, opts.Log); err != nil {
		return parts, err
	}
	s.onStop(parts.Telemetry.Close)
	parts.Expressions = expression.New(parts.Shares, opts.Clock, opts.Memory)
	parts.Telemetry.WatchShares(parts.Shares)
	parts.Log = parts.Telemetry.CountErrors(opts.Log)

	brokerConnections := dispatch.BrokerConnections(opts.Memory) // They take their files from those for idle connections.
	options := egress.Options{CAFile: cfg.CAFile, Proxy: cfg.EgressProxy,
		MaxResponseHeaderBytes: int64(cfg.MaxResponseHeaderSize),
		MaxIdleConns:           dispatch.MaxOpenRequests() - brokerConnections, Resolver: opts.Resolver, Dial: opts.Dial}
	options.Idle = parts.Shares.Pool("idle_connections", dispatch.IdleMemory(opts.Memory), 0)
	options.Log = parts.Log
	for _, network := range cfg.AllowNetworks {
		options.Allow = append(options.Allow, network.Prefix)
	}
	if parts.Egress, err = egress.New(options); err != nil {
		return parts, err
	}
	parts.Telemetry.WatchResolver(parts.Egress.ResolverDown)
	destinations := kinds.New(parts.Egress, cfg.AWS, parts.Shares.Pool("broker_connections", int64(brokerConnections), 0))
	s.onStop(destinations.Close)
	for _, name := range cfg.PortalDestinations {
		if types := destinations.Types(); !slices.Contains(types, name) {
			return parts, fmt.Errorf("--portal-destinations: %q is none of %s", name, strings.Join(types, ", "))
		}
	}

	storage := store.Options{Options: sqldb.Options{Clock: opts.Clock, Log: parts.Log}, Shares: parts.Shares}
	if parts.Store, err = OpenStore(ctx, cfg, storage); err != nil {
		return parts, err
	}
	s.stops = append(s.stops, func(context.Context) error { return parts.Store.Close() })
	s.wrongSchema = parts.Store.WrongSchema()

	if parts.Peers, err = peer.New(parts.Store, parts.Log); err != nil {
		return parts, err
	}
	s.onStop(parts.Peers.Close)

	profiles, err := cfg.Profiles()
	if err != nil {
		return parts, err
	}
	limits := dispatch.Limits{
		Memory: opts.Memory, MaxEventSize: int64(cfg.MaxEventSize), MaxInboundSize: int64(cfg.MaxInboundSize),
	}
	parts.Dispatcher = dispatch.New(parts.Store, destinations, parts.Shares, limits, parts.Telemetry, parts.Log)
	parts.Dispatcher.Expressions = parts.Expressions
	parts.Profiles, err = parts.Store.PutProfiles(ctx, profiles)
	return parts, err
}

// startWork joins the other nodes, and begins to send, to run the background jobs and to read the intakes.
func (s *Server) startWork(ctx context.Context, parts service.Parts, intakes *intake.Group) (err error) {
	if parts.Config.Restored {
		if err := parts.Store.MarkRestored(ctx); err != nil {
			return err
		}
	}
	if parts.Config.StartPaused {
		if _, err := s.Service.SetPause(ctx, service.Scope{Caller: auth.Operator}, resource.Pause{Paused: true}); err != nil {
			return err
		}
	}
	if err := parts.Store.Start(ctx, parts.Dispatcher); err != nil {
		return err
	}
	parts.Peers.Start()
	s.stops = append(s.stops, func(ctx context.Context) error {
		parts.Dispatcher.Stop(ctx)
		return nil
	})

	s.background(ctx, s.Service.Run, intakes.Run)
	s.NewAdminKey, err = s.Service.SettleAdminKey(ctx)
	return err
}

// background runs jobs until the server stops.
func (s *Server) background(ctx context.Context, jobs ...func(context.Context)) {
	var group sync.WaitGroup
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	for _, job := range jobs {
		group.Go(func() { job(running) })
	}
	s.onStop(func() {
		stop()
		group.Wait()
	})
}

// serve takes requests, over TLS unless certificates is nil.
func (s *Server) serve(
	ctx context.Context, listener net.Listener, admission *admission, certificates certificate.Source, parts service.Parts,
) {
	web := &http.Server{
		Handler:           admission,
		ConnState:         admission.countConnection,
		HTTP2:             http2Limits(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       time.Minute,
		WriteTimeout:      5 * time.Minute, // This outlasts the longest poll and the slowest test send.
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHead,
		ErrorLog:          log.New(serverLog{parts.Log}, "", 0),
	}
	listener = admission.listener(listener)
	s.URL = "http://" + listener.Addr().String()
	if certificates != nil {
		s.URL = "https://" + listener.Addr().String()
		web.Handler = requireTLS(admission)
		listener = newMixedListener(listener, tlsConfig(certificates, admission), &admission.connections)
		parts.Telemetry.WatchCertificate(certificates.Expiry)
		s.background(ctx, certificates.Run)
	}
	go func() { s.failed <- web.Serve(listener) }()
	s.stops = append(s.stops, func(ctx context.Context) error {
		s.Service.Drain()
		if web.Shutdown(ctx) != nil {
			return web.Close()
		}
		return nil
	})
}

func (s *Server) onStop(stop func()) {
	s.stops = append(s.stops, func(context.Context) error {
		stop()
		return nil
	})
}

// Wait stops the server when ctx ends, it can no longer listen, or another version migrates its database.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return s.Stop()
	case <-s.wrongSchema.Done():
		return errors.Join(context.Cause(s.wrongSchema), s.Stop())
	case err := <-s.failed:
		return errors.Join(err, s.Stop())
	}
}

// Stop undoes Start, last part first: requests finish, then the background jobs
// and open attempts, and then their results are written and the lanes handed on.
func (s *Server) Stop() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop(ctx))
	}
	s.stops = nil
	return err
}
