package egress

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http2"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	defaultTimeout = 10 * time.Second
	// staleWindow is how soon an HTTP/1 connection must break for us to assume
	// that the receiver had closed it before the request arrived. That takes
	// one round trip; a later break means that the request was being handled.
	staleWindow = 2 * time.Second
)

// Request is one POST.
type Request struct {
	// URL comes from ParseURL. Its userinfo is sent as Basic authentication.
	URL *url.URL
	// Header's keys go out as they are spelled. Send may change the map.
	Header http.Header
	// PrivateHeaders are those of Header that are the endpoint's own. Their
	// values are masked in the response, as are the credentials in URL and Auth.
	PrivateHeaders map[string]string
	// Body and Header must not be changed or reused afterwards: when a receiver
	// responds early, they may still be being written as Send returns.
	Body []byte
	// Timeout covers everything from DNS to the response's last byte, an OAuth2
	// token included. It defaults to 10 seconds.
	Timeout time.Duration
	Policy  Policy
	Auth    resource.Auth

	method    string // POST if it is empty
	host      string // the Host header, if it is not the URL's
	http1Only bool   // The receiver has refused this very request over HTTP/2.
	afterLoss bool   // The last attempt was lost on a silent connection, so this one takes none from the pool.
}

// Send posts req and reports what came of it. It follows no redirect.
// After a lookup that got no answer, it may outlast req.Timeout to find out whose fault that was.
func (c *Client) Send(ctx context.Context, req Request) webhook.Outcome {
	req.Timeout = cmp.Or(req.Timeout, defaultTimeout)
	if req.Header == nil {
		req.Header = make(http.Header)
	}
	keepOwnUserAgent(req.Header)
	acceptAnything(req.Header)
	if req.URL.User != nil {
		setAuthorization(req.Header, basicAuth(req.URL.User))
	}

	post := c.post
	if req.Auth.OAuth2 != nil {
		post = c.postWithToken
	}
	outcome, f := attempt(ctx, c, &req, post)
	if f != nil {
		return f.outcome()
	}
	return outcome
}

// attempt runs exchange within req's timeout, and decides whether a failure was the receiver's or our own.
func attempt[T any](
	ctx context.Context, c *Client, req *Request, exchange func(context.Context, *Request) (T, *failure),
) (T, *failure) {
	timed, cancel := context.WithTimeout(ctx, req.Timeout)
	defer cancel()
	req.afterLoss = c.lost.Len() > 0 && c.lost.Remove(req.fingerprint())
	recoveries := c.resolver.recoveries.Load()
	result, f := exchange(timed, req)
	switch {
	case f == nil:
		return result, nil
	case f.silent && !req.afterLoss:
		c.lost.Add(req.fingerprint(), struct{}{})
		return result, errLostToSilence
	}
	return result, c.attribute(ctx, f, recoveries)
}

// attribute replaces a failure that proves to be our own. recoveries is the resolver's count from before the lookup.
func (c *Client) attribute(ctx context.Context, f *failure, recoveries int64) *failure {
	switch {
	case f.unresolved != "" && c.resolver.wasDown(ctx, f.unresolved, recoveries):
		return errResolverDown
	case errors.Is(ctx.Err(), context.Canceled):
		return errCancelled
	}
	return f
}

// post returns the outcome of a response, or the reason why none came.
func (c *Client) post(ctx context.Context, req *Request) (webhook.Outcome, *failure) {
	resp, cn, f := c.roundTrip(ctx, req)
	if f != nil {
		return webhook.Outcome{}, f
	}
	outcome := readOutcome(ctx, resp, req)
	resp.Body.Close()
	c.pool.release(ctx, cn, !resp.Close)
	return outcome, nil
}

// roundTrip gets the head of req's response. The caller closes its body and then
// releases the connection.
//
// A pooled connection may have died unnoticed, so a request that finds it dead
// goes once more, on a new one: at once if it broke, and in the next attempt if it
// stayed silent. What fails on a new connection has failed.
func (c *Client) roundTrip(ctx context.Context, req *Request) (*http.Response, *conn, *failure) {
	if ctx.Err() != nil {
		return nil, nil, errNoResponse
	}
	if !isValidHeader(req.Header) {
		return nil, nil, errInvalidHeader
	}
	start := c.now()
	var pooled *conn
	if !req.afterLoss {
		pooled = c.pool.acquire(ctx, routeOf(req), start)
	}
	if pooled != nil {
		resp, responded, err := pooled.exchange(ctx, req.post())
		if err == nil {
			return resp, pooled, nil
		}
		lost := !responded && errors.Is(ctx.Err(), context.DeadlineExceeded) && pooled.seemsDead()
		c.pool.release(ctx, pooled, false)
		if lost {
			c.pool.retireRoute(pooled.route)
			return nil, nil, errSilent
		}
		if responded || ctx.Err() != nil ||
			!c.fallsBackToHTTP1(req, pooled, err) && !pooled.wasStale(err, c.now().Sub(start)) {
			return nil, nil, exchangeFailure(ctx, err, responded)
		}
	}
	return c.roundTripAnew(ctx, req, start)
}

// roundTripAnew is roundTrip on a new connection.
func (c *Client) roundTripAnew(ctx context.Context, req *Request, start time.Time) (*http.Response, *conn, *failure) {
	cn, f := c.connect(ctx, req)
	if f != nil {
		return nil, nil, f
	}
	resp, responded, err := cn.exchange(ctx, req.post())
	if err == nil {
		c.pool.adopt(routeOf(req), cn, start)
		return resp, cn, nil
	}
	cn.discard()
	if responded {
		return nil, nil, exchangeFailure(ctx, err, true)
	}
	if c.fallsBackToHTTP1(req, cn, err) {
		return c.roundTripAnew(ctx, req, start)
	}
	return nil, nil, cn.firstExchangeFailure(ctx, err, req.Auth)
}

func (req *Request) post() *http.Request {
	post := &http.Request{
		Method: cmp.Or(req.method, http.MethodPost), URL: req.URL, Host: req.host,
		Header: req.Header, ContentLength: int64(len(req.Body)),
	}
	if len(req.Body) > 0 {
		// net/http knows these two types, and so sends head and body together.
		post.Body = io.NopCloser(bytes.NewReader(req.Body))
	}
	return post
}

// wasStale reports whether a failed request on a pooled connection most
// likely never reached the receiver's code.
func (cn *conn) wasStale(err error, elapsed time.Duration) bool {
	if !cn.multiplexed {
		return elapsed < staleWindow
	}
	// A live server resets the one stream, and says so if it did not start on it.
	reset, ok := errors.AsType[http2.StreamError](err)
	return !ok || reset.Code == http2.ErrCodeRefusedStream
}
