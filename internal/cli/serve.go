package cli

import (
	"context"
	"fmt"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/server"
)

type serveCommand struct {
	config.Config
}

func (c *serveCommand) Run(ctx context.Context, terminal Terminal) error {
	if err := server.Check(&c.Config); err != nil {
		return usage("%w", err)
	}
	log := newLogger(&c.Config, terminal.Err)
	s, err := server.Start(ctx, &c.Config, server.Options{Log: log})
	if err != nil {
		return err
	}
	if s.NewAdminKey != "" {
		fmt.Fprintf(terminal.Out, "Your admin key, shown only this once:\n\n    %s\n\n"+
			"Use it to add your staff, and to create a provision key for your backend.\n"+
			"If you lose it, run: hookline admin-key reset\n", s.NewAdminKey)
	}
	go server.PaceCollector(ctx)
	if c.DatabaseURL == "" {
		server.AddSpareThreads()
	}
	log.Info("ready", "url", s.URL)
	defer context.AfterFunc(ctx, func() { log.Info("stopping") })()
	return s.Wait(ctx)
}
