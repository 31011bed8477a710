package testkit

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit/localtls"
	"github.com/hookline/hookline/resource"
)

// ClientCertificate returns a self-signed certificate for a name, with its key.
func ClientCertificate(t testing.TB, name string) *resource.Certificate {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	Check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	template.Subject.CommonName = name
	certificate := Must(x509.CreateCertificate(rand.Reader, template, template, public, private))(t)
	key := Must(x509.MarshalPKCS8PrivateKey(private))(t)
	return &resource.Certificate{
		CertPEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		KeyPEM:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
}

// HTTPS has a server serve TLS, with a new certificate for loopback. It also returns the certificate's file.
func HTTPS(t testing.TB) (_ Option, certificateFile string) {
	t.Helper()
	certificate, key, err := localtls.New()
	Check(t, err)
	certificateFile = WriteFile(t, "tls.crt", string(certificate))
	return Flags("--tls-cert="+certificateFile, "--tls-key="+WriteFile(t, "tls.key", string(key))), certificateFile
}
