package client

import (
	"context"

	"github.com/hookline/hookline/resource"
)

// TestEndpoint sends one test event to an endpoint.
func (c *Client) TestEndpoint(ctx context.Context, workspace, id string) (resource.TestResult, error) {
	return c.TestEndpointWith(ctx, workspace, id, resource.TestInput{})
}

// TestEndpointWith is TestEndpoint with a choice of event type.
func (c *Client) TestEndpointWith(ctx context.Context, workspace, id string, in resource.TestInput) (resource.TestResult, error) {
	return post[resource.TestResult](ctx, c, within(workspace, "/endpoints/{}/test", id), in)
}

// TestURL sends one test event to an unsaved URL or destination.
func (c *Client) TestURL(ctx context.Context, workspace string, in resource.URLTestInput) (resource.TestResult, error) {
	return post[resource.TestResult](ctx, c, within(workspace, "/test"), in)
}

// Retry makes a retrying or failed delivery's next attempt now.
func (c *Client) Retry(ctx context.Context, workspace, id string) (resource.Queued, error) {
	return post[resource.Queued](ctx, c, within(workspace, "/deliveries/{}/retry", id), nil)
}

// Resend sends a past delivery again, and returns the new one.
func (c *Client) Resend(ctx context.Context, workspace, id string) (resource.Delivery, error) {
	return post[resource.Delivery](ctx, c, within(workspace, "/deliveries/{}/resend", id), nil)
}

// GiveUp stops trying a delivery.
func (c *Client) GiveUp(ctx context.Context, workspace, id string) error {
	return done(post[none](ctx, c, within(workspace, "/deliveries/{}/give-up", id), nil))
}

// Cancel ends a waiting delivery. Unlike one that was given up, no retry or replay takes it.
func (c *Client) Cancel(ctx context.Context, workspace, id string) (resource.Delivery, error) {
	return post[resource.Delivery](ctx, c, within(workspace, "/deliveries/{}/cancel", id), nil)
}

// CancelDeliveries cancels a batch of an endpoint's waiting deliveries. Call it again while HasMore is true.
func (c *Client) CancelDeliveries(ctx context.Context, workspace, id string, in resource.CancelInput) (resource.Cancellation, error) {
	return post[resource.Cancellation](ctx, c, within(workspace, "/endpoints/{}/cancel", id), in)
}

// RetryEndpoint has a batch of an endpoint's retrying deliveries tried now. Those that fail again keep
// their schedule. Call it again with NextCursor while HasMore is true.
func (c *Client) RetryEndpoint(ctx context.Context, workspace, id string, in resource.RetryInput) (resource.Retried, error) {
	return post[resource.Retried](ctx, c, within(workspace, "/endpoints/{}/retry", id), in)
}

// RetryAll is RetryEndpoint for every workspace.
func (c *Client) RetryAll(ctx context.Context, in resource.RetryInput) (resource.Retried, error) {
	return post[resource.Retried](ctx, c, "/v1/retry", in)
}

// Replay queues the next batch of an endpoint's failed and dropped deliveries, or of the events that it never had.
// Call it again while HasMore is true.
func (c *Client) Replay(ctx context.Context, workspace, id string, in resource.ReplayInput) (resource.Replay, error) {
	return post[resource.Replay](ctx, c, within(workspace, "/endpoints/{}/replay", id), in)
}

// ReplayAll queues a batch of what failed in a time range, in every workspace.
// Call it again with NextCursor while HasMore is true.
func (c *Client) ReplayAll(ctx context.Context, in resource.ReplayAllInput) (resource.ReplayAll, error) {
	return post[resource.ReplayAll](ctx, c, "/v1/replay", in)
}

// Pause says whether the whole server holds its deliveries.
func (c *Client) Pause(ctx context.Context) (resource.Pause, error) {
	return get[resource.Pause](ctx, c, "/v1/pause", nil)
}

// SetPause holds every delivery, or lets them go.
func (c *Client) SetPause(ctx context.Context, paused bool) error {
	return done(put[none](ctx, c, "/v1/pause", resource.Pause{Paused: paused}))
}
