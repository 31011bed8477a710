package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// Each line of JSON becomes one event, with the line's own data and members, under the line's number.
func FuzzLines(f *testing.F) {
	f.Add("{\"type\":\"a\",\"data\": [1, 2.0] }\r\n\n  {\"d\\u0061ta\":null,\"workspace\":\"other\"}\t\n")
	f.Add("1\n\"text\"\n{\"data\":1,\"idempotency_key\":7}")
	f.Fuzz(func(t *testing.T, input string) {
		for l, err := range lines(strings.NewReader("\n" + input)) { // the first line keeps a byte-order mark from counting
			if want := strings.Split(input, "\n")[l.number-2]; err != nil || string(l.text) != strings.TrimRight(want, " \t\r") {
				t.Fatalf("line %d is read as %q, %v", l.number, l.text, err)
			}
			for _, eventType := range []string{"", "given"} {
				c := sendCommand{Workspace: "acme", Type: eventType, IdempotencyKey: "run"}
				event, err := c.encode(l.text, 1)
				if err != nil {
					continue
				}
				var got map[string]json.RawMessage
				want := map[string]json.RawMessage{"data": bytes.TrimSpace(l.text)}
				if eventType == "" {
					_ = json.Unmarshal(l.text, &want) // or else data will differ
				}
				if err := json.Unmarshal(event, &got); err != nil || got["workspace"] == nil || got["idempotency_key"] == nil {
					t.Fatalf("%q became %q, %v", l.text, event, err)
				}
				for name, value := range want {
					if !bytes.Equal(got[name], value) {
						t.Fatalf("%q became %q", l.text, event)
					}
				}
			}
		}
	})
}

// Each line of an import is either sent or reported, once.
func FuzzReadImport(f *testing.F) {
	f.Add("{\"workspace\":\"a\"}\n{\"workspace\":\"b\"}\n\n{\"workspace\":\"a\",\"endpoints\":[]}\n[]\n{")
	f.Add("\xff\xfe{\x00}\x00")
	f.Fuzz(func(t *testing.T, input string) {
		batches, malformed, err := readImport(strings.NewReader(input))
		if err != nil {
			return
		}
		mentions := map[int]int{}
		for _, remark := range malformed {
			mentions[remark.Line]++
		}
		for _, batch := range batches {
			for _, l := range batch {
				if mentions[l.number]++; json.Unmarshal(l.text, new(map[string]json.RawMessage)) != nil {
					t.Errorf("%q is sent, but is not an object", l.text)
				}
			}
		}
		for l, err := range lines(strings.NewReader(input)) {
			if err != nil || mentions[l.number] != 1 {
				t.Errorf("line %d is dealt with %d times", l.number, mentions[l.number])
			}
		}
	})
}

// Headers that were copied from somewhere read the same once they have been printed.
func FuzzSavedHeaders(f *testing.F) {
	f.Add("POST /hooks HTTP/1.1\r\nwebhook-id: msg_1\r\nWebhook-Signature: v1,a:b= v1,c\r\n\r\n")
	f.Add("> :path: /\n> X-Empty:\n\tTwice: a\nTwice: b")
	f.Fuzz(func(t *testing.T, copied string) {
		header, err := parseHeaders(savedHeaders([]byte(copied)))
		if err != nil {
			return
		}
		printed := headerLines(flatten(header))
		again, err := parseHeaders(savedHeaders([]byte(printed)))
		if err != nil || len(again) != len(header) {
			t.Fatalf("%q is printed as %q, and read again as %q, %v", copied, printed, again, err)
		}
		for name, value := range flatten(header) {
			if got := again[name]; len(got) != 1 || got[0] != strings.TrimSpace(value) {
				t.Fatalf("%s was %q, and is read again as %q", name, value, got)
			}
		}
	})
}

// A time is the same for both kinds of flag, and a length of time lies on each one's side of now.
func FuzzMoment(f *testing.F) {
	for _, text := range []string{"90m", "7d", "106751d", "-1h", "2027-01-01", "2027-01-01T12:00:00+05:30"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var since moment
		var until deadline
		before := time.Now()
		if until.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := since.UnmarshalText([]byte(text)); err != nil || !since.Equal(until.Time) && (since.After(time.Now()) || until.Before(before)) {
			t.Fatalf("%q is from %v until %v (%v)", text, since, until, err)
		}
	})
}
