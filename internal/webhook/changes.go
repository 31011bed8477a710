package webhook

import (
	"net/netip"
	"net/url"
	"reflect"
	"strings"
)

// ChangedFrom names the fields of the API in which an endpoint differs from its earlier state.
func (e *Endpoint) ChangedFrom(before *Endpoint) []string {
	return FieldNames(Diff(before.State(), e.State()))
}

// Differs reports whether an edit has changed anything about an endpoint.
func (e *Endpoint) Differs(before *Endpoint) bool {
	return e.DisabledReason != before.DisabledReason || !reflect.DeepEqual(e.Signing, before.Signing) ||
		len(e.ChangedFrom(before)) > 0
}

// State returns all that a request can change about an endpoint, which may be nil.
func (e *Endpoint) State() State {
	if e == nil {
		return nil
	}
	c := e.Credentials
	headerNames := map[string]string{}
	for name := range c.Headers {
		headerNames[name] = Mask
	}
	state := State{
		"url":              Masked{Value: [2]string{e.URL, c.Userinfo}, StandIn: originOf(e.URL)},
		"headers":          Masked{Value: c.Headers, StandIn: headerNames},
		"readable_headers": c.ReadableHeaders,
		"auth":             Secret(c.Auth),
		"signing_secret":   Secret(e.Signing.Secret),
		"enabled":          !e.Disabled(),
		"paused":           e.Paused,
		"ordering":         e.Ordering,
		"profile":          e.Profile,
	}
	if c.Unreadable { // Whatever replaces lost values differs from them.
		state["headers"] = Mask
		state["auth"] = Mask
	}
	for field, value := range reflect.ValueOf(e.Settings).Fields() {
		state[jsonName(field)] = value.Interface()
	}
	delete(state, "place") // It follows from the destination.
	state["destination"] = Masked{
		Value:   []any{e.Destination, e.Shown, c.Destination},
		StandIn: strings.TrimSpace(e.Destination + " " + e.Place),
	}
	return state
}

// originOf leaves out a URL's credentials, path and query, any of which may hold a token.
func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// State returns the settings of a workspace, which may be nil.
func (w *Workspace) State() State {
	if w == nil {
		return nil
	}
	return State{
		"name":             w.Name,
		"profile":          w.Profile,
		"endpoint_limit":   w.EndpointLimit,
		"publish_limit":    w.PublishLimit,
		"allowed_networks": Map(w.Networks, netip.Prefix.String),
		"self_service":     w.SelfService,
		"uid":              w.UID,
		"metadata":         w.Metadata,
		"rate_limit":       w.RateLimit,
	}
}

// State returns all that a request can change about a source.
func (s *Source) State() State {
	return State{"provider": s.Provider, "description": s.Description, "signing_secret": Secret(s.Signing.Secret)}
}

// State returns all that a request can change about an event type, which may be nil.
func (t *EventType) State() State {
	if t == nil {
		return nil
	}
	state := State{
		"description":   t.Description,
		"group":         t.Group,
		"example":       string(t.Example),
		"schema":        t.Schema,
		"other_schemas": string(t.OtherSchemas),
		"status":        t.Status(),
		"archived":      t.Archived,
		"feature_flags": t.FeatureFlags,
	}
	if t.Unenforced { // The default is left out, like the others.
		state["enforce_schema"] = new(false)
	}
	return state
}
