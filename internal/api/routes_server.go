package api

import "github.com/hookline/hookline/internal/auth"

// serverRoutes are the operator's: key migration, the SQL function's outbox, and metrics.
func (a *API) serverRoutes() {
	s := a.service
	handleInput(a, post("reencrypt", "/internal/maintenance/reencrypt", auth.Operate,
		"Move a batch of secrets to the first encryption key"), s.Reencrypt)
	handleInput(a, get("listUnreadable", "/internal/maintenance/unreadable", auth.Inspect,
		"List secrets that a key migration set aside"), s.Unreadable)

	const refused = "/v1/outbox/refused"
	handleInput(a, get("listRefusedEvents", refused, auth.Inspect,
		"List events from the SQL function or an intake that failed validation"), s.RefusedEvents)
	handleAction(a, post("retryRefusedEvent", refused+"/{id}/retry", auth.RecoverAll,
		"Have a refused event validated again"), s.RetryRefusedEvent)
	handleAction(a, remove("discardRefusedEvent", refused+"/{id}", auth.Operate, "Discard a refused event"),
		s.DiscardRefusedEvent)

	metrics := s.Metrics()
	route := get("metrics", "/metrics", auth.Metrics, "Read this node's metrics, as Prometheus text")
	a.serve(route, func(call) (any, error) { return metrics, nil })
}
