package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/hookline/hookline/resource"
)

type statusCommand struct {
	Overview overviewCommand `cmd:"" default:"withargs" help:"Show the whole server's state at a glance."`
	Failing  failingCommand  `cmd:"" help:"List every workspace's failing endpoints."`
	Stats    statsCommand    `cmd:"" help:"Sum up the attempts of a workspace or an endpoint."`
	Metrics  metricsCommand  `cmd:"" help:"Print one node's metrics, as Prometheus text."`
}

type overviewCommand struct {
	reporting
}

func (c *overviewCommand) Run(ctx context.Context) error {
	o, err := c.server().Overview(ctx)
	if err != nil {
		return err
	}
	pairs := []string{
		"Paused", strconv.FormatBool(o.Paused),
		"Restored to", when(orZero(o.RestoredTo)),
		"Nodes", strconv.Itoa(o.Nodes),
		"Backlog", atLeast(o.Backlog.Capped, fmt.Sprintf("%d pending, %d retrying", o.Backlog.Pending, o.Backlog.Retrying)),
		"Oldest due", when(orZero(o.Backlog.OldestDueAt)),
		"Outbox", atLeast(o.Outbox.Capped, fmt.Sprintf("%d waiting", o.Outbox.Waiting)),
		"Failing endpoints", fmt.Sprintf("%d, of which %d disabled", o.Failing.Endpoints, o.Failing.Disabled),
	}
	for _, cause := range o.FailureCauses {
		pairs = append(pairs, "  Cause", fmt.Sprintf("%s: %d", cause.Cause, cause.Endpoints))
	}
	for _, e := range o.BehindEndpoints {
		pairs = append(pairs, "Behind", e.WorkspaceID+" "+e.EndpointID+": "+undelivered(e.Undelivered))
	}
	for _, t := range o.ThrottledOnThisNode {
		pairs = append(pairs, "Throttled here", cmp.Or(orZero(t.WorkspaceID), orZero(t.Caller))+": "+t.Resource)
	}
	for _, intake := range o.IntakesOnThisNode {
		state := "up"
		if !intake.Up {
			state = cmp.Or(orZero(intake.Error), "connecting")
		}
		pairs = append(pairs, "Intake here", intake.Name+": "+state)
	}
	return c.show(o, pairs...)
}

type failingCommand struct {
	Status *string `enum:"failing,disabled,behind" help:"One of ${enum}. Those that are behind are listed only when asked for."`
	Cause  string  `help:"Only those with this cause, such as timeout."`
	Host   string  `help:"Only those on this host."`
	Limit  uint    `short:"n" default:"20" help:"The most to list; 0 is all."`

	reporting
}

func (c *failingCommand) Run(ctx context.Context) error {
	query := resource.FailingQuery{Paging: pagingFor(c.Limit), Status: orZero(c.Status), Cause: c.Cause, Host: c.Host}
	return showList(c.output, atMost(c.Limit, c.server().FailingEndpoints(ctx, query)),
		[]string{"SINCE", "WORKSPACE", "ENDPOINT", "STATUS", "HOST", "UNDELIVERED", "LAST RESULT"},
		func(e resource.FailingEndpoint) []string {
			return []string{when(e.FailingSince), e.WorkspaceID, e.EndpointID, e.Status, e.Host,
				undelivered(e.Undelivered), cmp.Or(e.Message, e.Cause)}
		})
}

type statsCommand struct {
	inWorkspace

	Endpoint string `arg:"" optional:"" help:"One endpoint's id."`
}

func (c *statsCommand) Run(ctx context.Context) (err error) {
	var stats resource.Stats
	if c.Endpoint == "" {
		stats, err = c.server().WorkspaceStats(ctx, c.Workspace)
	} else {
		stats, err = c.server().EndpointStats(ctx, c.Workspace, c.Endpoint)
	}
	if err != nil {
		return err
	}
	return c.show(stats, "Last 7 days", totalsText(stats.Last7Days), "Last 30 days", totalsText(stats.Last30Days))
}

func totalsText(t resource.Totals) string {
	if t.Attempts == 0 {
		return "no attempts"
	}
	return fmt.Sprintf("%d of %d attempts succeeded, in %.0f ms on average", t.Succeeded, t.Attempts, t.LatencyMS)
}

type metricsCommand struct {
	remote
}

func (c *metricsCommand) Run(ctx context.Context, terminal Terminal) error {
	var text strings.Builder
	if err := c.server().Metrics(ctx, &text); err != nil {
		return err
	}
	_, err := fmt.Fprint(terminal.Out, printableLines(text.String()))
	return err
}
