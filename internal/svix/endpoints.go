package svix

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const endpointPrefix = "ep_"

func (a *API) endpointRoutes() {
	handle(a, get(appPath+"/endpoint", auth.Read, "limit", "iterator", "order"), listEndpoints)
	handle(a, create(appPath+"/endpoint", auth.Manage), a.createEndpoint)
	handle(a, put(endpointPath, auth.Manage), a.putEndpoint)
	handle(a, patch(endpointPath, auth.Recover), a.patchEndpoint)
	handleEndpoint(a, get(endpointPath, auth.Read), func(_ call, e *webhook.Endpoint, _ none) (endpointOut, error) {
		return describeStored(e), nil
	})
	handleEndpoint(a, remove(endpointPath, auth.Manage), func(c call, e *webhook.Endpoint, _ none) (none, error) {
		return none{}, a.service.DeleteEndpoint(c.ctx, c.Scope, e.PublicID)
	})
	handleEndpoint(a, get(endpointPath+"/secret", auth.Manage), a.getSecret)
	handleEndpoint(a, post(endpointPath+"/secret/rotate", auth.Manage), a.rotateSecret)
	handleEndpoint(a, get(endpointPath+"/stats", auth.Read, "since", "until"), a.endpointStats)
}

// handleEndpoint is handle for a route that acts on the path's endpoint.
func handleEndpoint[In, Out any](a *API, route Route, handler func(call, *webhook.Endpoint, In) (Out, error)) {
	handle(a, route, func(c call, in In) (out Out, _ error) {
		e, err := c.endpoint()
		if err != nil {
			return out, err
		}
		return handler(c, e, in)
	})
}

// endpointIn holds the fields of every SDK's requests to create, replace and patch an endpoint.
type endpointIn struct {
	URL         optional[string]            `json:"url"`
	UID         optional[string]            `json:"uid"`
	Description optional[string]            `json:"description"`
	Disabled    optional[bool]              `json:"disabled"`
	EventTypes  optional[[]string]          `json:"eventTypes"`
	FilterTypes optional[[]string]          `json:"filterTypes"` // the older name of eventTypes
	Channels    optional[[]string]          `json:"channels"`
	Metadata    optional[map[string]string] `json:"metadata"`
	Secret      *string                     `json:"secret"`
	Headers     map[string]*string          `json:"headers"`
	Version     *uint16                     `json:"version"` // Older SDKs send it, and it has no effect on Svix either.
	throttle
}

// whole returns the input with what it leaves out cleared. The secret, the headers, and the settings that
// Svix lacks are not part of that.
func (in endpointIn) whole() endpointIn {
	in.URL.orNull()
	in.UID.orNull()
	in.Description.orNull()
	in.Disabled.orNull()
	in.EventTypes.orNull()
	in.Channels.orNull()
	in.Metadata.orNull()
	in.ThrottleRate.orNull()
	return in
}

// endpointInput translates a change to an endpoint, which for a new one is blank.
func (a *API) endpointInput(c call, before *webhook.Endpoint, in endpointIn) (out resource.EndpointInput, err error) {
	out = resource.EndpointInput{URL: in.URL.pointer(), UID: in.UID.pointer(), Description: in.Description.pointer(),
		Metadata: metadataInput(in.Metadata), SigningSecret: withPrefix(in.Secret, cmp.Or(before.Profile, c.Workspace.Profile))}
	if in.Disabled.Given {
		out.Enabled = new(!in.Disabled.Value)
	}
	if before.Place != "" && in.URL.Value == before.Place { // The caller has sent back what it was shown.
		out.URL = nil
	}
	switch {
	case in.URL.Given && in.URL.Value == "":
		return out, webhook.Invalid("url", "is required")
	case in.Channels.hasValue() && len(in.Channels.Value) == 0:
		return out, webhook.Invalid("channels", "must not be empty; for every channel, give null")
	case in.Channels.Given:
		out.Channels = append([]string{}, in.Channels.Value...)
	}
	if out.RateLimit, err = in.rate(); err != nil {
		return out, err
	}
	if out.EventTypes, err = a.subscriptions(c, before, in); err != nil {
		return out, err
	}
	if in.Headers != nil {
		err = setHeaders(&out, nil, in.Headers)
	} else if in.URL.Given && before.Credentials.AllHeadersReadable() {
		// Hookline keeps no header for a URL at another origin, so those that are no secret are given again.
		out.Headers = before.Credentials.Headers
		out.ReadableHeaders = before.Credentials.ReadableHeaders
	}
	return out, cmp.Or(err, checkUID(in.UID, before.UID, endpointPrefix))
}

var everyType = []string{"*"}

// subscriptions returns nil for types that were left out. Those that the endpoint lacks so far must be in the catalog.
func (a *API) subscriptions(c call, before *webhook.Endpoint, in endpointIn) ([]string, error) {
	types, err := eitherName("eventTypes", in.EventTypes, in.FilterTypes)
	switch {
	case err != nil || !types.Given:
		return nil, err
	case types.Null:
		return everyType, nil
	case len(types.Value) == 0:
		return nil, webhook.Invalid("eventTypes", "must not be empty; for every type, give null")
	}
	for i, name := range types.Value {
		if slices.Contains(before.EventTypes, name) {
			continue
		}
		if t, err := a.service.EventType(c.ctx, c.Scope, name); webhook.IsNotFound(err) || t.Archived {
			return nil, webhook.Invalid(fmt.Sprintf("eventTypes[%d]", i), "the event type %q does not exist, or is archived", clip(name))
		} else if err != nil {
			return nil, err
		}
	}
	return types.Value, nil
}

