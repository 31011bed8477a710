// Package rabbittest runs a private RabbitMQ on loopback, once for all the tests of a package.
package rabbittest

import (
	"crypto/rand"
	"os"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/testkit/skip"
)

const (
	// Password is that of both users: "hookline", who has every right, and Reader.
	Password = "rabbit-password-for-tests"
	// Reader is a user who may connect, and may not publish.
	Reader = "reader"
	// MaxMessageSize is the largest body that the broker takes.
	MaxMessageSize = 128 << 10
)

// Broker is shared, so each test makes queues of its own.
type Broker struct {
	// URL and TLSURL have the password in them.
	URL, TLSURL string
	// Address is URL's host and port.
	Address string
	// CAPEM is the certificate at TLSURL.
	CAPEM string

	env []string
	// lifeline is the input of the script that supervises the broker, and must stay open for as long as it is wanted.
	lifeline *os.File
}

var shared = sync.OnceValues(start)

// Start returns the broker, and starts it the first time. It stops when the test binary ends, however that happens.
func Start(t testing.TB) *Broker {
	t.Helper()
	if _, err := os.Stat(programs); err != nil {
		skip.OutsideCI(t, "this test needs Debian's rabbitmq-server: %v", err)
	}
	broker, err := shared()
	if err != nil {
		t.Fatalf("start RabbitMQ: %v", err)
	}
	return broker
}

// Channel returns a channel on a connection of its own, which is closed when the test ends.
func (b *Broker) Channel(t testing.TB) *amqp.Channel {
	t.Helper()
	conn, err := amqp.Dial(b.URL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	channel, err := conn.Channel()
	if err != nil {
		t.Fatal(err)
	}
	return channel
}

// Queue declares a new durable queue, and returns its name. The arguments may be nil.
func Queue(t testing.TB, channel *amqp.Channel, arguments amqp.Table) string {
	t.Helper()
	queue, err := channel.QueueDeclare("queue-"+rand.Text(), true, false, false, false, arguments)
	if err != nil {
		t.Fatal(err)
	}
	return queue.Name
}
