package service

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/broadcasts"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	broadcastPoll = 500 * time.Millisecond
	// maxStuckBroadcasts is how many damaged broadcasts are passed over to reach a sound one.
	maxStuckBroadcasts = 10
)

// broadcastPace is the rows that a turn writes, and how many times as long as it took the spreading then rests.
type broadcastPace struct {
	rows int
	rest time.Duration
}

var (
	quietPace = broadcastPace{rows: 2 * store.SweepSize, rest: 2}
	// yieldingPace is for a server on which workspaces are publishing.
	yieldingPace = broadcastPace{rows: store.SweepSize / 2, rest: 8}
)

// spreadBroadcasts works through broadcasts in the order in which they came, which is then their order in every workspace.
// One node does so. That only saves work: it is safe for several to.
func (s *Service) spreadBroadcasts(ctx context.Context) {
	warnings := rate.Sometimes{Interval: time.Minute}
	for wake.Sleep(ctx, broadcastPoll) {
		if !s.maySpread(ctx) {
			continue
		}
		waiting, _ := broadcasts.Spreading(ctx, s.store, maxStuckBroadcasts) // The store logs an outage, and they stay.
		for _, b := range waiting {
			finished, err := s.spread(ctx, b)
			if err != nil && ctx.Err() == nil && !errors.Is(err, broadcasts.ErrOvertaken) && !webhook.IsNotFound(err) {
				warnings.Do(func() { s.log.Warn("a broadcast must wait; will try again", "broadcast", b.ID.String(), "error", err) })
			}
			if !finished && !fault.Is(err) {
				break
			}
		}
	}
}

// maySpread is false on a paused server. After a restore, that leaves time to cancel a broadcast that had gone out already.
func (s *Service) maySpread(ctx context.Context) bool {
	paused, err := s.store.Paused(ctx)
	return err == nil && !paused && s.store.Home(0)
}

// spread takes a broadcast's turns for as long as this node may.
func (s *Service) spread(ctx context.Context, b webhook.Broadcast) (finished bool, _ error) {
	event, err := s.store.SharedEvent(ctx, b)
	if err != nil {
		return false, err
	}
	planner := broadcastPlanner{Service: s, event: event, misfits: map[string]error{}}
	for rest := time.Duration(0); b.FinishedAt.IsZero() && wake.Sleep(ctx, rest) && s.maySpread(ctx); {
		began := time.Now()
		pace := either(s.shares.Crowded(share.Operator), yieldingPace, quietPace)
		turn, err := planner.nextTurn(ctx, b, pace.rows)
		if err != nil {
			return false, err
		}
		if b, err = turn.Save(ctx, s.store, b); err != nil {
			return false, err
		}
		for _, p := range turn.Publications {
			s.telemetry.Published(len(p.Deliveries))
		}
		rest = min(pace.rest*time.Since(began), time.Second)
	}
	return !b.FinishedAt.IsZero(), nil
}

// broadcastPlanner plans one broadcast's events. They are the operator's, so no workspace's share can refuse them.
type broadcastPlanner struct {
	*Service
	event webhook.Event
	// misfits holds, by profile, why the data does not fit it, or nil if it does.
	misfits map[string]error
}

// nextTurn plans the event for the next workspaces, until it has about so many rows.
func (p broadcastPlanner) nextTurn(ctx context.Context, b webhook.Broadcast, rows int) (turn broadcasts.Turn, _ error) {
	recipients, err := broadcasts.NextRecipients(ctx, p.store, b, p.config.OperationsWorkspace, rows/2)
	if err != nil || len(recipients) == 0 {
		return broadcasts.Turn{Reached: b.Last}, err
	}
	p.store.Preload(ctx, webhook.Map(recipients, func(r broadcasts.Recipient) string { return r.PublicID }))
	began := time.Now()
	for _, r := range recipients {
		publication, refusal, err := p.plan(ctx, r)
		switch {
		case refusal != nil:
			turn.Refusals = append(turn.Refusals, webhook.BroadcastRefusal{Workspace: r.ID, Reason: refusal.Error()})
		case webhook.IsNotFound(err): // It has just been deleted.
		case err != nil:
			return turn, err
		default:
			turn.Publications = append(turn.Publications, publication)
			rows -= 1 + len(publication.Deliveries) + len(p.event.Tags) + len(p.event.Channels)
		}
		if turn.Reached = r.ID; rows <= 0 || time.Since(began) >= prepareTime {
			break
		}
	}
	return turn, nil
}

// plan returns the event for one workspace, or why that workspace can never take it.
func (p broadcastPlanner) plan(ctx context.Context, r broadcasts.Recipient) (_ *store.Publication, refusal, err error) {
	w, err := p.store.Workspace(ctx, r.PublicID)
	switch {
	case fault.Is(err):
		p.log.Error("a broadcast has passed over a damaged workspace", "workspace", r.PublicID, "error", err)
		return nil, errors.New("the workspace could not be read; see the server's log"), nil
	case err != nil:
		return nil, nil, err
	case w.ID != r.ID:
		return nil, nil, webhook.NotFound("workspace")
	}
	misfit, known := p.misfits[w.Profile]
	if !known {
		profile, err := p.Profile(w.Profile)
		if err != nil {
			return nil, nil, err
		}
		misfit = profile.Fits(p.event.Data)
		p.misfits[w.Profile] = misfit
	}
	if misfit != nil {
		return nil, misfit, nil
	}
	publication := &store.Publication{Workspace: w, Event: new(p.event)}
	return publication, nil, p.fanOut(withFilterTime(ctx, filterTime), publication, 0)
}
