package destinations

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookline/hookline/internal/testkit/kafkatest"
	"github.com/hookline/hookline/resource"
)

func newKafkaTopic(t *testing.T) place {
	cluster := kafkatest.StartSecure(t, kfake.SeedTopics(3, "events"))
	consumer := cluster.Client(t, kgo.ConsumeTopics("events"))
	settings := resource.Destination{
		Type: resource.DestinationKafka, Brokers: cluster.ListenAddrs(), Topic: "events", CAPEM: cluster.CAPEM,
		SASLMechanism: "SCRAM-SHA-256", Username: kafkatest.Username, Password: kafkatest.Password,
	}
	wrong := settings
	wrong.Password = "wrong-kafka-password"
	return place{
		endpoint: resource.EndpointInput{Destination: &settings},
		wrong:    &wrong,
		receive: func() (messages []message) {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			for _, record := range consumer.PollFetches(ctx).Records() {
				header := http.Header{}
				for _, h := range record.Headers {
					header.Add(h.Key, string(h.Value))
				}
				messages = append(messages, message{header, record.Value})
			}
			return messages
		},
	}
}
