package dispatch

import (
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// line is what an ordered lane remembers between searches (see store.Search).
// The database decides what is next; the zero value only makes it look harder.
type line struct {
	after int64
	freed []string
}

func (n *line) free(d *webhook.Delivery) {
	if d.Event.Subject != "" {
		n.freed = append(n.freed, d.Event.Subject)
	}
}

// lineIsBusy reports whether another delivery of d's line is already under way.
// A replayed one can be the lowest unfinished number and still have to wait.
func (l *lane) lineIsBusy(d *webhook.Delivery) bool {
	bySubject := l.route.ordering() == resource.OrderSubject
	if d.Kind != resource.KindEvent || bySubject && d.Event.Subject == "" {
		return false
	}
	for _, h := range l.held {
		if h.stage != stageQueued && h.Kind == resource.KindEvent && (!bySubject || h.Event.Subject == d.Event.Subject) {
			return true
		}
	}
	return false
}
