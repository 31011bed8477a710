package auth

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/hookline/hookline/internal/webhook"
)

var errOriginUnknown = webhook.Refuse(http.StatusConflict, "PUBLIC_URL_UNKNOWN",
	"this request came over HTTPS, but no trusted proxy says so, and the link's address is unknown; "+
		"set --public-url, or list the proxy in --trusted-proxies and have it send X-Forwarded-Proto")

// Origin returns where people and providers reach this server, to show to the sender of a request.
func (a *Authority) Origin(r *http.Request) string {
	origin, _ := a.origin(r)
	return origin
}

// LinkOrigin is Origin for a link that carries a token. Such a link goes to someone else, so its origin is never guessed.
func (a *Authority) LinkOrigin(r *http.Request) (string, error) {
	origin, certain := a.origin(r)
	if !certain {
		return "", errOriginUnknown
	}
	return origin, nil
}

// origin returns the scheme and host at which the client reached the server.
// It is not certain when the request claims HTTPS and no trusted proxy says so.
func (a *Authority) origin(r *http.Request) (origin string, certain bool) {
	if a.config.PublicURL != "" {
		return strings.ToLower(strings.TrimSuffix(a.config.PublicURL, "/")), true
	}
	trusted := a.proxies.trust(parseAddress(r.RemoteAddr))
	host := r.Host
	if trusted {
		host = cmp.Or(outermost(r, "X-Forwarded-Host"), host)
	}
	if r.TLS != nil {
		return "https://" + host, true
	}
	if !ClaimsHTTPS(r) {
		return "http://" + host, true
	}
	return "https://" + host, trusted && outermost(r, "X-Forwarded-Proto") == "https"
}
