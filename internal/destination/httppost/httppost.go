// Package httppost is the destination that posts each message to a URL.
package httppost

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

const maxHeaderValue = 8 << 10

// Sender implements [destination.Sender].
type Sender struct{ Client *egress.Client }

// Describe has no fields to list, since a webhook's settings are the endpoint's own.
func (Sender) Describe() destination.Description {
	return destination.Description{Title: "Webhook", Summary: "Each event is posted to your URL, signed.", Batches: true}
}

// Check reports why the target's custom headers cannot be sent.
func (Sender) Check(t destination.Target) error {
	headers := t.Credentials.Headers
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if err := egress.CheckHeader(name, headers[name]); err != nil {
			return webhook.Invalid("headers", "%v", err)
		}
		folded := strings.ToLower(name)
		switch {
		case len(name) > webhook.MaxName || len(headers[name]) > maxHeaderValue:
			return webhook.Invalid("headers", "a name may be %d bytes long, and a value %d", webhook.MaxName, maxHeaderValue)
		case t.Profile.ReservesHeader(name):
			return webhook.Invalid("headers", "%s is set by the profile %q", name, t.Profile.Name)
		case seen[folded]:
			return webhook.Invalid("headers", "%s is given twice", name)
		}
		seen[folded] = true
	}
	return nil
}

// Guard checks the target's URL, and its auth with any token URL, against the address guard.
func (s Sender) Guard(ctx context.Context, t destination.Target) error {
	if t.URL != nil {
		if err := s.Client.Check(ctx, t.URL, t.Policy); err != nil {
			return webhook.Invalid("url", "%v", err)
		}
	}
	if err := s.Client.CheckAuth(ctx, t.Credentials.Auth, t.Policy); err != nil {
		return webhook.Invalid("auth", "%v", err)
	}
	return nil
}

// Send posts the message with the target's custom headers and auth.
func (s Sender) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	for name, value := range t.Credentials.Headers {
		// A saved header can be reserved if the endpoint has changed its profile since.
		if !t.Profile.ReservesHeader(name) {
			m.Header[name] = []string{value}
		}
	}
	return s.Client.Send(ctx, egress.Request{
		URL: t.URL, Header: m.Header, Body: m.Body, Timeout: m.Timeout,
		Auth: t.Credentials.Auth, PrivateHeaders: t.Credentials.Headers, Policy: t.Policy,
	})
}

// Close closes the client's connections.
func (s Sender) Close() { s.Client.Close() }
