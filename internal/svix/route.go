package svix

import (
	"context"
	"net/http"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/webhook"
)

// In these paths, an application or an endpoint is named by its id or its uid.
// A route whose path has {app} is authorized within that workspace.
const (
	appPath      = "/api/v1/app/{app}"
	endpointPath = appPath + "/endpoint/{endpoint}"
)

const maxBody = 1 << 20

// Route is one operation.
type Route struct {
	Method string
	Path   string
	Right  auth.Right
	Status int // the status of a success that has a body

	parameters []string // those of the query that it honours; any other is refused
	createsApp bool
	maxBody    int64
}

// These make routes. Create and accept are POSTs that succeed with 201 and 202.
var (
	get    = routeMaker(http.MethodGet, http.StatusOK)
	post   = routeMaker(http.MethodPost, http.StatusOK)
	create = routeMaker(http.MethodPost, http.StatusCreated)
	accept = routeMaker(http.MethodPost, http.StatusAccepted)
	put    = routeMaker(http.MethodPut, http.StatusOK)
	patch  = routeMaker(http.MethodPatch, http.StatusOK)
	remove = routeMaker(http.MethodDelete, http.StatusOK)
)

func routeMaker(method string, status int) func(path string, right auth.Right, parameters ...string) Route {
	return func(path string, right auth.Right, parameters ...string) Route {
		return Route{Method: method, Path: path, Right: right, Status: status, parameters: parameters, maxBody: maxBody}
	}
}

// orNewApp lets the route's application be missing, in which case the call has no workspace. See [API.ensureApp].
func (r Route) orNewApp() Route {
	r.createsApp = true
	return r
}

// call is a request whose caller has the route's right.
type call struct {
	service.Scope
	ctx     context.Context
	writer  http.ResponseWriter
	request *http.Request
	query   *query
	right   auth.Right
	status  *int // A handler may change this from the route's own.
}

// endpoint returns the path's endpoint.
func (c call) endpoint() (*webhook.Endpoint, error) {
	if e := c.Workspace.EndpointNamed(c.request.PathValue("endpoint")); e != nil {
		return e, nil
	}
	return nil, webhook.NotFound("endpoint")
}

// none is the input or output of a route that has none.
type none struct{}

// rawJSON is an output that is already encoded.
type rawJSON []byte

// handle adds a route whose input is a JSON body. A POST is carried out once for each Idempotency-Key.
func handle[In, Out any](a *API, route Route, handler func(call, In) (Out, error)) {
	a.serve(route, func(c call) (any, error) {
		var in In
		if route.Method != http.MethodGet {
			body, release, err := a.gate.Bodies.Read(c.ctx, c.writer, c.request, route.maxBody)
			if err != nil {
				return nil, err
			}
			defer release() // The input is as large as the body, and stays in memory while the handler waits.
			if _, err := gate.Parse(c.ctx, a.gate, body, func() (none, error) { return none{}, decodeJSON(body, &in) }); err != nil {
				return nil, err
			}
		}
		return a.once(c, func(c call) (any, error) { return handler(c, in) })
	})
}

// serve is the one way in: no handler runs before its caller is known, has the right and has a slot.
func (a *API) serve(route Route, handler func(call) (any, error)) {
	a.routes = append(a.routes, route)
	a.mount(route.Method, route.Path, func(w http.ResponseWriter, r *http.Request) {
		err := fault.Catch(func() error {
			scope, err := a.authorize(r, route)
			if err != nil {
				return err
			}
			ctx, leave, err := a.gate.Enter(r.Context(), scope, route.Right)
			if err != nil {
				return err
			}
			defer leave()
			query, err := parseQuery(r.URL.RawQuery, route.parameters)
			if err != nil {
				return err
			}
			status := route.Status
			out, err := handler(call{Scope: scope, ctx: ctx, writer: w, request: r, query: query, right: route.Right, status: &status})
			if err != nil {
				return err
			}
			body, err := encode(out)
			if err == nil {
				respond(w, status, body)
			}
			return err
		})
		if err != nil {
			a.fail(w, r, err)
		}
	})
}

func (a *API) authorize(r *http.Request, route Route) (service.Scope, error) {
	caller, err := gate.Authenticate(a.service.Authority, r)
	if err != nil {
		return service.Scope{}, err
	}
	scope, err := a.service.AuthorizeNamed(r.Context(), caller, route.Right, r.PathValue("app"))
	if route.createsApp && caller.Workspace == nil && webhook.IsNotFound(err) {
		return a.service.Authorize(r.Context(), caller, route.Right, "")
	}
	return scope, err
}

// encode returns nil for an output that has no body.
func encode(out any) ([]byte, error) {
	switch out := out.(type) {
	case none:
		return nil, nil
	case rawJSON:
		return out, nil
	}
	return jsonenc.Marshal(out)
}

func respond(w http.ResponseWriter, status int, body []byte) {
	if len(body) == 0 {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	gate.WriteJSON(w, status, body)
}
