package destinations

import (
	"net/http"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/chattest"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// cases makes a new, empty place of each kind, or skips the test for want of its service.
// A name is a kind's, and may have a variant after a hyphen.
var cases = map[string]func(*testing.T) place{
	webhook.DestinationHTTP:      newWebhook,
	resource.DestinationKafka:    newKafkaTopic,
	resource.DestinationRabbitMQ: newRabbitQueue,

	resource.DestinationSlack:   chatCase(resource.DestinationSlack, chattest.Slack),
	resource.DestinationTeams:   chatCase(resource.DestinationTeams, chattest.Teams),
	resource.DestinationDiscord: chatCase(resource.DestinationDiscord, chattest.Discord),

	resource.DestinationSQS:           newSQSQueue,
	resource.DestinationSQS + "-fifo": newFIFOQueue,
	resource.DestinationS3:            newS3Bucket,
	resource.DestinationKinesis:       newKinesisStream,
	resource.DestinationEventBridge:   newEventBus,

	resource.DestinationPubSub:     newPubSubTopic,
	resource.DestinationServiceBus: newServiceBusQueue,
}

// place is a queue, a topic, a bucket or a channel on loopback.
type place struct {
	// endpoint has only what leads to the place.
	endpoint resource.EndpointInput
	// secrets must never be shown. They are the parts of secret fields, such as a URL's password; whole fields are known.
	secrets []string
	// wrong, if the service checks credentials, has some that it refuses.
	wrong *resource.Destination
	// receive returns the messages that have arrived since its last call, in the service's order. It may wait a moment.
	receive func() []message
}

// message is what a consumer gets, with its attributes as a request's headers.
type message struct {
	header http.Header
	body   []byte
}

func newWebhook(t *testing.T) place {
	const token = "webhook-token-for-tests"
	receiver := testkit.NewReceiver(t)
	var seen int
	return place{
		endpoint: resource.EndpointInput{URL: &receiver.URL, Headers: map[string]string{"X-Token": token}},
		secrets:  []string{token},
		receive: func() (messages []message) {
			for _, request := range receiver.Requests()[seen:] {
				messages = append(messages, message{request.Header, request.Body})
			}
			seen += len(messages)
			return messages
		},
	}
}
