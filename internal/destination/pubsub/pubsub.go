// Package pubsub is the destination that publishes to a topic of Google Cloud Pub/Sub, through its REST API.
package pubsub

import (
	"context"
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

// callBytes is far below the service's limit. Larger calls would gain little, and hold more memory.
const callBytes = 1 << 20

// Sender implements [destination.BulkSender].
type Sender struct {
	client *egress.Client
	tokens *tokenCache
}

// New returns a sender that connects through the client.
func New(client *egress.Client) *Sender { return &Sender{client, newTokenCache(client, time.Now)} }

// Check reports why the key file, the topic or the endpoint cannot be used.
func (*Sender) Check(t destination.Target) error {
	key, err := parseKeyFile(t.Settings.ServiceAccountKey)
	if err != nil {
		return err
	}
	if err := key.checkPrivateKey(); err != nil {
		return err
	}
	_, err = publishURL(t.Settings, key)
	return err
}

// Guard checks the endpoint, and the token URL in the key file, against the address guard.
func (s *Sender) Guard(ctx context.Context, t destination.Target) error {
	policy := rest.Encrypted(t.Policy)
	if t.Settings.Endpoint != "" {
		u, err := parseEndpoint(t.Settings.Endpoint)
		if err != nil {
			return err
		}
		if err := s.client.Check(ctx, u, policy); err != nil {
			return webhook.Invalid("endpoint", "%v", err)
		}
	}
	if t.Settings.ServiceAccountKey == "" {
		return nil
	}
	key, err := parseKeyFile(t.Settings.ServiceAccountKey)
	if err != nil {
		return err
	}
	if err := s.client.Check(ctx, key.tokenURL, policy); err != nil {
		return invalidKey("token_uri: %v", err)
	}
	return nil
}

// Send publishes one message.
func (s *Sender) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	return s.SendBulk(ctx, t, []destination.Message{m})[0]
}

// BulkSize implements [destination.BulkSender].
func (*Sender) BulkSize() int { return rest.BulkSize }

// SendBulk publishes messages in a call for each subject, since a call may have only one ordering key.
func (s *Sender) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	ctx, cancel := context.WithTimeout(ctx, messages[0].Timeout)
	defer cancel()
	outcomes := make([]webhook.Outcome, len(messages))
	var items []rest.Item
	for i, m := range messages {
		var encoded []byte
		if encoded, outcomes[i] = encode(m); encoded != nil {
			items = append(items, rest.Item{Key: m.Subject, Encoded: encoded, Outcome: &outcomes[i]})
		}
	}
	var address string
	key, err := parseKeyFile(t.Settings.ServiceAccountKey)
	if err == nil {
		address, err = publishURL(t.Settings, key)
	}
	rest.SendAll(items, callBytes, func(items []rest.Item) webhook.Outcome {
		if err != nil {
			return webhook.Outcome{Cause: webhook.CauseAuth, Message: err.Error()}
		}
		return s.publish(ctx, t.Policy, key, address, items)
	})
	return outcomes
}

// publish makes one call, and a second with a new token if the service no longer takes the one that it had.
func (s *Sender) publish(ctx context.Context, policy egress.Policy, key keyFile, address string, items []rest.Item) webhook.Outcome {
	body := append(rest.AppendArray([]byte(`{"messages":`), items), '}')
	for rejected := ""; ; {
		token, failure := s.tokens.get(ctx, key, policy, rejected)
		if !failure.Succeeded() {
			return failure
		}
		header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := rest.Post(ctx, s.client, policy, address, header, body)
		if err != nil {
			return egress.Failed(err)
		}
		if response.Status != http.StatusUnauthorized || rejected != "" {
			return explain(response, len(items))
		}
		rejected = token
	}
}

// Close does nothing, since the connections belong to the client.
func (*Sender) Close() {}
