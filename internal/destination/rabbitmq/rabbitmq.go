// Package rabbitmq is the destination that publishes each message to a RabbitMQ exchange.
package rabbitmq

import (
	"context"
	"slices"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	bulkSize = 100
	// maxName is the length of the protocol's short strings, which hold names and routing keys.
	maxName = 255
)

// Sender implements [destination.BulkSender].
type Sender struct {
	Client *egress.Client
	Pool   *brokerpool.Pool
}

// Check reports why the target's URL, names or authority cannot be used.
func (Sender) Check(t destination.Target) error {
	if _, err := parseURL(t.Settings.URL); err != nil {
		return err
	}
	if err := webhook.CheckLine("exchange", t.Settings.Exchange, maxName); err != nil {
		return err
	}
	if err := webhook.CheckLine("routing_key", t.Settings.RoutingKey, maxName); err != nil {
		return err
	}
	if err := egress.CheckCA(t.Settings.CAPEM); err != nil {
		return webhook.Invalid("ca_pem", "%v", err)
	}
	return nil
}

// Guard checks the broker's address against the address guard.
func (s Sender) Guard(ctx context.Context, t destination.Target) error {
	if t.Settings.URL == "" {
		return nil
	}
	b, err := parseURL(t.Settings.URL)
	if err != nil {
		return err
	}
	if err := s.Client.Check(ctx, b.address, t.Policy); err != nil {
		return webhook.Invalid("url", "%v", err)
	}
	return nil
}

// Send publishes one message.
func (s Sender) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	return s.SendBulk(ctx, t, []destination.Message{m})[0]
}

// BulkSize is how many messages may await their confirms on one channel.
func (Sender) BulkSize() int { return bulkSize }

// SendBulk publishes the messages in order, and waits until the broker has confirmed each.
func (s Sender) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	ctx, cancel := context.WithTimeout(ctx, messages[0].Timeout)
	defer cancel()
	// A workspace's endpoints share a connection, whatever their exchanges and routing keys.
	login := brokerpool.Login{Settings: t.Settings.URL, CAPEM: t.Settings.CAPEM}
	conn, release, err := brokerpool.Acquire(ctx, s.Pool, login, t.Policy, func(d brokerpool.Dialer) (*connection, error) {
		return connect(ctx, d, t.Settings.URL)
	})
	if err != nil {
		return slices.Repeat([]webhook.Outcome{failed(err)}, len(messages))
	}
	defer release()
	return conn.publish(ctx, t.Settings, messages)
}

// Close closes the pool's clients.
func (s Sender) Close() { s.Pool.Close() }
