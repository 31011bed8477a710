package egress

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// must is for set-up that cannot fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// authority issues certificates for one test.
type authority struct {
	pair  *tls.Certificate
	roots *x509.CertPool
	file  string
}

func newAuthority(t *testing.T) authority {
	t.Helper()
	root := authority{}.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	ca := authority{must(parseCertificate(root)), x509.NewCertPool(), filepath.Join(t.TempDir(), "ca.pem")}
	ca.roots.AddCert(ca.pair.Leaf)
	if err := os.WriteFile(ca.file, []byte(root.CertPEM), 0o600); err != nil {
		t.Fatal(err)
	}
	return ca
}

// issue makes a certificate for name and for 127.0.0.1.
func (ca authority) issue(name string, lifetime time.Duration) *resource.Certificate {
	return ca.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(lifetime),
		DNSNames: []string{name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	})
}

func (ca authority) sign(template *x509.Certificate) *resource.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	parent, parentKey := template, any(key)
	if ca.pair != nil {
		parent, parentKey = ca.pair.Leaf, ca.pair.PrivateKey
	}
	der := must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey))
	return &resource.Certificate{
		CertPEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		KeyPEM:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})),
	}
}

func serverConfig(cert *resource.Certificate) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{*must(parseCertificate(cert))}}
}

func (r rig) serveTLS(config *tls.Config, h2 bool, handler http.HandlerFunc) *httptest.Server {
	server := r.newServer(handler)
	server.TLS, server.EnableHTTP2 = config, h2
	server.StartTLS()
	return server
}

// eachProtocol runs test over TLS with HTTP/1.1 and with HTTP/2.
func eachProtocol(t *testing.T, test func(t *testing.T, r rig, ca authority, h2 bool)) {
	for _, proto := range []string{"h1", "h2"} {
		t.Run(proto, func(t *testing.T) {
			t.Parallel()
			ca := newAuthority(t)
			test(t, newRig(t, Options{Allow: loopback, CAFile: ca.file}), ca, proto == "h2")
		})
	}
}

func TestTLSUsesTheNameAndTheCAFile(t *testing.T) {
	eachProtocol(t, func(t *testing.T, r rig, ca authority, h2 bool) {
		server := r.serveTLS(serverConfig(ca.issue("my_hooks.test", time.Hour)), h2, func(w http.ResponseWriter, req *http.Request) {
			wantEqual(t, "HTTP/2", req.ProtoMajor == 2, h2)
			wantEqual(t, "headers (Accept, Content-Length and X-Key)", len(req.Header), 3)
			say(w, req.TLS.ServerName+" "+req.Host)
		})
		r.setRecords("my_hooks.test", publicIP)
		r.route(publicIP+":443", server.Listener)
		for range 3 {
			got := r.send("https://my_hooks.test")
			wantSuccess(t, got)
			wantEqual(t, "names", string(got.Body), "my_hooks.test my_hooks.test")
		}
		wantEqual(t, "dials", len(r.dials()), 1)
	})
}

func TestTLSFailuresSayWhy(t *testing.T) {
	ca := newAuthority(t)
	outdated := serverConfig(ca.issue("hooks.test", time.Hour))
	outdated.MinVersion, outdated.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	for words, config := range map[string]*tls.Config{
		"expired":           serverConfig(ca.issue("hooks.test", -time.Hour)),
		"this host name":    serverConfig(ca.issue(marker+".test", time.Hour)),
		"unknown authority": serverConfig(newAuthority(t).issue("hooks.test", time.Hour)),
		"protocol version":  outdated,
	} {
		r := newRig(t, Options{CAFile: ca.file})
		r.setRecords("hooks.test", publicIP)
		r.route(publicIP+":443", r.serveTLS(config, false, ok).Listener)
		wantFailure(t, r.send("https://hooks.test"), webhook.CauseTLS, words)
		r.waitForOpen(0)
	}

	r := newRig(t, Options{Allow: loopback})
	wantFailure(t, r.send("https://"+r.serve(ok).Listener.Addr().String()), webhook.CauseTLS, "serves HTTPS")
	wantFailure(t, r.send("https://"+r.listen(func(net.Conn) {})), webhook.CauseTLS, "closed the connection")
}