type endpointOut struct {
	ID          string            `json:"id"`
	UID         *string           `json:"uid"`
	URL         string            `json:"url"`
	Description string            `json:"description"`
	Disabled    bool              `json:"disabled"`
	EventTypes  []string          `json:"eventTypes"`
	FilterTypes []string          `json:"filterTypes"`
	Channels    []string          `json:"channels"`
	Metadata    map[string]string `json:"metadata"`
	Version     int               `json:"version"` // Older SDKs refuse a response without it.
	CreatedAt   time.Time         `json:"createdAt"`
	UpdatedAt   time.Time         `json:"updatedAt"`
	throttleOut
}

// describeEndpoint shows a destination by its place, since Svix knows only URLs.
func describeEndpoint(id, description, place string, d *resource.EndpointDetail) endpointOut {
	out := endpointOut{ID: id, UID: webhook.Nullable(d.UID), URL: cmp.Or(d.URL, place), Description: description,
		Disabled: !d.Enabled,
		Metadata: orEmpty(d.Metadata), Version: 1, CreatedAt: d.CreatedAt, UpdatedAt: d.UpdatedAt,
		throttleOut: describeThrottle(d.RateLimit)}
	if !slices.Contains(d.EventTypes, "*") {
		out.EventTypes = d.EventTypes
		out.FilterTypes = d.EventTypes
	}
	if len(d.Channels) > 0 {
		out.Channels = d.Channels
	}
	return out
}

func describeStored(e *webhook.Endpoint) endpointOut {
	return describeEndpoint(e.PublicID, e.Description, e.Place, e.Detail())
}

func describeSaved(e resource.Endpoint, err error) (endpointOut, error) {
	if err != nil {
		return endpointOut{}, renamed(err, "signing_secret", "secret")
	}
	return describeEndpoint(e.ID, e.Description, e.Host, e.EndpointDetail), nil
}

func listEndpoints(c call, _ none) (empty list[endpointOut], _ error) {
	p := c.query.pager(false)
	if c.query.err != nil {
		return empty, c.query.err
	}
	from, ok := parsePlace(p.from)
	if !ok && p.from != "" { // Svix's iterators are ids, and some programs make their own.
		e := c.Workspace.Endpoint(p.from)
		if e == nil {
			return empty, errIterator
		}
		from = int64(e.ID)
	}
	rows := window(p, c.Workspace.Endpoints, func(e *webhook.Endpoint) int { return cmp.Compare(int64(e.ID), from) })
	return listOf(p, rows, func(e *webhook.Endpoint) string { return placeOf(e.ID) }, describeStored), nil
}

func (a *API) createEndpoint(c call, in endpointIn) (endpointOut, error) {
	input, err := a.endpointInput(c, &webhook.Endpoint{}, in.whole())
	if err != nil {
		return endpointOut{}, err
	}
	saved, _, err := a.service.PutEndpoint(c.ctx, c.Scope, newID(endpointPrefix), input)
	return describeSaved(saved, err)
}

func (a *API) putEndpoint(c call, in endpointIn) (endpointOut, error) {
	if _, err := c.endpoint(); err == nil {
		return a.patchEndpoint(c, in.whole())
	}
	*c.status = http.StatusCreated
	return a.createEndpoint(c, in)
}

func (a *API) patchEndpoint(c call, in endpointIn) (endpointOut, error) {
	return describeSaved(a.amend(c, func(e *webhook.Endpoint) (resource.EndpointInput, error) { return a.endpointInput(c, e, in) }))
}

// An edit that another has come before is tried again after a pause, in which that one reaches the cache.
// The pause doubles from the first to the last.
const (
	firstAmendPause = time.Millisecond
	lastAmendPause  = time.Second
)

// amend patches the path's endpoint with a change that depends on its present state, and overwrites no other edit.
func (a *API) amend(c call, change func(*webhook.Endpoint) (resource.EndpointInput, error)) (empty resource.Endpoint, _ error) {
	for pause := firstAmendPause; pause <= lastAmendPause; pause *= 2 {
		e, err := c.endpoint()
		if err != nil {
			return empty, err
		}
		input, err := change(e)
		if err != nil {
			return empty, err
		}
		c.If.Match = []string{e.ETag()}
		if saved, err := a.service.PatchEndpoint(c.ctx, c.Scope, e.PublicID, input); !webhook.IsStale(err) {
			return saved, err
		}
		if !wake.Sleep(c.ctx, pause) {
			break
		}
		if c.Scope, err = a.service.Authorize(c.ctx, c.Caller, c.right, c.Workspace.PublicID); err != nil {
			return empty, err
		}
	}
	return empty, webhook.Throttled(time.Second, "other requests keep changing this endpoint; try again")
}
