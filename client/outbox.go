package client

import (
	"context"
	"iter"

	"github.com/hookline/hookline/resource"
)

// RefusedEvents lists the events from the SQL function or an intake that failed validation, newest first.
func (c *Client) RefusedEvents(ctx context.Context) iter.Seq2[resource.RefusedEvent, error] {
	return list[resource.RefusedEvent](ctx, c, "/v1/outbox/refused", nil)
}

// RetryRefusedEvent has a refused event validated again. In a moment it is
// published, or listed again with its new cause.
func (c *Client) RetryRefusedEvent(ctx context.Context, id string) error {
	return done(post[none](ctx, c, path("/v1/outbox/refused/{}/retry", id), nil))
}

// DiscardRefusedEvent deletes a refused event.
func (c *Client) DiscardRefusedEvent(ctx context.Context, id string) error {
	return remove(ctx, c, path("/v1/outbox/refused/{}", id))
}
