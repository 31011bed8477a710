package cli

import (
	"context"
	"fmt"

	"github.com/hookline/hookline/resource"
)

// replayBatch is small enough for progress to move.
const replayBatch = 1000

type replayCommand struct {
	Workspace string `arg:"" optional:"" help:"The workspace's id."`
	Endpoint  string `arg:"" optional:"" help:"The endpoint's id."`

	All   bool   `help:"Replay what failed from --since on, in every workspace. Needs the admin key."`
	Since moment `placeholder:"WHEN" help:"A time, or a length of time ago such as 2h: when a delivery was created, or with --all when it failed."`
	Until moment `placeholder:"WHEN" help:"With --all, the end of the range; now by default."`

	reporting `embed:""`
}

func (c *replayCommand) Run(ctx context.Context, terminal Terminal) error {
	switch {
	case c.All && (c.Workspace != "" || c.Since.IsZero()):
		return usage("--all needs --since, and takes no workspace")
	case !c.All && c.Endpoint == "":
		return usage("name a workspace and an endpoint, or give --all and --since")
	case !c.All && !c.Until.IsZero():
		return usage("--until goes with --all")
	}
	advance, finish := showProgress(terminal.Err, "Replaying", unknownTotal)
	next, total := c.batches(), resource.Replay{HasMore: true}
	for total.HasMore {
		batch, err := next(ctx)
		if err != nil && total.Replayed > 0 {
			err = fmt.Errorf("%w\nAt least %d were queued. Run this again for the rest", err, total.Replayed)
		}
		if err != nil {
			finish()
			return err
		}
		total = resource.Replay{Replayed: total.Replayed + batch.Replayed, HasMore: batch.HasMore}
		advance(batch.Replayed)
	}
	finish()
	return c.say(terminal.Out, total, "Queued %s again.", plural(total.Replayed, "delivery", "deliveries"))
}

// batches returns a function that queues the next batch each time it is called.
func (c *replayCommand) batches() func(context.Context) (resource.Replay, error) {
	server := c.server()
	if !c.All {
		return func(ctx context.Context) (resource.Replay, error) {
			return server.Replay(ctx, c.Workspace, c.Endpoint, resource.ReplayInput{Limit: replayBatch, Since: c.Since.Time})
		}
	}
	in := resource.ReplayAllInput{Limit: replayBatch, Since: c.Since.Time, Until: c.Until.Time}
	return func(ctx context.Context) (resource.Replay, error) {
		batch, err := server.ReplayAll(ctx, in)
		in.Cursor = orZero(batch.NextCursor)
		return batch.Replay, err
	}
}
