package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

type broadcastsCommand struct {
	List     listBroadcastsCommand    `cmd:"" default:"withargs" help:"List broadcasts and their progress, newest first."`
	Show     showBroadcastCommand     `cmd:"" aliases:"get" help:"Show a broadcast's progress."`
	Send     sendBroadcastCommand     `cmd:"" help:"Publish an event in every workspace."`
	Refusals broadcastRefusalsCommand `cmd:"" help:"List the workspaces that could not take a broadcast."`
	Cancel   cancelBroadcastCommand   `cmd:"" help:"Keep a broadcast from the workspaces that it has not reached."`
}

type listBroadcastsCommand struct {
	Limit uint `short:"n" default:"20" help:"The most to list; 0 is all."`

	reporting
}

func (c *listBroadcastsCommand) Run(ctx context.Context) error {
	return showList(c.output, atMost(c.Limit, c.server().Broadcasts(ctx)),
		[]string{"CREATED", "ID", "TYPE", "STATUS", "PUBLISHED", "REFUSED", "DELIVERIES"}, func(b resource.Broadcast) []string {
			return []string{when(b.CreatedAt), b.ID, b.Type, b.Status, fmt.Sprintf("%d of %d", b.Published, b.Workspaces),
				strconv.Itoa(b.Refused), strconv.Itoa(b.Deliveries)}
		})
}

type showBroadcastCommand struct {
	ID string `arg:"" help:"The broadcast's id."`

	reporting
}

func (c *showBroadcastCommand) Run(ctx context.Context) error {
	b, err := c.server().BroadcastProgress(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.show(b, "ID", b.ID, "Type", b.Type, "Status", b.Status,
		"Published", fmt.Sprintf("%d of %d", b.Published, b.Workspaces), "Refused", strconv.Itoa(b.Refused),
		"Deliveries", strconv.Itoa(b.Deliveries), "Created", when(b.CreatedAt))
}

type sendBroadcastCommand struct {
	Type string  `arg:"" help:"The event's type."`
	Data *string `arg:"" optional:"" help:"The event's data, as JSON."`

	File           string   `short:"f" placeholder:"FILE" help:"Take the data from a file, or from standard input with -."`
	Subject        string   `placeholder:"ID" help:"The id of the thing concerned."`
	Tags           []string `name:"tag" sep:"none" placeholder:"TAG" help:"A word to search for it by. Repeat it for more."`
	Channels       []string `name:"channel" sep:"none" placeholder:"CHANNEL" help:"A channel to publish it to. Repeat it for more."`
	IdempotencyKey string   `placeholder:"KEY" help:"Repeated with the same key and input within 24 hours, it broadcasts nothing twice."`

	reporting
}

func (c *sendBroadcastCommand) Run(ctx context.Context, terminal Terminal) (err error) {
	key := cmp.Or(c.IdempotencyKey, rand.Text())
	data := []byte(orZero(c.Data))
	switch {
	case (c.Data == nil) == (c.File == ""):
		return usage(`give the data either as an argument or with --file, as in: hookline broadcasts send terms.changed '{"version":3}'`)
	case webhook.CheckLine("", key, webhook.MaxName) != nil:
		return usage("--idempotency-key: must be a short line of text")
	case c.File != "":
		if data, err = terminal.readText(ctx, c.File); err != nil {
			return err
		}
	}
	if err := checkJSON(data); err != nil {
		return fmt.Errorf("data: %w", err)
	}
	b, err := c.server().Broadcast(ctx, key,
		resource.BroadcastInput{Type: c.Type, Data: data, Subject: c.Subject, Tags: c.Tags, Channels: c.Channels})
	if client.MayHaveActed(err) {
		return fmt.Errorf("%w\nThe broadcast may have been stored. To be sure of exactly one, repeat with --idempotency-key=%s", err, key)
	} else if err != nil {
		return err
	}
	return c.say(b, "Accepted %s for %s. See its progress with: hookline broadcasts",
		b.ID, plural(b.Workspaces, "workspace", "workspaces"))
}

type broadcastRefusalsCommand struct {
	ID string `arg:"" help:"The broadcast's id."`

	reporting
}

func (c *broadcastRefusalsCommand) Run(ctx context.Context) error {
	return showList(c.output, c.server().BroadcastRefusals(ctx, c.ID), []string{"WORKSPACE", "REASON"},
		func(r resource.BroadcastRefusal) []string { return []string{r.Workspace, r.Reason} })
}

type cancelBroadcastCommand struct {
	ID string `arg:"" help:"The broadcast's id."`

	reporting
}

func (c *cancelBroadcastCommand) Run(ctx context.Context) error {
	b, err := c.server().CancelBroadcast(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.say(b, "%s is %s, and was published in %d of %s.",
		b.ID, b.Status, b.Published, plural(b.Workspaces, "workspace", "workspaces"))
}
