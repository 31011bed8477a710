package servicebus

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	batchType        = "application/vnd.microsoft.servicebus.json"
	propertiesHeader = "BrokerProperties"
	retryHeader      = "X-Ms-Retrypolicy"

	// maxMessageBytes is the Premium tier's limit over HTTP. The service says if its own is lower.
	maxMessageBytes = 1 << 20
	// maxBatchBytes leaves room for the service's own overhead within the other tiers' 256 KB.
	maxBatchBytes    = 192 << 10
	maxPropertyBytes = 32 << 10
	maxSessionID     = 128

	// defaultSession is for an event without a subject, since a queue with sessions refuses a message that has none.
	defaultSession = "hookline"
)

const tooLarge = "the message is over Service Bus's limit of 256 KB, or 1 MB in the Premium tier: leave out some of it with a transform"

// requestHeaders belong to the request, so a message that goes by itself cannot have properties of these names.
var requestHeaders = []string{"Authorization", "Date", propertiesHeader, retryHeader}

type brokerProperties struct {
	MessageID string `json:"MessageId"`
	SessionID string `json:"SessionId"`
	Label     string `json:"Label"`
}

type batchItem struct {
	Body             string
	BrokerProperties brokerProperties
	UserProperties   map[string]string
}

// encode returns a message as an item of a batch, or else why the service would refuse it.
// A batch holds its bodies as JSON strings, so one that is not text, or is large in that form, goes by itself.
func encode(m destination.Message) (rest.Item, webhook.Outcome) {
	if len(m.Body) > maxMessageBytes {
		return rest.Item{}, webhook.Outcome{Cause: webhook.CauseTooLarge, Message: tooLarge, Final: true}
	}
	broker := brokerProperties{MessageID: m.DeduplicationID, SessionID: sessionOf(m.Subject), Label: m.Type}
	properties := map[string]string{}
	for _, a := range m.Attributes() {
		if len(a.Name)+len(a.Value) > maxPropertyBytes {
			return rest.Item{}, refuseHeader(a.Name, "is over Service Bus's limit of 32 KB for a property")
		}
		properties[a.Name] = a.Value
	}
	if len(m.Body) <= maxBatchBytes && utf8.Valid(m.Body) {
		if encoded := jsonenc.Must(batchItem{string(m.Body), broker, properties}); len(encoded) <= maxBatchBytes {
			return rest.Item{Key: broker.SessionID, Encoded: encoded}, webhook.Outcome{}
		}
	}

	header := http.Header{}
	for name, value := range properties {
		switch {
		case slices.ContainsFunc(requestHeaders, func(taken string) bool { return strings.EqualFold(taken, name) }):
			return rest.Item{}, refuseHeader(name, "cannot be a property of a large or binary message in Service Bus")
		case name == "content-type" && strings.HasPrefix(strings.ToLower(value), batchType):
			header.Set(name, "application/octet-stream") // The service would unpack the body as a batch.
		case name == "content-type":
			header.Set(name, value)
		default:
			header[name] = []string{asciiJSON(value)} // The quotes mark it as a string.
		}
	}
	header[propertiesHeader] = []string{asciiJSON(broker)}
	return rest.Item{Key: broker.SessionID, Encoded: m.Body, Header: header}, webhook.Outcome{}
}

func refuseHeader(name, problem string) webhook.Outcome {
	return webhook.Outcome{Cause: webhook.CauseRejected, Refusal: true,
		Message: fmt.Sprintf("the header %s %s: use another profile", name, problem)}
}

func sessionOf(subject string) string {
	switch {
	case subject == "":
		return defaultSession
	case len(subject) > maxSessionID:
		return fmt.Sprintf("%x", sha256.Sum256([]byte(subject)))
	}
	return subject
}

// asciiJSON encodes a value for a header, in which other characters would be misread.
func asciiJSON(value any) string {
	var text strings.Builder
	for _, unit := range utf16.Encode([]rune(string(jsonenc.Must(value)))) {
		if unit <= '~' {
			text.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
