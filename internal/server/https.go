package server

import (
	"crypto/tls"
	"net/http"
	"slices"

	"github.com/hookline/hookline/internal/certificate"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/peer"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/store/acmecache"
	"github.com/hookline/hookline/internal/webhook"
)

// plainPaths are served without TLS even by a server that has it. Probes must work before there is a certificate, or
// no load balancer would let its challenge through. Nodes secure their own links, with keys that need no authority.
var plainPaths = []string{"/healthz", "/readyz", peer.Path}

var errPlainHTTP = webhook.Refuse(http.StatusBadRequest, "HTTPS_REQUIRED", "this server speaks HTTPS; use https:// in its URL")

// openCertificate returns nil for a server that speaks plain HTTP.
func openCertificate(parts service.Parts) (certificate.Source, error) {
	switch cfg := parts.Config; {
	case cfg.TLS.Cert != "":
		return certificate.OpenFiles(cfg.TLS.Cert, cfg.TLS.Key, parts.Log)
	case cfg.ACME.Domain != "":
		cache := acmecache.New(parts.Store, cfg.ACME.Directory, cfg.ACME.Name())
		return certificate.NewACME(cfg.ACME, cache, parts.Egress.OperatorTransport(), parts.Log), nil
	}
	return nil, nil
}

// tlsConfig offers HTTP/2 to the connections that admission has room for, and HTTP/1.1 to all.
func tlsConfig(source certificate.Source, admission *admission) *tls.Config {
	offering := func(protocols ...string) *tls.Config {
		config := source.TLSConfig()
		config.NextProtos = append(protocols, config.NextProtos...)
		return config
	}
	config := offering("h2", "http/1.1")
	withoutHTTP2 := offering("http/1.1")
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if slices.Contains(hello.SupportedProtos, "h2") && admission.multiplex(hello.Conn) {
			return nil, nil
		}
		return withoutHTTP2, nil
	}
	return config
}

// requireTLS refuses a plain request. A redirect would let its sender go on exposing a key without noticing.
func requireTLS(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS == nil && !slices.Contains(plainPaths, r.URL.Path) {
			gate.LeaveUnread(w, r)
			gate.WriteJSON(w, http.StatusBadRequest, jsonenc.Must(errPlainHTTP))
			return
		}
		next.ServeHTTP(w, r)
	})
}
