package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/resource"
)

func respond(w http.ResponseWriter, r *http.Request, status int, out any) error {
	switch out := out.(type) {
	case none:
		w.WriteHeader(http.StatusNoContent)
		return nil
	case download:
		return nil
	case http.Handler: // This response is not JSON.
		out.ServeHTTP(w, r)
		return nil
	}
	body, err := encode(out)
	if err != nil {
		return err
	}
	gate.WriteJSON(w, status, append(body, '\n'))
	return nil
}

// fail is the one place where an error becomes a response.
func (a *API) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem := a.gate.BeginRefusal(w, r, a.log, err)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // This fails only if the caller has gone.
}

// encode returns JSON in which events' data stands exactly as it was published.
// The standard encoder would take out its white space.
func encode(out any) ([]byte, error) {
	switch out := out.(type) {
	case resource.Event:
		encoded, err := jsonenc.Marshal(eventWithoutData{Event: out})
		return fmt.Appendf(nil, `%s,"data":%s}`, bytes.TrimSuffix(encoded, []byte("}")), out.Data), err
	case resource.Page[resource.Event]:
		events := make([][]byte, len(out.Data))
		for i, event := range out.Data {
			var err error
			if events[i], err = encode(event); err != nil {
				return nil, err
			}
		}
		cursor, err := jsonenc.Marshal(out.NextCursor)
		return fmt.Appendf(nil, `{"data":[%s],"next_cursor":%s}`, bytes.Join(events, []byte(",")), cursor), err
	}
	return jsonenc.Marshal(out)
}

// eventWithoutData hides an event's data from the encoder, which would change its white space.
type eventWithoutData struct {
	resource.Event
	Data none `json:"data,omitzero"`
}
