package egress

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"

	"github.com/hookline/hookline/internal/webhook"
)

// Policy is what one workspace may reach beyond public https:// URLs.
type Policy struct {
	// Networks are allowed on top of Options.Allow, over http:// too.
	Networks []netip.Prefix
	// PublicHTTP allows http:// to public addresses.
	PublicHTTP bool

	direct bool // passes by the proxy
}

// PolicyKey is a Policy in comparable form.
type PolicyKey struct {
	networks   string
	publicHTTP bool
}

// Key is equal for two policies only if they allow the same.
func (p Policy) Key() PolicyKey {
	networks := make([]byte, 0, 128)
	for _, network := range p.Networks {
		networks = append(network.AppendTo(networks), ',')
	}
	return PolicyKey{string(networks), p.PublicHTTP}
}

// The refusals leave out the address that a name resolved to: it would let a
// customer map the operator's network.
var (
	errInternal = newFailure(webhook.CauseBlocked,
		"the URL leads to a private, loopback or other special-purpose address: use a public one, or have the operator allow that network")
	errMetadata = newFailure(webhook.CauseBlocked,
		"the URL leads to a cloud metadata service, which is never allowed")
	errPlainHTTP = newFailure(webhook.CauseBlocked,
		"plain http:// may only go to a network that the operator has allowed: use https://")
	errPlainText = newFailure(webhook.CauseBlocked,
		"a connection without TLS may only go to a network that the operator has allowed: use TLS")
	errNumericHost = newFailure(webhook.CauseBlocked,
		"the URL's host is an unusual spelling of an IP address: write it as four decimal numbers with no leading zeros")
)

var (
	metadataNames = []string{
		"instance-data", "instance-data.ec2.internal",
		"metadata", "metadata.goog", "metadata.google.internal", "metadata.tencentyun.com",
	}
	// metadataAddrs hand out the machine's own credentials.
	metadataAddrs = []netip.Addr{
		netip.MustParseAddr("169.254.169.254"),    // most clouds
		netip.MustParseAddr("169.254.170.2"),      // AWS ECS
		netip.MustParseAddr("169.254.170.23"),     // AWS EKS
		netip.MustParseAddr("fd00:ec2::23"),       // AWS EKS
		netip.MustParseAddr("fd00:ec2::254"),      // AWS EC2
		netip.MustParseAddr("168.63.129.16"),      // Azure, in public address space
		netip.MustParseAddr("fd20:ce::254"),       // Google
		netip.MustParseAddr("100.100.100.200"),    // Alibaba
		netip.MustParseAddr("fd00:100::100:200"),  // Alibaba
		netip.MustParseAddr("192.0.0.192"),        // Oracle
		netip.MustParseAddr("fd00:c1::a9fe:a9fe"), // Oracle
		netip.MustParseAddr("169.254.0.23"),       // Tencent
		netip.MustParseAddr("169.254.42.42"),      // Scaleway
		netip.MustParseAddr("fd00:42::42"),        // Scaleway
		netip.MustParseAddr("fd00:a9fe:a9fe::1"),  // Akamai
		netip.MustParseAddr("fe80::a9fe:a9fe"),    // OpenStack
	}
	loopbackAddrs = []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()}

	localNAT64 = netip.MustParsePrefix("64:ff9b:1::/48")
	sixToFour  = netip.MustParsePrefix("2002::/16")

	specialPurpose = ssrf.New()
	// endsInNumber matches hosts such as 2130706433, 0x7f.1 and 0177.0.0.1,
	// which some resolvers read as addresses. No top-level domain is a number.
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// checkLookupTimeout keeps a slow name server from holding up a save.
const checkLookupTimeout = 2 * time.Second

// Check reports why u may not be saved. A name that does not resolve yet
// passes, since Send checks every address that it dials.
func (c *Client) Check(ctx context.Context, u *url.URL, p Policy) error {
	ctx, cancel := context.WithTimeout(ctx, checkLookupTimeout)
	defer cancel()
	_, err := c.permittedAddrs(ctx, u, p)
	if f, ok := errors.AsType[*failure](err); !ok || f.cause == webhook.CauseBlocked {
		return err
	}
	// A name that is missing now is not about to turn up on loopback.
	beyondLoopback := func(network netip.Prefix) bool { return !network.Masked().Addr().IsLoopback() }
	if needsAllowance(u, p) && !c.anyNetwork(p, beyondLoopback) {
		return plainTextRefusal(u)
	}
	return nil
}

