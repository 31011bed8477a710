package chat

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/jsonenc"
)

const (
	// A transform's text is cut to these first, which bounds the work of escaping it.
	maxText  = 8000
	maxLines = 100

	ellipsis = "…"
	// wordJoiner is invisible, and keeps a service from recognising the markup that it stands in.
	wordJoiner = "\u2060"
)

// text is a message before any service's escaping. A transform's has only a body.
type text struct{ title, body, footer string }

// compose returns the request's body for a message.
func (s *service) compose(m destination.Message) []byte {
	if m.Data != nil {
		return s.fit(summarize(m))
	}
	value := gjson.ParseBytes(m.Body)
	if value.IsObject() {
		return s.disarmed(m.Body)
	}
	own := text{body: strings.TrimSpace(printable(clip(plainValue(value), maxText)))}
	if lines := strings.SplitN(own.body, "\n", maxLines+1); len(lines) > maxLines {
		own.body = strings.Join(lines[:maxLines], "\n") + ellipsis
	}
	if own.body == "" { // No service takes an empty message.
		own.body = m.Type
	}
	return s.fit(own)
}

// fit cuts the end off a text's body until it is small enough. How much it grows by escaping depends on the service.
func (s *service) fit(t text) []byte {
	for length := utf8.RuneCountInString(t.body); ; {
		payload, fullness := s.payload(t)
		if fullness <= 1 || length == 0 {
			return payload
		}
		length = int(0.98 * float64(length) / fullness)
		t.body = clip(t.body, length)
	}
}

func (s *service) disarmed(own []byte) []byte {
	if s.disarm == nil {
		return own
	}
	decoder := json.NewDecoder(bytes.NewReader(own))
	decoder.UseNumber()
	payload := map[string]any{}
	_ = decoder.Decode(&payload) // A transform made it, so it is valid.
	s.disarm(payload)
	return jsonenc.Must(payload)
}

// lines returns a text's parts, one below the other.
func (t text) lines() string {
	return strings.Join(slices.DeleteFunc([]string{t.title, t.body, t.footer}, func(s string) bool { return s == "" }), "\n")
}

// plainValue returns a string without its quotes, and any other value as it is written.
func plainValue(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// clip returns s, or so many of its characters and an ellipsis.
func clip(s string, characters int) string {
	for i := range s {
		if characters--; characters < 0 {
			return s[:i] + ellipsis
		}
	}
	return s
}

// printable leaves "\n" as the only line break. It removes other control characters, and those that reorder text.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\u2028', r == '\u2029':
			return '\n'
		case r == '\t':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, s)
}
