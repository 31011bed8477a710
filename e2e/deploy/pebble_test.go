package deploy

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"

	"github.com/hookline/hookline/internal/testkit"
)

const domain = "hooks.hookline.test"

func TestMain(m *testing.M) {
	// Pebble otherwise sleeps, refuses requests and skips challenges, all at random.
	for name, value := range map[string]string{"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0", "PEBBLE_AUTHZREUSE": "0"} {
		os.Setenv(name, value)
	}
	m.Run()
}

// pebble is Let's Encrypt's test authority. Every name that it looks up leads to loopback.
type pebble struct {
	flags  testkit.Option
	roots  *x509.CertPool
	orders atomic.Int64
	// validated receives the address of the node that is to answer a challenge, as a load balancer would choose one.
	validated chan string
}

func startPebble(t *testing.T, lifetimeSeconds uint64) *pebble {
	p := &pebble{roots: x509.NewCertPool(), validated: make(chan string, 1)}
	quiet := log.New(io.Discard, "", 0)
	store := db.NewMemoryStore()
	authority := ca.New(quiet, store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {ValidityPeriod: lifetimeSeconds}})
	p.roots.AddCert(authority.GetRootCert(0).Cert)
	port := p.balance(t)
	validator := va.New(quiet, port, port, false, resolveToLoopback(t), store)
	front := wfe.New(quiet, store, validator, authority, []string{"pebble.test"}, false, false, 1, 1)
	handler := front.Handler()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/order-plz" {
			p.orders.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p.flags = testkit.Flags("--acme-domain="+domain, "--acme-email=ops@hookline.test", "--acme-directory="+server.URL+wfe.DirectoryPath,
		"--ca-file="+testkit.WriteFile(t, "pebble.pem", string(trusted)))
	return p
}

func listen(t *testing.T) net.Listener {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// balance returns a port whose connections wait for an address in p.validated, and are then passed on to it.
func (p *pebble) balance(t *testing.T) int {
	listener := listen(t)
	pass := func(conn net.Conn) {
		defer conn.Close()
		select {
		case address := <-p.validated:
			p.validated <- address
			if node, err := net.Dial("tcp", address); err == nil {
				go func() {
					_, _ = io.Copy(node, conn) // Pebble reports a broken connection.
					node.Close()
				}()
				_, _ = io.Copy(conn, node)
			}
		case <-t.Context().Done():
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go pass(conn)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// resolveToLoopback starts a DNS server that gives every name the address 127.0.0.1, and returns its own.
func resolveToLoopback(t *testing.T) string {
	server := &dns.Server{Listener: listen(t), Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		if question := query.Question[0]; question.Qtype == dns.TypeA {
			header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}
			reply.Answer = []dns.RR{&dns.A{Hdr: header, A: net.IPv4(127, 0, 0, 1)}}
		}
		_ = w.WriteMsg(reply) // Pebble reports a missing reply.
	})}
	go func() { _ = server.ActivateAndServe() }() // It ends with its listener.
	return server.Listener.Addr().String()
}
