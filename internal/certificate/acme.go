package certificate

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/wake"
)

var errNoCertificate = errors.New("no certificate has been issued yet")

// Cache is what the nodes share: the account, the certificate, and the response to an open challenge.
type Cache interface {
	autocert.Cache
	// TakeTurn reports whether this node may order a certificate now.
	TakeTurn(context.Context) (bool, error)
}

// ACME is a [Source] that orders a domain's certificate, and proves control of the domain by TLS-ALPN-01.
//
// Left to itself, autocert orders during a handshake, so strangers would decide how often, and nodes would overwrite
// each other's challenges. Here only Run makes the first order. Autocert then renews it: each node at a random time,
// and only if the cache does not hold a newer one.
type ACME struct {
	domain  string
	cache   Cache
	manager *autocert.Manager
	log     *slog.Logger
	issued  atomic.Bool // set once the manager has the certificate in memory
}

// NewACME returns a source that has no certificate until Run has got one.
func NewACME(settings config.ACME, cache Cache, transport http.RoundTripper, log *slog.Logger) *ACME {
	return &ACME{domain: settings.Name(), cache: cache, log: log, manager: &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		Cache:      cache,
		HostPolicy: autocert.HostWhitelist(settings.Name()),
		Email:      settings.Email,
		Client: &acme.Client{
			DirectoryURL: settings.Directory,
			HTTPClient:   &http.Client{Transport: transport, Timeout: 30 * time.Second},
			RetryBackoff: retryBriefly,
		},
	}}
}

// retryBriefly lets a refusal, such as a rate limit, reach the log. By default it is retried until the order times out.
func retryBriefly(failures int, _ *http.Request, _ *http.Response) time.Duration {
	if failures > 3 {
		return 0
	}
	return time.Duration(failures) * time.Second
}

// Run implements [Source].
func (a *ACME) Run(ctx context.Context) {
	for began := time.Now(); !a.issued.Load(); {
		if err := a.obtain(ctx); err != nil && ctx.Err() == nil {
			a.log.Error("no certificate could be got, and it will be tried again; "+
				"check that port 443 of --acme-domain leads to --listen, with no proxy that ends TLS", "domain", a.domain, "error", err)
		}
		if !wake.Sleep(ctx, min(time.Second/4+time.Since(began)/10, 15*time.Second)) {
			return
		}
	}
	// Autocert renews with a third of the lifetime left, or 30 days if that is less, and keeps its failures to itself.
	for wake.Sleep(ctx, time.Hour) {
		if current, err := a.current(); err == nil {
			leaf := current.Leaf
			if time.Until(leaf.NotAfter) < min(leaf.NotAfter.Sub(leaf.NotBefore)/4, 25*24*time.Hour) {
				a.log.Error("the certificate has not been renewed; check that the authority can be reached, "+
					"and that port 443 of --acme-domain leads to --listen", "domain", a.domain, "expires", leaf.NotAfter)
			}
		}
	}
}

// obtain takes the certificate from the cache, or orders it if it is this node's turn.
func (a *ACME) obtain(ctx context.Context) error {
	stored, err := a.cache.Get(ctx, a.domain)
	if err != nil && !errors.Is(err, autocert.ErrCacheMiss) {
		return err
	}
	if cached, err := tls.X509KeyPair(stored, stored); err != nil || !inDate(cached.Leaf, time.Now()) {
		if mine, err := a.cache.TakeTurn(ctx); err != nil || !mine {
			return err
		}
		a.log.Info("ordering a certificate", "domain", a.domain)
	}
	done := make(chan error, 1)
	go func() { // Autocert takes no context, and a server that is stopping must not wait for it.
		_, err := a.manager.GetCertificate(a.hello())
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err == nil {
		a.issued.Store(true)
		a.log.Info("serving a certificate", "names", []string{a.domain}, "expires", a.Expiry())
	}
	return err
}

// hello stands in for every client's, so that there is one certificate, with an ECDSA key, whatever name they ask for.
func (a *ACME) hello() *tls.ClientHelloInfo {
	return &tls.ClientHelloInfo{ServerName: a.domain, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}}
}

func (a *ACME) current() (*tls.Certificate, error) {
	if !a.issued.Load() {
		return nil, errNoCertificate
	}
	return a.manager.GetCertificate(a.hello())
}

// TLSConfig implements [Source].
func (a *ACME) TLSConfig() *tls.Config {
	return &tls.Config{
		NextProtos: []string{acme.ALPNProto},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if slices.Equal(hello.SupportedProtos, []string{acme.ALPNProto}) && strings.EqualFold(hello.ServerName, a.domain) {
				return a.manager.GetCertificate(hello) // This finds another node's challenge in the cache.
			}
			return a.current()
		},
	}
}

// Expiry implements [Source].
func (a *ACME) Expiry() time.Time {
	current, err := a.current()
	if err != nil {
		return time.Time{}
	}
	return current.Leaf.NotAfter
}
