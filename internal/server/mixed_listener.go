package server

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"
)

// tlsHandshake is the first byte of every TLS connection, and of no HTTP request.
const tlsHandshake = 0x16

// mixedListener takes TLS and plain connections on one port, and tells them apart by their first byte.
// Each waits for that byte in a goroutine of its own, so that a silent one holds up no other.
type mixedListener struct {
	net.Listener
	config *tls.Config
	open   *atomic.Int64 // counts a connection until Accept returns it

	accepted chan net.Conn
	failed   chan error
	running  context.Context
	stop     context.CancelFunc
}

func newMixedListener(inner net.Listener, config *tls.Config, open *atomic.Int64) *mixedListener {
	l := &mixedListener{Listener: inner, config: config, open: open, accepted: make(chan net.Conn), failed: make(chan error)}
	l.running, l.stop = context.WithCancel(context.Background())
	go l.acceptAll()
	return l
}

func (l *mixedListener) acceptAll() {
	for {
		conn, err := l.Listener.Accept()
		if err == nil {
			go l.sort(conn)
			continue
		}
		select {
		case l.failed <- err: // The caller of Accept decides whether to go on, and how soon.
		case <-l.running.Done():
			return
		}
	}
}

func (l *mixedListener) sort(conn net.Conn) {
	l.open.Add(1)
	defer l.open.Add(-1)
	waiting, cancel := context.WithTimeout(l.running, headerTimeout)
	defer cancel()
	keepOpen := context.AfterFunc(waiting, func() { conn.Close() })
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil || !keepOpen() {
		return // The connection is closed as waiting ends.
	}
	var sorted net.Conn = &peekedConn{Conn: conn, ahead: first}
	if first[0] == tlsHandshake {
		sorted = tls.Server(sorted, l.config)
	}
	select {
	case l.accepted <- sorted:
	case <-l.running.Done():
		conn.Close()
	}
}

func (l *mixedListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case err := <-l.failed:
		return nil, err
	case <-l.running.Done():
		return nil, net.ErrClosed
	}
}

func (l *mixedListener) Close() error {
	l.stop()
	return l.Listener.Close()
}

// peekedConn gives back what was read ahead.
type peekedConn struct {
	net.Conn
	ahead []byte
}

func (c *peekedConn) Read(p []byte) (int, error) {
	if len(c.ahead) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.ahead)
	c.ahead = c.ahead[n:]
	return n, nil
}
