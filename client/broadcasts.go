package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/hookline/hookline/resource"
)

// Broadcast stores an event that the server then publishes in every workspace. For 24 hours,
// a repeat under the same idempotency key gets the first broadcast. An empty key is generated.
func (c *Client) Broadcast(ctx context.Context, idempotencyKey string, event resource.BroadcastInput) (resource.Broadcast, error) {
	data := event.Data
	event.Data = nil
	body, err := appendEvent(nil, event, data)
	if err != nil {
		return resource.Broadcast{}, err
	}
	return call[resource.Broadcast](ctx, c, request{method: http.MethodPost, path: "/v1/events/broadcast",
		body: body, idempotencyKey: orNewKey(idempotencyKey), repeatable: true})
}

// Broadcasts lists broadcasts, newest first.
func (c *Client) Broadcasts(ctx context.Context) iter.Seq2[resource.Broadcast, error] {
	return list[resource.Broadcast](ctx, c, "/v1/broadcasts", nil)
}

// BroadcastProgress returns how far a broadcast has come.
func (c *Client) BroadcastProgress(ctx context.Context, id string) (resource.Broadcast, error) {
	return get[resource.Broadcast](ctx, c, path("/v1/broadcasts/{}", id), nil)
}

// BroadcastRefusals lists the workspaces that could not take a broadcast.
func (c *Client) BroadcastRefusals(ctx context.Context, id string) iter.Seq2[resource.BroadcastRefusal, error] {
	return list[resource.BroadcastRefusal](ctx, c, path("/v1/broadcasts/{}/refusals", id), nil)
}

// CancelBroadcast keeps a broadcast from the workspaces that it has not reached. One that has finished stays as it is.
func (c *Client) CancelBroadcast(ctx context.Context, id string) (resource.Broadcast, error) {
	return postRepeatable[resource.Broadcast](ctx, c, path("/v1/broadcasts/{}/cancel", id), nil)
}
