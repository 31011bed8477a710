package servicebus

import (
	"cmp"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/resource"
)

// Describe implements [destination.Kind].
func (Sender) Describe() destination.Description {
	return destination.Description{
		Title:   "Azure Service Bus",
		Summary: "Each event is sent to your queue or topic as one message.",
		Fields: []destination.Field{
			{Name: "connection_string", Label: "Connection string", Required: true, Secret: true,
				Example: "Endpoint=sb://NAMESPACE.servicebus.windows.net/;SharedAccessKeyName=…;SharedAccessKey=…",
				Help:    "That of a shared access policy with the Send claim."},
			{Name: "queue", Label: "Queue", Example: "events",
				Help: "Give a queue or a topic, unless the connection string ends in an EntityPath. " +
					destination.OrderHelp},
			{Name: "topic", Label: "Topic", Help: "A topic to send to, in place of a queue."},
		},
		Guide: []string{
			"A message's body is the one that a webhook would carry, byte for byte. Its application properties are hookline-id, " +
				"hookline-type, hookline-sequence and the webhook's headers in lower case. Give them to a verifier as headers. " +
				"Its label is the event's type.",
			"The session id is the event's subject, or the subject's SHA-256 in hex if it has over 128 bytes, or hookline if there is " +
				"none. To receive each subject in order, enable sessions and the endpoint's ordering. " +
				"The message id is the same in every retry, so duplicate " +
				"detection drops repeats, and it changes when you send a delivery again.",
			"A message may have 256 KB, or 1 MB in the Premium tier. A larger one fails at once, and holds up no other. " +
				"A topic keeps a message only for the subscriptions that exist.",
		},
		Rights: rights,
		Place:  place,
	}
}

func rights(d resource.Destination) destination.Rights {
	kind, name := "queue", cmp.Or(d.Queue, d.Topic)
	if d.Topic != "" {
		kind = "topic"
	}
	if !entityPattern.MatchString(name) {
		name = "NAME"
	}
	return destination.Rights{
		Explanation: "Add a shared access policy with only the Send claim to this one " + kind + ", and give its connection string.",
		Policy: "az servicebus " + kind + " authorization-rule create --resource-group GROUP --namespace-name NAMESPACE \\\n" +
			"  --" + kind + "-name " + name + " --name hookline --rights Send",
	}
}

func place(d resource.Destination) string {
	c, err := parseConnection(d.ConnectionString)
	if err != nil {
		return cmp.Or(d.Queue, d.Topic)
	}
	return cmp.Or(d.Queue, d.Topic, c.entityPath) + " at " + c.namespace.Host
}
