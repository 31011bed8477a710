package destinations

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/destination/rabbitmq"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/rabbittest"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func newRabbitQueue(t *testing.T) place {
	broker := rabbittest.Start(t)
	channel := broker.Channel(t)
	queue := rabbittest.Queue(t, channel, nil)
	settings := resource.Destination{Type: resource.DestinationRabbitMQ, URL: broker.TLSURL, CAPEM: broker.CAPEM, RoutingKey: queue}
	wrong := settings
	wrong.URL = strings.Replace(settings.URL, rabbittest.Password, "wrong-rabbit-password", 1)
	return place{
		endpoint: resource.EndpointInput{Destination: &settings},
		secrets:  []string{rabbittest.Password, "wrong-rabbit-password"},
		wrong:    &wrong,
		receive:  func() []message { return drain(t, channel, queue) },
	}
}

func drain(t *testing.T, channel *amqp.Channel, queue string) (messages []message) {
	for {
		delivery, found, err := channel.Get(queue, true)
		if testkit.Check(t, err); !found {
			return messages
		}
		testkit.Equal(t, "the delivery mode", delivery.DeliveryMode, amqp.Persistent)
		header := http.Header{}
		for name, value := range delivery.Headers {
			header.Add(name, value.(string))
		}
		messages = append(messages, message{header, delivery.Body})
	}
}

// newRabbitSender bypasses the lanes, so that a test decides what goes together.
// Its tests are here and not beside the package, to share the broker.
func newRabbitSender(t *testing.T) func(resource.Destination, ...destination.Message) []webhook.Cause {
	client := testkit.Must(egress.New(egress.Options{Allow: []netip.Prefix{netip.MustParsePrefix(loopback[0])}}))(t)
	t.Cleanup(client.Close)
	sender := rabbitmq.Sender{Client: client, Pool: brokerpool.New(client, share.New(&clock.Clock{}).Pool("connections", 100, 0))}
	t.Cleanup(sender.Close)
	return func(settings resource.Destination, messages ...destination.Message) []webhook.Cause {
		outcomes := sender.SendBulk(t.Context(), destination.Target{Settings: settings}, messages)
		return webhook.Map(outcomes, func(o webhook.Outcome) webhook.Cause {
			testkit.Equal(t, o.Message+": it is final", o.Final, o.Cause == webhook.CauseTooLarge)
			return o.Cause
		})
	}
}

func rabbitMessage(id, eventType string, size int) destination.Message {
	return destination.Message{ID: id, Type: eventType, Header: http.Header{}, Body: make([]byte, size), Timeout: testkit.Patience}
}

func TestRabbitMQFailsOnlyTheMessagesAtFault(t *testing.T) {
	t.Parallel()
	broker, send := rabbittest.Start(t), newRabbitSender(t)
	channel := broker.Channel(t)
	queue := rabbittest.Queue(t, channel, nil)
	full := rabbittest.Queue(t, channel, amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
	longHeader := rabbitMessage("f", queue, 1)
	longHeader.Header.Set("Long", strings.Repeat("x", 200<<10))

	// Each message's type is its routing key.
	causes := send(resource.Destination{URL: broker.URL},
		rabbitMessage("a", queue, 100), rabbitMessage("b", "nowhere", 100), rabbitMessage("c", queue, 100),
		rabbitMessage("d", queue, rabbittest.MaxMessageSize+1), rabbitMessage("e", full, 100), longHeader,
		rabbitMessage("g", queue, rabbittest.MaxMessageSize), rabbitMessage("h", "nowhere", rabbittest.MaxMessageSize))
	testkit.Equal(t, "causes", causes, []webhook.Cause{"", "unroutable", "", "too_large", "unavailable", "too_large", "", "unroutable"})
	ids := webhook.Map(drain(t, channel, queue), func(m message) string { return m.header.Get(destination.AttributeID) })
	testkit.Equal(t, "messages in the queue", ids, []string{"a", "c", "g"})
}

func TestRabbitMQNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	broker, send := rabbittest.Start(t), newRabbitSender(t)
	for name, c := range map[string]struct {
		settings resource.Destination
		want     webhook.Cause
	}{
		"no such exchange":      {resource.Destination{URL: broker.URL, Exchange: "missing"}, webhook.CauseNotFound},
		"no right to write":     {resource.Destination{URL: strings.Replace(broker.URL, "hookline", rabbittest.Reader, 1)}, webhook.CauseDenied},
		"no such virtual host":  {resource.Destination{URL: broker.URL + "missing"}, webhook.CauseDenied},
		"an unknown authority":  {resource.Destination{URL: broker.TLSURL}, webhook.CauseTLS},
		"TLS's port without it": {resource.Destination{URL: strings.Replace(broker.TLSURL, "amqps", "amqp", 1)}, webhook.CauseNetwork},
	} {
		m := rabbitMessage("a", "order.paid", 1)
		testkit.Equal(t, name, send(c.settings, m, m), []webhook.Cause{c.want, c.want})
	}
}

// An alarm blocks every publisher, so this test runs alone.
func TestRabbitMQReportsAnAlarm(t *testing.T) {
	broker, send := rabbittest.Start(t), newRabbitSender(t)
	settings := resource.Destination{URL: broker.URL, RoutingKey: rabbittest.Queue(t, broker.Channel(t), nil)}
	m := rabbitMessage("a", "order.paid", 1)
	testkit.Equal(t, "before the alarm", send(settings, m)[0], "")

	broker.Control(t, "set_vm_memory_high_watermark", "0")
	hasty := m
	hasty.Timeout = 200 * time.Millisecond
	testkit.Eventually(t, "the broker blocks", func() bool { return send(settings, hasty)[0] == webhook.CauseThrottled })
	broker.Control(t, "set_vm_memory_high_watermark", "0.9")
	testkit.Eventually(t, "the broker takes messages again", func() bool { return send(settings, m)[0] == "" })
}
