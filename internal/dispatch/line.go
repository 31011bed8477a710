package dispatch

import (
	"slices"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// line is what a lane remembers between searches (see store.Search).
// The database decides what is next; the zero value only makes the search longer.
type line struct {
	after  int64
	freed  []string
	parked []*holding
}

// rewind makes an unordered lane's next search start from the beginning, so that a delivery
// which has become pending again does not wait for the end of a backlog.
func (l *lane) rewind() {
	if !l.route.ordered() {
		l.line.after = 0
	}
}

// lineOf names the line that a delivery is in, if it is in one.
func (l *lane) lineOf(h *holding) (name string, inLine bool) {
	if l.route.ordering() == webhook.OrderSubject {
		return h.subject, h.kind == webhook.KindEvent && h.subject != ""
	}
	return "", h.kind == webhook.KindEvent && l.route.ordered()
}

// lineIsBusy reports whether another delivery of next's line is already under way.
// A replayed one can be the lowest unfinished number and still have to wait.
func (l *lane) lineIsBusy(next *holding) bool {
	wanted, inLine := l.lineOf(next)
	if !inLine {
		return false
	}
	for _, h := range l.held {
		if name, inLine := l.lineOf(h); inLine && name == wanted && h.stage != stageWaiting {
			return true
		}
	}
	return false
}

// parkBlocked parks every queued delivery whose line is busy.
func (l *lane) parkBlocked() {
	if !l.route.ordered() {
		return
	}
	busy := map[string]bool{}
	for _, h := range l.held {
		if name, inLine := l.lineOf(h); inLine && h.stage != stageWaiting {
			busy[name] = true
		}
	}
	l.queue.remove(func(h *holding) bool {
		name, inLine := l.lineOf(h)
		return inLine && busy[name]
	}, l.park)
}

// park sets aside a delivery whose line is busy. It stays held, so that searches
// do not find it over and over.
func (l *lane) park(h *holding) {
	h.waiting = store.Queued{}
	l.line.parked = append(l.line.parked, h)
}

// unpark leaves the parked deliveries to the next search.
func (l *lane) unpark() {
	for _, h := range l.line.parked {
		delete(l.held, h.id)
		l.dueBy(l.store.Now())
	}
	l.line.parked = nil
}

// free schedules a search for the delivery that follows h, now that h's result is on disk.
func (l *lane) free(h *holding) {
	if h.subject != "" && !slices.Contains(l.line.freed, h.subject) {
		l.line.freed = append(l.line.freed, h.subject)
	}
	l.unpark()
	l.dueBy(l.store.Now())
}
