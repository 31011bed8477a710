package service

import (
	"cmp"
	"context"
	"time"

	"github.com/hookline/hookline/internal/outage"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const day = 24 * time.Hour

// overviewCount is where an overview stops counting the backlog, to stay quick.
const overviewCount = 10_000

// EndpointStats sums up an endpoint's attempts.
func (s *Service) EndpointStats(ctx context.Context, scope Scope, id string) (resource.Stats, error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return resource.Stats{}, err
	}
	return stats(ctx, s.Now(), s.history.LaneHours, e.ID)
}

// EndpointSeries returns an endpoint's attempts by hour, over a span that ends now.
func (s *Service) EndpointSeries(ctx context.Context, scope Scope, id string, span time.Duration) ([]resource.Point, error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return nil, err
	}
	hours, err := s.history.LaneHours(ctx, e.ID, s.Now().Add(-span))
	return series(hours), err
}

// WorkspaceStats sums up the attempts of all of a workspace's endpoints and callbacks.
func (s *Service) WorkspaceStats(ctx context.Context, scope Scope) (resource.Stats, error) {
	return stats(ctx, s.Now(), s.history.WorkspaceHours, scope.Workspace.ID)
}

func stats[ID any](
	ctx context.Context, now time.Time, read func(context.Context, ID, time.Time) ([]history.Bucket, error), id ID,
) (resource.Stats, error) {
	end := now.Truncate(time.Hour).Add(time.Hour)
	hours, err := read(ctx, id, end.Add(-30*day))
	var week, month webhook.Tally
	for _, h := range hours {
		month.Add(h.Tally)
		if !h.Start.Before(end.Add(-7 * day)) {
			week.Add(h.Tally)
		}
	}
	return resource.Stats{Last7Days: week.Totals(), Last30Days: month.Totals(), Series: series(hours)}, err
}

func series(buckets []history.Bucket) []resource.Point {
	return webhook.Map(buckets, func(b history.Bucket) resource.Point {
		return resource.Point{Time: b.Start, Totals: b.Totals()}
	})
}

// Overview returns the state of the whole server at a glance.
func (s *Service) Overview(ctx context.Context, scope Scope) (resource.Overview, error) {
	standing, err := s.standing(ctx, overviewCount)
	if err != nil {
		return resource.Overview{}, err
	}
	restoredTo, restoredErr := s.RestoredTo(ctx)
	failing, failingErr := s.history.FailingEndpoints(ctx)
	longest, longestErr := s.describeFailing(ctx, failing, resource.FailingQuery{Status: resource.EndpointFailing})
	disabled, disabledErr := s.describeFailing(ctx, failing, resource.FailingQuery{Status: resource.EndpointDisabled})
	behind, behindErr := s.FailingEndpoints(ctx, scope, resource.FailingQuery{Status: resource.EndpointBehind})
	busiest, busiestErr := s.history.BusiestWorkspaces(ctx, s.Now().Truncate(time.Hour).Add(-time.Hour), 10)
	minutes, err := s.history.Minutes(ctx, s.Now().Add(-time.Hour))
	return resource.Overview{
		Paused:     standing.Paused,
		RestoredTo: restoredTo,
		Nodes:      standing.Nodes,
		Backlog:    resource.Backlog(standing.Backlog),
		Outbox:     resource.OutboxBacklog(standing.Outbox),
		Series:     series(minutes),

		FailingEndpoints:  longest.Data,
		DisabledEndpoints: disabled.Data,
		BehindEndpoints:   behind.Data,
		Failing:           outage.Sum(failing),
		FailureCauses:     outage.ByCause(failing),

		BusiestWorkspaces: webhook.Map(busiest, func(w webhook.BusyWorkspace) resource.BusyWorkspace {
			return resource.BusyWorkspace(w)
		}),
		ThrottledOnThisNode: s.recentlyThrottled(20),
		IntakesOnThisNode:   s.intakes(),
	}, cmp.Or(restoredErr, failingErr, longestErr, disabledErr, behindErr, busiestErr, err)
}

// Published reports whether any event has had a delivery that is still in the log. Tests do not count.
func (s *Service) Published(ctx context.Context, _ Scope) (bool, error) {
	return s.history.Published(ctx)
}

func (s *Service) recentlyThrottled(limit int) []resource.Throttled {
	recent := s.shares.Throttled(s.Now().Add(-time.Hour))
	out := make([]resource.Throttled, min(len(recent), limit))
	for i, t := range recent[:len(out)] {
		out[i] = resource.Throttled{Resource: string(t.Resource), Count: t.Count, LastAt: webhook.Shown(t.LastAt)}
		if name, isWorkspace := t.Tenant.Name(); isWorkspace {
			out[i].WorkspaceID = &name
		} else {
			out[i].Caller = &name
		}
	}
	return out
}
