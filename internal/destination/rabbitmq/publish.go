package rabbitmq

import (
	"cmp"
	"context"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// outgoing is a message, and where its outcome goes.
type outgoing struct {
	amqp.Publishing
	routingKey string
	outcome    *webhook.Outcome
}

// publish sends messages without waiting between them, except for one that is larger than any the broker has taken.
// That goes alone: the broker refuses a message that is too large by closing the channel, which loses the confirms
// of those before it and drops those behind it.
func (c *connection) publish(ctx context.Context, settings resource.Destination, messages []destination.Message) []webhook.Outcome {
	outcomes := make([]webhook.Outcome, len(messages))
	waiting := make([]outgoing, 0, len(messages))
	for i, m := range messages {
		if next := newOutgoing(m, settings.RoutingKey, &outcomes[i]); next.fits(c.amqp.Config.FrameSize) {
			waiting = append(waiting, next)
		} else {
			outcomes[i] = headersTooLarge
		}
	}
	for len(waiting) > 0 {
		count := 0
		for count < len(waiting) && int64(len(waiting[count].Body)) <= c.largestConfirmed.Load() {
			count++
		}
		group := waiting[:max(count, 1)]
		settled, err := c.publishGroup(ctx, settings.Exchange, group)
		switch {
		case err == nil:
		case isTooLarge(err) && len(group) == 1:
			*group[0].outcome = bodyTooLarge
		default:
			failure := c.explain(ctx, err)
			for _, unsettled := range waiting[settled:] {
				*unsettled.outcome = failure
			}
			return outcomes
		}
		waiting = waiting[len(group):]
	}
	return outcomes
}

func (c *connection) explain(ctx context.Context, err error) webhook.Outcome {
	if isTooLarge(err) { // The broker's limit has been lowered, and the next attempt will find which message is over it.
		c.largestConfirmed.Store(0)
	}
	if c.blocked.Load() && !errors.Is(ctx.Err(), context.Canceled) {
		return failed(errBlocked)
	}
	return failed(cmp.Or(ctx.Err(), c.socket.violation(), err))
}

// publishGroup sets the outcomes of the messages before the first that an error leaves in doubt, and returns their count.
func (c *connection) publishGroup(ctx context.Context, exchange string, group []outgoing) (settled int, err error) {
	if c.blocked.Load() {
		return 0, errBlocked
	}
	ch, confirms, err := c.write(ctx, exchange, group)
	if ch == nil {
		return 0, err
	}
	for i, confirm := range confirms {
		acked, waitErr := confirm.WaitContext(ctx)
		if !acked {
			// The library also reports a closed channel as a negative confirm.
			if doubt := cmp.Or(waitErr, ch.closeReason(ctx)); doubt != nil {
				err = doubt
				break
			}
			*group[i].outcome = nacked
		}
		if size := int64(len(group[i].Body)); size > c.largestConfirmed.Load() {
			c.largestConfirmed.Store(size)
		}
		settled++
	}
	// The broker returns a message before it confirms it, so the returns of all that are settled are here.
	for range len(ch.returns) {
		returned := <-ch.returns
		for _, m := range group[:settled] {
			if m.MessageId == returned.MessageId && m.routingKey == returned.RoutingKey {
				*m.outcome = unroutable
			}
		}
	}
	if err != nil {
		ch.discard()
	} else {
		c.keep(ch)
	}
	return settled, err
}

// write returns the channel that it used, if it had one, and a confirm to wait for from each message that it wrote.
func (c *connection) write(ctx context.Context, exchange string, group []outgoing) (*channel, []*amqp.DeferredConfirmation, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	defer c.closeWhenDone(ctx)()
	ch, err := c.takeChannel()
	if err != nil {
		return nil, nil, err
	}
	const mandatory, immediate = true, false
	confirms := make([]*amqp.DeferredConfirmation, 0, len(group))
	if len(group) > 1 {
		defer c.socket.gather()()
	}
	for _, m := range group {
		c.socket.expectReturnOf(len(m.Body))
		confirm, err := ch.PublishWithDeferredConfirm(exchange, m.routingKey, mandatory, immediate, m.Publishing)
		if err != nil {
			return ch, confirms, cmp.Or(ch.closeReason(ctx), err)
		}
		confirms = append(confirms, confirm)
	}
	return ch, confirms, nil
}

func newOutgoing(m destination.Message, routingKey string, outcome *webhook.Outcome) outgoing {
	attributes := m.Attributes()
	headers := make(amqp.Table, len(attributes))
	for _, a := range attributes {
		headers[a.Name] = a.Value
	}
	return outgoing{
		Publishing: amqp.Publishing{
			DeliveryMode: amqp.Persistent,
			MessageId:    m.ID,
			Type:         m.Type,
			Timestamp:    m.Time,
			ContentType:  m.Header.Get("Content-Type"),
			Headers:      headers,
			Body:         m.Body,
		},
		routingKey: cmp.Or(routingKey, m.Type),
		outcome:    outcome,
	}
}

// fits reports whether the message's properties can be written in one frame. If not, they would break the connection.
func (m outgoing) fits(frameSize int) bool {
	const perFrame, perHeader = 64, 6
	longestName := max(len(m.MessageId), len(m.Type), len(m.ContentType))
	size := perFrame + len(m.MessageId) + len(m.Type) + len(m.ContentType)
	for name, value := range m.Headers {
		longestName = max(longestName, len(name))
		size += perHeader + len(name) + len(value.(string))
	}
	return longestName <= maxName && size <= frameSize
}
