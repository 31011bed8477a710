package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/destination/rabbitmq"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// A batch waits for more messages for as long as the last one took to store, within these bounds. A busy queue
	// then makes full batches, which cost far less for each message, and a quiet one is hardly delayed.
	shortestLinger = 5 * time.Millisecond
	longestLinger  = 100 * time.Millisecond
	// rabbitLull is a pause in messages that shows the library to have handed over all that it has read.
	rabbitLull = 5 * time.Millisecond
	// rabbitPrefetch lets the broker send the next batches while one is being committed.
	rabbitPrefetch = 3 * batchMessages
)

var rabbitType = brokerType{
	required: []string{"url", "queue"},
	optional: []string{"ca_pem"},
	open:     openRabbit,
}

var errConsumerCancelled = errors.New("the broker has ended the subscription, as it does when the queue is deleted")

type rabbitQueue struct {
	address     *url.URL
	login       amqp.Config
	name, caPEM string
}

func openRabbit(s settings) (source, error) {
	shared, err := s.asDestination(rabbitmq.Sender{})
	if err != nil {
		return nil, err
	}
	if err := webhook.CheckLine("queue", s["queue"], webhook.MaxName); err != nil {
		return nil, err
	}
	address, login, err := rabbitmq.Login(shared.URL)
	return rabbitQueue{address: address, login: login, name: s["queue"], caPEM: shared.CAPEM}, err
}

func (q rabbitQueue) consume(ctx context.Context, in *intake) error {
	open, hangUp := withParting(ctx)
	defer hangUp()
	starting, started := context.WithTimeout(ctx, brokerTimeout)
	defer started()
	conn, err := in.network.DialOperatorsBroker(starting, q.address, q.caPEM)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	// The library ignores contexts while it writes or waits for a reply, so only closing its socket interrupts it.
	socket := &rationedSocket{Conn: conn, left: batchBytes, more: make(chan struct{}), done: open.Done()}
	context.AfterFunc(open, func() { socket.Close() })
	keepOpen := context.AfterFunc(starting, hangUp)
	connection, err := amqp.Open(socket, q.login)
	if err != nil {
		return fmt.Errorf("log in: %w", cmp.Or(starting.Err(), err))
	}
	defer func() {
		defer time.AfterFunc(partingTime, hangUp).Stop()
		connection.Close() // The broker has taken every acknowledgement once it responds to this.
	}()
	s, err := q.subscribe(connection, socket)
	if err != nil {
		return fmt.Errorf("subscribe to the queue: %w", cmp.Or(starting.Err(), err))
	}
	keepOpen()
	in.status.setBroker(nil)
	for linger := shortestLinger; ; {
		deliveries, err := s.next(ctx, linger)
		if err != nil {
			return err
		}
		began := time.Now()
		if err := in.publish(ctx, webhook.Map(deliveries, q.messageOf)); err != nil {
			return err
		}
		linger = min(max(time.Since(began), shortestLinger), longestLinger)
		if err := deliveries[len(deliveries)-1].Ack(true); err != nil {
			return fmt.Errorf("acknowledge messages: %w", err)
		}
	}
}

func (q rabbitQueue) messageOf(d amqp.Delivery) message {
	if d.MessageId == "" {
		return message{body: d.Body}
	}
	return message{id: "rabbitmq/" + q.name + "/" + d.MessageId, body: d.Body}
}

// subscription is a consumer on a channel of its own.
type subscription struct {
	socket     *rationedSocket
	deliveries <-chan amqp.Delivery
	closes     chan *amqp.Error
}

func (q rabbitQueue) subscribe(connection *amqp.Connection, socket *rationedSocket) (*subscription, error) {
	channel, err := connection.Channel()
	if err != nil {
		return nil, err
	}
	s := &subscription{socket: socket, closes: channel.NotifyClose(make(chan *amqp.Error, 1))}
	if err := channel.Qos(rabbitPrefetch, 0, false); err != nil {
		return nil, err
	}
	s.deliveries, err = channel.Consume(q.name, "", false, false, false, false, nil)
	return s, err
}

// next waits for a message, and returns it with those that follow it within linger.
func (s *subscription) next(ctx context.Context, linger time.Duration) (batch []amqp.Delivery, _ error) {
	var lingered <-chan time.Time
	// The socket is read further only once it is clear that nothing read earlier is still to be handled.
	var more chan<- struct{}
	drained := time.NewTimer(rabbitLull)
	for size := 0; len(batch) < batchMessages && size < batchBytes; {
		select {
		case d, open := <-s.deliveries:
			if !open { // The broker takes back those in the batch.
				return nil, s.whyClosed()
			}
			if len(batch) == 0 {
				lingered = time.After(linger)
			}
			drained.Reset(rabbitLull)
			more = nil
			batch = append(batch, d)
			size += len(d.Body)
		case <-drained.C:
			more = s.socket.more
		case more <- struct{}{}:
		case <-lingered:
			return batch, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return batch, nil
}

func (s *subscription) whyClosed() error {
	select {
	case reason := <-s.closes:
		if reason == nil {
			reason = amqp.ErrClosed
		}
		return fmt.Errorf("read the queue: %w", reason)
	default:
		return errConsumerCancelled
	}
}

// rationedSocket reads a batch's worth of bytes, and then waits to be allowed more. The library keeps whatever it
// can read, and RabbitMQ limits the number of messages that it sends ahead, but not their size.
type rationedSocket struct {
	net.Conn
	left int // belongs to the library's one reader
	more chan struct{}
	done <-chan struct{}
}

func (s *rationedSocket) Read(p []byte) (int, error) {
	if s.left <= 0 {
		select {
		case <-s.more:
			s.left = batchBytes
		case <-s.done:
			return 0, net.ErrClosed
		}
	}
	n, err := s.Conn.Read(p)
	s.left -= n
	return n, err
}
