package webhook_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/webhook"
)

// depthOf measures valid JSON with the standard library.
func depthOf(text []byte) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for depth := 0; ; deepest = max(deepest, depth) {
		switch token, err := decoder.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('['), token == json.Delim('{'):
			depth++
		case token == json.Delim(']'), token == json.Delim('}'):
			depth--
		}
	}
}

func FuzzCheckJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `null`, `nul`, `-0`, `-`, `01`, `1.`, `.5`, `1e`, `1e999`, `NaN`, `[1,]`, `{"a":1,}`, `{a:1}`, `1 2`, `'a'`,
		`"\u0000\ud800"`, `"\x"`, `"\u12"`, "\"\t\"", "\"\xff\"", "1\x00", "\v1",
		`[[[]]]`, `[[[[]]]]`, `[[],[],[],[]]`, `{"a":{"b":{"c":{}}}}`, `["[[[[\"[[[["]`, `["\\",[[[]]]]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		want := json.Valid(text) && utf8.Valid(text) && depthOf(text) <= 3
		if err := webhook.CheckJSON(text, 2, 1); (err == nil) != want {
			t.Errorf("%q gives %v", text, err)
		}
	})
}
