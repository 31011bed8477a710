package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

const (
	defaultPollInterval = 15 * time.Second
	feedWaitSeconds     = 30
	// maxPushes is how many pushed deliveries wait for Run. The feed has the rest.
	maxPushes = 64
)

// Message is one of an endpoint's deliveries.
type Message struct {
	Sequence int64
	// Body is what a push carries. It is nil if the event has been erased, or
	// does not fit the endpoint's profile.
	Body []byte
}

// ExpiredError reports deliveries that retention removed before they were read.
type ExpiredError struct{ First, Last int64 }

func (e *ExpiredError) Error() string {
	return fmt.Sprintf("deliveries %d to %d are no longer kept", e.First, e.Last)
}

// ConsumerOptions say which endpoint a [Consumer] follows, and how.
type ConsumerOptions struct {
	Workspace, Endpoint string

	// Verifier checks pushed deliveries. Without one the consumer takes no pushes,
	// and long-polls the feed, as suits an endpoint with no URL.
	Verifier *signature.Verifier
	// SequenceMember names the member of a pushed body that holds its number:
	// "sequence" under the standard profile. Leave it empty under a profile that
	// has none, and for an endpoint with sources, whose bodies are a provider's.
	// A push then only prompts a read of the feed.
	SequenceMember string
	// PollInterval is how often the feed is read in case the last push was lost.
	// It defaults to 15 seconds.
	PollInterval time.Duration
	// MaxBodyBytes is the largest push that is read. It defaults to 32 MiB.
	MaxBodyBytes int64
	// OnError is told of each passing failure to read the feed, which is then read again.
	OnError func(error)
}

// A Consumer gives its caller each of an endpoint's deliveries once and in
// order, however pushes are lost, repeated or overtaken. Serve it at the
// endpoint's URL, and call [Consumer.Run].
type Consumer struct {
	client  *Client
	options ConsumerOptions
	pushes  chan Message
	behind  chan struct{} // the feed has something that pushes does not
}

// NewConsumer returns a consumer that reads the feed with the client's key.
func (c *Client) NewConsumer(options ConsumerOptions) *Consumer {
	options.PollInterval = cmp.Or(options.PollInterval, defaultPollInterval)
	options.MaxBodyBytes = cmp.Or(options.MaxBodyBytes, defaultMaxPushBytes)
	return &Consumer{client: c, options: options, pushes: make(chan Message, maxPushes), behind: make(chan struct{}, 1)}
}

// Run calls handle for each delivery numbered above after, one at a time. Store
// a message's Sequence in the same transaction as its effects and pass it as
// after next time, and every delivery takes effect exactly once.
//
// Run waits out a server that is down. It returns when ctx ends, handle fails or
// the server refuses the read, and with an [*ExpiredError] if the next deliveries
// are no longer kept: call it again with that error's Last to go on without them.
// Only one call may run at a time.
func (c *Consumer) Run(ctx context.Context, after int64, handle func(context.Context, Message) error) error {
	r := &reader{Consumer: c, position: after, handle: handle}
	poll := time.NewTicker(c.options.PollInterval)
	defer poll.Stop()
	for {
		if err := r.catchUp(ctx); err != nil {
			return err
		}
		if c.options.Verifier == nil {
			continue
		}
		if err := r.followPushes(ctx, poll.C); err != nil {
			return err
		}
	}
}

// reader is one run of a consumer.
type reader struct {
	*Consumer
	position int64
	handle   func(context.Context, Message) error
}

func (r *reader) deliver(ctx context.Context, m Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.handle(ctx, m); err != nil {
		return fmt.Errorf("handle delivery %d: %w", m.Sequence, err)
	}
	r.position = m.Sequence
	return nil
}

// followPushes returns nil when it is time to read the feed.
func (r *reader) followPushes(ctx context.Context, poll <-chan time.Time) error {
	for {
		select {
		case m := <-r.pushes:
			if m.Sequence > r.position+1 {
				return nil
			}
			if m.Sequence == r.position+1 {
				if err := r.deliver(ctx, m); err != nil {
					return err
				}
			}
		case <-r.behind:
			return nil
		case <-poll:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// catchUp reads the feed to its end.
func (r *reader) catchUp(ctx context.Context) error {
	for {
		feed, err := r.read(ctx)
		if err != nil {
			return err
		}
		if r.position == 0 { // an imported sequence need not start at 1
			r.position = feed.NextAfter - feed.Expired - int64(len(feed.Data))
		}
		for _, item := range feed.Data {
			if item.Sequence > r.position+1 {
				return &ExpiredError{r.position + 1, item.Sequence - 1}
			}
			m := Message{Sequence: item.Sequence}
			if item.Body != nil {
				m.Body = []byte(*item.Body)
			}
			if err := r.deliver(ctx, m); err != nil {
				return err
			}
		}
		if feed.NextAfter > r.position {
			return &ExpiredError{r.position + 1, feed.NextAfter}
		}
		if !feed.HasMore {
			return nil
		}
	}
}

// read gets the next page, however long the server takes to come back.
func (r *reader) read(ctx context.Context) (resource.Feed, error) {
	query := resource.FeedQuery{After: r.position}
	if r.options.Verifier == nil {
		query.Wait = feedWaitSeconds
	}
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		feed, err := r.client.Feed(ctx, r.options.Workspace, r.options.Endpoint, query)
		if err == nil || ctx.Err() != nil {
			return feed, ctx.Err()
		}
		kind, retryAfter := classify(err)
		if kind == lasting {
			return feed, fmt.Errorf("read the feed: %w", err)
		}
		if r.options.OnError != nil {
			r.options.OnError(err)
		}
		select {
		case <-time.After(max(delay, retryAfter)):
		case <-ctx.Done():
			return feed, errors.Join(ctx.Err(), err)
		}
	}
}
