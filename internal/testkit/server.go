package testkit

import (
	"log/slog"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/server"
)

// Server is a Hookline inside the test's process.
type Server struct {
	*Node
	Clock   *clock.Clock
	Network *Network
	// Running gives the service and the route table. It is nil while stopped.
	Running *server.Server

	options []Option
}

// Start starts a server that may deliver to loopback, and can reach nothing else.
func (s *Storage) Start(options ...Option) *Server {
	s.t.Helper()
	return Must(s.TryStart(options...))(s.t)
}

// TryStart is Start for a test that expects a refusal.
func (s *Storage) TryStart(options ...Option) (*Server, error) {
	started := &Server{Node: newNode(s), Network: newNetwork(), options: options}
	s.t.Cleanup(started.Stop)
	return started, started.start()
}

func (s *Server) start() error {
	set := s.Storage.configure(s.options)
	cfg, err := config.Parse(set.flags...)
	if err != nil {
		return err
	}
	if err := skipMigrating(cfg); err != nil {
		return err
	}
	options := server.Options{Log: slog.New(slog.NewJSONHandler(s.Log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Clock: s.Storage.Clock, Resolver: s.Network, Dial: s.Network.Dial, WeakPasswordHashes: true}
	for _, adjust := range set.adjust {
		adjust(&options)
	}
	if s.Running, err = server.Start(s.t.Context(), cfg, options); err != nil {
		return err
	}
	s.Clock = options.Clock
	s.moveTo(s.Running.URL)
	return nil
}

// Stop shuts the server down in order, if it is running.
func (s *Server) Stop() {
	s.t.Helper()
	if s.Running == nil {
		return
	}
	s.transport.CloseIdleConnections() // The server would wait for one that never carried a request.
	if err := s.Running.Stop(); err != nil {
		s.t.Errorf("stop the server: %v", err)
	}
	s.Running = nil
}

// Restart stops the server if need be, and starts it on the same data, with
// further options over its earlier ones.
func (s *Server) Restart(options ...Option) {
	s.t.Helper()
	s.Stop()
	s.options = append(s.options, options...)
	Check(s.t, s.start())
}
