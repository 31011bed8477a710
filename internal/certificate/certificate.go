// Package certificate keeps the server's own certificate current, from files or from an ACME authority.
package certificate

import (
	"context"
	"crypto/tls"
	"time"
)

// Source supplies a certificate that changes over time. It is safe for concurrent use.
type Source interface {
	// Run keeps the certificate current until ctx ends.
	Run(ctx context.Context)
	// TLSConfig returns new settings that serve the current certificate. The caller adds its own protocols to them.
	TLSConfig() *tls.Config
	// Expiry returns when the current certificate expires, or the zero time while there is none.
	Expiry() time.Time
}
