package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/mattn/go-isatty"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/server"
)

type serveCommand struct {
	config.Config `embed:""`
}

func (c *serveCommand) Run(ctx context.Context, terminal Terminal) error {
	log := newLogger(&c.Config, terminal.Err)
	s, err := server.Start(ctx, &c.Config, server.Options{Log: log})
	if err != nil {
		return err
	}
	if s.NewAdminKey != "" {
		fmt.Fprintf(terminal.Out, "Your admin key, shown only this once:\n\n    %s\n\nIf you lose it, run: hookline admin-key reset\n", s.NewAdminKey)
	}
	go paceCollector(ctx)
	log.Info("ready", "url", s.URL)
	defer context.AfterFunc(ctx, func() { log.Info("stopping") })()
	return s.Wait(ctx)
}

func newLogger(cfg *config.Config, to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cfg.LogLevel)) // the flag allows only slog's names
	options := &slog.HandlerOptions{Level: level}
	if cfg.LogFormat == "text" || cfg.LogFormat == "auto" && isTerminal(to) {
		return slog.New(slog.NewTextHandler(to, options))
	}
	return slog.New(slog.NewJSONHandler(to, options))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
