package api

import (
	"net/http"

	"github.com/hookline/hookline/internal/access"
)

func (a *API) outboxRoutes() {
	s := a.service
	const refused = "/v1/outbox/refused"
	handle(a, Route{"listRefusedEvents", http.MethodGet, refused, access.Operate, 0,
		"List events from the SQL function that failed validation"}, scoped(s.RefusedEvents))
	handle(a, Route{"retryRefusedEvent", http.MethodPost, refused + "/{id}/retry", access.Operate, 0,
		"Have a refused event validated again"}, actOnID(s.RetryRefusedEvent))
	handle(a, Route{"discardRefusedEvent", http.MethodDelete, refused + "/{id}", access.Operate, 0,
		"Discard a refused event"}, actOnID(s.DiscardRefusedEvent))
}
