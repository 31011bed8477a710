package kafka

import (
	"context"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/resource"
)

const (
	// maxResponse has room to describe a topic of several thousand partitions.
	maxResponse = 256 << 10
	// dialTimeout leaves an attempt time to ask another broker.
	dialTimeout = 5 * time.Second
)

// client writes to one topic.
//
// It uses the library's connections and not its producer. That retries by itself, mixes concurrent attempts in one
// batch, and fails every record that waits behind a refused one, so it cannot say which record was at fault.
type client struct {
	kafka  *kgo.Client
	topic  string
	logins loginWatch

	layout    atomic.Pointer[layout]
	lookingUp chan struct{} // a lock for which a context can give up waiting
}

// Options returns what any client needs to reach a cluster and log in. It gives dial an [egress.BrokerURL].
func Options(s resource.Destination, dial func(context.Context, *url.URL) (net.Conn, error)) []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(s.Brokers...),
		kgo.ClientID("hookline"),
		kgo.Dialer(func(ctx context.Context, _, address string) (net.Conn, error) {
			broker, err := egress.BrokerURL(address, usesTLS(s))
			if err != nil {
				return nil, err
			}
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			return dial(ctx, broker)
		}),
		kgo.DisableClientMetrics(),
	}
	if mechanism, ok := mechanisms[s.SASLMechanism]; ok {
		options = append(options, kgo.SASL(mechanism(s.Username, s.Password)))
	}
	return options
}

// newClient makes no connection yet.
func newClient(dialer brokerpool.Dialer, s resource.Destination) (*client, error) {
	c := &client{topic: s.Topic, lookingUp: make(chan struct{}, 1)}
	options := append(Options(s, dialer.Dial),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RequestRetries(0),
		kgo.BrokerMaxReadBytes(maxResponse),
		kgo.FetchMaxBytes(maxResponse), // Nothing is fetched, but the library requires this to be no larger.
	)
	if s.SASLMechanism != "" {
		options = append(options, kgo.WithHooks(&c.logins))
	}
	var err error
	c.kafka, err = kgo.NewClient(options...)
	return c, err
}

// Broken is false, because the library replaces a connection that breaks.
func (*client) Broken() bool { return false }

// Close implements [brokerpool.Client].
func (c *client) Close() { c.kafka.Close() }
