package brokerpool

import (
	"context"
	"net"
	"net/url"
	"sync"

	"github.com/hookline/hookline/internal/egress"
)

// Dialer makes the connections of one client, for as long as that is open.
type Dialer struct {
	pool   *Pool
	entry  *entry
	policy egress.Policy
}

// Dial connects to a broker's [egress.BrokerURL] through the address guard, with TLS if the URL asks for it.
func (d Dialer) Dial(ctx context.Context, broker *url.URL) (conn net.Conn, err error) {
	if err := d.addSocket(); err != nil {
		return nil, err
	}
	if broker.Scheme == "https" {
		conn, err = d.pool.egress.DialTLS(ctx, broker, d.policy, d.entry.login.CAPEM)
	} else {
		conn, err = d.pool.egress.Dial(ctx, broker, d.policy)
	}
	if err != nil {
		d.removeSocket()
		return nil, err
	}
	return countedConn{conn, sync.OnceFunc(d.removeSocket)}, nil
}

func (d Dialer) addSocket() error {
	d.pool.mu.Lock()
	defer d.pool.mu.Unlock()
	e := d.entry
	if e.users == 0 { // The client is idle or closed, so no attempt needs the connection.
		return net.ErrClosed
	}
	if e.sockets == e.held {
		if err := d.pool.takeConnection(e.tenant); err != nil {
			return err
		}
		e.held++
	}
	e.sockets++
	return nil
}

func (d Dialer) removeSocket() {
	d.pool.mu.Lock()
	defer d.pool.mu.Unlock()
	d.entry.sockets--
}

type countedConn struct {
	net.Conn
	uncount func()
}

func (c countedConn) Close() error {
	defer c.uncount()
	return c.Conn.Close()
}
