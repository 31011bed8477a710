// Package api is the REST interface. It holds no rules: a route names the right
// that it needs, decodes its input, and calls one operation of the service.
package api

import (
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline/internal/brand"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/webhook"
)

// API is the route table.
type API struct {
	service     *service.Service
	log         *slog.Logger
	mux         *http.ServeMux
	routes      []Route
	description *huma.OpenAPI
	describers  []func() // They fill in the description when it is first asked for.
	gate        *gate.Gate
}

// Mount adds the API's routes to mux.
func Mount(mux *http.ServeMux, s *service.Service, g *gate.Gate, b *brand.Brand, log *slog.Logger) *API {
	a := &API{service: s, log: log, mux: mux, description: newDescription(), gate: g}
	a.workspaceRoutes()
	a.catalogRoutes()
	a.publishRoutes()
	a.broadcastRoutes()
	a.endpointRoutes()
	a.logRoutes()
	a.recoveryRoutes()
	a.accessRoutes()
	a.staffRoutes()
	a.auditRoutes()
	a.serverRoutes()
	a.sourceRoutes()
	a.importRoutes()
	a.describers = append(a.describers, a.describeDestinations)
	a.descriptionRoutes(b)

	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", a.ready)
	mux.HandleFunc("/v1/", a.unrouted)
	mux.HandleFunc("/internal/", a.unrouted)
	return a
}

// Routes returns the route table.
func (a *API) Routes() []Route { return a.routes }

func (a *API) ready(w http.ResponseWriter, r *http.Request) {
	if err := a.service.Ready(r.Context()); err != nil {
		a.fail(w, r, webhook.Refuse(http.StatusServiceUnavailable, "NOT_READY", "%v", err))
		return
	}
	healthy(w, r)
}

func healthy(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

// unrouted responds with a problem document where ServeMux would use plain text.
func (a *API) unrouted(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		_, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host})
		if strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		a.fail(w, r, webhook.NotFound("route; /openapi.json lists them"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	a.fail(w, r, webhook.Refuse(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED",
		"use %s", strings.Join(allowed, " or ")))
}
