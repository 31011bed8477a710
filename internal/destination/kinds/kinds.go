// Package kinds is the table of the kinds of destination.
package kinds

import (
	"maps"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/aws"
	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/destination/chat"
	"github.com/hookline/hookline/internal/destination/feed"
	"github.com/hookline/hookline/internal/destination/httppost"
	"github.com/hookline/hookline/internal/destination/kafka"
	"github.com/hookline/hookline/internal/destination/pubsub"
	"github.com/hookline/hookline/internal/destination/rabbitmq"
	"github.com/hookline/hookline/internal/destination/servicebus"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// New returns every kind. The caller must close the result, which also closes the client.
func New(client *egress.Client, awsIdentity config.AWS, brokerConnections *share.Pool) destination.Kinds {
	http := httppost.Sender{Client: client}
	brokers := brokerpool.New(client, brokerConnections)
	kinds := destination.Kinds{
		webhook.DestinationHTTP: http,
		webhook.DestinationFeed: feed.Kind{Kind: http},

		resource.DestinationSlack:   chat.Slack(client),
		resource.DestinationTeams:   chat.Teams(client),
		resource.DestinationDiscord: chat.Discord(client),

		resource.DestinationPubSub:     pubsub.New(client),
		resource.DestinationServiceBus: servicebus.Sender{Client: client},
		resource.DestinationKafka:      kafka.Sender{Client: client, Pool: brokers},
		resource.DestinationRabbitMQ:   rabbitmq.Sender{Client: client, Pool: brokers},
	}
	maps.Copy(kinds, aws.Kinds(client, awsIdentity))
	return kinds
}
