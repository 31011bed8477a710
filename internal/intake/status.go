package intake

import (
	"cmp"
	"log/slog"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// status is how an intake is doing. It logs each change, and is safe for concurrent use.
type status struct {
	now func() time.Time
	log *slog.Logger

	mu    sync.Mutex
	state resource.Intake
	// An intake is up when it has reached its broker, and neither of these is set.
	brokerErr, storeErr error
}

func newStatus(name, brokerType string, now func() time.Time, log *slog.Logger) *status {
	state := resource.Intake{Name: name, Type: brokerType, Since: webhook.Shown(now())}
	return &status{now: now, log: log.With("intake", name), state: state}
}

func (s *status) read() resource.Intake {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// setBroker notes why the broker cannot be read from, or with nil that it can.
func (s *status) setBroker(err error) { s.update(func() { s.brokerErr = err }) }

func (s *status) notStored(err error) { s.update(func() { s.storeErr = err }) }

func (s *status) stored(messages int) {
	s.update(func() {
		s.storeErr = nil
		s.state.Messages += int64(messages)
	})
}

func (s *status) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	before := s.state
	err := cmp.Or(s.storeErr, s.brokerErr)
	s.state.Up = err == nil
	s.state.Error = nil
	if s.state.Up != before.Up {
		s.state.Since = webhook.Shown(s.now())
	}
	switch {
	case err != nil:
		s.state.Error = new(err.Error())
		if before.Error == nil || *before.Error != err.Error() {
			s.log.Warn("an intake is down, and will be tried again", "error", err)
		}
	case !before.Up:
		s.log.Info("an intake is up")
	}
}
