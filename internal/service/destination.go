package service

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// parseURL reads a URL as a person pasted it.
func (s *Service) parseURL(field, raw string) (*url.URL, error) {
	if limit := int(s.config.MaxURLSize); len(raw) > limit {
		return nil, webhook.Invalid(field, "must be at most %d bytes long", limit)
	}
	raw = webhook.TrimInvisible(raw)
	if err := webhook.CheckLine(field, raw, len(raw)); err != nil {
		return nil, err
	}
	u, err := egress.ParseURL(raw)
	if err != nil {
		return nil, webhook.Invalid(field, "%v", err)
	}
	return u, nil
}

func policy(w *webhook.Workspace, p store.Profile) egress.Policy {
	return egress.Policy{Networks: w.Networks, PublicHTTP: p.AllowPublicHTTP}
}

// kindOf returns an endpoint's kind of destination. During an upgrade, only other nodes may know it.
func (s *Service) kindOf(e *webhook.Endpoint) (destination.Kind, error) {
	if kind := s.dispatcher.Kinds.Of(e); kind != nil {
		return kind, nil
	}
	return nil, fmt.Errorf("%w: this node does not know the destination %q", webhook.ErrUnavailable, e.Destination)
}

// guardEndpoint checks what a request changed about an endpoint's destination against the address guard.
func (s *Service) guardEndpoint(ctx context.Context, w *webhook.Workspace, e *webhook.Endpoint, in resource.EndpointInput) error {
	kind, err := s.kindOf(e)
	if err != nil {
		return err
	}
	if settings := e.Credentials.Destination; settings != nil {
		if in.Destination == nil {
			return nil
		}
		target := destination.Target{Settings: *settings, Policy: egress.Policy{Networks: w.Networks}}
		return webhook.Within("destination", kind.Guard(ctx, target))
	}
	changed := destination.Target{Policy: policy(w, s.profiles[e.Profile])}
	if e.URL != "" && (in.URL != nil || in.Profile != nil) {
		if changed.URL, err = s.parseURL("url", e.URL); err != nil {
			return err
		}
	}
	if in.Auth != nil {
		changed.Credentials.Auth = e.Credentials.Auth
	}
	return kind.Guard(ctx, changed)
}

// applyDestination sets where an endpoint's deliveries go, and the write-only values that go with them.
func (s *Service) applyDestination(w *webhook.Workspace, e, before *webhook.Endpoint, in resource.EndpointInput) error {
	if in.Destination != nil {
		if in.URL != nil && *in.URL != "" { // A GET shows an empty one.
			return webhook.Invalid("destination", "cannot be given together with url")
		}
		in.URL = nil
		if err := s.applySettings(w, e, before, *in.Destination); err != nil {
			return webhook.Within("destination", err)
		}
	}
	switch {
	case in.URL == nil && e.Shown != nil:
		e.AcceptStatuses = nil
		return refuseWebhookFields(e, in)
	case in.URL != nil && before.Shown != nil:
		e.LeaveDestination()
	}
	return s.applyURL(e, before, in)
}

// applyURL sets an endpoint's URL and the write-only values that go to
// that URL. Those never follow a URL to another origin: whoever may edit the URL
// could otherwise read them by pointing it at a server of their own.
func (s *Service) applyURL(e, before *webhook.Endpoint, in resource.EndpointInput) error {
	stored := before.Credentials
	c := &e.Credentials
	sameOrigin := true
	if in.URL != nil {
		if *in.URL == "" {
			return webhook.Invalid("url", `is empty; for an endpoint that is read by the feed alone, give "destination":{"type":"feed"}`)
		}
		u, err := s.parseURL("url", *in.URL)
		if err != nil {
			return err
		}
		old, _ := url.Parse(before.URL) // It was checked when it was saved.
		sameOrigin = before.URL != "" && egress.Origin(old) == egress.Origin(u)
		e.Destination = webhook.DestinationHTTP
		e.URL, c.Userinfo = webhook.MaskUserinfo(u)
		if webhook.HasMaskedUserinfo(u) {
			if !sameOrigin || stored.Userinfo == "" || old.User.String() != u.User.String() {
				return giveAgain("url", "its password")
			}
			c.Userinfo = stored.Userinfo
		}
	}
	if !sameOrigin {
		if in.Headers == nil && len(c.Headers) > 0 {
			return giveAgain("headers", "their values, or {} for none")
		}
		if in.Auth == nil && c.Auth != (resource.Auth{}) {
			return giveAgain("auth", "it, or {} for none")
		}
		stored.Headers = nil
	}
	if in.Auth != nil {
		c.Auth = trimAuth(*in.Auth)
	}
	if in.Headers != nil {
		c.Headers = maps.Clone(in.Headers)
		for name, value := range in.Headers {
			if egress.CheckHeader(name, value) == nil { // A line break is refused later, even at either end.
				c.Headers[name] = webhook.TrimInvisible(value)
			}
			if value == webhook.Mask {
				var kept bool
				if c.Headers[name], kept = stored.Headers[name]; !kept {
					if sameOrigin {
						return webhook.Invalid("headers", "%s keeps a stored value, but %q has none; give its value", webhook.Mask, name)
					}
					return giveAgain("headers", "their values")
				}
			}
		}
	}
	if err := markReadable(c, stored, in); err != nil {
		return err
	}
	if c.Unreadable && (in.Headers != nil || in.Auth != nil || c.Userinfo != "") {
		c.Unreadable = false // The given values replace the lost ones.
	}
	if c.Unreadable && !sameOrigin { // They may decrypt again once their key is back.
		return giveAgain("headers", "them again, or {} for none")
	}
	kind, err := s.kindOf(e)
	if err != nil {
		return err
	}
	return kind.Check(destination.Target{Credentials: *c, Profile: s.profiles[e.Profile].Profile})
}

// markReadable notes which headers are no secret. A stored value stays as it was, so none that is write-only becomes readable.
func markReadable(c *webhook.Credentials, stored webhook.Credentials, in resource.EndpointInput) error {
	for _, name := range in.ReadableHeaders {
		if value, given := in.Headers[name]; !given || value == webhook.Mask && !slices.Contains(stored.ReadableHeaders, name) {
			return webhook.Invalid("readable_headers", "must name only headers whose values this request gives")
		}
	}
	if in.Headers == nil {
		return nil
	}
	c.ReadableHeaders = nil
	for _, name := range slices.Sorted(maps.Keys(in.Headers)) {
		if slices.Contains(either(in.Headers[name] == webhook.Mask, stored.ReadableHeaders, in.ReadableHeaders), name) {
			c.ReadableHeaders = append(c.ReadableHeaders, name)
		}
	}
	return nil
}

// trimAuth returns credentials without what a paste has added to their ends.
func trimAuth(auth resource.Auth) resource.Auth {
	if auth.OAuth2 != nil {
		o := *auth.OAuth2
		for _, field := range []*string{&o.TokenURL, &o.ClientID, &o.ClientSecret, &o.Audience, &o.Resource} {
			*field = webhook.TrimInvisible(*field)
		}
		if len(o.Scopes) == 0 { // An empty list is stored as none, and must not then pass for a change.
			o.Scopes = nil
		}
		auth.OAuth2 = &o
	}
	return auth
}

func giveAgain(field, what string) error {
	return webhook.Invalid(field, "write-only values are kept only while the URL keeps its origin; give %s", what)
}
