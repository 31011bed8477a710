package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"

	"github.com/hookline/hookline/internal/webhook"
)

// BrokerURL turns a broker's "host:port" into what [Client.Check], [Client.Dial] and [Client.DialTLS] take.
// Without TLS, the guard lets it go only where plain http:// may.
func BrokerURL(address string, useTLS bool) (*url.URL, error) {
	u, err := ParseURL("https://" + address)
	if _, port, _ := net.SplitHostPort(address); err != nil || port == "" || *u != (url.URL{Scheme: "https", Host: u.Host}) {
		return nil, errors.New("a broker's address must be a host and a port, as in broker.example.com:9093")
	}
	if !useTLS {
		u.Scheme = "tcp"
	}
	return u, nil
}

// Dial opens a TCP connection to u's host and port, through the address guard and any proxy. It does not start TLS:
// the scheme "https" promises that the caller will, and any other counts as plain text. [Failed] explains its errors.
func (c *Client) Dial(ctx context.Context, u *url.URL, p Policy) (net.Conn, error) {
	recoveries := c.resolver.recoveries.Load()
	socket, err := c.dialGuarded(ctx, u, p)
	if err != nil {
		return nil, c.attribute(ctx, dialFailure(err), recoveries)
	}
	return socket, nil
}

// DialTLS is Dial and a TLS handshake, whatever u's scheme. The authorities in caPEM, if it is not empty, are
// trusted beside the usual ones, for this connection alone.
func (c *Client) DialTLS(ctx context.Context, u *url.URL, p Policy, caPEM string) (net.Conn, error) {
	roots, err := c.rootsWith(caPEM)
	if err != nil {
		return nil, err
	}
	socket, err := c.Dial(ctx, &url.URL{Scheme: "https", Host: u.Host}, p)
	if err != nil {
		return nil, err
	}
	secured := tls.Client(socket, &tls.Config{ServerName: u.Hostname(), RootCAs: roots})
	if err := secured.HandshakeContext(ctx); err != nil {
		socket.Close()
		return nil, c.attribute(ctx, handshakeFailure(err), 0)
	}
	return secured, nil
}

var errNoAuthority = newFailure(webhook.CauseTLS, "must hold a certificate in PEM, which begins -----BEGIN CERTIFICATE-----")

// CheckCA reports why [Client.DialTLS] could not use caPEM, which may be empty.
func CheckCA(caPEM string) error {
	if caPEM != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(caPEM)) {
		return errNoAuthority
	}
	return nil
}

func (c *Client) rootsWith(caPEM string) (roots *x509.CertPool, err error) {
	switch {
	case caPEM == "":
		return c.roots, nil
	case c.roots != nil:
		roots = c.roots.Clone()
	default:
		if roots, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
	}
	if !roots.AppendCertsFromPEM([]byte(caPEM)) {
		return nil, errNoAuthority
	}
	return roots, nil
}
