package certificate

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hookline/hookline/internal/testkit/localtls"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPair(t *testing.T, expiry time.Time) pair {
	t.Helper()
	chain, key, err := localtls.Until(expiry)
	check(t, err)
	return pair{string(chain), string(key)}
}

func (p pair) write(t *testing.T, dir string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, "tls.crt"), []byte(p.chain), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "tls.key"), []byte(p.key), 0o600))
}

func TestOnlyAUsablePairReplacesTheOldOne(t *testing.T) {
	t.Parallel()
	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	later := soon.Add(time.Hour)
	old := newPair(t, soon)
	renewed := newPair(t, later)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(renewed.chain, "\n", "\r\n"))
	check(t, err)

	for name, c := range map[string]struct {
		pair
		problem string
	}{
		"renewed":              {renewed, ""},
		"saved by PowerShell":  {pair{utf16, "\ufeff" + renewed.key}, ""},
		"one file, with notes": {pair{"Bag Attributes\n" + renewed.key + renewed.chain, renewed.key + renewed.chain}, ""},
		"the key lags":         {pair{renewed.chain, old.key}, "does not match"},
		"emptied":              {pair{"", renewed.key}, "--tls-cert: the file holds no certificate"},
		"half a key":           {pair{renewed.chain, renewed.key[:100]}, "--tls-key: a PEM block is cut short"},
		"half a chain":         {pair{renewed.chain + old.chain[:200], renewed.key}, "--tls-cert: a PEM block is cut short"},
		"a chain barely begun": {pair{renewed.chain + old.chain[:3], renewed.key}, "--tls-cert: a PEM block is cut short"},
		"swapped":              {pair{renewed.key, renewed.chain}, "holds no certificate"},
		"a passphrase":         {pair{renewed.chain, strings.ReplaceAll(renewed.key, "PRIVATE", "ENCRYPTED PRIVATE")}, "passphrase"},
		"expired":              {newPair(t, soon.Add(-2*time.Hour)), "valid only from"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			old.write(t, dir)
			var log bytes.Buffer
			files, err := OpenFiles(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"), slog.New(slog.NewTextHandler(&log, nil)))
			check(t, err)
			c.write(t, dir)
			files.reload()
			files.reload()
			if c.problem != "" {
				if !files.Expiry().Equal(soon) || strings.Count(log.String(), c.problem) != 1 {
					t.Errorf("it expires at %v, want %v and one warning of %q:\n%s", files.Expiry(), soon, c.problem, &log)
				}
				renewed.write(t, dir)
				files.reload()
			}
			if !files.Expiry().Equal(later) {
				t.Errorf("it expires at %v, want %v:\n%s", files.Expiry(), later, &log)
			}
		})
	}
}
