package dispatch

import (
	"errors"
	"net/url"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
)

var (
	errUnusableSecret = errors.New("a secret will not decrypt or does not fit its profile")
	errUnknownKind    = errors.New("this node does not know its kind of destination")
	errBatchedForm    = errors.New("its profile now sends forms, which cannot be batched")
)

// Route is where deliveries go and how they are signed, as of one state of a workspace.
type Route struct {
	workspace *webhook.Workspace
	endpoint  *webhook.Endpoint  // nil for callbacks
	url       *url.URL           // the endpoint's URL, if it has one
	sender    destination.Sender // nil for a kind that is not sent to
	// groupSize is the most deliveries that one request takes. It is zero where each has its own.
	groupSize int
	bulk      destination.BulkSender // set if the groups are bulk calls, and not batches
	// profile is the present version, or nil if this node's configuration lacks it.
	profile *profile.Profile
	// fault says why this node can send nothing on the route.
	fault error
}

// Route returns the route to an endpoint. A nil endpoint gives the route of callbacks.
func (d *Dispatcher) Route(w *webhook.Workspace, e *webhook.Endpoint) Route {
	r := Route{workspace: w, endpoint: e}
	kind := d.Kinds.Of(e)
	r.sender, _ = kind.(destination.Sender)
	if e == nil {
		r.profile = d.store.PresentProfile(w.Profile)
		if w.CallbackSigning.Secret == "" || r.misfits(w.CallbackSigning) {
			r.fault = errUnusableSecret
		}
		return r
	}
	if e.URL != "" {
		r.url, _ = webhook.UnmaskUserinfo(e.URL, e.Credentials.Userinfo) // The URL was checked when it was saved.
	}
	r.profile = d.store.PresentProfile(e.Profile)
	switch {
	case kind == nil:
		r.fault = errUnknownKind
	case r.sender != nil && (e.Unreadable() || r.misfits(e.Signing)):
		r.fault = errUnusableSecret
	case e.Batch.On() && r.profile != nil && r.profile.Form:
		r.fault = errBatchedForm
	}
	if e.Batch.On() && r.sender != nil {
		r.groupSize = e.Batch.MaxEvents
	} else if bulk, ok := kind.(destination.BulkSender); ok && e.Ordering != webhook.OrderEndpoint {
		r.groupSize = bulk.BulkSize()
		r.bulk = bulk
	}
	return r
}

// defaultRate returns the rate of an endpoint that has none of its own: the lower of its workspace's and its kind's.
func (r Route) defaultRate() float64 {
	perSecond := float64(r.workspace.RateLimit)
	if paced, ok := r.sender.(destination.Paced); ok && (perSecond == 0 || paced.DefaultRate() < perSecond) {
		return paced.DefaultRate()
	}
	return perSecond
}

func (r Route) grouped() bool { return r.groupSize > 0 }
func (r Route) batched() bool { return r.grouped() && r.bulk == nil }

// sameRevision reports whether the route's endpoint and its waiting deliveries are the same in another state
// of the workspace. Callbacks have no revision, so any change to the workspace counts for them.
func (r Route) sameRevision(w *webhook.Workspace) bool {
	if w == r.workspace {
		return true
	}
	if w == nil || r.endpoint == nil {
		return false
	}
	e := w.EndpointOf(r.endpoint.ID)
	return e != nil && e.Revision == r.endpoint.Revision
}

func (r Route) misfits(signing webhook.Signing) bool {
	return r.profile != nil && !r.profile.CanSignWith(signing.Secret)
}

// Unusable reports whether a secret that the route needs will not decrypt, or
// does not fit the profile. Nothing is sent meanwhile, least of all unsigned.
func (r Route) Unusable() bool { return errors.Is(r.fault, errUnusableSecret) }

// blocked reports whether deliveries must wait for a fault on this side to be mended.
func (r Route) blocked() bool { return r.fault != nil }

// target returns the URL and secrets for an event.
func (r Route) target(event *webhook.Event) (*url.URL, webhook.Signing, webhook.Credentials) {
	if r.endpoint != nil {
		return r.url, r.endpoint.Signing, r.endpoint.Credentials
	}
	// The URL was checked when the event was published.
	u, _ := webhook.UnmaskUserinfo(event.CallbackURL, event.CallbackCredentials.Userinfo)
	return u, r.workspace.CallbackSigning, event.CallbackCredentials
}

func (r Route) acceptStatuses() []int {
	if r.endpoint == nil {
		return nil
	}
	return r.endpoint.AcceptStatuses
}

func (r Route) ordering() string {
	if r.endpoint == nil {
		return webhook.OrderNone
	}
	return r.endpoint.Ordering
}

func (r Route) ordered() bool { return r.ordering() != webhook.OrderNone }
