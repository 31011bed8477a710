package api

import (
	"net/http"
	"sync"

	"github.com/hookline/hookline/internal/reference"
)

// serveReference renders on first use, so a server whose page nobody opens pays nothing for it.
func (a *API) serveReference() http.HandlerFunc {
	rendered := sync.OnceValues(func() ([]byte, error) {
		description, err := a.description.MarshalJSON()
		if err != nil {
			return nil, err
		}
		return reference.Render(description)
	})
	return func(w http.ResponseWriter, r *http.Request) {
		page, err := rendered()
		if err != nil {
			a.fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", reference.Policy())
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = w.Write(page) // the caller has gone
	}
}
