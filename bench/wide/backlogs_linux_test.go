package wide

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/awstest"
	"github.com/hookline/hookline/internal/testkit/chattest"
	"github.com/hookline/hookline/internal/testkit/kafkatest"
	"github.com/hookline/hookline/internal/testkit/pubsubtest"
	"github.com/hookline/hookline/internal/testkit/rabbittest"
	"github.com/hookline/hookline/internal/testkit/servicebustest"
	"github.com/hookline/hookline/resource"
)

const (
	pickTwo      = `{"kind": event_type, "total": data.total}`
	reshapeLines = `data.lines.map(l, {"sku": l.sku, "n": l.count})`
)

var backlogSizes = []int{2000, 20_000}

// fill publishes copies of an event to a workspace, each with a subject of its own.
func (r *rig) fill(workspace string, count int, event resource.EventInput) {
	const batchSize = 100
	r.concurrently(count/batchSize, 4, func(i int) error {
		batch := slices.Repeat([]resource.BatchEvent{{Workspace: workspace, EventInput: event}}, batchSize)
		for n := range batch {
			batch[n].Subject = fmt.Sprint("order_", i*batchSize+n)
		}
		_, err := r.Client.PublishBatch(r.b.Context(), batch)
		return err
	})
}

func paid() resource.EventInput { return resource.EventInput{Type: "order.paid", Data: order(1 << 10)} }

// settle waits until none of a workspace's deliveries is under way.
func (r *rig) settle(workspace string) {
	for _, status := range []string{"pending", "sending"} {
		path := "/v1/workspaces/" + workspace + "/deliveries?limit=1&status=" + status
		for len(testkit.Decode[resource.Page[resource.Delivery]](r.b, r.call("GET", path, "")).Data) > 0 {
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// drain times a new endpoint's backlog of 1 KiB events, from the end of its pause until all are delivered.
func (r *rig) drain(workspace, profile string, count int, in resource.EndpointInput) {
	const delivered = `SELECT count(*) FROM hookline.deliveries WHERE status = 'delivered'`
	before := r.Storage.Int(delivered)
	r.Workspace(workspace, profile)
	in.EventTypes, in.Paused = []string{"*"}, new(true)
	endpoint := r.EndpointWith(workspace, in)
	r.fill(workspace, count, paid())
	r.job(workspace, func() {
		r.call("PATCH", "/v1/workspaces/"+workspace+"/endpoints/"+endpoint.ID, `{"paused":false}`)
		r.settle(workspace)
	})
	testkit.Equal(r.b, "delivered", r.Storage.Int(delivered)-before, int64(count))
}

// BenchmarkSending drains a backlog over HTTP, with each thing that adds work to an attempt.
func BenchmarkSending(b *testing.B) {
	atEachSize(b, backlogSizes, func(r *rig, size int) {
		for _, c := range []struct{ name, profile, transform string }{
			{name: "plain"},
			{name: "ed25519", profile: "like-discord"},
			{name: "ecdsa-p256", profile: "like-sendgrid"},
			{name: "transform-two-fields", transform: pickTwo},
			{name: "transform-each-line", transform: reshapeLines},
		} {
			r.drain(c.name, c.profile, size, resource.EndpointInput{URL: &r.receiver, Transform: &c.transform})
		}
	})
}

// BenchmarkDestinations drains a backlog into each kind. Most of the time is the stand-ins', so compare the CPU time.
func BenchmarkDestinations(b *testing.B) {
	atEachSize(b, []int{500, 5000}, func(r *rig, size int) {
		b, pubsub, serviceBus := r.b, pubsubtest.Start(), servicebustest.Start()
		defer pubsub.Close()
		defer serviceBus.Close()
		kafka, rabbit, aws := kafkatest.Start(b, kfake.SeedTopics(3, "events")), rabbittest.Start(b), awstest.StartStub(b, 0, nil)
		for _, settings := range []resource.Destination{
			{Type: resource.DestinationKafka, Brokers: kafka.ListenAddrs(), Topic: "events", TLS: new(false)},
			{Type: resource.DestinationRabbitMQ, URL: rabbit.URL, RoutingKey: rabbittest.Queue(b, rabbit.Channel(b), nil)},
			pubsub.Topic("events"),
			serviceBus.Queue("events"),
			{Type: resource.DestinationSlack, URL: chattest.Slack(b).URL},
			{Type: resource.DestinationTeams, URL: chattest.Teams(b).URL},
			{Type: resource.DestinationDiscord, URL: chattest.Discord(b).URL},
			awstest.S3(b).Settings,
			awstest.Kinesis(b).Settings,
			aws.Queue(),
			aws.Bus(),
		} {
			in := resource.EndpointInput{Destination: &settings}
			if strings.HasPrefix(settings.URL, "http") {
				in.RateLimit = new(10_000) // A chat channel's own pace would hide everything else.
			}
			r.drain(settings.Type, "", size, in)
		}
	})
}

// BenchmarkWaiting times the ways in which work that has waited is set going, until it is delivered.
func BenchmarkWaiting(b *testing.B) {
	atEachSize(b, backlogSizes, func(r *rig, size int) {
		r.run("import", r.importFile(1, 1))
		later := paid()
		later.DeliverAt = time.Now().Add(time.Second + time.Duration(size)*time.Second/5000)
		r.fill("w0", size, later)
		time.Sleep(time.Until(later.DeliverAt))
		r.job("scheduled events that come due together", func() { r.awaitRequests(size) })

		since := fmt.Sprintf(`{"since":%q}`, time.Now().Format(time.RFC3339Nano))
		for _, c := range []struct {
			name string
			do   func()
		}{
			{"hookline replay", func() { r.run("replay", "w0", "e0") }},
			{"the portal's catch-up", func() { r.submit("/w/w0/endpoints/e0/recovery", ""); r.awaitRequests(1) }},
			{"Svix's recover", func() { r.call("POST", "/api/v1/app/w0/endpoint/e0/recover", since) }},
		} {
			r.settle("w0")
			r.refusing.Store(true)
			r.fill("w0", size, paid())
			r.awaitRequests(size)
			r.settle("w0")
			r.refusing.Store(false)
			r.job(c.name, func() {
				c.do()
				r.awaitRequests(size)
			})
		}
	})
}

// BenchmarkHTTPS times single publishes, 64 at a time, until they are delivered. With TLS they share an HTTP/2 connection.
func BenchmarkHTTPS(b *testing.B) {
	atEachSize(b, backlogSizes, func(r *rig, size int) {
		r.run("import", r.importFile(1, 1))
		event := paid()
		publish := func() {
			r.concurrently(size, 64, func(int) error {
				_, err := r.Client.Publish(r.b.Context(), "w0", event)
				return err
			})
			r.awaitRequests(size)
		}
		r.job("plain", publish)
		r.stop()
		https, _ := testkit.HTTPS(r.b)
		r.Restart(https)
		r.job("with TLS", publish)
	})
}
