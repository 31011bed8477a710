package api

func (a *API) sourceRoutes() {}
