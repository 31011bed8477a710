package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/resource"
)

// maxBody keeps a page within Hookline's limit on an event, however it is escaped.
const maxBody = 128 << 10

type app struct {
	hookline *client.Client
	wiki     *wiki
}

// newApp prepares Hookline, and returns the routes to serve at ownURL.
func newApp(ctx context.Context, hookline *client.Client, ownURL string) (http.Handler, error) {
	if err := setUp(ctx, hookline); err != nil {
		return nil, err
	}
	mirror := newMirror()
	receiver, err := mirror.subscribe(ctx, hookline, ownURL+"/mirror/webhook")
	if err != nil {
		return nil, err
	}
	a := &app{hookline, newWiki()}
	mux := http.NewServeMux()
	mux.Handle("POST /syncs", route(a.sync))
	mux.Handle("POST /uploads", route(a.upload))
	mux.Handle("POST /indexing", route(a.reportIndexing))
	mux.Handle("POST /pages", route(a.createPage))
	mux.Handle("PATCH /pages/{id}", route(a.editPage))
	mux.Handle("DELETE /pages/{id}", route(a.deletePage))
	mux.Handle("DELETE /trash/{id}", route(a.purgePage))
	mux.Handle("POST /mirror/webhook", receiver)
	mux.Handle("GET /mirror/pages", route(func(*http.Request, none) (map[string]page, error) { return mirror.snapshot(), nil }))
	return mux, nil
}

type none struct{}

// invalid is an error in the caller's input.
type invalid string

func (e invalid) Error() string { return string(e) }

var errNotFound = errors.New("no such page")

// route serves a function from JSON to JSON.
func route[In, Out any](act func(*http.Request, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
		decoder.DisallowUnknownFields()
		if r.ContentLength != 0 {
			if err := decoder.Decode(&in); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
		}
		out, err := act(r, in)
		if err != nil {
			fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // the caller has gone
	}
}

func fail(w http.ResponseWriter, err error) {
	_, isInvalid := errors.AsType[invalid](err)
	problem, isProblem := errors.AsType[*resource.Problem](err)
	switch {
	case errors.Is(err, errNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case isInvalid, isProblem && problem.Status == http.StatusUnprocessableEntity: // such as a URL that Hookline may not call
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	default:
		slog.Error("could not publish", "error", err)
		http.Error(w, "the change was made, but its webhooks could not be published", http.StatusBadGateway)
	}
}
