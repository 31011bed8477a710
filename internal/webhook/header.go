package webhook

import (
	"net/http"
	"slices"
)

var transportHeaders = []string{
	"Connection", "Content-Encoding", "Content-Length", "Expect", "Host", "Http2-Settings", "Keep-Alive",
	"Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// IsTransportHeader reports whether a header frames a request, so that neither a
// profile nor an endpoint may set it.
func IsTransportHeader(name string) bool {
	return slices.Contains(transportHeaders, http.CanonicalHeaderKey(name))
}
