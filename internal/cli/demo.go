package cli

import (
	"context"
	"log/slog"

	"github.com/hookline/hookline/internal/demo"
)

// demoCommand takes none of the server's settings, so that it can never touch real data.
type demoCommand struct {
	Port uint16 `default:"8470" help:"The loopback port to serve on. If it is taken, a free one is used."`
}

func (c *demoCommand) Run(ctx context.Context, terminal Terminal) error {
	log := slog.New(slog.NewTextHandler(terminal.Err, &slog.HandlerOptions{Level: slog.LevelError}))
	return demo.Run(ctx, c.Port, terminal.Out, log)
}
