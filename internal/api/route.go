package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/service"
)

// workspacePath begins the path of everything in a workspace. A route under it is
// authorized within that workspace, and its operation is given no other.
const workspacePath = "/v1/workspaces/{workspace}"

// Route is one operation of the API.
type Route struct {
	Name    string // the OpenAPI operation id
	Method  string
	Path    string
	Right   auth.Right
	Status  int // the status of a success that has a body
	Summary string
	// Conditional is set if it takes If-Match, and MayCreate if If-None-Match is of use too.
	Conditional, MayCreate bool

	maxBody int64
	// document is the type that a PUT or a PATCH responds with, and so may be sent back.
	document reflect.Type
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

func routeMaker(method string, status int) func(name, path string, right auth.Right, summary string) Route {
	return func(name, path string, right auth.Right, summary string) Route {
		return Route{Name: name, Method: method, Path: path, Right: right, Status: status, Summary: summary, maxBody: maxBody}
	}
}

// call is a request whose caller has the route's right.
type call struct {
	service.Scope
	ctx     context.Context
	writer  http.ResponseWriter
	request *http.Request
	status  *int // A handler may change this from the route's own.
}

// id returns the path's {id}.
func (c call) id() string { return c.request.PathValue("id") }

// none is the input or output of a route that has none.
type none struct{}

// download is the output of a route whose handler has written a file itself.
type download struct{}

// handle adds a route. In is decoded from the query of a GET or a DELETE, and from the body otherwise.
// If Out is a pointer, nil gives 204.
func handle[In, Out any](a *API, route Route, handler func(call, In) (Out, error)) {
	a.describe(route, reflect.TypeFor[In](), reflect.TypeFor[Out]())
	tagged := hasETag(reflect.TypeFor[Out]())
	optional := reflect.TypeFor[Out]().Kind() == reflect.Pointer
	if tagged && (route.Method == http.MethodPut || route.Method == http.MethodPatch) {
		route.document = reflect.TypeFor[Out]()
	}
	a.serve(route, func(c call) (any, error) {
		var in In
		if err := a.decode(&c, route, &in); err != nil {
			return nil, err
		}
		var err error
		if c.If, err = precondition(c.request, route); err != nil {
			return nil, err
		}
		out, err := handler(c, in)
		if optional && reflect.ValueOf(out).IsNil() {
			return none{}, err
		}
		if tagged && err == nil {
			setETag(c.writer.Header(), reflect.ValueOf(out))
		}
		return out, err
	})
}

// These add a route for each of the usual shapes of the service's operations.

func handleScope[Out any](a *API, route Route, operation func(context.Context, service.Scope) (Out, error)) {
	handle(a, route, func(c call, _ none) (Out, error) { return operation(c.ctx, c.Scope) })
}

func handleInput[In, Out any](a *API, route Route, operation func(context.Context, service.Scope, In) (Out, error)) {
	handle(a, route, func(c call, in In) (Out, error) { return operation(c.ctx, c.Scope, in) })
}

func handleID[Out any](a *API, route Route, operation func(context.Context, service.Scope, string) (Out, error)) {
	handle(a, route, func(c call, _ none) (Out, error) { return operation(c.ctx, c.Scope, c.id()) })
}

func handleIDInput[In, Out any](
	a *API, route Route, operation func(context.Context, service.Scope, string, In) (Out, error),
) {
	handle(a, route, func(c call, in In) (Out, error) { return operation(c.ctx, c.Scope, c.id(), in) })
}

func handleAction(a *API, route Route, operation func(context.Context, service.Scope, string) error) {
	handle(a, route, func(c call, _ none) (none, error) { return none{}, operation(c.ctx, c.Scope, c.id()) })
}

// lingering runs an operation that may keep its request open for long.
func lingering[Out any](a *API, c call, operation func() (Out, error)) (out Out, _ error) {
	leave, err := a.gate.Linger(c.ctx)
	if err != nil {
		return out, err
	}
	defer leave()
	return operation()
}

// serve is the one way in: no handler runs before its caller is known, has the right and has a slot.
func (a *API) serve(route Route, handler func(call) (any, error)) {
	a.routes = append(a.routes, route)
	a.mux.HandleFunc(route.Method+" "+route.Path, func(w http.ResponseWriter, r *http.Request) {
		err := fault.Catch(func() error {
			scope, err := gate.Authorize(a.service.Authority, r, route.Right, r.PathValue("workspace"))
			if err != nil {
				return err
			}
			ctx, leave, err := a.gate.Enter(r.Context(), scope, route.Right)
			if err != nil {
				return err
			}
			defer leave()
			status := route.Status
			out, err := handler(call{scope, ctx, w, r, &status})
			if err != nil {
				return err
			}
			return respond(w, r, status, out)
		})
		if err != nil {
			a.fail(w, r, err)
		}
	})
}
