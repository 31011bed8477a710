package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/hookline/hookline/resource"
)

// CreateEndpoint adds an endpoint. A generated signing secret is in this
// response and no other.
func (c *Client) CreateEndpoint(
	ctx context.Context, workspace string, in resource.EndpointInput,
) (resource.Endpoint, error) {
	return post[resource.Endpoint](ctx, c, within(workspace, "/endpoints"), in)
}

// PutEndpoint creates or replaces the endpoint with your own id. It is retried
// only if it gives SigningSecret or GenerateSigningSecret: otherwise a repeat
// would succeed without the secret that a lost response held.
//
// An endpoint that has a URL, a Destination, Sources, a Filter, a Transform or only some EventTypes
// needs them again. Headers and Auth are kept if nil, and removed if empty.
func (c *Client) PutEndpoint(
	ctx context.Context, workspace, id string, in resource.EndpointInput,
) (resource.Endpoint, error) {
	return call[resource.Endpoint](ctx, c, request{method: http.MethodPut, path: within(workspace, "/endpoints/{}", id), body: in,
		repeatable: in.SigningSecret != nil || in.GenerateSigningSecret != nil})
}

// PatchEndpoint changes the fields that are given.
func (c *Client) PatchEndpoint(
	ctx context.Context, workspace, id string, in resource.EndpointInput,
) (resource.Endpoint, error) {
	return patch[resource.Endpoint](ctx, c, within(workspace, "/endpoints/{}", id), in)
}

// DestinationKinds describes the kinds of destination, and gives the external id for the workspace's IAM roles.
func (c *Client) DestinationKinds(ctx context.Context, workspace string) (resource.DestinationKinds, error) {
	return get[resource.DestinationKinds](ctx, c, within(workspace, "/destination-kinds"), nil)
}

// Endpoint returns an endpoint.
func (c *Client) Endpoint(ctx context.Context, workspace, id string) (resource.Endpoint, error) {
	return get[resource.Endpoint](ctx, c, within(workspace, "/endpoints/{}", id), nil)
}

// Endpoints lists a workspace's endpoints, newest first.
func (c *Client) Endpoints(ctx context.Context, workspace string) iter.Seq2[resource.Endpoint, error] {
	return list[resource.Endpoint](ctx, c, within(workspace, "/endpoints"), nil)
}

// DeleteEndpoint deletes an endpoint and drops its waiting deliveries.
func (c *Client) DeleteEndpoint(ctx context.Context, workspace, id string) error {
	return remove(ctx, c, within(workspace, "/endpoints/{}", id))
}

// Secret returns an endpoint's signing secret, where its profile lets that be read again, or else its public key.
func (c *Client) Secret(ctx context.Context, workspace, id string) (resource.Secret, error) {
	return get[resource.Secret](ctx, c, within(workspace, "/endpoints/{}/secret", id), nil)
}

// RotateSecret sets or replaces an endpoint's signing secret. It is retried only
// if it gives the secret: generating a second would end the overlap with the
// one that the receiver has.
func (c *Client) RotateSecret(ctx context.Context, workspace, id string, in resource.SecretInput) (resource.Secret, error) {
	return call[resource.Secret](ctx, c, request{
		method: http.MethodPost, path: within(workspace, "/endpoints/{}/secret", id), body: in,
		repeatable: in.SigningSecret != nil,
	})
}

// RemoveSecret turns signing off, where the profile allows it.
func (c *Client) RemoveSecret(ctx context.Context, workspace, id string) error {
	return remove(ctx, c, within(workspace, "/endpoints/{}/secret", id))
}

// PreviewFilter tries a filter on a workspace's recent events.
func (c *Client) PreviewFilter(
	ctx context.Context, workspace string, in resource.FilterPreviewInput,
) (resource.FilterPreview, error) {
	return post[resource.FilterPreview](ctx, c, within(workspace, "/filter-preview"), in)
}

// PreviewTransform tries a transform on a workspace's recent events, or on those that the input chooses.
func (c *Client) PreviewTransform(
	ctx context.Context, workspace string, in resource.TransformPreviewInput,
) (resource.TransformPreview, error) {
	return post[resource.TransformPreview](ctx, c, within(workspace, "/transform-preview"), in)
}
