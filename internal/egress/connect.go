package egress

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

const (
	// writeBufferSize lets a typical request leave in one write.
	writeBufferSize = 8 << 10

	// An HTTP/2 connection that is quiet for pingAfter is pinged, and dropped
	// if it stays quiet for pingTimeout. That leaves half of the usual deadline
	// to send again on a new one.
	pingAfter   = 2 * time.Second
	pingTimeout = 3 * time.Second
)

// connect makes a new connection for req. It is the only path to a socket,
// and every step of it ends with ctx.
func (c *Client) connect(ctx context.Context, req *Request) (*conn, *failure) {
	addrs, err := c.permittedAddrs(ctx, req.URL, req.Policy)
	if err != nil {
		return nil, dialFailure(err)
	}
	dial := c.dialDirect
	if c.proxy != nil {
		dial = c.dialThroughProxy
	}
	socket, err := dialAny(ctx, addrs, effectivePort(req.URL), dial)
	if err != nil {
		return nil, dialFailure(err)
	}
	cn, f := c.establish(ctx, socket, req)
	if f != nil {
		socket.Close()
	}
	return cn, f
}

// establish starts TLS, if req needs it, and then HTTP on socket.
func (c *Client) establish(ctx context.Context, socket net.Conn, req *Request) (*conn, *failure) {
	cn := new(conn)
	if req.URL.Scheme == "https" {
		identity := new(tls.Certificate) // the empty one declines
		if req.Auth.Certificate != nil {
			var err error
			if identity, err = req.Auth.Certificate.parse(); err != nil {
				return nil, newFailure(webhook.CauseTLS, err.Error())
			}
		}
		secured := tls.Client(socket, &tls.Config{
			ServerName: req.URL.Hostname(),
			RootCAs:    c.roots,
			NextProtos: []string{"h2", "http/1.1"},
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				cn.certificateAsked = true
				return identity, nil
			},
		})
		if err := secured.HandshakeContext(ctx); err != nil {
			if _, refused := remoteAlert(err); refused && cn.certificateAsked {
				return nil, certificateFailure(req.Auth)
			}
			return nil, handshakeFailure(err)
		}
		cn.multiplexed = secured.ConnectionState().NegotiatedProtocol == "h2"
		socket = secured
	}
	if !cn.multiplexed {
		socket = wholeBodyConn{socket}
	}

	// The transport only speaks HTTP on this one socket; pooling is ours.
	handOver := func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	transport := &http.Transport{
		DialContext:            handOver,
		DialTLSContext:         handOver,
		ForceAttemptHTTP2:      cn.multiplexed,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
		DisableCompression:     true,
		MaxResponseHeaderBytes: c.maxHeaderBytes,
		WriteBufferSize:        writeBufferSize,
	}
	var err error
	if cn.ClientConn, err = transport.NewClientConn(ctx, req.URL.Scheme, hostPort(req.URL)); err != nil {
		return nil, cn.firstExchangeFailure(ctx, err, req.Auth)
	}
	return cn, nil
}

// firstExchangeFailure explains a new connection that ended with no answer.
// Under TLS 1.3 that is how a refused client certificate shows: the handshake
// is over for us by then, and a reset can overtake the server's alert.
func (cn *conn) firstExchangeFailure(ctx context.Context, err error, auth Auth) *failure {
	f := exchangeFailure(ctx, err, false)
	if cn.certificateAsked && (f == errBroken || f.cause == webhook.CauseTLS) {
		return certificateFailure(auth)
	}
	return f
}

func certificateFailure(auth Auth) *failure {
	if auth.Certificate == nil {
		return newFailure(webhook.CauseTLS, "TLS failed: the server asked for a client certificate, and the endpoint has none")
	}
	return newFailure(webhook.CauseTLS, "TLS failed: the server hung up on seeing the client certificate; check that it trusts the issuer")
}

// wholeBodyConn writes what is left of a large body straight from its slice.
// Otherwise net/http copies it through a new 32 KiB buffer, a write at a time.
type wholeBodyConn struct{ net.Conn }

func (c wholeBodyConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*bytes.Reader); ok && int64(body.Len()) <= limited.N {
			n, err := body.WriteTo(c.Conn)
			limited.N -= n
			return n, err
		}
	}
	return io.Copy(c.Conn, r)
}
