package egress

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

// MaxServiceResponse is the largest response that [Client.RoundTripper] reads.
const MaxServiceResponse = 1 << 20

var errResponseTooLarge = newFailure(webhook.CauseNetwork, "the service's response is too large: check its address")

// RoundTripper lends the guard, the proxy and the pool to a library that makes its own requests. It costs nothing to
// make one for each request. A request's context gives its deadline, which is otherwise 10 seconds, and its tenant.
//
// A response is read whole before it is returned. A redirect loses its Location, so that no [http.Client] follows it.
// [Failed] explains the errors.
func (c *Client) RoundTripper(p Policy) http.RoundTripper { return transport{c, p} }

type transport struct {
	client *Client
	policy Policy
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	req := Request{URL: r.URL, Header: r.Header.Clone(), Policy: t.policy, Timeout: defaultTimeout, host: r.Host}
	if req.method = r.Method; req.method == "" {
		req.method = http.MethodGet
	}
	if deadline, ok := r.Context().Deadline(); ok {
		req.Timeout = time.Until(deadline)
	}
	if r.Body != nil {
		defer r.Body.Close()
		// The body is kept, since a request that finds its connection closed goes again on a new one.
		body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
		if _, err := body.ReadFrom(r.Body); err != nil {
			return nil, err
		}
		req.Body = body.Bytes()
	}
	resp, f := attempt(r.Context(), t.client, &req, t.client.fetch)
	if f != nil {
		return nil, f
	}
	resp.Request = r
	if resp.StatusCode/100 == 3 {
		resp.Header.Del("Location")
	}
	return resp, nil
}

// fetch returns a response whose body is in memory.
func (c *Client) fetch(ctx context.Context, req *Request) (*http.Response, *failure) {
	resp, cn, f := c.roundTrip(ctx, req)
	if f != nil {
		return nil, f
	}
	var body []byte
	var err error
	if hasBody(resp) {
		body, err = io.ReadAll(io.LimitReader(resp.Body, MaxServiceResponse+1))
	}
	resp.Body.Close()
	c.pool.release(ctx, cn, !resp.Close)
	switch {
	case err != nil:
		return nil, exchangeFailure(ctx, err, false)
	case len(body) > MaxServiceResponse:
		return nil, errResponseTooLarge
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
