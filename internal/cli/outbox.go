package cli

import (
	"cmp"
	"context"

	"github.com/hookline/hookline/resource"
)

type outboxCommand struct {
	List    listRefusedCommand    `cmd:"" default:"withargs" help:"List the events from SQL or an intake that were refused."`
	Retry   retryRefusedCommand   `cmd:"" help:"Have a refused event validated again."`
	Discard discardRefusedCommand `cmd:"" help:"Discard a refused event for good."`
}

// atRefusedEvent is the argument and the flags of a command about one refused event.
type atRefusedEvent struct {
	ID string `arg:"" help:"The refused event's id, from the list."`

	reporting
}

type listRefusedCommand struct {
	Limit uint `short:"n" default:"20" help:"The most to list; 0 is all."`

	reporting
}

func (c *listRefusedCommand) Run(ctx context.Context) error {
	return showList(c.output, atMost(c.Limit, c.server().RefusedEvents(ctx)),
		[]string{"REFUSED", "ID", "FROM", "WORKSPACE", "TYPE", "CAUSE"}, func(e resource.RefusedEvent) []string {
			return []string{when(e.RefusedAt), e.ID, cmp.Or(orZero(e.Intake), "(SQL)"), e.Workspace, e.Type, e.Cause}
		})
}

type retryRefusedCommand struct {
	atRefusedEvent
}

func (c *retryRefusedCommand) Run(ctx context.Context) error {
	if err := c.server().RetryRefusedEvent(ctx, c.ID); err != nil {
		return err
	}
	return c.say(resource.Queued{Queued: true}, "Queued %s. If it is refused again, it returns to the list.", c.ID)
}

type discardRefusedCommand struct {
	atRefusedEvent
}

func (c *discardRefusedCommand) Run(ctx context.Context) error {
	if err := c.server().DiscardRefusedEvent(ctx, c.ID); err != nil {
		return err
	}
	return c.say(removed{c.ID}, "Discarded %s.", c.ID)
}
