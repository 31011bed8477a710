package api

func (a *API) importRoutes() {}
