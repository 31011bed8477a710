package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/store"
)

// newLogger returns the logger that the server's settings ask for.
func newLogger(cfg *config.Config, to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cfg.LogLevel)) // the flag allows only slog's names
	options := &slog.HandlerOptions{Level: level}
	if cfg.LogFormat == "text" || cfg.LogFormat == "auto" && isTerminal(to) {
		return slog.New(slog.NewTextHandler(to, options))
	}
	return slog.New(slog.NewJSONHandler(to, options))
}

// visit runs fn on the database of a server that may be running.
func visit(ctx context.Context, cfg *config.Config, terminal Terminal, fn func(*store.Store) error) error {
	st, err := server.OpenStore(ctx, cfg, store.Options{Visitor: true, Clock: &clock.Clock{}, Log: newLogger(cfg, terminal.Err)})
	if err != nil {
		return err
	}
	err = fn(st)
	return errors.Join(err, st.Close())
}
