// Package kafka is the destination that writes each message to a Kafka topic.
package kafka

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	bulkSize   = 100
	maxBrokers = 10
)

var topicName = pattern.Lazy(`^[a-zA-Z0-9._-]{1,249}$`)

// Sender implements [destination.BulkSender].
type Sender struct {
	Client *egress.Client
	Pool   *brokerpool.Pool
}

// Check reports why the target's brokers, topic or credentials cannot be used.
func (Sender) Check(t destination.Target) error {
	s := t.Settings
	if _, err := brokerURLs(s); err != nil {
		return err
	}
	switch {
	case !topicName().MatchString(s.Topic), s.Topic == ".", s.Topic == "..":
		return webhook.Invalid("topic", "must be up to 249 letters, digits, dots, hyphens and underscores")
	case s.SASLMechanism == "" && s.Username+s.Password != "":
		return webhook.Invalid("sasl_mechanism", "is required with a username or a password")
	case s.SASLMechanism != "" && s.Username == "":
		return webhook.Invalid("username", "is required with sasl_mechanism")
	case s.SASLMechanism != "" && s.Password == "":
		return webhook.Invalid("password", "is required with sasl_mechanism")
	}
	if err := egress.CheckCA(s.CAPEM); err != nil {
		return webhook.Invalid("ca_pem", "%v", err)
	}
	return nil
}

func usesTLS(s resource.Destination) bool { return s.TLS == nil || *s.TLS }

func brokerURLs(s resource.Destination) ([]*url.URL, error) {
	if len(s.Brokers) > maxBrokers {
		return nil, webhook.Invalid("brokers", "may name %d brokers, from which the others are learned", maxBrokers)
	}
	urls := make([]*url.URL, len(s.Brokers))
	for i, address := range s.Brokers {
		var err error
		if urls[i], err = egress.BrokerURL(address, usesTLS(s)); err != nil {
			return nil, webhook.Invalid("brokers", "%v", err)
		}
	}
	return urls, nil
}

// Guard checks the listed brokers against the address guard. Those that they advertise are checked as they are dialled.
func (s Sender) Guard(ctx context.Context, t destination.Target) error {
	urls, err := brokerURLs(t.Settings)
	if err != nil {
		return err
	}
	for _, u := range urls {
		if err := s.Client.Check(ctx, u, t.Policy); err != nil {
			return webhook.Invalid("brokers", "%v", err)
		}
	}
	return nil
}

// Send writes one message.
func (s Sender) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	return s.SendBulk(ctx, t, []destination.Message{m})[0]
}

// BulkSize implements [destination.BulkSender].
func (Sender) BulkSize() int { return bulkSize }

// SendBulk writes the messages, in order within each partition, and waits until every replica that is in sync has them.
func (s Sender) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	ctx, cancel := context.WithTimeout(ctx, messages[0].Timeout)
	defer cancel()
	settings, _ := json.Marshal(t.Settings) // They are only text and a boolean.
	login := brokerpool.Login{Settings: string(settings), CAPEM: t.Settings.CAPEM}
	c, release, err := brokerpool.Acquire(ctx, s.Pool, login, t.Policy, func(d brokerpool.Dialer) (*client, error) {
		return newClient(d, t.Settings)
	})
	if err != nil {
		return slices.Repeat([]webhook.Outcome{failed(err)}, len(messages))
	}
	defer release()
	records := make([]*record, len(messages))
	for i, m := range messages {
		records[i] = newRecord(m)
	}
	c.produce(ctx, records)
	outcomes := make([]webhook.Outcome, len(records))
	for i, r := range records {
		if r.err != nil {
			outcomes[i] = failed(c.logins.explain(r.err))
		}
	}
	return outcomes
}

// Close closes the pool's clients.
func (s Sender) Close() { s.Pool.Close() }
