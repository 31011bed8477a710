package deploy

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/testkit"
)

// served waits until a node serves a certificate that the authority has issued for the domain, and that is not old.
func (p *pebble) served(t *testing.T, node *testkit.Server, old *x509.Certificate) (leaf *x509.Certificate) {
	t.Helper()
	testkit.Eventually(t, "a new certificate is served", func() bool {
		conn, err := tls.Dial("tcp", node.Address(), &tls.Config{ServerName: domain, RootCAs: p.roots})
		if err != nil {
			return false
		}
		defer conn.Close()
		leaf = conn.ConnectionState().PeerCertificates[0]
		return !leaf.Equal(old)
	})
	return leaf
}

func TestNodesShareOneOrderAndItsCertificate(t *testing.T) {
	t.Parallel()
	db := testkit.Postgres(t)
	authority := startPebble(t, 90*24*3600)
	ordering := db.Start(authority.flags)
	testkit.Eventually(t, "the first node orders", func() bool { return authority.orders.Load() > 0 })
	testkit.Equal(t, "/readyz before there is a certificate", plainStatus(t, ordering.Address(), "/readyz"), http.StatusOK)
	other := db.Start(authority.flags)
	authority.validated <- other.Address()

	issued := authority.served(t, ordering, nil)
	testkit.Equal(t, "the other node's certificate", authority.served(t, other, nil).Raw, issued.Raw)
	awaitMetric(t, other.Node, expiryMetric, float64(issued.NotAfter.Unix()))
	described := other.Call(http.MethodGet, "/docs", "").Body
	testkit.Equal(t, "the public URL is the domain's", strings.Contains(described, "https://"+domain), true)

	// It is sealed like any secret, so it moves to a new key with them.
	ordering.Stop()
	newKey := keyring.NewKey()
	other.Stop()
	plain := db.Start(testkit.Flags("--encryption-keys=" + newKey + "," + db.Key))
	code, _, stderr := testkit.Exec(t, "reencrypt", "--key="+testkit.AdminKey, "--url="+plain.URL)
	testkit.Equal(t, "reencrypt's exit code: "+stderr, code, 0)
	other.Restart(testkit.Flags("--encryption-keys=" + newKey))
	testkit.Equal(t, "the certificate under the new key", authority.served(t, other, nil).Raw, issued.Raw)
	testkit.Equal(t, "orders", authority.orders.Load(), 1)
}

// Autocert keeps its own time, so this certificate lasts only seconds.
func TestCertificateIsRenewed(t *testing.T) {
	t.Parallel()
	authority := startPebble(t, 9)
	s := testkit.SQLite(t).Start(authority.flags)
	authority.validated <- s.Address()
	first := authority.served(t, s, nil)
	testkit.Equal(t, "the second lasts longer", authority.served(t, s, first).NotAfter.After(first.NotAfter), true)
}

func TestFailedOrderIsLoggedAndNotRepeatedByARestart(t *testing.T) {
	t.Parallel()
	authority := startPebble(t, 3600)
	db := testkit.SQLite(t)
	authority.validated <- testkit.SQLite(t).Start().Address() // The domain leads to some other server.
	s := db.Start(authority.flags)
	testkit.Eventually(t, "the failure is logged", func() bool { return s.Log.Contains("no certificate could be got") })
	turns := func() int64 { return db.Int(`SELECT count(*) FROM hookline.throttles WHERE name LIKE 'acme orders %'`) }
	s.Restart()
	testkit.Equal(t, "/readyz", plainStatus(t, s.Address(), "/readyz"), http.StatusOK)
	s.Stop()
	testkit.Equal(t, "turns", turns(), 1)
}
