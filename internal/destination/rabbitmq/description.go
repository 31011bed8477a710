package rabbitmq

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/resource"
)

// defaultExchange is what permissions call the exchange that has no name.
const defaultExchange = "amq.default"

// Describe implements [destination.Kind].
func (Sender) Describe() destination.Description {
	return destination.Description{
		Title:   "RabbitMQ",
		Summary: "Each event is published to your exchange as a persistent message.",
		Fields: []destination.Field{
			{
				Name: "url", Label: "Broker URL", Required: true, Secret: true, Routes: true,
				Help: "With the user, the password and the virtual host. " +
					"amqp:// works only within a network that the operator has allowed.",
				Example: "amqps://user:password@rabbit.example.com/vhost",
			},
			{
				Name: "exchange", Label: "Exchange", Example: "events",
				Help: "Leave it empty for the default exchange, which takes the routing key as a queue's name.",
			},
			{Name: "routing_key", Label: "Routing key", Help: "Leave it empty to use each event's type."},
			{
				Name: "ca_pem", Label: "Certificate authority", Multiline: true, Routes: true,
				Help: "In PEM. Needed only if the broker's certificate is not from a public authority.",
			},
		},
		Guide: []string{
			"A message's body is the one that a webhook would carry. Its message_id and type properties are set, and its " +
				"headers hold hookline-id, hookline-type, hookline-sequence and the signature. Verify the body with those " +
				"headers as you would a request's.",
			"A delivery succeeds once the broker has confirmed it. A message that reaches no queue is a failure, and is retried. " +
				"The exchange, the queues and their bindings must already exist. Make the queues durable, or a restart of " +
				"the broker loses what is in them.",
			"A message over the broker's max_message_size fails at once. A retry can repeat a message, so deduplicate by message_id.",
		},
		Rights: rights,
		Place:  place,
	}
}

func rights(settings resource.Destination) destination.Rights {
	b, _ := parseURL(settings.URL) // A form may not have one yet.
	exchange := "^" + regexp.QuoteMeta(cmp.Or(settings.Exchange, defaultExchange)) + "$"
	return destination.Rights{
		Explanation: "The user needs the write permission on the exchange, and neither configure nor read.",
		Policy: fmt.Sprintf("rabbitmqctl set_permissions -p %s USER '^$' %s '^$'",
			shellQuote(cmp.Or(b.virtualHost, "VHOST")), shellQuote(exchange)),
	}
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func place(settings resource.Destination) string {
	exchange := cmp.Or(settings.Exchange, defaultExchange)
	b, err := parseURL(settings.URL)
	if err != nil {
		return exchange
	}
	return exchange + " at " + b.address.Host
}
