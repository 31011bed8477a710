package egress

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/webhook"
)

// The URL that is checked is the one that is stored, read back and requested. Nothing here connects.
func FuzzParseURL(f *testing.F) {
	f.Add(" HTTPS://user:p%40ss@Bücher.test:0443/a%2Fb c?q=é &r#part")
	f.Add("http://token@[::1%25lo]:80?")
	f.Add("http://:@127.1//@")
	f.Add("http://@hooks.test")
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := ParseURL(raw)
		if err != nil {
			return
		}
		masked, userinfo := webhook.MaskUserinfo(u)
		if shown, err := ParseURL(masked); err != nil || Origin(shown) != Origin(u) || shown.RequestURI() != u.RequestURI() ||
			userinfo != "" && !webhook.HasMaskedUserinfo(shown) {
			t.Fatalf("%s is shown as %q, which is read as %s, %v", u, masked, shown, err)
		}
		if stored, err := webhook.UnmaskUserinfo(masked, userinfo); err != nil || stored.String() != u.String() {
			t.Fatalf("%s comes back as %s, %v", u, stored, err)
		}
		head := "POST " + u.RequestURI() + " HTTP/1.1\r\nHost: receiver\r\n\r\n"
		if got, err := http.ReadRequest(bufio.NewReader(strings.NewReader(head))); err != nil || got.RequestURI != u.RequestURI() {
			t.Fatalf("a receiver cannot read %q: %v", head, err)
		}
	})
}
