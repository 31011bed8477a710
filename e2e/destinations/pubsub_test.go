package destinations

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit/pubsubtest"
	"github.com/hookline/hookline/resource"
)

func newPubSubTopic(t *testing.T) place {
	server := pubsubtest.Start()
	t.Cleanup(server.Close)
	settings := server.Topic("events")
	wrong := settings
	wrong.ServiceAccountKey = strings.Replace(settings.ServiceAccountKey, "hookline@", "deleted@", 1)
	lineOfKey := strings.Split(settings.ServiceAccountKey, `\n`)[10]
	var seen int
	return place{
		endpoint: resource.EndpointInput{Destination: &settings},
		secrets:  []string{lineOfKey, "ya29."}, // Every token begins so.
		wrong:    &wrong,
		receive: func() (messages []message) {
			for _, m := range server.Messages("events")[seen:] {
				messages = append(messages, message{asHeader(m.Attributes), m.Data})
			}
			seen += len(messages)
			return messages
		},
	}
}

func asHeader(attributes map[string]string) http.Header {
	header := http.Header{}
	for name, value := range attributes {
		header.Set(name, value)
	}
	return header
}
