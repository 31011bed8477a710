package certificate

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/textfile"
	"github.com/hookline/hookline/internal/wake"
)

// reloadInterval is how often the files are read. Reading them sees every kind of change, where notifications
// and modification times miss some, such as the swap of a link above them by which Kubernetes updates a volume.
const reloadInterval = time.Second

// Files is a [Source] that follows a pair of PEM files.
type Files struct {
	chainPath, keyPath string
	log                *slog.Logger
	current            atomic.Pointer[tls.Certificate]

	// These belong to Run.
	served  pair
	problem string // the last that was logged, until it is mended
}

// pair is the text of the two files.
type pair struct{ chain, key string }

// OpenFiles reads a certificate with its chain, and its key. They may be in one file.
func OpenFiles(chainPath, keyPath string, log *slog.Logger) (*Files, error) {
	f := &Files{chainPath: chainPath, keyPath: keyPath, log: log}
	return f, f.load()
}

// Run implements [Source].
func (f *Files) Run(ctx context.Context) {
	for wake.Sleep(ctx, reloadInterval) {
		f.reload()
	}
}

// TLSConfig implements [Source].
func (f *Files) TLSConfig() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.current.Load(), nil }}
}

// Expiry implements [Source].
func (f *Files) Expiry() time.Time { return f.current.Load().Leaf.NotAfter }

func (f *Files) reload() {
	err := f.load()
	if err == nil {
		f.problem = ""
	} else if err.Error() != f.problem {
		f.problem = err.Error()
		f.log.Warn("the certificate's files have changed but cannot be used, so the old certificate is still served",
			"error", err, "expires", f.Expiry())
	}
}

// load serves what the files now hold, unless that is unusable.
func (f *Files) load() error {
	chain, err := textfile.Read(f.chainPath)
	if err != nil {
		return fmt.Errorf("--tls-cert: %w", err)
	}
	key, err := textfile.Read(f.keyPath)
	if err != nil {
		return fmt.Errorf("--tls-key: %w", err)
	}
	found := pair{string(chain), string(key)}
	old := f.current.Load()
	if old != nil && found == f.served {
		return nil
	}
	loaded, err := parsePair(chain, key)
	if err != nil {
		return err
	}
	now := time.Now() // Clients judge by the real clock.
	switch {
	case inDate(loaded.Leaf, now):
		f.log.Info("serving a certificate", "names", loaded.Leaf.DNSNames, "expires", loaded.Leaf.NotAfter)
	case old != nil && inDate(old.Leaf, now):
		return fmt.Errorf("--tls-cert: it is valid only from %s to %s",
			loaded.Leaf.NotBefore.Format(time.RFC3339), loaded.Leaf.NotAfter.Format(time.RFC3339))
	default: // Refusing to start would stop the deliveries too.
		f.log.Error("the certificate has expired or is not yet valid, so clients will refuse it",
			"valid_from", loaded.Leaf.NotBefore, "expires", loaded.Leaf.NotAfter)
	}
	f.served = found
	f.current.Store(&loaded)
	return nil
}

func inDate(leaf *x509.Certificate, now time.Time) bool {
	return !now.Before(leaf.NotBefore) && !now.After(leaf.NotAfter)
}

func parsePair(chain, key []byte) (tls.Certificate, error) {
	if err := checkPEM(chain, "CERTIFICATE"); err != nil {
		return tls.Certificate{}, fmt.Errorf("--tls-cert: %w", err)
	}
	if err := checkPEM(key, "PRIVATE KEY"); err != nil {
		return tls.Certificate{}, fmt.Errorf("--tls-key: %w", err)
	}
	loaded, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return loaded, fmt.Errorf("--tls-cert must begin with the certificate whose key is in --tls-key: %w", err)
	}
	return loaded, nil
}

// checkPEM refuses text that lacks a type of block, or has a damaged one. The standard library passes over
// a damaged block, and so would serve a half-written chain without its intermediates.
func checkPEM(text []byte, wanted string) error {
	blocks := 0
	found := false
	block, rest := pem.Decode(text)
	for ; block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "ENCRYPTED PRIVATE KEY" || strings.Contains(block.Headers["Proc-Type"], "ENCRYPTED") {
			return errors.New("the key has a passphrase; remove it with: openssl pkey -in OLD -out NEW")
		}
		blocks++
		found = found || strings.HasSuffix(block.Type, wanted)
	}
	switch {
	case blocks != bytes.Count(text, []byte("-----BEGIN")) || bytes.HasPrefix(bytes.TrimSpace(rest), []byte("-")):
		return errors.New("a PEM block is cut short or damaged; each BEGIN and END must be on a line of its own, with no indent")
	case !found:
		return fmt.Errorf("the file holds no %s in PEM", strings.ToLower(wanted))
	}
	return nil
}
