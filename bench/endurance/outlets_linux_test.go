package endurance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/kafkatest"
	"github.com/hookline/hookline/resource"
)

// account is told of each delivery that reaches one endpoint's receiver.
type account interface {
	Enter(arrival testkit.Arrival, taken bool)
}

// discard is an account that keeps nothing.
type discard struct{}

func (discard) Enter(testkit.Arrival, bool) {}

// customer is who gets one endpoint's deliveries.
type customer struct {
	workspace string
	account   account
	reception testkit.Reception
}

// outlet is a way for deliveries to leave. It starts a receiver, and returns the settings that lead to it.
type outlet func(*testing.B, customer) resource.EndpointInput

var outlets = []outlet{plainHTTP, batchedHTTP, transformedHTTP, bucket, kafkaTopic}

// open makes an endpoint, and returns its id.
func (o outlet) open(b *testing.B, p *testkit.Process, c customer) string {
	in := o(b, c)
	in.EventTypes = []string{testkit.LedgerType} // A wildcard would bring warnings about other endpoints too.
	return p.EndpointWith(c.workspace, in).ID
}

func plainHTTP(b *testing.B, c customer) resource.EndpointInput {
	return resource.EndpointInput{URL: new(serve(b, c, alone))}
}

func batchedHTTP(b *testing.B, c customer) resource.EndpointInput {
	return resource.EndpointInput{
		URL:      new(serve(b, c, entries)),
		Batch:    &resource.EndpointBatch{MaxEvents: 100},
		Ordering: new(resource.OrderEndpoint),
	}
}

func transformedHTTP(b *testing.B, c customer) resource.EndpointInput {
	reshaped := func(header http.Header, body []byte) ([]testkit.Arrival, error) {
		if !bytes.HasPrefix(body, []byte(`{"data":`)) {
			return nil, errors.New("the body was not transformed")
		}
		return alone(header, body)
	}
	return resource.EndpointInput{
		URL:       new(serve(b, c, reshaped)),
		Transform: new(fmt.Sprintf(`{"data": data, "kind": "reshaped " + event_type, "tenantId": %q}`, c.workspace)),
	}
}

// bucket takes objects as S3 does, and checks no signature.
func bucket(b *testing.B, c customer) resource.EndpointInput {
	reception := c.reception
	c.reception = func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("ETag", `"stored"`)
		return reception(w, r)
	}
	return resource.EndpointInput{
		Destination: &resource.Destination{Type: resource.DestinationS3, Endpoint: serve(b, c, entries),
			Bucket: "events", Region: "us-east-1", AccessKeyID: "key", SecretAccessKey: "aws-secret-for-tests"},
		Batch: &resource.EndpointBatch{MaxEvents: 500, MaxWait: 1},
	}
}

// kafkaTopic is always healthy, whatever the reception.
func kafkaTopic(b *testing.B, c customer) resource.EndpointInput {
	brokers := kafkatest.Start(b, kfake.SeedTopics(3, "events"))
	consumer := brokers.Client(b, kgo.ConsumeTopics("events"))
	var consuming sync.WaitGroup
	b.Cleanup(consuming.Wait)
	consuming.Go(func() {
		for b.Context().Err() == nil {
			consumer.PollFetches(b.Context()).EachRecord(func(record *kgo.Record) {
				arrival := testkit.Arrival{Body: record.Value}
				for _, header := range record.Headers {
					if header.Key == destination.AttributeID {
						arrival.ID = string(header.Value)
					}
				}
				c.account.Enter(arrival, true)
			})
		}
	})
	return resource.EndpointInput{Destination: &resource.Destination{
		Type: resource.DestinationKafka, Brokers: brokers.ListenAddrs(), Topic: "events", TLS: new(false),
	}}
}

// unpacker returns the deliveries in a request.
type unpacker func(header http.Header, body []byte) ([]testkit.Arrival, error)

func alone(header http.Header, body []byte) ([]testkit.Arrival, error) {
	sequence, err := strconv.Atoi(header.Get(sequenceHeader))
	return []testkit.Arrival{{ID: header.Get("Webhook-Id"), Sequence: sequence, Body: body}}, err
}

func entries(_ http.Header, body []byte) ([]testkit.Arrival, error) {
	var batch struct{ Events []testkit.Arrival }
	err := json.Unmarshal(body, &batch)
	return batch.Events, err
}

// serve starts a receiver, and returns its URL.
func serve(b *testing.B, c customer, unpack unpacker) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil { // The sender died part way.
			return
		}
		arrivals, err := unpack(r.Header, body)
		if err != nil {
			b.Errorf("%v, in %.200s", err, body)
		}
		taken := c.reception(w, r)
		for _, arrival := range arrivals {
			c.account.Enter(arrival, taken)
		}
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// sometimesLater schedules a tenth of the events for one to three seconds from now, and leaves the rest unscheduled.
func sometimesLater() (due time.Time) {
	if rand.N(10) == 0 {
		due = time.Now().Add(time.Second + rand.N(2*time.Second)).Truncate(time.Millisecond)
	}
	return due
}
