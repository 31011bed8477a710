package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strconv"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/resource"
)

type deliveriesCommand struct {
	List   listDeliveriesCommand `cmd:"" default:"withargs" help:"List deliveries, newest first, or follow them."`
	Export exportCommand         `cmd:"" help:"Write all the deliveries that match as CSV or JSON Lines."`
	Show   showDeliveryCommand   `cmd:"" aliases:"get" help:"Show a delivery with its body and every attempt."`
	Retry  retryCommand          `cmd:"" help:"Make a retrying or failed delivery's next attempt now."`
	Resend resendCommand         `cmd:"" help:"Send a past delivery again, as a new one."`
	GiveUp giveUpCommand         `cmd:"" help:"Fail a delivery that holds up an ordered endpoint, so that the next can go."`
	Cancel cancelCommand         `cmd:"" help:"End a waiting delivery, so that no retry or replay sends it."`
}

// logFilters is the argument and the flags that narrow the delivery log.
type logFilters struct {
	Workspace string `arg:"" optional:"" help:"The workspace. The admin key may leave it out, to see all."`

	Endpoint string           `placeholder:"ID" help:"Only this endpoint's."`
	Status   *resource.Status `enum:"pending,sending,retrying,delivered,failed,dropped,cancelled" help:"One of ${enum}."`
	Type     string           `help:"Only this event type's. A * stands for any characters."`
	Event    string           `placeholder:"ID" help:"Only this event's."`
	Subject  string           `placeholder:"ID" help:"Only those about this subject."`
	Since    moment           `placeholder:"WHEN" help:"Created at or after a time, or within a length of time, such as 2h."`
	Until    moment           `xor:"end" placeholder:"WHEN" help:"Created before a time."`
}

type listDeliveriesCommand struct {
	logFilters

	Limit  uint `short:"n" default:"20" help:"The most to list; 0 is all."`
	Follow bool `short:"f" xor:"end" help:"Then print each new delivery and each change, until interrupted."`

	reporting
}

var deliveryHeading = []string{"CREATED", "ID", "WORKSPACE", "ENDPOINT", "SEQ", "TYPE", "STATUS", "TRIES", "LAST RESULT"}

func deliveryRow(d resource.Delivery) []string {
	return []string{when(d.CreatedAt), d.ID, d.WorkspaceID, cmp.Or(orZero(d.EndpointID), "(callback)"),
		strconv.FormatInt(d.Sequence, 10),
		d.EventType, string(d.Status), strconv.Itoa(d.Attempts), outcome(orZero(d.LastResult))}
}

func outcome(r resource.Result) string { return cmp.Or(r.Message, statusCode(r.StatusCode)) }

func statusCode(code *int) string {
	if code == nil {
		return ""
	}
	return strconv.Itoa(*code)
}

func (c *listDeliveriesCommand) Run(ctx context.Context, terminal Terminal) error {
	log := deliveryLog{c.server(), c.Workspace}
	query := resource.DeliveryQuery{EndpointID: c.Endpoint, Status: orZero(c.Status), EventType: c.Type, EventID: c.Event,
		Subject: c.Subject, Since: c.Since.Time, Until: c.Until.Time}
	if c.Follow {
		f := &follower{log: log, query: query, asJSON: c.JSON, terminal: terminal}
		return f.follow(ctx, c.Limit)
	}
	return showList(c.output, log.list(ctx, query, c.Limit), deliveryHeading, deliveryRow)
}

// deliveryLog is one workspace's log, or the log of all workspaces if it names none.
type deliveryLog struct {
	server    *client.Client
	workspace string
}

// list yields up to limit deliveries, newest first. A limit of 0 yields all.
func (l deliveryLog) list(ctx context.Context, query resource.DeliveryQuery, limit uint) iter.Seq2[resource.Delivery, error] {
	query.Paging = pagingFor(limit)
	all := l.server.Deliveries(ctx, l.workspace, query)
	if l.workspace == "" {
		all = l.server.SearchDeliveries(ctx, resource.DeliverySearch{DeliveryQuery: query})
	}
	return atMost(limit, all)
}

// atDelivery is the arguments and flags of a command about one delivery.
type atDelivery struct {
	inWorkspace

	Delivery string `arg:"" help:"The delivery's id."`
}

type showDeliveryCommand struct {
	atDelivery
}

func (c *showDeliveryCommand) Run(ctx context.Context) error {
	d, err := c.server().Delivery(ctx, c.Workspace, c.Delivery)
	if err != nil {
		return err
	}
	pairs := []string{
		"ID", d.ID,
		"Status", string(d.Status),
		"Next attempt", when(orZero(d.NextAttemptAt)),
		"Event", d.EventID + " " + d.EventType,
		"Subject", orZero(d.Subject),
		"To", cmp.Or(orZero(d.EndpointID), orZero(d.CallbackURL)),
		"Sequence", strconv.FormatInt(d.Sequence, 10),
		"Resend of", orZero(d.OriginalID),
		"Profile", d.Profile,
		"Created", when(d.CreatedAt),
		"Last result", outcome(orZero(d.LastResult)),
	}
	for _, a := range d.AttemptLog {
		pairs = append(pairs, fmt.Sprint("Attempt ", a.Number),
			fmt.Sprintf("%s  %d ms  %s", when(a.StartedAt), a.DurationMS, outcome(a.Result)),
			"  Reply", a.ResponseBody)
	}
	if err := c.show(d, pairs...); err != nil || c.JSON || d.Body == nil {
		return err
	}
	return c.say(nil, "\n%s", *d.Body)
}

type retryCommand struct {
	atDelivery
}

func (c *retryCommand) Run(ctx context.Context) error {
	response, err := c.server().Retry(ctx, c.Workspace, c.Delivery)
	if err != nil {
		return err
	}
	if !response.Queued {
		return refusal("only a retrying or failed delivery can be retried; resend sends any again")
	}
	return c.say(response, "Queued %s.", c.Delivery)
}

type resendCommand struct {
	atDelivery
}

func (c *resendCommand) Run(ctx context.Context) error {
	d, err := c.server().Resend(ctx, c.Workspace, c.Delivery)
	if err != nil {
		return err
	}
	return c.say(d, "Queued as %s.", d.ID)
}

type cancelCommand struct {
	atDelivery
}

func (c *cancelCommand) Run(ctx context.Context) error {
	d, err := c.server().Cancel(ctx, c.Workspace, c.Delivery)
	if err != nil {
		return err
	}
	return c.say(d, "%s is %s.", d.ID, d.Status)
}

type giveUpCommand struct {
	atDelivery
}

func (c *giveUpCommand) Run(ctx context.Context) error {
	if err := c.server().GiveUp(ctx, c.Workspace, c.Delivery); err != nil {
		return err
	}
	return c.say(map[string]string{"given_up": c.Delivery}, "Gave up on %s.", c.Delivery)
}
