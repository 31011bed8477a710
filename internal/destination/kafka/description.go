package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/resource"
)

// Describe implements [destination.Kind].
func (Sender) Describe() destination.Description {
	return destination.Description{
		Title:   "Kafka",
		Summary: "Each event is written to your topic as a record, with its subject as the key.",
		Fields: []destination.Field{
			{
				Name: "brokers", Label: "Brokers", Required: true, Routes: true, Example: "broker.example.com:9093",
				Help: "Up to 10, each as host:port. The addresses that the cluster advertises must be reachable too.",
			},
			{Name: "topic", Label: "Topic", Required: true, Example: "events", Help: "It must already exist. " +
				destination.OrderHelp},
			{
				Name: "tls", Label: "Use TLS", Routes: true,
				Help: "On by default. It can be off only within a network that the operator has allowed.",
			},
			{
				Name: "ca_pem", Label: "Certificate authority", Multiline: true, Routes: true,
				Help: "In PEM. Needed only if the brokers' certificates are not from a public authority.",
			},
			{
				Name: "sasl_mechanism", Label: "SASL mechanism", Routes: true, Choices: slices.Sorted(maps.Keys(mechanisms)),
				Help: "Leave it out if the cluster asks for no password.",
			},
			{Name: "username", Label: "Username", Help: "The SASL user, or an API key's id."},
			{Name: "password", Label: "Password", Secret: true, Help: "That user's password, or the key's secret."},
		},
		Guide: []string{
			"A record's value is the body that a webhook would carry. Its headers hold hookline-id, hookline-type, " +
				"hookline-sequence and the signature. Verify the value with those headers as you would a request's.",
			"The key is the event's subject, and chooses the partition as it does for Kafka's own producer. Events without " +
				"a subject are spread over the partitions, so a consumer sees them in order only if the topic has one.",
			"A delivery succeeds once every replica that is in sync has the record. A record over the topic's " +
				"max.message.bytes fails at once. A retry can repeat a record, so deduplicate by hookline-id.",
		},
		Rights: rights,
		Place:  func(s resource.Destination) string { return s.Topic + " at " + strings.Join(s.Brokers, ", ") },
	}
}

func rights(s resource.Destination) destination.Rights {
	topic := "TOPIC"
	if topicName().MatchString(s.Topic) {
		topic = s.Topic
	}
	return destination.Rights{
		Explanation: "The user needs Write on the topic, which implies Describe, and nothing on the cluster.",
		Policy: fmt.Sprintf("kafka-acls.sh --bootstrap-server BROKER --add --allow-principal User:USER --operation Write --topic %s",
			topic),
	}
}
