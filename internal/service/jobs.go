package service

import (
	"context"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

// Run runs the background jobs until ctx ends. Every node runs every
// job: each finds its work by state in the database, so none needs a leader.
func (s *Service) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	jobs.Go(func() { s.SaveKeyUses(ctx) })
	for _, job := range []func(context.Context){s.watchHealth, s.watchClock, s.sendMail, s.prune, s.relayOutbox,
		s.poolPublishLimits, s.maskOldResponses, s.reportOperations, s.continueCatchUps, s.fanOutScheduled, s.spreadBroadcasts} {
		jobs.Go(func() { s.keepRunning(ctx, job) })
	}
	jobs.Wait()
}

// restartDelay is the wait before a job that has panicked starts again.
const restartDelay = 5 * time.Second

// keepRunning keeps one job's panic from ending the server.
func (s *Service) keepRunning(ctx context.Context, job func(context.Context)) {
	for wait := time.Duration(0); wake.Sleep(ctx, wait); wait = restartDelay {
		err := fault.Catch(func() error {
			job(ctx)
			return nil
		})
		if err == nil {
			return
		}
		s.log.Error("a background job failed, and will start again", "error", err)
	}
}

// workspaceOf returns the workspace that a row of a job's belongs to. A new one may have a deleted one's public id.
func (s *Service) workspaceOf(ctx context.Context, id webhook.WorkspaceID) (*webhook.Workspace, error) {
	publicID, err := s.store.WorkspacePublicID(ctx, id)
	if err != nil {
		return nil, err
	}
	w, err := s.store.Workspace(ctx, publicID)
	if err == nil && w.ID != id {
		return nil, webhook.NotFound("workspace")
	}
	return w, err
}
