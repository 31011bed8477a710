package service

import (
	"context"
	"sync"
)

// Run does the work that nobody asks for, until ctx ends. Every node runs every
// job: each finds its work by state in the database, so none needs a leader.
func (s *Service) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	jobs.Go(func() { s.keyUses.run(ctx, s.store) })
	for _, job := range []func(context.Context){s.watchHealth, s.sendMail, s.prune, s.relayOutbox} {
		jobs.Go(func() { job(ctx) })
	}
	jobs.Wait()
}
