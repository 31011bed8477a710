package testkit

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/server"
)

// AdminKey is the admin key of every server, unless a test sets another.
const AdminKey = "admin-key-for-tests"

// Option changes how a server starts.
type Option func(*setup)

type setup struct {
	flags, without, env []string
	yaml                string
	adjust              []func(*server.Options)
}

// Flags adds settings, each as --name=value. One replaces any earlier one of
// its name, the defaults included.
func Flags(flags ...string) Option { return func(s *setup) { s.flags = append(s.flags, flags...) } }

// Without leaves out settings, such as the defaults "--admin-key" and "--allow-networks".
func Without(names ...string) Option {
	return func(s *setup) { s.without = append(s.without, names...) }
}

// YAML gives the server a configuration file.
func YAML(text string) Option { return func(s *setup) { s.yaml = text } }

// Env adds NAME=value variables to a process. An in-process server reads none.
func Env(variables ...string) Option { return func(s *setup) { s.env = append(s.env, variables...) } }

// With adjusts an in-process server's surroundings: its clock, resolver or dialer.
func With(adjust func(*server.Options)) Option {
	return func(s *setup) { s.adjust = append(s.adjust, adjust) }
}

// configure applies options over the defaults.
func (s *Storage) configure(options []Option) setup {
	set := setup{flags: append(s.Flags(), "--listen=127.0.0.1:0", "--admin-key="+AdminKey, "--allow-networks=127.0.0.0/8,::1/128")}
	for _, option := range options {
		option(&set)
	}
	if set.yaml != "" {
		set.flags = append(set.flags, "--config="+WriteFile(s.t, "hookline.yaml", set.yaml))
	}
	var flags []string
	for _, flag := range slices.Backward(set.flags) {
		if name, _, _ := strings.Cut(flag, "="); !slices.Contains(set.without, name) {
			flags, set.without = append(flags, flag), append(set.without, name)
		}
	}
	slices.Reverse(flags)
	set.flags = flags
	return set
}

// WriteFile makes a temporary file and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Network stands between an in-process server and the machine. It resolves only
// localhost and the names that a test sets, and connects only to loopback.
type Network struct {
	mu     sync.Mutex
	names  map[string][]netip.Addr
	dialed []string
}

// Resolve makes a name resolve to addresses from now on.
func (n *Network) Resolve(name string, addresses ...string) {
	var parsed []netip.Addr
	for _, address := range addresses {
		parsed = append(parsed, netip.MustParseAddr(address))
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[name] = parsed
}

// Dialed returns every ip:port that the server tried to connect to.
func (n *Network) Dialed() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dialed)
}

// LookupNetIP is the server's resolver.
func (n *Network) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if addresses := n.names[strings.TrimSuffix(host, ".")]; len(addresses) > 0 {
		return slices.Clone(addresses), nil
	}
	return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
}

// Dial is the server's dialer.
func (n *Network) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialed = append(n.dialed, address)
	n.mu.Unlock()
	if target, err := netip.ParseAddrPort(address); err != nil || !target.Addr().IsLoopback() {
		return nil, &net.OpError{Op: "dial", Net: network, Err: fmt.Errorf("tests connect only to loopback, not %s", address)}
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func newNetwork() *Network {
	return &Network{names: map[string][]netip.Addr{"localhost": {netip.MustParseAddr("127.0.0.1")}}}
}
