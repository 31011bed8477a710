package client

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

const (
	defaultPollInterval = 15 * time.Second
	feedWaitSeconds     = 30
)

// Position is a place in an endpoint's feed. The zero value is its start.
type Position struct {
	// Sequence is the number of the last delivery that was handled.
	Sequence int64
	// ID is that delivery's id, if it is known. A number can come to mean another delivery, and an id cannot.
	ID string
}

// Message is one of an endpoint's deliveries.
type Message struct {
	Sequence int64
	ID       string
	// Body is what a push carries. It is nil if the delivery was cancelled, or if the event has been erased,
	// does not fit the endpoint's profile, or was held back and has since been rejected by the filter or moved to a new number.
	Body []byte
	// Item is the feed's whole entry, which also describes the event.
	Item resource.FeedItem
}

// ExpiredError reports deliveries that retention removed before they were read.
type ExpiredError struct{ First, Last int64 }

func (e *ExpiredError) Error() string {
	return fmt.Sprintf("deliveries %d to %d are no longer kept", e.First, e.Last)
}

// HeldBackError reports a delivery whose body is withheld because the endpoint's filter or transform failed on it.
// Fix that, replay the endpoint and run the consumer from the same position as before. To go on without
// the delivery, run it from this error's Position. If the endpoint has no URL, the replay gives the event
// a new number at the end of the feed, so it arrives either way.
type HeldBackError struct{ Position Position }

func (e *HeldBackError) Error() string {
	return fmt.Sprintf("delivery %d is held back because the endpoint's filter or transform failed on it: fix that and replay",
		e.Position.Sequence)
}

// ConsumerOptions say which endpoint a [Consumer] follows, and how.
type ConsumerOptions struct {
	Workspace, Endpoint string

	// Verifier checks pushed deliveries. Without one the consumer takes no pushes,
	// and long-polls the feed, as suits an endpoint with no URL.
	Verifier *signature.Verifier
	// SequenceMember has no effect.
	//
	// Deprecated: A push's number cannot show that nothing was missed before it, so every push prompts a read of the feed.
	SequenceMember string
	// PollInterval is how often the feed is read in case the last push was lost.
	// It defaults to 15 seconds.
	PollInterval time.Duration
	// MaxBodyBytes is the largest push that is read. It defaults to 32 MiB.
	MaxBodyBytes int64
	// OnError is told of each temporary failure to read the feed, which is then read again.
	OnError func(error)
	// OnRewind is told when the feed has gone back: the database was restored, a failover lost commits, or the
	// endpoint was made anew. The next message is the first after to, so numbers up to from's may come again,
	// for other deliveries. It is called between messages, by the goroutine that handles them.
	OnRewind func(from, to Position)
}

// A Consumer gives its caller each of an endpoint's deliveries once and in
// order, however pushes are lost, repeated or overtaken. Serve it at the
// endpoint's URL, and call [Consumer.RunFrom].
type Consumer struct {
	client  *Client
	options ConsumerOptions
	pushed  chan struct{} // It has an item if a push has come since the feed was last read.

	// position is where the next read starts.
	position Position
	// handled is the position that the program has stored. After a rewind, it differs until the next message.
	handled Position
}

// NewConsumer returns a consumer that reads the feed with the client's key.
func (c *Client) NewConsumer(options ConsumerOptions) *Consumer {
	options.PollInterval = cmp.Or(options.PollInterval, defaultPollInterval)
	options.MaxBodyBytes = cmp.Or(options.MaxBodyBytes, defaultMaxPushBytes)
	return &Consumer{client: c, options: options, pushed: make(chan struct{}, 1)}
}

// Run is [Consumer.RunFrom] for a program that stores only a message's Sequence. Such a program is not
// protected from a rewind that happens while it is stopped: if the feed is then shorter than after, Run
// returns a [*resource.Problem] with the code [resource.CodeFeedRewound], and otherwise cannot notice.
func (c *Consumer) Run(ctx context.Context, after int64, handle func(context.Context, Message) error) error {
	from := Position{Sequence: after}
	if after == c.handled.Sequence { // an earlier run ended here
		from.ID = c.handled.ID
	}
	return c.RunFrom(ctx, from, handle)
}

