package store

import (
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

// request is a set of publications that are stored all or none.
type request struct {
	publications []*Publication
	err          error
	done         chan struct{}

	// The rest is set only for a request that goes through the writer.
	deliveries int
	rows       int
	owner      *webhook.Workspace // the workspace with most of the rows, which the request is paced as
	ownRows    int                // the owner's rows
	wide       bool               // it has workspaces of several shards
	offeredAt  time.Time
	// excused is set once it has been held back for long enough. No stall debt then stops it, and it is never refused.
	excused bool
	// missedTurn is set once it has waited in vain to be committed beside the shards.
	missedTurn bool
}

// newRequest measures at least one publication for the writer.
func newRequest(publications ...*Publication) *request {
	r := &request{publications: publications, done: make(chan struct{})}
	rows := map[webhook.WorkspaceID]int{}
	for _, p := range publications {
		r.deliveries += len(p.Deliveries)
		r.rows += p.Rows()
		rows[p.Workspace.ID] += p.Rows()
		if own := rows[p.Workspace.ID]; own > r.ownRows {
			r.owner = p.Workspace
			r.ownRows = own
		}
	}
	return r
}

func publicationsOf(requests []*request) (all []*Publication) {
	for _, r := range requests {
		all = append(all, r.publications...)
	}
	return all
}

func (r *request) large() bool { return r.ownRows > largeRows }

// inbound reports whether the request is a provider's event, which may never be sent again.
func (r *request) inbound() bool { return r.publications[0].Event.Source != "" }

// Rows returns what storing the publication costs, in rows.
func (p *Publication) Rows() int {
	return 1 + len(p.Deliveries) + len(p.Event.Tags) + len(p.Event.Channels) + len(p.Event.Data)/bytesPerRow
}