func TestClientCertificateStaysWithItsEndpoint(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		eachProtocol(t, func(t *testing.T, r rig, ca authority, h2 bool) {
			config := serverConfig(ca.issue("hooks.test", time.Hour))
			config.ClientAuth, config.ClientCAs, config.MaxVersion = tls.RequireAndVerifyClientCert, ca.roots, version
			server := r.serveTLS(config, h2, func(w http.ResponseWriter, req *http.Request) {
				say(w, req.TLS.PeerCertificates[0].Subject.CommonName)
			})
			certs := map[string]*resource.Certificate{"one": ca.issue("one", time.Hour), "two": ca.issue("two", time.Hour)}
			for _, name := range []string{"one", "two", "one", "two"} {
				got := r.send(server.URL, as(resource.Auth{Certificate: certs[name]}))
				wantSuccess(t, got)
				wantEqual(t, "identity", string(got.Body), name)
			}
			wantEqual(t, "dials", len(r.dials()), 2)

			wantFailure(t, r.send(server.URL), webhook.CauseTLS, "endpoint has none")
			stranger := newAuthority(t).issue("one", time.Hour)
			wantFailure(t, r.send(server.URL, as(resource.Auth{Certificate: stranger})), webhook.CauseTLS, "trusts the issuer")
			keyless := &resource.Certificate{CertPEM: certs["one"].CertPEM, KeyPEM: certs["two"].KeyPEM}
			wantFailure(t, r.send(server.URL, as(resource.Auth{Certificate: keyless})), webhook.CauseTLS, "key_pem")
		})
	}
}

func TestHostileResponsesOverTLS(t *testing.T) {
	t.Parallel()
	eachProtocol(t, func(t *testing.T, r rig, ca authority, h2 bool) {
		config := serverConfig(ca.issue("hooks.test", time.Hour))
		huge := r.serveTLS(config, h2, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X", strings.Repeat("x", 100<<10))
		})
		wantFailure(t, r.send(huge.URL), webhook.CauseNetwork, "")

		endless := r.serveTLS(config, h2, func(w http.ResponseWriter, _ *http.Request) {
			for piece := strings.Repeat("x", 64<<10); say(w, piece); {
				w.(http.Flusher).Flush()
			}
		})
		got := r.send(endless.URL, within(2*time.Second))
		wantEqual(t, "cause", got.Cause, "")
		wantEqual(t, "BodyTimedOut", got.BodyTimedOut, true)
	})
}

func TestCheckAuth(t *testing.T) {
	ca := newAuthority(t)
	good, other := ca.issue("one", time.Hour), ca.issue("two", time.Hour)
	grant := func(tokenURL, secret string, scopes ...string) *resource.OAuth2 {
		return &resource.OAuth2{TokenURL: tokenURL, ClientID: "id", ClientSecret: secret, Scopes: scopes}
	}
	tests := []struct {
		auth  resource.Auth
		words string
	}{
		{resource.Auth{}, ""},
		{resource.Auth{Certificate: good}, ""},
		{resource.Auth{Certificate: &resource.Certificate{CertPEM: good.CertPEM, KeyPEM: other.KeyPEM}}, "its own"},
		{resource.Auth{Certificate: &resource.Certificate{CertPEM: good.CertPEM, KeyPEM: "-----BEGIN " + marker + "-----\nAA==\n-----END " + marker + "-----\n"}}, "key_pem"},
		{resource.Auth{Certificate: ca.issue("old", -time.Hour)}, "expired"},
		{resource.Auth{OAuth2: grant("https://id.test", marker, "a:read", "https://b.test/.default")}, ""},
		{resource.Auth{OAuth2: grant("https://id.test", marker), Certificate: good}, ""},
		{resource.Auth{OAuth2: grant("https://id.test", ""), Certificate: ca.issue("old", -time.Hour)}, "expired"},
		{resource.Auth{OAuth2: grant("https://id.test", "")}, "client_secret"},
		{resource.Auth{OAuth2: grant("https://id.test", marker, "a b")}, "scopes"},
		{resource.Auth{OAuth2: grant("id.test/"+marker, marker)}, "token_url: the URL must start"},
		{resource.Auth{OAuth2: grant("https://id:"+marker+"@id.test", marker)}, "no user or password"},
		{resource.Auth{OAuth2: grant("http://"+publicIP, marker)}, "use https://"},
	}
	r := newRig(t, Options{})
	for _, tt := range tests {
		wantError(t, r.CheckAuth(t.Context(), tt.auth, Policy{PublicHTTP: true}), tt.words)
	}
}

func TestNewRefusesBadSettings(t *testing.T) {
	for words, opts := range map[string]Options{
		"missing.pem":         {CAFile: filepath.Join(t.TempDir(), "missing.pem")},
		"no PEM certificate":  {CAFile: os.DevNull},
		"proxy: the URL must": {Proxy: "socks5://ann:" + marker + "@proxy.test"},
		"no path":             {Proxy: "http://proxy.test/" + marker},
	} {
		_, err := New(opts)
		wantError(t, err, words)
	}
}
