package micro

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/awstest"
	"github.com/hookline/hookline/internal/testkit/kafkatest"
	"github.com/hookline/hookline/internal/testkit/rabbittest"
)

const intakeWorkspaces, httpPublishers = 100, 128

// BenchmarkIntake times 1 KiB events from the first publish, or from the start of a server that finds them
// waiting in a broker, until each is delivered. Every message has the broker's id, so repeats are looked for.
func BenchmarkIntake(b *testing.B) {
	data := `{"text":"` + testkit.RandomText(1013) + `"}`
	message := func(n int) []byte {
		return fmt.Appendf(nil, `{"workspace":"%d","type":"e","data":%s}`, n%intakeWorkspaces, data)
	}
	testkit.BenchEngines(b, func(b *testing.B, newStorage func(testing.TB) *testkit.Storage) {
		b.Run("http", func(b *testing.B) {
			timeDeliveries(b, newStorage(b), func(p *testkit.Process) { publishSingly(b, p, `{"type":"e","data":`+data+`}`) })
		})
		for _, broker := range []struct {
			name string
			fill func(*testing.B, func(int) []byte) string
		}{{"kafka", fillKafka}, {"rabbitmq", fillRabbit}, {"sqs", fillSQS}} {
			b.Run(broker.name, func(b *testing.B) {
				config := testkit.YAML("intakes: {bench: {" + broker.fill(b, message) + "}}")
				timeDeliveries(b, newStorage(b), func(*testkit.Process) {}, config)
			})
		}
	})
}

// timeDeliveries prepares the workspaces, and starts the server again with some options.
func timeDeliveries(b *testing.B, db *testkit.Storage, publish func(*testkit.Process), options ...testkit.Option) {
	var received atomic.Int64
	done := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if received.Add(1) == int64(b.N) {
			close(done)
		}
	}))
	defer receiver.Close()
	s := db.Start()
	for n := range intakeWorkspaces {
		s.Workspace(fmt.Sprint(n), "")
		s.Endpoint(fmt.Sprint(n), receiver.URL)
	}
	s.Stop()
	p := db.StartProcess(options...)
	b.ResetTimer()
	publish(p)
	select {
	case <-done:
	case <-time.After(5 * time.Minute):
		b.Fatalf("%d of %d events arrived", received.Load(), b.N)
	}
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
	testkit.Equal(b, "events", db.Count("events"), b.N)
	p.Kill()
}

func publishSingly(b *testing.B, p *testkit.Process, body string) {
	var next atomic.Int64
	var publishers errgroup.Group
	for range httpPublishers {
		publishers.Go(func() error {
			for n := next.Add(1); n <= int64(b.N); n = next.Add(1) {
				path := fmt.Sprintf("/v1/workspaces/%d/events", n%intakeWorkspaces)
				response, err := p.TryCall(http.MethodPost, path, strings.NewReader(body))
				if err != nil || response.Status != http.StatusAccepted {
					return fmt.Errorf("publish: %d %s %w", response.Status, response.Body, err)
				}
			}
			return nil
		})
	}
	testkit.Check(b, publishers.Wait())
}

func fillKafka(b *testing.B, message func(int) []byte) (settings string) {
	cluster := kafkatest.Start(b, kfake.SeedTopics(4, "events"))
	records := make([]*kgo.Record, b.N)
	for n := range records {
		records[n] = &kgo.Record{Topic: "events", Key: fmt.Append(nil, n%intakeWorkspaces), Value: message(n)}
	}
	testkit.Check(b, cluster.Client(b).ProduceSync(b.Context(), records...).FirstErr())
	return fmt.Sprintf("type: kafka, topic: events, tls: false, brokers: %q", cluster.ListenAddrs()[0])
}

func fillRabbit(b *testing.B, message func(int) []byte) (settings string) {
	rabbit := rabbittest.Start(b)
	channel := rabbit.Channel(b)
	queue := rabbittest.Queue(b, channel, nil)
	for n := range b.N {
		publishing := amqp.Publishing{MessageId: fmt.Sprint(n), DeliveryMode: amqp.Persistent, Body: message(n)}
		testkit.Check(b, channel.Publish("", queue, false, false, publishing))
	}
	testkit.Eventually(b, "the queue is full", func() bool {
		return testkit.Must(channel.QueueDeclarePassive(queue, true, false, false, false, nil))(b).Messages == b.N
	})
	return fmt.Sprintf("type: rabbitmq, queue: %s, url: %q", queue, rabbit.URL)
}

func fillSQS(b *testing.B, message func(int) []byte) (settings string) {
	queue := awstest.StartStub(b, b.N, message).Queue()
	return fmt.Sprintf("type: sqs, queue_url: %q, endpoint: %q, region: %s, access_key_id: %s, secret_access_key: %q",
		queue.QueueURL, queue.Endpoint, queue.Region, queue.AccessKeyID, queue.SecretAccessKey)
}
