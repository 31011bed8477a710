package auth

import (
	"fmt"
	"net/http"
	"net/netip"
	"testing"
	"time"
)

func TestClientIsTheRightmostUntrustedAddress(t *testing.T) {
	proxies := trustedProxies{netip.MustParsePrefix("10.0.0.0/8")}
	for _, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.1:1", []string{"198.51.100.1"}, "192.0.2.1"},
		{"10.0.0.1:1", nil, "10.0.0.1"},
		{"10.0.0.1:1", []string{"198.51.100.1, 192.0.2.1, 10.0.0.2"}, "192.0.2.1"},
		{"10.0.0.1:1", []string{"198.51.100.1", "192.0.2.1:443"}, "192.0.2.1"},
		{"[::ffff:10.0.0.1]:1", []string{"[2001:db8::1]:443"}, "2001:db8::1"},
		{"10.0.0.1:1", []string{"198.51.100.1, unknown, 10.0.0.2"}, "10.0.0.2"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}
		if got := proxies.Client(r).String(); got != c.want {
			t.Errorf("%s for %q: got %s, want %s", c.peer, c.forwarded, got, c.want)
		}
	}
}

func TestWrongKeysAreCountedByNetworkInBoundedMemory(t *testing.T) {
	var wrong wrongKeys
	now := time.Unix(1_800_000_000, 0)
	for i := range maxWrongKeys + 1 {
		wait := wrong.Count(netip.MustParseAddr(fmt.Sprint("2001:db8::", i)), fmt.Sprint(i), now)
		if (wait > 0) != (i == maxWrongKeys) {
			t.Errorf("guess %d from one /64 waits %v", i+1, wait)
		}
	}
	for i := range 3 * maxCountedClients {
		wrong.Count(netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), "guess", now)
		if len(wrong.clients) > maxCountedClients {
			t.Fatalf("%d clients are remembered", len(wrong.clients))
		}
	}
}

func TestFewMayWaitForAHasher(t *testing.T) {
	waiting.TryAcquire(maxWaiting)
	err := hasher{}.inTurn(t.Context(), func(hasher) error { return nil })
	waiting.Release(maxWaiting)
	if err == nil {
		t.Error("a caller was let in though every place was taken")
	}
}
