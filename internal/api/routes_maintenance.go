package api

func (a *API) maintenanceRoutes() {}
