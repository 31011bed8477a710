package mailer

import (
	"net/url"
	"testing"

	"github.com/wneessen/go-mail"
)

func TestStartTLSIsRequiredOffLoopback(t *testing.T) {
	for host, want := range map[string]mail.TLSPolicy{
		"mail.example.com": mail.TLSMandatory, "192.0.2.1:25": mail.TLSMandatory, "localhost.example.com": mail.TLSMandatory,
		"localhost": mail.NoTLS, "[::1]:25": mail.NoTLS,
	} {
		if got, err := startTLSPolicy(&url.URL{Scheme: "smtp", Host: host}); got != want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", host, got, err, want)
		}
	}
}
