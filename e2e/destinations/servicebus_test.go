package destinations

import (
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit/servicebustest"
	"github.com/hookline/hookline/resource"
)

func newServiceBusQueue(t *testing.T) place {
	const wrongKey = "wrong-service-bus-key"
	server := servicebustest.Start()
	t.Cleanup(server.Close)
	settings := server.Queue("events")
	wrong := settings
	wrong.ConnectionString = strings.Replace(settings.ConnectionString, servicebustest.Key, wrongKey, 1)
	var seen int
	return place{
		endpoint: resource.EndpointInput{Destination: &settings},
		secrets:  []string{servicebustest.Key, wrongKey, "sig="},
		wrong:    &wrong,
		receive: func() (messages []message) {
			for _, m := range server.Messages("events")[seen:] {
				messages = append(messages, message{asHeader(m.UserProperties), []byte(m.Body)})
			}
			seen += len(messages)
			return messages
		},
	}
}
