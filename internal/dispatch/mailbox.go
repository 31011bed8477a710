package dispatch

import (
	"sync"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

// mailbox carries news to a lane. Posting never waits, so that one lane cannot
// hold up the writer that serves all of them.
type mailbox struct {
	bell wake.Signal
	mu   sync.Mutex
	mail mail
}

type mail struct {
	assignments []parcel        // each with a new delivery
	dueAt       time.Time       // of work that is only in the database
	finished    []*store.Result // attempts that have ended
	reports     []groupReport   // requests of several deliveries that have ended
	recorded    []*store.Result // results that are on disk
}

func (m *mailbox) post(add func(*mail)) {
	m.mu.Lock()
	add(&m.mail)
	m.mu.Unlock()
	m.bell.Raise()
}

func (m *mailbox) assign(a parcel) {
	m.post(func(mail *mail) {
		mail.dueAt = wake.Earliest(mail.dueAt, a.DueAt)
		switch {
		case a.Delivery == nil:
		case len(mail.assignments) < maxQueue:
			mail.assignments = append(mail.assignments, a)
		default:
			mail.dueAt = wake.Earliest(mail.dueAt, a.Delivery.DueAt)
		}
	})
}

func (m *mailbox) finished(r *store.Result) {
	m.post(func(mail *mail) { mail.finished = append(mail.finished, r) })
}

func (m *mailbox) reported(r groupReport) {
	m.post(func(mail *mail) { mail.reports = append(mail.reports, r) })
}

func (m *mailbox) recorded(r *store.Result) {
	if r.Delivery != 0 && r.Status != webhook.Sending {
		m.post(func(mail *mail) { mail.recorded = append(mail.recorded, r) })
	}
}

func (m *mailbox) take() mail {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.mail
	m.mail = mail{}
	return taken
}
