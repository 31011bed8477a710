package api

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/resource"
)

func (a *API) broadcastRoutes() {
	s := a.service
	config := s.Config()

	route := accept("broadcast", "/v1/events/broadcast", auth.Operate, "Publish an event in every workspace")
	a.describe(route, reflect.TypeFor[resource.BroadcastInput](), reflect.TypeFor[resource.Broadcast](), &huma.Param{
		Name: "Idempotency-Key", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "A repeat within 24 hours gets the first broadcast, and a different event under the same key 409.",
	})
	a.serve(route, func(c call) (any, error) {
		body, release, err := a.gate.Bodies.Read(c.ctx, c.writer, c.request, maxEventBody(config))
		if err != nil {
			return nil, err
		}
		defer release()
		event, err := gate.Parse(c.ctx, a.gate, body, func() (resource.BroadcastInput, error) {
			return parseBroadcast(body, config.MaxEventDepth)
		})
		if err != nil {
			return nil, err
		}
		return s.Broadcast(c.ctx, c.Scope, event, c.request.Header.Get("Idempotency-Key"))
	})

	const broadcast = "/v1/broadcasts/{id}"
	handleInput(a, get("listBroadcasts", "/v1/broadcasts", auth.Inspect, "List broadcasts"), s.Broadcasts)
	handleID(a, get("getBroadcast", broadcast, auth.Inspect, "See how far a broadcast has come"), s.BroadcastProgress)
	handleIDInput(a, get("listBroadcastRefusals", broadcast+"/refusals", auth.Inspect,
		"List the workspaces that could not take a broadcast"), s.BroadcastRefusals)
	handleID(a, post("cancelBroadcast", broadcast+"/cancel", auth.Operate,
		"Keep a broadcast from the workspaces that it has not reached"), s.CancelBroadcast)
}
