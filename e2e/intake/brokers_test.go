package intake

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/awstest"
	"github.com/hookline/hookline/internal/testkit/kafkatest"
	"github.com/hookline/hookline/internal/testkit/rabbittest"
)

// broker is a new topic or queue, which the intake "orders" reads.
type broker struct {
	config testkit.Option
	// send gives each message an id of the broker's. In Kafka, one key's messages share a partition.
	send func(key string, bodies ...string)
	// acknowledged reports whether the broker has nothing left to deliver.
	acknowledged func() bool
	// While losingAcks is set, no acknowledgement reaches the broker.
	losingAcks *atomic.Bool
}

func configOf(format string, args ...any) testkit.Option {
	return testkit.YAML("intakes: {orders: {" + fmt.Sprintf(format, args...) + "}}")
}

const (
	topic      = "events"
	partitions = 4
)

func newKafka(t *testing.T) broker {
	return kafkaAt(t, kafkatest.Start(t, kfake.SeedTopics(partitions, topic)))
}

func kafkaAt(t *testing.T, cluster *kafkatest.Cluster) broker {
	client := cluster.Client(t)
	b := broker{losingAcks: &atomic.Bool{}}
	b.config = configOf("type: kafka, topic: %s, tls: false, brokers: %q", topic, strings.Join(cluster.ListenAddrs(), ","))
	cluster.ControlKey(int16(kmsg.OffsetCommit), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		return request.ResponseKind(), nil, b.losingAcks.Load()
	})
	var sent int64
	b.send = func(key string, bodies ...string) {
		var records []*kgo.Record
		for _, body := range bodies {
			records = append(records, &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte(body)})
		}
		testkit.Check(t, client.ProduceSync(t.Context(), records...).FirstErr())
		sent += int64(len(records))
	}
	b.acknowledged = func() bool {
		request := kmsg.NewPtrOffsetFetchRequest()
		request.Group = "hookline"
		var committed int64
		for _, topic := range testkit.Must(request.RequestWith(t.Context(), client))(t).Topics {
			for _, p := range topic.Partitions {
				committed += max(p.Offset, 0)
			}
		}
		return committed == sent
	}
	return b
}

func newRabbit(t *testing.T) broker {
	rabbit := rabbittest.Start(t)
	channel := rabbit.Channel(t)
	queue := rabbittest.Queue(t, channel, nil)
	b := broker{losingAcks: &atomic.Bool{}}
	address := newLink(t, rabbit.Address, func() tap {
		return func(_ []byte, toServer bool) verdict { return discardIf(toServer && b.losingAcks.Load()) }
	})
	b.config = configOf("type: rabbitmq, queue: %s, url: %q", queue, strings.Replace(rabbit.URL, rabbit.Address, address, 1))
	var sent int
	b.send = func(_ string, bodies ...string) {
		for _, body := range bodies {
			sent++
			testkit.Check(t, channel.Publish("", queue, false, false, amqp.Publishing{MessageId: fmt.Sprint(sent), Body: []byte(body)}))
		}
	}
	b.acknowledged = func() bool {
		state := testkit.Must(channel.QueueDeclarePassive(queue, true, false, false, false, nil))(t)
		return state.Messages == 0 // This leaves out those that a consumer holds.
	}
	return b
}

func newSQS(t *testing.T) broker {
	moto := awstest.Moto(t)
	queue := moto.NewQueue(t, map[string]string{"VisibilityTimeout": "2"})
	b := broker{losingAcks: &atomic.Bool{}}
	proxy := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(moto.URL))(t))
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.losingAcks.Load() && r.Header.Get("X-Amz-Target") == "AmazonSQS.DeleteMessageBatch" {
			fmt.Fprint(w, `{"Successful":[{"Id":"0"},{"Id":"1"},{"Id":"2"},{"Id":"3"},{"Id":"4"},`+
				`{"Id":"5"},{"Id":"6"},{"Id":"7"},{"Id":"8"},{"Id":"9"}]}`)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	b.config = configOf("type: sqs, queue_url: %q, endpoint: %q, region: %s, access_key_id: %s, secret_access_key: %q",
		queue.URL, front.URL, awstest.Region, awstest.AccessKeyID, awstest.SecretAccessKey)
	b.send = func(_ string, bodies ...string) {
		for some := range slices.Chunk(bodies, awsapi.MaxQueueBatch) {
			var messages []awsapi.OutgoingMessage
			for _, body := range some {
				messages = append(messages, awsapi.OutgoingMessage{Body: body})
			}
			for _, err := range testkit.Must(queue.Send(t.Context(), messages))(t) {
				testkit.Check(t, err)
			}
		}
	}
	b.acknowledged = func() bool {
		var output struct{ Attributes map[string]string }
		moto.Call(t, awsapi.SQS, "GetQueueAttributes", map[string]any{"QueueUrl": queue.URL, "AttributeNames": []string{"All"}}, &output)
		return output.Attributes["ApproximateNumberOfMessages"] == "0" && output.Attributes["ApproximateNumberOfMessagesNotVisible"] == "0"
	}
	return b
}
