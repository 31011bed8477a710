package store

import (
	"context"
	"time"
)

// signal wakes one goroutine. Raising it again before it is taken does nothing.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns when s is raised or d has passed, and false if ctx ends first.
func (s signal) wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-s:
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// sleep waits for d, and returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool { return signal(nil).wait(ctx, d) }
