// Package servicebus is the destination that sends to a queue or topic of Azure Service Bus, through its REST API.
package servicebus

import (
	"context"
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

// Sender implements [destination.BulkSender]. It signs each call anew, so it has no tokens to keep.
type Sender struct{ Client *egress.Client }

// Check reports why the connection string, or the name of the queue or topic, cannot be used.
func (Sender) Check(t destination.Target) error {
	e, err := parseEntity(t.Settings)
	if err == nil && e.expired(time.Now()) {
		return invalidConnection("%s", expiredSignature)
	}
	return err
}

// Guard checks the connection string's endpoint against the address guard.
func (s Sender) Guard(ctx context.Context, t destination.Target) error {
	if t.Settings.ConnectionString == "" {
		return nil
	}
	c, err := parseConnection(t.Settings.ConnectionString)
	if err != nil {
		return err
	}
	if err := s.Client.Check(ctx, c.namespace, rest.Encrypted(t.Policy)); err != nil {
		return invalidConnection("Endpoint: %v", err)
	}
	return nil
}

// Send sends one message.
func (s Sender) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	return s.SendBulk(ctx, t, []destination.Message{m})[0]
}

// BulkSize implements [destination.BulkSender].
func (Sender) BulkSize() int { return rest.BulkSize }

// SendBulk sends messages in a call for each session, since a partitioned queue takes only one in a batch.
func (s Sender) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	ctx, cancel := context.WithTimeout(ctx, messages[0].Timeout)
	defer cancel()
	outcomes := make([]webhook.Outcome, len(messages))
	var items []rest.Item
	for i, m := range messages {
		var item rest.Item
		if item, outcomes[i] = encode(m); outcomes[i].Succeeded() {
			item.Outcome = &outcomes[i]
			items = append(items, item)
		}
	}
	e, err := parseEntity(t.Settings)
	rest.SendAll(items, maxBatchBytes, func(items []rest.Item) webhook.Outcome {
		switch {
		case err != nil:
			return webhook.Outcome{Cause: webhook.CauseAuth, Message: err.Error()}
		case e.expired(time.Now()):
			return webhook.Outcome{Cause: webhook.CauseAuth, Message: expiredSignature}
		case items[0].Header != nil:
			return s.post(ctx, t.Policy, e, items[0].Header, items[0].Encoded)
		}
		return s.post(ctx, t.Policy, e, http.Header{"Content-Type": {batchType}}, rest.AppendArray(nil, items))
	})
	return outcomes
}

func (s Sender) post(ctx context.Context, policy egress.Policy, e entity, header http.Header, body []byte) webhook.Outcome {
	header.Set("Authorization", e.authorization(time.Now()))
	header.Set(retryHeader, "NoRetry") // Hookline's retry rule is the only one.
	response, err := rest.Post(ctx, s.Client, policy, e.address+"/messages", header, body)
	if err != nil {
		return egress.Failed(err)
	}
	return explain(response)
}

// Close does nothing, since the connections belong to the client.
func (Sender) Close() {}
