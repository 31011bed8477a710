package api

func (a *API) metricsRoutes() {}
