// Package egress makes every outbound connection. Its HTTP client connects only to
// addresses that its guard has passed, and reports each request as a
// [webhook.Outcome].
//
// A request goes from Send to the pool, and when that has no connection for
// it, through the guard to a dial, a proxy tunnel if one is set, and TLS.
package egress

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/textfile"
)

const (
	defaultMaxResponseHeaderBytes = 64 << 10
	defaultMaxIdleConns           = 1024
	sweepInterval                 = 5 * time.Second
)

// Options configures a Client. The zero value reaches public addresses only.
type Options struct {
	// Allow lists networks that every request may reach, over http:// too.
	Allow []netip.Prefix
	// CAFile names a PEM file of authorities to trust beside the system's.
	CAFile string
	// Proxy is the http:// or https:// URL of a proxy that every connection
	// is tunnelled through. The environment's proxy variables are never read.
	Proxy string
	// MaxResponseHeaderBytes defaults to 64 KiB.
	MaxResponseHeaderBytes int64
	// MaxIdleConns caps idle connections over all hosts. It defaults to 1,024.
	MaxIdleConns int
	// Idle, if set, is the memory for idle connections. Each counts against the tenant of its last request's context.
	Idle *share.Pool
	// Log, if set, is told when the resolver goes down and comes back.
	Log *slog.Logger

	// Resolver, Dial and Now stand in for the network and the clock in tests.
	// Dial is only ever given an IP address and a port.
	Resolver Resolver
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	Now      func() time.Time
}

// Client checks URLs and sends requests. It is safe for concurrent use.
type Client struct {
	allow          []netip.Prefix
	roots          *x509.CertPool // nil for the system's
	proxy          *proxy         // nil to connect directly
	maxHeaderBytes int64
	resolver       *watchedResolver
	dial           func(ctx context.Context, network, address string) (net.Conn, error)
	now            func() time.Time

	pool   *pool
	lost   *lru.Cache[uint64, struct{}] // fingerprints of the requests that a silent connection has just lost
	tokens *tokenCache
	stop   context.CancelFunc

	// These remember what receivers have shown. Losing an entry costs only a handshake or a request.
	sessions    *lru.Cache[routeID, session]
	http1Until  *lru.Cache[routeID, time.Time]
	tokenStyles *lru.Cache[uint64, tokenStyle]
}

// New returns a Client, which the caller must Close.
func New(opts Options) (*Client, error) {
	c := &Client{
		allow:          slices.Clone(opts.Allow),
		maxHeaderBytes: cmp.Or(opts.MaxResponseHeaderBytes, defaultMaxResponseHeaderBytes),
		dial:           opts.Dial,
		now:            opts.Now,
		lost:           newLRU[uint64, struct{}](maxLostRequests),
		sessions:       newLRU[routeID, session](maxSessions),
		http1Until:     newLRU[routeID, time.Time](maxHTTP1Routes),
		tokenStyles:    newLRU[uint64, tokenStyle](maxTokenStyles),
	}
	if c.dial == nil {
		c.dial = new(net.Dialer).DialContext
	}
	if c.now == nil {
		c.now = time.Now
	}
	var err error
	if opts.CAFile != "" {
		if c.roots, err = LoadRoots(opts.CAFile); err != nil {
			return nil, fmt.Errorf("CA file: %w", err)
		}
	}
	if opts.Proxy != "" {
		if c.proxy, err = parseProxy(opts.Proxy); err != nil {
			return nil, fmt.Errorf("egress proxy: %w", err)
		}
	}

	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	c.resolver = &watchedResolver{
		Resolver: cmp.Or[Resolver](opts.Resolver, net.DefaultResolver),
		log:      cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		running:  ctx,
	}
	c.pool = newPool(cmp.Or(opts.MaxIdleConns, defaultMaxIdleConns), opts.Idle, c.now)
	c.tokens = newTokenCache(c.now)
	go c.sweepUntilDone(ctx)
	return c, nil
}

func newLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // It refuses only a size below 1.
	return cache
}

// Roots returns the authorities that the client trusts. A nil pool stands for the system's.
func (c *Client) Roots() *x509.CertPool { return c.roots }

// Close closes idle connections now, and the others as their requests end.
func (c *Client) Close() {
	c.stop()
	c.pool.close()
}

func (c *Client) sweepUntilDone(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.pool.sweep()
			c.tokens.sweep()
			c.resolver.sweep()
		case <-ctx.Done():
			return
		}
	}
}

// LoadRoots returns the system's authorities and those in a PEM file.
func LoadRoots(file string) (*x509.CertPool, error) {
	pem, err := textfile.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return roots, nil
}
