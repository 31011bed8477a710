package client

import (
	"context"

	"github.com/hookline/hookline/resource"
)

// Guide returns the receivers' guide, written from a workspace's profile and the event catalog.
func (c *Client) Guide(ctx context.Context, workspace string, query resource.GuideQuery) (resource.Guide, error) {
	return get[resource.Guide](ctx, c, within(workspace, "/guide"), query)
}
