package api

func (a *API) accessRoutes() {}
