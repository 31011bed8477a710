package dispatch

import (
	"net/url"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Route is where deliveries go and how they are signed, as of one state of a workspace.
type Route struct {
	workspace *webhook.Workspace
	endpoint  *webhook.Endpoint // nil for callbacks
	url       *url.URL          // the endpoint's
}

// NewRoute returns the route to an endpoint, or with nil that of callbacks.
func NewRoute(w *webhook.Workspace, e *webhook.Endpoint) Route {
	r := Route{workspace: w, endpoint: e}
	if e != nil {
		r.url, _ = webhook.UnmaskUserinfo(e.URL, e.Credentials.Userinfo) // checked when it was saved
	}
	return r
}

// Unreadable reports whether a secret that the route needs will not decrypt.
// Nothing is sent meanwhile, least of all unsigned.
func (r Route) Unreadable() bool {
	if r.endpoint == nil {
		return r.workspace.CallbackSigning.Secret == ""
	}
	return r.endpoint.Unreadable()
}

// target returns the URL and secrets for an event.
func (r Route) target(event *webhook.Event) (*url.URL, webhook.Signing, webhook.Credentials) {
	if r.endpoint != nil {
		return r.url, r.endpoint.Signing, r.endpoint.Credentials
	}
	u, _ := webhook.UnmaskUserinfo(event.CallbackURL, event.CallbackCredentials.Userinfo) // checked when it was published
	return u, r.workspace.CallbackSigning, event.CallbackCredentials
}

func (r Route) ordering() string {
	if r.endpoint == nil {
		return resource.OrderNone
	}
	return r.endpoint.Ordering
}

func (r Route) ordered() bool { return r.ordering() != resource.OrderNone }

// Auth converts stored credentials for the HTTP client.
func Auth(auth resource.Auth) egress.Auth {
	return egress.Auth{OAuth2: (*egress.OAuth2)(auth.OAuth2), Certificate: (*egress.Certificate)(auth.Certificate)}
}
