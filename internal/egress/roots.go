package egress

import "crypto/x509"

// Roots returns the authorities that the client trusts; nil stands for the system's.
func (c *Client) Roots() *x509.CertPool { return c.roots }
