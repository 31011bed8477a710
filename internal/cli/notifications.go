package cli

import (
	"context"
	"strconv"

	"github.com/hookline/hookline/resource"
)

type notificationsCommand struct {
	List listNotificationsCommand `cmd:"" default:"withargs" help:"List a workspace's notifications, newest first."`
	Mark markNotificationsCommand `cmd:"" help:"Mark one, or all, as read."`
}

type listNotificationsCommand struct {
	inWorkspace

	Unread bool `help:"Only those that are not marked read."`
	Limit  uint `short:"n" default:"20" help:"The most to list; 0 is all."`
}

func (c *listNotificationsCommand) Run(ctx context.Context) error {
	query := resource.NotificationQuery{Paging: pagingFor(c.Limit), Unread: c.Unread}
	return showList(c.output, atMost(c.Limit, c.server().Notifications(ctx, c.Workspace, query)),
		[]string{"CREATED", "ID", "READ", "ENDPOINT", "MESSAGE"}, func(n resource.Notification) []string {
			return []string{when(n.CreatedAt), n.ID, strconv.FormatBool(n.Read), n.EndpointID, n.Message}
		})
}

type markNotificationsCommand struct {
	inWorkspace

	ID     string `arg:"" optional:"" help:"The notification's id."`
	All    bool   `help:"Mark every one."`
	Unread bool   `help:"Mark as unread instead."`
}

func (c *markNotificationsCommand) Run(ctx context.Context) (err error) {
	switch {
	case c.All == (c.ID != ""):
		return usage("give either a notification's id or --all")
	case c.All:
		err = c.server().MarkNotifications(ctx, c.Workspace, !c.Unread)
	default:
		err = c.server().MarkNotification(ctx, c.Workspace, c.ID, !c.Unread)
	}
	if err != nil {
		return err
	}
	if c.Unread {
		return c.say(resource.NotificationPatch{}, "Marked as unread.")
	}
	return c.say(resource.NotificationPatch{Read: true}, "Marked as read.")
}
