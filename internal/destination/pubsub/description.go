package pubsub

import (
	"cmp"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/resource"
)

// Describe implements [destination.Kind].
func (*Sender) Describe() destination.Description {
	return destination.Description{
		Title:   "Google Cloud Pub/Sub",
		Summary: "Each event is published to your topic as one message.",
		Fields: []destination.Field{
			{Name: "topic", Label: "Topic", Required: true, Example: "projects/my-project/topics/events",
				Help: "The topic's name. Its id is enough if it is in the service account's project. " +
					destination.OrderHelp},
			{Name: "service_account_key", Label: "Service account key", Required: true, Secret: true, Multiline: true,
				Help: "The contents of the JSON key file, as they are or in base64."},
			{Name: "endpoint", Label: "Endpoint", Routes: true, Example: "https://europe-west1-pubsub.googleapis.com",
				Help: "Leave it empty for the global one. Pub/Sub keeps order only within a region, so name one if order matters."},
		},
		Guide: []string{
			"A message's data is the body that a webhook would carry, byte for byte. Its attributes are hookline-id, " +
				"hookline-type, hookline-sequence and the webhook's headers in lower case. Give them to a verifier as headers.",
			"The event's subject is the ordering key, which has effect on a subscription with message ordering. Pub/Sub does not " +
				"drop repeats, and gives each a new message id, so deduplicate by hookline-id.",
			"A request may have 10 MB, and the data is a third larger in it. A larger message fails at once, and holds up no other. " +
				"Pub/Sub keeps a message only for the subscriptions that exist, unless the topic has message retention.",
		},
		Rights: rights,
		Place:  func(d resource.Destination) string { return d.Topic },
	}
}

func rights(d resource.Destination) destination.Rights {
	project, topic, _ := parseTopic(d.Topic) // An empty form gets placeholders.
	return destination.Rights{
		Explanation: "Create a service account with no role in the project, and let it publish to this one topic.",
		Policy: "gcloud pubsub topics add-iam-policy-binding " + cmp.Or(topic, "TOPIC") + " --project=" + cmp.Or(project, "PROJECT") +
			" \\\n  --member=serviceAccount:EMAIL --role=roles/pubsub.publisher",
	}
}
