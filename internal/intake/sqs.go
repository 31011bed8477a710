package intake

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// sqsCalls is how many calls at once make a batch from a busy queue. A FIFO queue gives
	// out no more of a group while any of it is being read, so they cannot disturb its order.
	sqsCalls = 8
	// sqsGatherTime is how long those calls are repeated, since each brings at most ten messages.
	sqsGatherTime = 250 * time.Millisecond
	// sqsDeletes is how many calls at once delete a batch. There can be more of these, since they are small.
	sqsDeletes  = 32
	sqsLongPoll = 20 * time.Second
)

var sqsType = brokerType{
	required: []string{"queue_url", "access_key_id", "secret_access_key"},
	optional: []string{"session_token", "region", "endpoint"},
	open:     openSQS,
}

type sqsQueue struct{ awsapi.Queue }

func openSQS(s settings) (source, error) {
	address, atAWS := awsapi.ParseQueueURL(s["queue_url"])
	client := awsapi.Client{
		Region:   cmp.Or(s["region"], address.Region),
		Endpoint: s["endpoint"],
		Credentials: awsapi.Credentials{
			AccessKeyID:     s["access_key_id"],
			SecretAccessKey: s["secret_access_key"],
			SessionToken:    s["session_token"],
		},
	}
	switch {
	case !config.IsWebURL(s["queue_url"]), !atAWS && client.Endpoint == "":
		return nil, webhook.Invalid("queue_url",
			"must look like https://sqs.eu-west-1.amazonaws.com/123456789012/orders; for another service, give endpoint too")
	case client.Endpoint != "" && !isEndpoint(client.Endpoint):
		return nil, webhook.Invalid("endpoint", "must look like https://sqs.example.com, with no password or query")
	case client.Region == "":
		return nil, webhook.Invalid("region", "is required, since queue_url names none")
	case atAWS && client.Region != address.Region:
		return nil, webhook.Invalid("region", "must be %s, as in queue_url", address.Region)
	}
	return sqsQueue{awsapi.Queue{Client: client, URL: s["queue_url"]}}, nil
}

func isEndpoint(text string) bool {
	u, err := url.Parse(text)
	return err == nil && config.IsWebURL(text) && u.User == nil && u.RawQuery == ""
}

func (q sqsQueue) consume(ctx context.Context, in *intake) error {
	transport := in.network.OperatorTransport()
	transport.DisableKeepAlives = false
	transport.MaxIdleConnsPerHost = sqsDeletes
	defer transport.CloseIdleConnections()
	q.Client.Transport = transport
	parting, cancel := withParting(ctx)
	defer cancel()

	// The first call does not wait, so that it is soon known whether the queue can be read.
	for received, receiveErr := q.receive(ctx, 0); ; {
		if err := in.publish(ctx, webhook.Map(received, sqsMessage)); err != nil {
			return err
		}
		if err := cmp.Or(q.delete(parting, received), receiveErr); err != nil {
			return err
		}
		in.status.setBroker(nil)
		if len(received) >= awsapi.MaxQueueBatch {
			received, receiveErr = q.gather(ctx)
		} else {
			received, receiveErr = q.receive(ctx, sqsLongPoll)
		}
	}
}

func sqsMessage(m awsapi.Message) message { return message{id: "sqs/" + m.ID, body: []byte(m.Body)} }

func (q sqsQueue) receive(ctx context.Context, wait time.Duration) ([]awsapi.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+brokerTimeout)
	defer cancel()
	received, err := q.Receive(ctx, wait, 0)
	if err != nil {
		return nil, fmt.Errorf("receive messages: %w", err)
	}
	return received, nil
}

// gather makes a batch from a busy queue. It returns what it has got even
// if a call fails, since those messages are now hidden from every reader.
func (q sqsQueue) gather(ctx context.Context) (batch []awsapi.Message, err error) {
	var mu sync.Mutex
	began, size := time.Now(), 0
	add := func(received []awsapi.Message) (wantsMore bool) {
		mu.Lock()
		defer mu.Unlock()
		batch = append(batch, received...)
		for _, m := range received {
			size += len(m.Body)
		}
		const underWay = sqsCalls * awsapi.MaxQueueBatch
		return len(batch)+underWay <= batchMessages && size < batchBytes && time.Since(began) < sqsGatherTime
	}
	var group errgroup.Group
	for range sqsCalls {
		group.Go(func() error {
			for {
				if received, err := q.receive(ctx, 0); len(received) == 0 || !add(received) {
					return err
				}
			}
		})
	}
	err = group.Wait()
	return batch, err
}

func (q sqsQueue) delete(ctx context.Context, messages []awsapi.Message) error {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	handles := webhook.Map(messages, func(m awsapi.Message) string { return m.ReceiptHandle })
	var group errgroup.Group
	group.SetLimit(sqsDeletes)
	for some := range slices.Chunk(handles, awsapi.MaxQueueBatch) {
		group.Go(func() error {
			results, err := q.Delete(ctx, some)
			if err := cmp.Or(append(results, err)...); err != nil {
				return fmt.Errorf("delete messages: %w", err)
			}
			return nil
		})
	}
	return group.Wait()
}
