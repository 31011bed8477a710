package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/hookline/hookline/resource"
)

// Reencrypt moves one batch of secrets to the server's first encryption key.
func (c *Client) Reencrypt(ctx context.Context, in resource.ReencryptInput) (resource.Reencryption, error) {
	return call[resource.Reencryption](ctx, c, request{method: http.MethodPost, path: "/internal/maintenance/reencrypt", body: in, repeatable: true})
}

// Unreadable lists what has secrets that a key migration set aside.
func (c *Client) Unreadable(ctx context.Context) iter.Seq2[resource.Unreadable, error] {
	return list[resource.Unreadable](ctx, c, "/internal/maintenance/unreadable", nil)
}
