package egress

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseURLNormalises(t *testing.T) {
	tests := []struct{ raw, want, origin string }{
		{" \thttps://example.com/a\r\n", "https://example.com/a", "https://example.com:443"},
		{"HTTPS://Example.COM/Path?Q=A", "https://example.com/Path?Q=A", "https://example.com:443"},
		{"http://example.com", "http://example.com", "http://example.com:80"},
		{"https://example.com:/", "https://example.com/", "https://example.com:443"},
		{"https://example.com:0443", "https://example.com:443", "https://example.com:443"},
		{"https://ann:p%40ss@example.com/", "https://ann:p%40ss@example.com/", "https://example.com:443"},
		{"https://Bücher.example/ü", "https://xn--bcher-kva.example/%C3%BC", "https://xn--bcher-kva.example:443"},
		{"https://faß.example", "https://xn--fa-hia.example", "https://xn--fa-hia.example:443"},
		{"https://my_app.r3---sn.example./", "https://my_app.r3---sn.example./", "https://my_app.r3---sn.example.:443"},
		{"https://example.com/a#100%", "https://example.com/a", "https://example.com:443"},
		{"https://example.com/a%2Fb c?x=é y&z=%2f+", "https://example.com/a%2Fb%20c?x=%C3%A9%20y&z=%2f+", "https://example.com:443"},
		{"https://[2606:4700:0:0::ABCD]:8443/", "https://[2606:4700::abcd]:8443/", "https://[2606:4700::abcd]:8443"},
	}
	for _, tt := range tests {
		u := mustParse(t, tt.raw)
		wantEqual(t, tt.raw, u.String(), tt.want)
		wantEqual(t, "origin of "+tt.raw, Origin(u), tt.origin)
	}
}

func TestParseURLSaysWhatToChange(t *testing.T) {
	for raw, words := range map[string]string{
		"":                     "must start with",
		"example.com":          "must start with",
		"ftp://example.com":    "must start with",
		"https:example.com":    "must start with",
		"https://":             "needs a host",
		"https://ann@:443":     "needs a host",
		"https://a.test:0":     "port",
		"https://a.test:65536": "port",
		"https://a.test:x":     "malformed",
		"https://a b.test":     "malformed",
		"https://a.test/\nb":   "malformed",
		"https://a.test/100%":  "malformed",
		"https://a..test":      "not a valid domain",
		"https://a.test,b":     "not a valid domain",
		"https://a／b.test":     "not a valid domain",
		"https://a\xffb.test":  "not a valid domain",
		"https://" + strings.Repeat("a", 64) + ".test": "not a valid domain",
		"https://" + strings.Repeat("a.", 127) + "a":   "not a valid domain",
	} {
		t.Run(raw, func(t *testing.T) {
			_, err := ParseURL(raw + "/" + marker)
			wantError(t, err, words)
		})
	}
}

// A saved URL is parsed again before it is sent, and must not drift.
func TestParseURLIsStable(t *testing.T) {
	pasted := rapid.StringMatching(`(https|HTTP)://([a-c:%40é]{0,5}@)?([a-cA_ü０-２.-]{1,8}|\[::[0-9a-f]\])(:[0-9]{0,3})?([/?][a-c /?#é&=%20"<\x{a0}]{0,12})?`)
	rapid.Check(t, func(t *rapid.T) {
		first, err := ParseURL(pasted.Draw(t, "url"))
		if err != nil {
			return
		}
		if strings.ContainsFunc(first.Host+first.RequestURI(), func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q cannot go in a request line", first)
		}
		if second, err := ParseURL(first.String()); err != nil || second.String() != first.String() {
			t.Fatalf("%q became %q, %v", first, second, err)
		}
	})
}

func TestCheckHeader(t *testing.T) {
	tests := []struct{ name, value, words string }{
		{"X-Api-Key", marker, ""},
		{"authorization", "Bearer " + marker, ""},
		{"x_empty", "", ""},
		{"", marker, "name"},
		{"X-Key: " + marker, "", "name"},
		{":authority", marker, "name"},
		{"X-Key", marker + "\r\nHost: other", "line break"},
		{"X-Key", marker + "\x00", "control character"},
		{"HOST", marker, "reserved"},
		{"content-length", "1", "reserved"},
		{"Content-Type", "text/plain", "reserved"},
		{"TE", "trailers", "reserved"},
		{"Transfer-encoding", "chunked", "reserved"},
		{"Proxy-Authorization", marker, "reserved"},
	}
	for _, tt := range tests {
		wantError(t, CheckHeader(tt.name, tt.value), tt.words)
	}
}
