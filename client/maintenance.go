package client

import (
	"context"
	"io"
	"iter"

	"github.com/hookline/hookline/resource"
)

// Reencrypt moves one batch of secrets to the server's first encryption key.
func (c *Client) Reencrypt(ctx context.Context, in resource.ReencryptInput) (resource.Reencryption, error) {
	return postRepeatable[resource.Reencryption](ctx, c, "/internal/maintenance/reencrypt", in)
}

// Unreadable lists what has secrets that a key migration set aside.
func (c *Client) Unreadable(ctx context.Context) iter.Seq2[resource.Unreadable, error] {
	return list[resource.Unreadable](ctx, c, "/internal/maintenance/unreadable", nil)
}

// Metrics writes the metrics of the node that responds, as Prometheus text.
func (c *Client) Metrics(ctx context.Context, w io.Writer) error {
	return c.download(ctx, "/metrics", nil, w)
}
