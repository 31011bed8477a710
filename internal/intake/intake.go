// Package intake publishes the messages of Kafka topics, SQS queues and RabbitMQ queues.
//
// Each type of broker has a file here, which reads messages and acknowledges them once they are stored. What a message
// becomes, and how a repeat is recognised, is the same for all of them and belongs to [service.MessageRelay].
// Every node reads every intake, and the broker divides the messages among them.
package intake

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hookline/hookline/internal/api"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// A batch ends at either of these. One message may be larger.
	batchMessages = 1000
	batchBytes    = 4 << 20

	// brokerTimeout bounds a call that a healthy broker responds to at once.
	brokerTimeout = 10 * time.Second
	// partingTime is how long a broker gets to take the last acknowledgements, when the server stops.
	partingTime = time.Second

	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
)

// message is what a broker has delivered.
type message struct {
	id    string    // the broker's own, if it has one
	stamp time.Time // when it was produced, if the broker may use its id again
	body  []byte
}

// Group is a node's intakes.
type Group struct{ intakes []*intake }

// New returns the configured intakes, or says what is wrong with their settings. It connects to nothing.
func New(s *service.Service, network *egress.Client, log *slog.Logger) (*Group, error) {
	g := &Group{}
	for _, given := range s.Config().Intakes {
		settings, _, err := readSettings(given)
		if err != nil {
			return nil, err
		}
		g.intakes = append(g.intakes, &intake{
			given:   given,
			config:  s.Config(),
			network: network,
			relay:   s.NewMessageRelay(given.Name),
			status:  newStatus(given.Name, settings["type"], s.Now, log),
		})
	}
	return g, nil
}

// Run reads from every intake until ctx ends.
func (g *Group) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, in := range g.intakes {
		running.Go(func() { in.run(ctx) })
	}
	running.Wait()
}

// States returns how each intake is doing.
func (g *Group) States() []resource.Intake {
	return webhook.Map(g.intakes, func(in *intake) resource.Intake { return in.status.read() })
}

type intake struct {
	given   config.Intake
	config  *config.Config
	network *egress.Client
	relay   *service.MessageRelay
	status  *status
}

func (in *intake) run(ctx context.Context) {
	var pause backoff
	for {
		began := time.Now()
		err := in.connect(ctx)
		if ctx.Err() != nil {
			return
		}
		if in.status.read().Up && time.Since(began) > longestPause {
			pause = backoff{}
		}
		in.status.setBroker(err)
		if !pause.wait(ctx) {
			return
		}
	}
}

// connect reads from one connection until it fails. The settings are read anew, since a file may hold a new password.
func (in *intake) connect(ctx context.Context) error {
	settings, source, err := readSettings(in.given)
	if err != nil {
		return err
	}
	return settings.redact(fault.Catch(func() error { return source.consume(ctx, in) }))
}

// publish returns once the messages are stored, and may be acknowledged. It fails only when ctx ends.
func (in *intake) publish(ctx context.Context, messages []message) error {
	for len(messages) > 0 {
		var batch []service.Message
		for size := 0; len(messages) > 0 && len(batch) < batchMessages && size < batchBytes; messages = messages[1:] {
			batch = append(batch, in.parse(messages[0]))
			size += len(messages[0].body)
		}
		if err := in.store(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// store tries again for as long as the database fails. Handing the messages back to
// the broker would spend their deliveries, and might send them to a dead-letter queue.
func (in *intake) store(ctx context.Context, batch []service.Message) error {
	for pause := (backoff{}); ; {
		err := in.relay.Publish(ctx, batch)
		if err == nil {
			in.status.stored(len(batch))
			return nil
		}
		if ctx.Err() == nil {
			in.status.notStored(fmt.Errorf("its messages cannot be stored: %w", err))
		}
		if !pause.wait(ctx) {
			return ctx.Err()
		}
	}
}

func (in *intake) parse(m message) service.Message {
	parsed := service.Message{ID: m.id, Stamp: m.stamp, Body: m.body}
	if m.id == "" { // An id of our own at least keeps a commit whose result is unknown from being made twice.
		parsed.ID = uuid.Must(uuid.NewV7()).String()
	}
	parsed.Event, parsed.Fault = api.ParseBatchEvent(m.body, in.config.MaxEventDepth)
	// A smaller one that is too large is kept whole, and can be retried once --max-event-size allows it.
	if limit := api.LargestBody(in.config); int64(len(m.body)) > limit {
		parsed.Body = m.body[:limit]
		parsed.Fault = webhook.TooLarge("the message has %d bytes, and only its first %d are kept", len(m.body), limit)
	}
	return parsed
}

// backoff is a pause that doubles, with jitter so that nodes do not all return at once.
type backoff struct{ last time.Duration }

func (b *backoff) wait(ctx context.Context) bool {
	b.last = min(max(2*b.last, firstPause), longestPause)
	return wake.Sleep(ctx, b.last/2+rand.N(b.last/2))
}

// withParting returns a context that outlasts ctx by [partingTime].
func withParting(ctx context.Context) (context.Context, context.CancelFunc) {
	parting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, cancel) })
	return parting, func() {
		stop()
		cancel()
	}
}
