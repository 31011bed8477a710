// Package svix serves Svix's API under /api/v1, so that its SDKs work with Hookline. Applications are workspaces, and
// messages are events. Like package api, it holds no rules: a route names the right that it needs, translates its
// documents, and calls the service.
package svix

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

// API is the route table.
type API struct {
	service *service.Service
	gate    *gate.Gate
	log     *slog.Logger
	mux     *http.ServeMux
	routes  []Route

	// importing is held while an OpenAPI description is in memory, where it takes many times its size.
	// Each tenant has at most one import in line for it, so they take turns.
	importing   chan struct{}
	importTurns share.Turns
}

// Mount adds the routes to mux.
func Mount(mux *http.ServeMux, s *service.Service, g *gate.Gate, log *slog.Logger) *API {
	a := &API{service: s, gate: g, log: log, mux: mux, importing: make(chan struct{}, 1)}
	a.applicationRoutes()
	a.endpointRoutes()
	a.headerRoutes()
	a.portalRoutes()
	a.eventTypeRoutes()
	a.messageRoutes()
	a.attemptRoutes()
	a.recoveryRoutes()

	a.mount(http.MethodGet, "/api/v1/health", a.health)
	a.mount(http.MethodGet, "/api/v1/health/ping", ping)
	mux.HandleFunc("/api/v1/", a.unrouted)
	return a
}

// Routes returns the routes that need a key.
func (a *API) Routes() []Route { return a.routes }

// mount also takes the path with a slash at its end, as older SDKs send it.
func (a *API) mount(method, path string, handler http.HandlerFunc) {
	a.mux.HandleFunc(method+" "+path, handler)
	a.mux.HandleFunc(method+" "+path+"/{$}", handler)
}

func (a *API) health(w http.ResponseWriter, r *http.Request) {
	if err := a.service.Ready(r.Context()); err != nil {
		a.fail(w, r, webhook.Refuse(http.StatusServiceUnavailable, "NOT_READY", "%v", err))
		return
	}
	ping(w, r)
}

func ping(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

// alternatives says what to use in place of Svix's other operations. The first whose part is in the path applies.
var alternatives = []struct{ part, instead string }{
	{"/transformation", "an endpoint's filter and transform, under /v1"},
	{"/oauth", "an endpoint's auth, under /v1"},
	{"/mtls", "an endpoint's auth, under /v1"},
	{"/poll", "an endpoint's feed, under /v1"},
	{"/operational-webhook", "an endpoint in the operations workspace"},
	{"/integration", "API keys, at /v1/keys"},
	{"-token", "API keys, at /v1/keys"},
	{"/ingest", "a workspace's sources, under /v1"},
	{"/stream", "an endpoint's destination, under /v1"},
	{"/destination", "an endpoint's destination, under /v1"},
	{"/stats", "a workspace's stats, under /v1"},
	{"/environment", "the commands hookline event-types export and apply"},
	{"expunge", "the erasure of an event or a subject, under /v1"},
	{"/background-task", "an endpoint's undelivered counts, under /v1"},
}

func (a *API) unrouted(w http.ResponseWriter, r *http.Request) {
	instead := "Hookline's own API, which /docs describes"
	for _, alternative := range alternatives {
		if strings.Contains(r.URL.Path, alternative.part) {
			instead = alternative.instead
			break
		}
	}
	a.fail(w, r, webhook.Refuse(http.StatusNotImplemented, "NOT_IMPLEMENTED",
		"Hookline does not have this operation of Svix's; use %s", instead))
}
