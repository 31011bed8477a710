package rabbitmq

import (
	"cmp"
	"context"
	"net/url"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/destination/brokerpool"
)

const (
	heartbeat       = 10 * time.Second
	frameSize       = 128 << 10
	closePatience   = time.Second
	maxIdleChannels = 16
)

// connection is shared by concurrent attempts, each of which has a channel to itself.
// The library's recovery is left off, so a connection that breaks stays broken.
type connection struct {
	amqp   *amqp.Connection
	socket *checkedSocket
	idle   chan *channel
	// blocked is set while the broker reads nothing from publishers.
	blocked atomic.Bool
	// largestConfirmed is the size of a body that is known to be within the broker's limit.
	largestConfirmed atomic.Int64
}

// channel is in confirm mode.
type channel struct {
	*amqp.Channel
	returns chan amqp.Return
	closes  chan *amqp.Error
}

// Login returns the address that an AMQP URL leads to, and how to open a connection there.
func Login(rawURL string) (*url.URL, amqp.Config, error) {
	b, err := parseURL(rawURL)
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("hookline")
	return b.address, amqp.Config{
		SASL:       []amqp.Authentication{&amqp.PlainAuth{Username: b.username, Password: b.password}},
		Vhost:      b.virtualHost,
		Heartbeat:  heartbeat,
		FrameSize:  frameSize,
		Locale:     "en_US",
		Properties: properties,
	}, err
}

func connect(ctx context.Context, dialer brokerpool.Dialer, rawURL string) (*connection, error) {
	address, login, err := Login(rawURL)
	if err != nil {
		return nil, err
	}
	socket, err := dialer.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	c := &connection{socket: newCheckedSocket(socket), idle: make(chan *channel, maxIdleChannels)}
	defer c.closeWhenDone(ctx)()
	c.amqp, err = amqp.Open(c.socket, login)
	if err != nil {
		socket.Close()
		return nil, cmp.Or(ctx.Err(), c.socket.violation(), err)
	}
	notices := c.amqp.NotifyBlocked(make(chan amqp.Blocking, 1))
	go func() {
		for notice := range notices {
			c.blocked.Store(notice.Active)
		}
	}()
	return c, nil
}

// closeWhenDone closes the socket if the context ends before stop is called.
// The library ignores contexts while it writes or waits for a reply, and nothing else interrupts it.
func (c *connection) closeWhenDone(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { c.socket.Close() })
}

// takeChannel returns an idle channel, or else a new one.
func (c *connection) takeChannel() (*channel, error) {
	select {
	case ch := <-c.idle:
		if !ch.IsClosed() {
			return ch, nil
		}
	default:
	}
	opened, err := c.amqp.Channel()
	if err != nil {
		return nil, err
	}
	ch := &channel{
		Channel: opened,
		returns: opened.NotifyReturn(make(chan amqp.Return, bulkSize)),
		closes:  opened.NotifyClose(make(chan *amqp.Error, 1)),
	}
	return ch, ch.Confirm(false)
}

// keep takes back a channel on which nothing is outstanding.
func (c *connection) keep(ch *channel) {
	select {
	case c.idle <- ch:
	default:
		ch.discard()
	}
}

// discard does not wait for the broker's reply. That wait ends with the connection at the latest.
func (ch *channel) discard() { go ch.Close() }

// closeReason returns why the broker closed the channel, or nil if it is open.
func (ch *channel) closeReason(ctx context.Context) error {
	if !ch.IsClosed() {
		return nil
	}
	select {
	case reason := <-ch.closes:
		return cmp.Or(reason, amqp.ErrClosed)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Broken implements [brokerpool.Client].
func (c *connection) Broken() bool { return c.amqp.IsClosed() }

// Close takes leave of the broker, which otherwise logs a warning.
func (c *connection) Close() {
	impatience := time.AfterFunc(closePatience, func() { c.socket.Close() })
	defer impatience.Stop()
	c.amqp.Close()
}
