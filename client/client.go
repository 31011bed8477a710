package client

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	defaultRetries = 4
	// attemptTimeout is longer than the server holds any request, even a long poll of a feed.
	attemptTimeout = 90 * time.Second
	idleConns      = 256
)

// Client calls one Hookline server. It is safe for concurrent use, and keeps
// its connections open, so make one and share it.
type Client struct {
	base    string
	key     string
	http    *http.Client
	tls     *tls.Config // that of the default http
	retries int

	precondition http.Header
}

// Option changes a default of [New].
type Option func(*Client)

// WithHTTPClient sends requests through h, with its timeout and redirect policy.
func WithHTTPClient(h *http.Client) Option { return func(c *Client) { c.http = h } }

// WithRootCAs trusts only these authorities, for a server whose certificate is from a private one.
// With nil it trusts the system's. It does not affect a client that [WithHTTPClient] gives.
func WithRootCAs(roots *x509.CertPool) Option { return func(c *Client) { c.tls.RootCAs = roots } }

// WithRetries sets how often a call may be repeated: 4 by default, and 0 for never.
func WithRetries(n int) Option { return func(c *Client) { c.retries = n } }

// New returns a client of the server at baseURL, such as http://127.0.0.1:8470.
// The key is an API key or the admin key.
func New(baseURL, key string, options ...Option) *Client {
	c := &Client{base: strings.TrimRight(baseURL, "/"), key: strings.TrimSpace(key), retries: defaultRetries, tls: &tls.Config{}}
	c.http = &http.Client{
		Timeout: attemptTimeout,
		// Following a redirect would turn a POST into a GET, and a publish into a listing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSClientConfig:     c.tls,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: idleConns,
			IdleConnTimeout:     time.Minute, // This is shorter than the server's own timeout.
		},
	}
	for _, option := range options {
		option(c)
	}
	return c
}

// Close closes the connections that are not in use. The client still works afterwards.
func (c *Client) Close() { c.http.CloseIdleConnections() }
