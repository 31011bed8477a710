package api

import (
	"net/http"

	"github.com/hookline/hookline/internal/access"
)

func (a *API) metricsRoutes() {
	metrics := a.service.Metrics()
	route := Route{"metrics", http.MethodGet, "/metrics", access.Metrics, http.StatusOK, "Read this node's metrics, as Prometheus text"}
	a.serve(route, func(call) (any, error) { return metrics, nil })
}
