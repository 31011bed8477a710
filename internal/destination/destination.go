// Package destination defines what Hookline needs from a place that it delivers to.
//
// Each kind of destination has a folder below this one and a line in package
// kinds. A kind checks its own settings and moves signed bodies. Ordering,
// limits, retries, health and the log are the same for all kinds, and belong to
// package dispatch.
package destination

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Kind is one kind of destination. Its methods are called concurrently, and its
// errors come from [webhook.Invalid], so that they name the field at fault, as "topic".
// The service puts "destination." before that.
type Kind interface {
	// Describe returns what the kind's form, validation and documentation are made from.
	Describe() Description
	// Check reports why a target's settings are malformed, beyond what the description says. It does no I/O.
	Check(Target) error
	// Guard reports why a target may not be reached, and may use DNS to find out.
	// It skips the settings that are left empty, so callers pass only what has changed.
	Guard(context.Context, Target) error
}

// Sender is a Kind that Hookline sends to. The receivers of any other kind fetch their deliveries themselves.
type Sender interface {
	Kind
	// Send makes one attempt. It must connect only through package egress, and return once the context ends.
	Send(context.Context, Target, Message) webhook.Outcome
	// Close releases the sender's connections.
	Close()
}

// BulkSender is a Sender whose service takes several messages in one call, and responds to each.
// A lane passes it the deliveries that are waiting, and never holds one back to fill a call.
type BulkSender interface {
	Sender
	// BulkSize returns the most messages that SendBulk may be given.
	BulkSize() int
	// SendBulk makes one attempt for each message, within the first one's timeout, and returns their outcomes in order.
	// It makes as many calls as the service's limits on size need. An ordered lane gives it one message of a line at most.
	SendBulk(context.Context, Target, []Message) []webhook.Outcome
}

// Paced is a Sender whose service takes only so many messages.
type Paced interface {
	// DefaultRate returns the most attempts a second, for an endpoint that has no rate limit of its own.
	DefaultRate() float64
}

// Target is the settings of one endpoint or callback.
type Target struct {
	// URL is nil for a kind that has Settings instead.
	URL *url.URL
	// Settings include the write-only ones.
	Settings    resource.Destination
	Credentials webhook.Credentials
	Profile     *profile.Profile
	Policy      egress.Policy
}

// Message is one signed body, which the receiver accepts or refuses as a whole.
// A sender does not look inside it, so it may hold one delivery or several.
type Message struct {
	// ID is the same in every attempt of a delivery. A batch has an id of its own, which is the same only for
	// the same deliveries, the type "batch", no subject, and the sequence and time of its first delivery.
	ID       string
	Type     string
	Subject  string
	Sequence int64     // zero if it has none, as a test that is not logged
	Time     time.Time // when the event was published
	Test     bool      // It holds only test events.
	// DeduplicationID is for a service that drops repeats. It is the same in every retry, and changes when
	// a person sends the delivery again. It is at most 64 letters, digits, hyphens and underscores.
	DeduplicationID string

	// Header holds the signature and the profile's other headers. Send may change it.
	Header  http.Header
	Body    []byte
	Timeout time.Duration
	// Data is the event's own, for a kind that writes a message of it. It is nil if Body is a transform's or a batch.
	Data []byte
}

// Kinds holds the kinds that this node knows, by the name in [webhook.Endpoint.Destination].
type Kinds map[string]Kind

// Of returns an endpoint's kind, or nil if this node does not know it.
// A nil endpoint stands for a callback.
func (k Kinds) Of(e *webhook.Endpoint) Kind {
	if e == nil {
		return k[webhook.DestinationHTTP]
	}
	return k[e.Destination]
}

// Types returns, in order, what a destination's type may be. A webhook is not among them: it has a URL instead.
func (k Kinds) Types() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k)), func(name string) bool { return name == webhook.DestinationHTTP })
}

// Close closes every sender.
func (k Kinds) Close() {
	for _, kind := range k {
		if sender, ok := kind.(Sender); ok {
			sender.Close()
		}
	}
}