// CheckLiteral is Check without DNS: it refuses only what the URL alone shows.
func (c *Client) CheckLiteral(u *url.URL, p Policy) error {
	addrs, err := literalAddrs(u.Hostname())
	switch {
	case err != nil:
		return err
	case addrs != nil:
		_, err = c.keepPermitted(addrs, u, p)
		return err
	case needsAllowance(u, p) && len(c.allow)+len(p.Networks) == 0:
		return plainTextRefusal(u)
	}
	return nil
}

// permittedAddrs returns the addresses of u's host that p lets us dial, of
// which there is at least one.
func (c *Client) permittedAddrs(ctx context.Context, u *url.URL, p Policy) ([]netip.Addr, error) {
	if err := c.CheckLiteral(u, p); err != nil {
		return nil, err
	}
	addrs, err := c.resolve(ctx, u.Hostname())
	if err != nil {
		return nil, err
	}
	return c.keepPermitted(addrs, u, p)
}

// resolve returns at least one address for host.
func (c *Client) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addrs, err := literalAddrs(host); addrs != nil || err != nil {
		return addrs, err
	}
	return c.resolver.lookup(ctx, host)
}

// literalAddrs returns the addresses that host stands for without a lookup,
// and nil for an ordinary name.
func literalAddrs(host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	name := strings.ToLower(strings.TrimSuffix(host, "."))
	switch {
	case name == "localhost" || strings.HasSuffix(name, ".localhost"):
		return loopbackAddrs, nil
	case slices.Contains(metadataNames, name):
		return nil, errMetadata
	case endsInNumber.MatchString(name):
		return nil, errNumericHost
	}
	return nil, nil
}

// keepPermitted drops the addresses that p refuses. If that is all of them,
// it says why the first was refused.
func (c *Client) keepPermitted(addrs []netip.Addr, u *url.URL, p Policy) ([]netip.Addr, error) {
	var permitted []netip.Addr
	var refusal error
	for _, addr := range addrs {
		addr = addr.Unmap()
		if err := c.checkAddr(addr, u, p); err == nil {
			permitted = append(permitted, addr)
		} else if refusal == nil {
			refusal = err
		}
	}
	if permitted == nil {
		return nil, refusal
	}
	return permitted, nil
}

// checkAddr is the guard's rule for one unmapped address.
func (c *Client) checkAddr(addr netip.Addr, u *url.URL, p Policy) error {
	if slices.Contains(metadataAddrs, addr.WithZone("")) {
		return errMetadata
	}
	if addr.Zone() != "" || addr.IsUnspecified() {
		return errInternal
	}
	// Allowing a translation prefix must not open all that lies behind it.
	if inner, ok := translatedIPv4(addr); ok {
		if err := c.checkAddr(inner, u, p); err != nil {
			return err
		}
	}
	switch {
	case c.anyNetwork(p, func(network netip.Prefix) bool { return network.Contains(addr) }):
		return nil
	case specialPurpose.SafeAddr(addr) != nil:
		return errInternal
	case needsAllowance(u, p):
		return plainTextRefusal(u)
	}
	return nil
}

// translatedIPv4 returns the address that a NAT64 or 6to4 address leads to.
func translatedIPv4(addr netip.Addr) (netip.Addr, bool) {
	b := addr.As16()
	switch {
	case ssrf.IPv6NAT64Prefix.Contains(addr) || localNAT64.Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:])), true
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:6])), true
	}
	return netip.Addr{}, false
}

// needsAllowance reports whether u may only go to an allowed network.
func needsAllowance(u *url.URL, p Policy) bool {
	return u.Scheme != "https" && !p.PublicHTTP
}

func plainTextRefusal(u *url.URL) error {
	if u.Scheme == "http" {
		return errPlainHTTP
	}
	return errPlainText
}

// anyNetwork reports whether a network allowed under p satisfies match.
func (c *Client) anyNetwork(p Policy, match func(netip.Prefix) bool) bool {
	return slices.ContainsFunc(c.allow, match) || slices.ContainsFunc(p.Networks, match)
}
