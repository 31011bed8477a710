package api

func (a *API) outboxRoutes() {}
