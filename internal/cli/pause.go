package cli

import (
	"context"

	"github.com/hookline/hookline/resource"
)

type pauseCommand struct {
	Show bool `help:"Only say whether the server is paused."`

	reporting
}

func (c *pauseCommand) Run(ctx context.Context) error {
	if c.Show {
		return c.showPause(c.server().Pause(ctx))
	}
	return c.showPause(resource.Pause{Paused: true}, c.server().SetPause(ctx, true))
}

type resumeCommand struct {
	reporting
}

func (c *resumeCommand) Run(ctx context.Context) error {
	return c.showPause(resource.Pause{}, c.server().SetPause(ctx, false))
}

// showPause prints the result of a call that reads or sets the pause.
func (o output) showPause(p resource.Pause, err error) error {
	if err != nil {
		return err
	}
	if p.Paused {
		return o.say(p, `The server is paused. It accepts events, and holds every delivery until "hookline resume".`)
	}
	return o.say(p, "The server is not paused.")
}
