package aws

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/profile"
)

const (
	// attributeEncoding is "base64" on a body that could not travel as text.
	attributeEncoding = "hookline-encoding"
	// noSubject is the key of the events that have no subject, which keeps them in order too.
	noSubject = "hookline"
)

// isText reports whether s holds only the characters of XML, which are all that SQS takes.
func isText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// asText returns a body as text, and its attributes with any that says how it was encoded.
func asText(body []byte, attributes []destination.Attribute) (string, []destination.Attribute) {
	// A provider's forwarded header must not pass for ours.
	attributes = slices.DeleteFunc(attributes, func(a destination.Attribute) bool { return a.Name == attributeEncoding })
	if text := string(body); text != "" && isText(text) {
		return text, attributes
	}
	// SQS takes no empty body, and decoders of base64 skip a line break.
	encoded := cmp.Or(base64.StdEncoding.EncodeToString(body), "\n")
	return encoded, slices.Insert(attributes, 0, destination.Attribute{Name: attributeEncoding, Value: "base64"})
}

// byImportance returns a message's attributes with those that identify and verify it first, for where few fit.
func byImportance(m destination.Message, p *profile.Profile) []destination.Attribute {
	var own, forwarded []destination.Attribute
	for _, a := range m.Attributes() {
		switch {
		case a.Name == destination.AttributeID, a.Name == destination.AttributeType, a.Name == destination.AttributeSequence,
			p.ReservesHeader(a.Name):
			own = append(own, a)
		default:
			forwarded = append(forwarded, a)
		}
	}
	return append(own, forwarded...)
}

func toMap(attributes []destination.Attribute) map[string]string {
	values := make(map[string]string, len(attributes))
	for _, a := range attributes {
		values[a.Name] = a.Value
	}
	return values
}

// groupKey returns a subject as a key of the service's, or its hash if the service would refuse it.
func groupKey(subject string, valid *regexp.Regexp) string {
	if subject == "" || valid.MatchString(subject) {
		return cmp.Or(subject, noSubject)
	}
	sum := sha256.Sum256([]byte(subject))
	return hex.EncodeToString(sum[:])
}

const envelopeGuide = `It is a JSON object. Its "body" is a string that holds, byte for byte, the body that a webhook would carry. ` +
	`Its "attributes" hold hookline-id, hookline-type, hookline-sequence and the webhook's headers, with names in lower case, ` +
	`and its "subject" is the event's, if it has one. To verify it, give the body and the attributes to any verifier. ` +
	`If the attribute hookline-encoding is base64, the body was not text: decode it first.`

// envelope wraps a message for a service that has no attributes. The body is a string and not nested JSON,
// so that its bytes, and with them its signature, survive whatever parses the envelope and writes it again.
func envelope(m destination.Message) []byte {
	body, attributes := asText(m.Body, m.Attributes())
	return jsonenc.Must(struct {
		Attributes map[string]string `json:"attributes"`
		Subject    string            `json:"subject,omitempty"`
		Body       string            `json:"body"`
	}{toMap(attributes), m.Subject, body})
}
