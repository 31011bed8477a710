// Package dashboard serves the pages for the operator and for customers.
package dashboard

import (
	"log/slog"
	"net/http"

	"github.com/hookline/hookline/internal/service"
)

// Mount adds the pages to mux.
func Mount(*http.ServeMux, *service.Service, *slog.Logger) error { return nil }
