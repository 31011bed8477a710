package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/outage"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/catchup"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Outage returns an endpoint's latest outage, as its retained deliveries show it.
func (s *Service) Outage(ctx context.Context, scope Scope, id string) (o outage.Outage, _ error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return o, err
	}
	lastMiss, err := s.history.LastMiss(ctx, e.ID)
	if err != nil {
		return o, err
	}
	hours, err := s.history.LaneHours(ctx, e.ID, time.Time{})
	if err != nil {
		return o, err
	}
	if o.Since, err = s.history.FirstMissed(ctx, e.ID, outage.LastWell(series(hours), lastMiss)); err != nil {
		return o, err
	}
	o.Earlier, o.GivenUp, err = s.history.CountBeyondOutage(ctx, e.ID, o.Since)
	return o, err
}

// CatchUp tests an endpoint, and changes nothing else unless that succeeds. It then enables the endpoint if it
// was disabled for failing, replays what the latest outage cost, and tries what is retrying now.
func (s *Service) CatchUp(
	ctx context.Context, scope Scope, id string, also outage.Choice,
) (test resource.TestResult, watch outage.Watch, _ error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return test, watch, err
	}
	if webhook.DisabledByPerson(e.DisabledReason) {
		return test, watch, store.ErrDisabled
	}
	tested, err := s.testable(ctx, scope, e)
	if err != nil {
		return test, watch, err
	}
	if test, err = s.sendTest(ctx, scope, tested, ""); err != nil || !test.Delivered {
		return test, watch, err
	}
	if err := s.enableAfterFailing(ctx, scope, id); err != nil {
		return test, watch, err
	}
	plan := catchup.Plan{Workspace: scope.Workspace.ID, Lane: e.ID, Step: catchup.ReplayGivenUp}
	if !also.Earlier {
		latest, err := s.Outage(ctx, scope, id)
		if err != nil {
			return test, watch, err
		}
		plan.Since = latest.Since
	}
	var oldest time.Time
	if !also.GivenUp {
		plan.Step = catchup.ReplayMissed
		oldest = plan.Since
	}
	watch, err = s.beginCatchUp(ctx, scope, id, plan, oldest)
	return test, watch, err
}

// RetryNow is the last step of CatchUp by itself: it tries all that is retrying.
func (s *Service) RetryNow(ctx context.Context, scope Scope, id string) (none outage.Watch, _ error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return none, err
	}
	if e.Disabled() {
		return none, store.ErrDisabled
	}
	return s.beginCatchUp(ctx, scope, id, catchup.Plan{Workspace: scope.Workspace.ID, Lane: e.ID, Step: catchup.Retry}, s.Now())
}

// beginCatchUp takes oldest as BeginWatch does.
func (s *Service) beginCatchUp(ctx context.Context, scope Scope, id string, plan catchup.Plan, oldest time.Time) (outage.Watch, error) {
	ctx = context.WithoutCancel(ctx) // Closing the page must not leave it half done.
	watch, err := s.BeginWatch(ctx, scope, id, oldest)
	if err != nil {
		return watch, err
	}
	queued, err := catchup.Begin(ctx, s.store, plan)
	if queued.Replayed > 0 {
		err = cmp.Or(err, s.auditSweep(ctx, scope, "endpoint.replayed", id, resource.ReplayInput{Since: plan.Since}))
	}
	if queued.Retried > 0 {
		err = cmp.Or(err, s.auditSweep(ctx, scope, "endpoint.retried", id, resource.RetryInput{}))
	}
	if err != nil {
		return watch, err
	}
	return s.EndWatch(ctx, scope, id, watch)
}

// CatchingUp reports whether a catch-up still has some of an endpoint's deliveries to queue.
func (s *Service) CatchingUp(ctx context.Context, scope Scope, id string) (bool, error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return false, err
	}
	return catchup.Underway(ctx, s.store, e.ID)
}

const catchUpPoll = 500 * time.Millisecond

// continueCatchUps queues what the requests that began them have left.
func (s *Service) continueCatchUps(ctx context.Context) {
	failures := rate.Sometimes{Interval: time.Minute}
	for wait := catchUpPoll; wake.Sleep(ctx, wait); {
		more, err := catchup.Continue(ctx, s.store)
		moreTasks, taskErr := s.continueTasks(ctx)
		err = errors.Join(err, taskErr)
		if wait = catchUpPoll; more || moreTasks {
			wait = 0
		}
		if err != nil && ctx.Err() == nil {
			failures.Do(func() { s.log.Warn("could not go on with a catch-up; will try again", "error", err) })
		}
	}
}

// enableAfterFailing reads the endpoint again, since a person may have disabled it during the test.
func (s *Service) enableAfterFailing(ctx context.Context, scope Scope, id string) (err error) {
	if scope.Workspace, err = s.store.Workspace(ctx, scope.Workspace.PublicID); err != nil {
		return err
	}
	e, err := findEndpoint(scope.Workspace, id)
	switch {
	case err != nil || !e.Disabled():
		return err
	case webhook.DisabledByPerson(e.DisabledReason):
		return store.ErrDisabled
	}
	_, err = s.PatchEndpoint(ctx, scope, id, resource.EndpointInput{Enabled: new(true)})
	return err
}

// BeginWatch comes before some of an endpoint's deliveries are sent again. Of those
// that have failed or been dropped, none may have been made before oldest.
func (s *Service) BeginWatch(ctx context.Context, scope Scope, id string, oldest time.Time) (w outage.Watch, _ error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return w, err
	}
	w.Began = s.Now()
	w.From, err = s.history.FirstToSend(ctx, e.ID, oldest)
	return w, err
}

// EndWatch comes once they are queued, and returns what Follow needs.
func (s *Service) EndWatch(ctx context.Context, scope Scope, id string, w outage.Watch) (outage.Watch, error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return w, err
	}
	traffic, err := s.store.Traffic(ctx, e)
	w.Through = traffic[e.ID].LastSequence
	return w, err
}

// Follow returns what has become of the deliveries that were sent under a Watch.
func (s *Service) Follow(ctx context.Context, scope Scope, id string, w outage.Watch) (outage.Tally, error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return outage.Tally{}, err
	}
	counts, err := s.history.Follow(ctx, e.ID, w.From, w.Through, w.Began)
	return tally(counts), err
}

// FollowEverywhere counts the deliveries that have been sent again since a time, and have not arrived.
func (s *Service) FollowEverywhere(ctx context.Context, _ Scope, began time.Time) (outage.Tally, error) {
	counts, err := s.history.FollowEverywhere(ctx, began)
	return tally(counts), err
}

// SkippedEverywhere counts what ReplayAll leaves alone, as things now stand.
func (s *Service) SkippedEverywhere(ctx context.Context, _ Scope, since, until time.Time) (resource.Skipped, error) {
	skipped, err := s.history.SkippedAnywhere(ctx, since, until)
	return resource.Skipped(skipped), err
}

func tally(counts history.Counts) (t outage.Tally) {
	for status, count := range counts {
		t.Add(status, count.N, count.Capped)
	}
	return t
}
