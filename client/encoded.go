package client

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"github.com/hookline/hookline/resource"
)

// PublishEncoded is PublishBatch for events that are JSON already, which it
// neither reads nor checks. Each must be one object in the form of a
// [resource.BatchEvent], with an idempotency key, for the call may be repeated.
func (c *Client) PublishEncoded(ctx context.Context, events [][]byte) ([]resource.Receipt, error) {
	body := slices.Concat([]byte(`{"events":[`), bytes.Join(events, []byte(",")), []byte("]}"))
	receipt, err := call[resource.BatchReceipt](ctx, c, request{method: http.MethodPost, path: "/v1/events/batch", body: body, repeatable: true})
	return receipt.Data, err
}
