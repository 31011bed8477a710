package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/hookline/hookline/resource"
)

type feedCommand struct {
	atEndpoint

	After   int64  `placeholder:"N" help:"The last sequence number that you have."`
	AfterID string `placeholder:"ID" help:"That delivery's id, so that a rewind is noticed."`
	Limit   int    `short:"n" default:"100" help:"The most to print, up to 100."`
	Wait    int    `placeholder:"SECONDS" help:"How long to wait while there is nothing new, up to 60."`
}

func (c *feedCommand) Run(ctx context.Context, terminal Terminal) error {
	feed, err := c.server().Feed(ctx, c.Workspace, c.Endpoint,
		resource.FeedQuery{After: c.After, AfterID: c.AfterID, Limit: c.Limit, Wait: c.Wait})
	err = showList(c.output, listOf(feed.Data, err), []string{"SEQ", "ID", "TYPE", "BODY"},
		func(item resource.FeedItem) []string {
			if item.HeldBack {
				item.Body = new("(held back)")
			}
			return []string{strconv.FormatInt(item.Sequence, 10), item.ID, item.EventType, orZero(item.Body)}
		})
	if feed.Expired > 0 {
		fmt.Fprintf(terminal.Err, "Warning: retention has removed %d of these.\n", feed.Expired)
	}
	if feed.HasMore {
		fmt.Fprintf(terminal.Err, "There are more: repeat with --after=%d.\n", feed.NextAfter)
	}
	return err
}
