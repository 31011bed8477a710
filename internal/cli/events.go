package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/hookline/hookline/resource"
)

type eventsCommand struct {
	List  listEventsCommand  `cmd:"" default:"withargs" help:"List a workspace's events, newest first."`
	Show  showEventCommand   `cmd:"" aliases:"get" help:"Show an event with its data."`
	Erase eraseEventsCommand `cmd:"" help:"Erase one event, or all of a subject's, for good."`
}

type listEventsCommand struct {
	inWorkspace

	Type    string `help:"Only this type's. A * stands for any characters."`
	Subject string `placeholder:"ID" help:"Only those about this subject."`
	UID     string `name:"uid" placeholder:"ID" help:"Only the one with this id of yours."`
	Tag     string `help:"Only those with this tag."`
	Channel string `help:"Only those published to this channel."`
	Since   moment `placeholder:"WHEN" help:"Published at or after a time, or within a length of time, such as 2h."`
	Until   moment `placeholder:"WHEN" help:"Published before a time."`
	Limit   uint   `short:"n" default:"20" help:"The most to list; 0 is all."`
}

func (c *listEventsCommand) Run(ctx context.Context) error {
	query := resource.EventQuery{Paging: pagingFor(c.Limit), Type: c.Type, Subject: c.Subject,
		UID: c.UID, Tag: c.Tag, Channel: c.Channel, Since: c.Since.Time, Until: c.Until.Time}
	return showList(c.output, atMost(c.Limit, c.server().SearchEvents(ctx, c.Workspace, query)),
		[]string{"PUBLISHED", "ID", "TYPE", "SUBJECT", "DELIVERIES"}, func(e resource.Event) []string {
			return []string{when(e.CreatedAt), e.ID, e.Type, orZero(e.Subject), strconv.Itoa(e.Deliveries)}
		})
}

type showEventCommand struct {
	inWorkspace

	Event string `arg:"" help:"The event's id."`
}

func (c *showEventCommand) Run(ctx context.Context) error {
	e, err := c.server().Event(ctx, c.Workspace, c.Event)
	if err != nil {
		return err
	}
	err = c.show(e, "ID", e.ID, "Type", e.Type, "Subject", orZero(e.Subject), "UID", e.UID,
		"Tags", strings.Join(e.Tags, ", "), "Channels", strings.Join(e.Channels, ", "),
		"Source", orZero(e.SourceID), "Headers", metadataText(e.Headers), "Callback", orZero(e.CallbackURL),
		"Published", when(e.CreatedAt), "Deliver at", when(orZero(e.DeliverAt)), "Deliveries", strconv.Itoa(e.Deliveries))
	if err != nil || c.JSON || e.Withheld {
		return err
	}
	return c.say(nil, "\n%s", e.Data)
}

type eraseEventsCommand struct {
	inWorkspace

	Event   string `xor:"which" required:"" placeholder:"ID" help:"This event's payload."`
	Subject string `xor:"which" required:"" placeholder:"ID" help:"Every event about this subject, and the subject itself."`
}

func (c *eraseEventsCommand) Run(ctx context.Context) (err error) {
	erasure := resource.Erasure{Erased: 1}
	if c.Event != "" {
		err = c.server().EraseEvent(ctx, c.Workspace, c.Event)
	} else {
		erasure, err = c.server().EraseSubject(ctx, c.Workspace, c.Subject)
	}
	if err != nil {
		return err
	}
	return c.say(erasure, "Erased %s.", plural(erasure.Erased, "event", "events"))
}
