package pubsub

import (
	"fmt"
	"strings"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

// These are the service's limits on a message. That on an ordering key is above Hookline's on a subject.
const (
	maxData           = 10_000_000
	maxAttributes     = 100
	maxAttributeName  = 256
	maxAttributeValue = 1024
	reservedPrefix    = "goog"
)

const tooLarge = "the message is over Pub/Sub's limit of 10 MB for a request: leave out some of it with a transform"

type message struct {
	Data        []byte            `json:"data"`
	Attributes  map[string]string `json:"attributes"`
	OrderingKey string            `json:"orderingKey,omitempty"`
}

// encode returns a message as JSON, or else why the service would refuse it.
func encode(m destination.Message) ([]byte, webhook.Outcome) {
	if len(m.Body) > maxData {
		return nil, webhook.Outcome{Cause: webhook.CauseTooLarge, Message: tooLarge, Final: true}
	}
	attributes := map[string]string{}
	for _, a := range m.Attributes() {
		attributes[a.Name] = a.Value
		var problem string
		switch {
		case len(attributes) > maxAttributes:
			problem = fmt.Sprintf("takes at most %d attributes", maxAttributes)
		case len(a.Name) > maxAttributeName || strings.HasPrefix(a.Name, reservedPrefix):
			problem = fmt.Sprintf("takes no name that has over %d bytes or begins with %q", maxAttributeName, reservedPrefix)
		case len(a.Value) > maxAttributeValue:
			problem = fmt.Sprintf("takes no value of over %d bytes", maxAttributeValue)
		default:
			continue
		}
		// This is not final, since signatures become shorter when a rotation ends.
		return nil, webhook.Outcome{Cause: webhook.CauseRejected, Refusal: true,
			Message: fmt.Sprintf("the header %s cannot be an attribute, since Pub/Sub %s: use another profile", a.Name, problem)}
	}
	return jsonenc.Must(message{m.Body, attributes, m.Subject}), webhook.Outcome{}
}
