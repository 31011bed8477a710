package api

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Header values are shared, which spares the publish path their allocation.
var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
)

func (a *API) answer(w http.ResponseWriter, r *http.Request, status int, out any) {
	switch out := out.(type) {
	case none:
		w.WriteHeader(http.StatusNoContent)
		return
	case http.Handler: // an answer that is not JSON
		out.ServeHTTP(w, r)
		return
	}
	body, err := encode(out)
	if err != nil {
		a.fail(w, r, err)
		return
	}
	w.Header()["Content-Type"], w.Header()["Cache-Control"] = jsonType, noStore
	w.WriteHeader(status)
	_, _ = w.Write(body) // the caller has gone
}

// fail is the one place where an error becomes an answer.
func (a *API) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem, internal := webhook.ProblemOf(err)
	switch {
	case problem.Status == http.StatusInternalServerError:
		a.log.Error("a request failed", "route", r.Pattern, "error", err)
	case internal && r.Context().Err() == nil:
		a.outages.Do(func() { a.log.Warn("a request was refused", "route", r.Pattern, "error", err) })
	}
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if problem == webhook.ErrOverloaded || problem.Status == http.StatusRequestEntityTooLarge {
		leaveUnread(w)
	}
	webhook.SetRetryAfter(w.Header(), problem)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // the caller has gone
}

// encode returns JSON in which events' data stands exactly as it was published.
// The standard encoder would take out its white space.
func encode(out any) ([]byte, error) {
	switch v := out.(type) {
	case resource.Event:
		data := v.Data
		v.Data = nil
		body, err := marshal(v) // data is its last member
		return append(append(bytes.TrimSuffix(body, []byte("null}\n")), data...), "}\n"...), err
	case resource.Page[resource.Event]:
		events := make([][]byte, len(v.Data))
		for i, event := range v.Data {
			var err error
			if events[i], err = encode(event); err != nil {
				return nil, err
			}
		}
		v.Data = []resource.Event{}
		body, err := marshal(v) // data is its first member
		return bytes.Replace(body, []byte("]"), append(bytes.Join(events, []byte(",")), ']'), 1), err
	}
	return marshal(out)
}

func marshal(value any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return body.Bytes(), err
}
