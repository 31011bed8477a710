package webhook

import (
	"net/url"
	"slices"
	"time"

	"github.com/hookline/hookline/resource"
)

// Endpoint is a destination, its subscriptions and its secrets.
type Endpoint struct {
	ID       LaneID // It is also the id of the endpoint's lane.
	PublicID string
	// Revision rises whenever the endpoint is edited, or its waiting deliveries are changed by hand.
	Revision int64

	Destination    string // the name of its kind
	URL            string // with its password masked; empty for a kind that has none
	Profile        string
	DisabledReason string // empty while enabled
	Paused         bool
	Ordering       string
	UpdatedAt      time.Time
	Settings

	Signing     Signing
	Credentials Credentials
}

// Disabled reports whether the endpoint's deliveries are dropped.
func (e *Endpoint) Disabled() bool { return e.DisabledReason != "" }

// DisabledByPerson reports whether a reason for disabling an endpoint is someone's decision, and not its failures.
func DisabledByPerson(reason string) bool {
	return reason == DisabledByHand || reason == DisabledByMemberRemoval
}

// FeedOnly reports whether nothing is sent to the endpoint, because its owner reads the feed.
func (e *Endpoint) FeedOnly() bool { return e.Destination == DestinationFeed }

// LeaveDestination forgets where deliveries went, and the credentials that went with them.
func (e *Endpoint) LeaveDestination() {
	e.URL = ""
	e.Shown = nil
	e.Place = ""
	e.Credentials = Credentials{}
}

// Host says where the endpoint's deliveries go, in words that hold no secret. It is empty for a feed.
func (e *Endpoint) Host() string {
	if u, err := url.Parse(e.URL); err == nil && u.Host != "" {
		return u.Host
	}
	return e.Place
}

// Unreadable reports whether a secret that requests need will not decrypt.
func (e *Endpoint) Unreadable() bool { return e.Signing.Unreadable || e.Credentials.Unreadable }

// Wants reports whether the endpoint subscribes to an event, its filter aside.
func (e *Endpoint) Wants(event *Event) bool {
	fromItsSource := slices.Contains(e.Sources, event.Source) || len(e.Sources) == 0 && event.Source == ""
	return fromItsSource && event.Reaches(e.Channels) &&
		(e.EventTypes.Match(event.Type) || slices.Contains(e.EventTypes, event.Family))
}

// NewDelivery returns a delivery of an event to the endpoint, under a version of its profile.
func (e *Endpoint) NewDelivery(profile int64, unfiltered bool) *Delivery {
	// An event is in the feed only once it is known to have a body, which its lane finds out.
	unfiltered = unfiltered || e.Transform != "" && e.FeedOnly()
	return &Delivery{Lane: e.ID, Kind: KindEvent, Profile: profile, Transform: e.TransformID(),
		Status: e.FirstStatus(unfiltered), Unfiltered: unfiltered}
}

// FirstStatus is the state that a new delivery to the endpoint starts in.
// A delivery whose filter failed is left pending, so that its lane decides what becomes of it.
func (e *Endpoint) FirstStatus(unfiltered bool) Status {
	switch {
	case e.Disabled():
		return Dropped
	case e.FeedOnly() && !unfiltered:
		return Delivered
	}
	return Pending
}

// Signing is a signing secret, and the one before it while their overlap lasts.
// The zero value signs nothing. It is stored sealed, as JSON.
type Signing struct {
	Secret        string    `json:"secret"`
	Previous      string    `json:"previous,omitempty"`
	PreviousUntil time.Time `json:"previous_until,omitzero"`
	// Serial tells a workspace's callback secrets apart without revealing them.
	Serial int64 `json:"serial,omitempty"`
	// Unreadable is set in place of a stored value that will not decrypt.
	Unreadable bool `json:"-"`
}

// Configured reports whether there is a secret, readable or not.
func (s Signing) Configured() bool { return s.Secret != "" || s.Unreadable }

// Secrets returns the secrets in force, newest first.
func (s Signing) Secrets(now time.Time) []string {
	switch {
	case s.Secret == "":
		return nil
	case now.Before(s.PreviousUntil):
		return []string{s.Secret, s.Previous}
	}
	return []string{s.Secret}
}

// Rotate returns the state after a change of secret, with the present one
// still in force for the grace period.
func (s Signing) Rotate(secret string, grace time.Duration, now time.Time) Signing {
	switch {
	case grace == 0 || s.Secret == "":
		return Signing{Secret: secret}
	case secret == s.Secret: // A repeated request must not end the overlap that it began.
		return s
	}
	return Signing{Secret: secret, Previous: s.Secret, PreviousUntil: now.Add(grace).Truncate(time.Millisecond)}
}

// Credentials are the write-only values that go to a URL's origin, or to a destination. They are
// stored sealed, as JSON.
type Credentials struct {
	Userinfo string            `json:"userinfo,omitempty"` // as the URL had it
	Headers  map[string]string `json:"headers,omitempty"`
	Auth     resource.Auth     `json:"auth,omitzero"`
	// Destination holds all of a destination's settings, so that its secrets are sealed together with where they go.
	Destination *resource.Destination `json:"destination,omitempty"`
	// ReadableHeaders names, in order, the headers that were given as no secret.
	ReadableHeaders []string `json:"readable_headers,omitempty"`
	// Unreadable is set in place of a stored value that will not decrypt.
	Unreadable bool `json:"-"`
}

// Empty reports whether there is nothing to store.
func (c Credentials) Empty() bool {
	return c.Userinfo == "" && len(c.Headers) == 0 && c.Auth == resource.Auth{} && c.Destination == nil && !c.Unreadable
}

// Settings returns the destination's settings, which are empty for a URL.
func (c Credentials) Settings() (settings resource.Destination) {
	Set(&settings, c.Destination)
	return settings
}

// AllHeadersReadable reports whether there are headers, none of which is write-only.
func (c Credentials) AllHeadersReadable() bool {
	return len(c.Headers) > 0 && len(c.ReadableHeaders) == len(c.Headers)
}