// RunFrom calls handle for each delivery after a position, one at a time. Store a message's Sequence and ID
// in the same transaction as its effects and pass them next time, and every delivery takes effect exactly
// once. If the feed has been rewound, it goes on from the first delivery that it has not seen.
//
// RunFrom waits out a server that is down. It returns when ctx ends, handle fails or the server refuses the
// read. It returns an [*ExpiredError] if the next deliveries are no longer kept: call it again with that
// error's Last, and no ID, to go on without them. It returns a [*HeldBackError] if the next delivery waits
// for a replay. Only one call may run at a time.
func (c *Consumer) RunFrom(ctx context.Context, from Position, handle func(context.Context, Message) error) error {
	c.position = from
	c.handled = from
	poll := time.NewTicker(c.options.PollInterval)
	defer poll.Stop()
	// The first read does not wait, so that a position without an id gets one at once.
	for wait := 0; ; {
		if err := c.catchUp(ctx, wait, handle); err != nil {
			return err
		}
		if c.options.Verifier == nil {
			wait = feedWaitSeconds
			continue
		}
		select {
		case <-c.pushed:
		case <-poll.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// catchUp reads the feed to its end.
func (c *Consumer) catchUp(ctx context.Context, wait int, handle func(context.Context, Message) error) error {
	for {
		feed, err := c.read(ctx, wait)
		var problem *resource.Problem
		if errors.As(err, &problem) && problem.ResumeAfter != nil {
			c.rewind(Position{Sequence: *problem.ResumeAfter})
			wait = 0
			continue
		}
		if err != nil {
			return err
		}
		if err := c.handlePage(ctx, feed, handle); err != nil || !feed.HasMore {
			return err
		}
	}
}

func (c *Consumer) rewind(to Position) {
	if c.options.OnRewind != nil {
		c.options.OnRewind(c.position, to)
	}
	c.position = to
}

func (c *Consumer) handlePage(ctx context.Context, feed resource.Feed, handle func(context.Context, Message) error) error {
	// This is the position's number, except at the start of an imported sequence, which need not be 0.
	last := feed.NextAfter - feed.Expired - int64(len(feed.Data))
	for _, item := range feed.Data {
		if item.Sequence > last+1 {
			return &ExpiredError{last + 1, item.Sequence - 1}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		position := Position{Sequence: item.Sequence, ID: item.ID}
		if item.HeldBack {
			return &HeldBackError{position}
		}
		m := Message{Sequence: item.Sequence, ID: item.ID, Item: item}
		var err error
		if m.Body, err = exactBody(item); err != nil {
			return fmt.Errorf("read delivery %d: %w", m.Sequence, err)
		}
		if err := handle(ctx, m); err != nil {
			return fmt.Errorf("handle delivery %d: %w", m.Sequence, err)
		}
		last = item.Sequence
		c.position = position
		c.handled = position
	}
	if feed.NextAfter > last {
		return &ExpiredError{last + 1, feed.NextAfter}
	}
	if c.handled == c.position {
		c.handled.ID = feed.NextAfterID
	}
	c.position.ID = feed.NextAfterID
	return nil
}

// read gets the next page, however long the server takes to come back.
func (c *Consumer) read(ctx context.Context, wait int) (resource.Feed, error) {
	query := resource.FeedQuery{After: c.position.Sequence, AfterID: c.position.ID, Wait: wait}
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		feed, err := c.client.Feed(ctx, c.options.Workspace, c.options.Endpoint, query)
		if err == nil || ctx.Err() != nil {
			return feed, ctx.Err()
		}
		kind, retryAfter := classify(err)
		if kind == permanent {
			return feed, fmt.Errorf("read the feed: %w", err)
		}
		if c.options.OnError != nil {
			c.options.OnError(err)
		}
		select {
		case <-time.After(max(delay, retryAfter)):
		case <-ctx.Done():
			return feed, errors.Join(ctx.Err(), err)
		}
	}
}

func exactBody(item resource.FeedItem) ([]byte, error) {
	switch {
	case item.Body == nil:
		return nil, nil
	case item.BodyBase64 != "":
		return base64.StdEncoding.DecodeString(item.BodyBase64)
	}
	return []byte(*item.Body), nil
}
