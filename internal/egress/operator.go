package egress

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

var everyNetwork = Policy{Networks: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}}

// OperatorTransport is for a server that the operator's own settings name, and never for an address that a customer gives.
// That server may be internal without its network being opened to every workspace. The proxy and the trusted
// authorities apply as usual, and metadata services stay out of reach.
func (c *Client) OperatorTransport() *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return c.dialGuarded(ctx, &url.URL{Scheme: "https", Host: address}, everyNetwork)
		},
		TLSClientConfig:        &tls.Config{RootCAs: c.roots},
		MaxResponseHeaderBytes: c.maxHeaderBytes,
		DisableKeepAlives:      true, // Its requests are rare, and so nothing is left to close.
	}
}

// DialOperatorsBroker connects to the [BrokerURL] of a broker that the operator's own settings name, with TLS if the
// URL asks for it. Like the database, it may be internal and is reached without the proxy.
func (c *Client) DialOperatorsBroker(ctx context.Context, broker *url.URL, caPEM string) (net.Conn, error) {
	p := Policy{Networks: everyNetwork.Networks, direct: true}
	if broker.Scheme == "https" {
		return c.DialTLS(ctx, broker, p, caPEM)
	}
	return c.Dial(ctx, broker, p)
}
