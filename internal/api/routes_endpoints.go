package api

import (
	"net/http"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/resource"
)

const endpointPath = workspacePath + "/endpoints/{id}"

func (a *API) endpointRoutes() {
	s := a.service
	const endpoints = workspacePath + "/endpoints"
	handleInput(a, get("listEndpoints", endpoints, auth.View, "List endpoints"), s.Endpoints)
	handleInput(a, create("createEndpoint", endpoints, auth.Manage, "Create an endpoint"), s.CreateEndpoint)
	handle(a, upsert(put("putEndpoint", endpointPath, auth.Manage, "Create or replace an endpoint under your own id")),
		func(c call, in resource.EndpointInput) (resource.Endpoint, error) {
			endpoint, created, err := s.PutEndpoint(c.ctx, c.Scope, c.id(), in)
			if created {
				*c.status = http.StatusCreated
			}
			return endpoint, err
		})
	handleID(a, get("getEndpoint", endpointPath, auth.View, "Get an endpoint"), s.Endpoint)
	handleIDInput(a, conditional(patch("patchEndpoint", endpointPath, auth.Recover, "Change an endpoint")),
		s.PatchEndpoint)
	handleAction(a, conditional(remove("deleteEndpoint", endpointPath, auth.Manage, "Delete an endpoint")),
		s.DeleteEndpoint)

	handleID(a, get("getSecret", endpointPath+"/secret", auth.Manage, "Read the signing secret, if the profile allows it"), s.Secret)
	handleIDInput(a, conditional(post("rotateSecret", endpointPath+"/secret", auth.Manage, "Set or rotate the signing secret")),
		s.RotateSecret)
	handleAction(a, conditional(remove("removeSecret", endpointPath+"/secret", auth.Manage, "Turn signing off")),
		s.RemoveSecret)
	handle(a, get("listDestinationKinds", workspacePath+"/destination-kinds", auth.Read, "Describe the kinds of destination"),
		func(c call, _ none) (resource.DestinationKinds, error) { return s.DestinationKinds(c.ctx, c.Scope) })
	handleInput(a, post("previewFilter", workspacePath+"/filter-preview", auth.Payloads, "Try a filter on recent events"),
		s.PreviewFilter)
	handleInput(a, post("previewTransform", workspacePath+"/transform-preview", auth.Payloads, "Try a transform on stored events"),
		s.PreviewTransform)
}
