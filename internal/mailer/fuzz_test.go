package mailer

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/wneessen/go-mail"
)

// No setting that is taken lets a password leave the machine in the clear unasked,
// and no refusal quotes it.
func FuzzNew(f *testing.F) {
	for _, rest := range []string{"mail.example.com:587", "localhost?starttls=required", "[::1]:25/", "mail.example.com?starttls=off", "%zz"} {
		f.Add("smtp", rest, "Example <hooks@example.com>")
		f.Add("smtps", rest, "hooks@example.com")
	}
	f.Fuzz(func(t *testing.T, scheme, rest, from string) {
		const password = "correct-horse"
		text := scheme + "://user:" + password + "@" + rest
		m, err := New(text, from, nil)
		if err != nil {
			if strings.Contains(err.Error(), password) {
				t.Fatalf("the error quotes the password: %v", err)
			}
			return
		}
		if !strings.Contains(m.from.Address, "@") { // a message's id is made from its domain
			t.Fatalf("%q is taken as the sender %q", from, m.from.Address)
		}
		u, _ := url.Parse(text)
		local := strings.EqualFold(m.host, "localhost") || net.ParseIP(m.host).IsLoopback()
		if policy, _ := startTLSPolicy(u); policy != mail.TLSMandatory && u.Scheme != "smtps" && !local && u.RawQuery != "starttls=off" {
			t.Fatalf("%q may be used without TLS", text)
		}
	})
}
