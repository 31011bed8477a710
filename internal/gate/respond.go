package gate

import (
	"log/slog"
	"net/http"

	"github.com/hookline/hookline/internal/webhook"
)

// Header values are shared, which spares the publish path their allocation.
var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
)

// WriteJSON responds with a document that no cache may keep.
func WriteJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header()["Content-Type"] = jsonType
	w.Header()["Cache-Control"] = noStore
	w.WriteHeader(status)
	_, _ = w.Write(body) // This fails only if the caller has gone.
}

// BeginRefusal does all that an API's failed request needs short of its status and body, for which it returns the problem.
func (g *Gate) BeginRefusal(w http.ResponseWriter, r *http.Request, log *slog.Logger, err error) *webhook.Problem {
	problem, internal := webhook.ProblemOf(err)
	switch {
	case problem.Status == http.StatusInternalServerError:
		log.Error("a request failed", "route", r.Pattern, "error", err)
	case internal && r.Context().Err() == nil:
		g.outages.Do(func() { log.Warn("a request was refused", "route", r.Pattern, "error", err) })
	}
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusRequestEntityTooLarge, http.StatusRequestTimeout:
		LeaveUnread(w, r)
	}
	g.DelayRefusal(w, r, err)
	webhook.SetRetryAfter(w.Header(), problem)
	return problem
}
