package egress

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// connect makes a new connection for req. Every step of it ends with ctx.
func (c *Client) connect(ctx context.Context, req *Request) (*conn, *failure) {
	for resume := true; ; resume = false {
		socket, err := c.dialGuarded(ctx, req.URL, req.Policy)
		if err != nil {
			return nil, dialFailure(err)
		}
		sessions := &routeSessions{all: c.sessions, mayOffer: resume}
		cn, f := c.establish(ctx, socket, req, sessions)
		if f == nil {
			return cn, nil
		}
		socket.Close()
		// Some servers break off at a session that they no longer know, where they should begin a new one.
		if !sessions.offered || ctx.Err() != nil {
			return nil, f
		}
	}
}

// establish starts TLS, if req needs it, and then HTTP on socket.
func (c *Client) establish(ctx context.Context, socket net.Conn, req *Request, sessions *routeSessions) (*conn, *failure) {
	cn := new(conn)
	if c.proxy == nil {
		cn.direct = socket
	}
	if req.URL.Scheme == "https" {
		identity := new(tls.Certificate) // An empty certificate declines the request.
		if req.Auth.Certificate != nil {
			var err error
			if identity, err = parseCertificate(req.Auth.Certificate); err != nil {
				return nil, newFailure(webhook.CauseTLS, err.Error())
			}
		}
		sessions.route = routeOf(req).id()
		cn.socket = &watchedSocket{Conn: socket, opened: time.Now()}
		secured := tls.Client(cn.socket, &tls.Config{
			ServerName:         req.URL.Hostname(),
			RootCAs:            c.roots,
			NextProtos:         c.protocolsFor(req, sessions.route),
			ClientSessionCache: sessions,
			// Under TLS 1.2, IIS and Azure API Management ask for a client certificate in a second handshake,
			// once they have seen the path. Allowing more than one would let a receiver waste our processor.
			Renegotiation: tls.RenegotiateOnceAsClient,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				cn.certificateAsked.Store(true)
				return identity, nil
			},
		})
		if err := secured.HandshakeContext(ctx); err != nil {
			if _, refused := remoteAlert(err); refused && cn.certificateAsked.Load() {
				return nil, certificateFailure(req.Auth)
			}
			return nil, handshakeFailure(err)
		}
		cn.multiplexed = secured.ConnectionState().NegotiatedProtocol == "h2"
		socket = secured
	}
	if !cn.multiplexed {
		cn.protocol = newHTTP1Conn(socket, c.maxHeaderBytes)
		return cn, nil
	}
	var err error
	if cn.protocol, err = newHTTP2Conn(ctx, socket, hostPort(req.URL), c.maxHeaderBytes); err != nil {
		return nil, cn.firstExchangeFailure(ctx, err, req.Auth)
	}
	return cn, nil
}

// firstExchangeFailure explains a new connection that ended with no response.
// Under TLS 1.3 that is how a refused client certificate shows: the handshake
// is over for us by then, and a reset can overtake the server's alert.
func (cn *conn) firstExchangeFailure(ctx context.Context, err error, auth resource.Auth) *failure {
	f := exchangeFailure(ctx, err, false)
	if cn.certificateAsked.Load() && (f == errBroken || f.cause == webhook.CauseTLS) {
		return certificateFailure(auth)
	}
	return f
}

func certificateFailure(auth resource.Auth) *failure {
	if auth.Certificate == nil {
		return newFailure(webhook.CauseTLS, "TLS failed: the server asked for a client certificate, and the endpoint has none")
	}
	return newFailure(webhook.CauseTLS,
		"TLS failed: the server hung up on seeing the client certificate; check that it trusts the issuer")
}
