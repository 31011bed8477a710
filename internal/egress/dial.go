package egress

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"time"
)

const (
	// dialStagger is each address's head start on the next, as in RFC 8305.
	dialStagger = 250 * time.Millisecond
	// maxDials bounds the sockets that one name with many records can hold open.
	maxDials = 8
)

// dialGuarded opens a TCP connection to u's host and port, through the address guard and any proxy.
// It is the only path to a receiver's socket, whatever protocol the caller then speaks.
func (c *Client) dialGuarded(ctx context.Context, u *url.URL, p Policy) (net.Conn, error) {
	addrs, err := c.permittedAddrs(ctx, u, p)
	if err != nil {
		return nil, err
	}
	dial := c.dialDirect
	if c.proxy != nil && !p.direct {
		dial = c.dialThroughProxy
	}
	return dialAny(ctx, addrs, effectivePort(u), dial)
}

// dialFunc connects to one "ip:port".
type dialFunc func(ctx context.Context, address string) (net.Conn, error)

func (c *Client) dialDirect(ctx context.Context, address string) (net.Conn, error) {
	return c.dial(ctx, "tcp", address)
}

// dialAny returns a connection to whichever of addrs accepts first. The
// standard dialer does this only for a name, and would look it up again after
// the guard had passed it.
func dialAny(ctx context.Context, addrs []netip.Addr, port string, dial dialFunc) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	returned := make(chan struct{})
	defer close(returned)
	try := func(addr netip.Addr) {
		conn, err := dial(ctx, net.JoinHostPort(addr.String(), port))
		select {
		case results <- result{conn, err}:
		case <-returned:
			if err == nil {
				conn.Close()
			}
		}
	}

	waiting := alternateFamilies(addrs)
	waiting = waiting[:min(len(waiting), maxDials)]
	var firstErr error
	for unfinished := len(waiting); unfinished > 0; {
		var nextTurn <-chan time.Time
		if len(waiting) > 0 {
			go try(waiting[0])
			waiting = waiting[1:]
			nextTurn = time.After(dialStagger)
		}
		select {
		case <-nextTurn:
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			// An unreachable address family says less than any other error.
			if firstErr == nil || dialFailure(firstErr) == errUnreachable {
				firstErr = r.err
			}
			unfinished--
		}
	}
	return nil, firstErr
}

// alternateFamilies orders addrs so that a dead IP version costs one stagger,
// however many records it has.
func alternateFamilies(addrs []netip.Addr) []netip.Addr {
	var preferred, other []netip.Addr
	for _, addr := range addrs {
		if addr.Is4() == addrs[0].Is4() {
			preferred = append(preferred, addr)
		} else {
			other = append(other, addr)
		}
	}
	ordered := make([]netip.Addr, 0, len(addrs))
	for i := range max(len(preferred), len(other)) {
		if i < len(preferred) {
			ordered = append(ordered, preferred[i])
		}
		if i < len(other) {
			ordered = append(ordered, other[i])
		}
	}
	return ordered
}
