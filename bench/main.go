// Bench measures Hookline from publish to receipt, beside a relay that signs and
// forwards but stores nothing. Run it from the repository's root:
//
//	go run ./bench
//
// Every run starts a fresh server, stays on loopback and is bounded in count and
// time. It fails unless each event arrives once, intact, at the right receiver.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/hookline/hookline/internal/measure"
)

// workload is the shape of one run.
type workload struct {
	name                               string
	events, workspaces, fanOut, size   int
	publishers                         int // connections, each with one request open
	batch, perSecond, hanging, preload int
	delay                              time.Duration
	idempotent, https                  bool
	broker                             *url.URL // of a RabbitMQ that takes the receivers' place
}

func workloads() []workload {
	shape := func(name string, change func(*workload)) workload {
		w := workload{name: name, events: 50_000, workspaces: 100, fanOut: 1, size: 1 << 10, publishers: 128}
		change(&w)
		return w
	}
	return []workload{
		shape("single", func(*workload) {}),
		shape("batch", func(w *workload) { w.events, w.batch, w.publishers = 100_000, 100, 12 }),
		shape("fan-out", func(w *workload) { w.events, w.fanOut = 10_000, 10 }),
		shape("large", func(w *workload) { w.events, w.size = 4000, 64<<10 }),
		shape("one-endpoint", func(w *workload) { w.workspaces = 1 }),
		shape("https", func(w *workload) { w.https = true }),
		shape("idempotent", func(w *workload) { w.idempotent = true }),
		shape("slow-receivers", func(w *workload) { w.delay = 200 * time.Millisecond }),
		shape("paced", func(w *workload) { w.events, w.perSecond = 2000, 200 }),
		shape("busy", func(w *workload) { w.events, w.perSecond = 12_000, 1000 }),
		shape("busy-hanging", func(w *workload) { w.events, w.perSecond, w.hanging = 12_000, 1000, 50 }),
		// With 64 MiB of events waiting for a commit, the server responds with 503.
		shape("extra-huge", func(w *workload) { w.events, w.size, w.publishers = 500, 1<<20-100, 32 }),
		shape("extra-full", func(w *workload) { w.preload = 2_000_000 }),
	}
}

// brokerWorkloads repeats some workloads with RabbitMQ as the destination, if there is one.
func brokerWorkloads(broker *url.URL) (repeated []workload) {
	for _, w := range workloads() {
		if broker != nil && slices.Contains([]string{"single", "batch", "one-endpoint"}, w.name) {
			w.name = "rabbitmq-" + w.name
			w.broker = broker
			repeated = append(repeated, w)
		}
	}
	return repeated
}

// baseline is the same work as the relay can do it. It has no batches, and its
// few senders would make it a poor measure of receivers that dawdle.
func (w workload) baseline() workload {
	if w.batch > 0 {
		single := workloads()[0]
		single.broker = w.broker
		w = single
	}
	w.batch = 0
	w.delay = 0
	w.hanging = 0
	w.preload = 0
	w.idempotent = false
	return w
}

type options struct {
	run, binary, postgres, outpost string
	rabbitMQ                       *url.URL
	rounds                         int
	nodes                          []int
	roundTrip                      time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.run, "run", `^[^e]`, "a `pattern` for the workloads to run; those named extra-* take minutes")
	flag.IntVar(&o.rounds, "rounds", 3, "runs of each; the median is shown")
	flag.StringVar(&o.binary, "binary", "", "the hookline `file` to measure, instead of building one")
	flag.StringVar(&o.postgres, "postgres", os.Getenv("HOOKLINE_TEST_POSTGRES"), "the `URL` of a PostgreSQL database to measure as well")
	flag.Func("nodes", "also measure a `number` of servers that share that database; may be repeated", func(text string) error {
		nodes, err := strconv.ParseUint(text, 10, 4)
		o.nodes = append(o.nodes, max(int(nodes), 1))
		return err
	})
	flag.DurationVar(&o.roundTrip, "round-trip", 0, "also measure with this `time` added to each round trip to the database")
	flag.StringVar(&o.outpost, "outpost", "", "the loopback `address` of a running Outpost to measure as well, whose API key is "+key)
	flag.Func("rabbitmq", "the loopback amqp:// `URL` of a RabbitMQ, for the workloads rabbitmq-*", func(text string) (err error) {
		if o.rabbitMQ, err = url.Parse(text); err == nil && !isLoopback(o.rabbitMQ.Host) {
			err = errors.New("its host must be a loopback address and a port, such as 127.0.0.1:5672")
		}
		return err
	})
	relay := flag.String("relay", "", "be the relay, on this `address`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *relay != "" {
		err = serveRelay(ctx, *relay)
	} else {
		err = compare(ctx, o)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func isLoopback(hostPort string) bool {
	address, err := netip.ParseAddrPort(hostPort)
	return err == nil && address.Addr().IsLoopback()
}

func compare(ctx context.Context, o options) error {
	pattern, err := regexp.Compile(o.run)
	if err != nil || o.rounds < 1 {
		return errors.Join(err, errors.New("-run must be a regular expression, and -rounds at least 1"))
	}
	dir, err := os.MkdirTemp(".", ".bench-") // on the checkout's disk, since /tmp may be memory
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	subjects, err := newSubjects(ctx, dir, o)
	if err != nil {
		return err
	}
	fmt.Println("| Workload | Server | Deliveries/s | × relay | p50 ms | p99 ms | Peak MiB | Database CPU ms | WAL kB |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, w := range append(workloads(), brokerWorkloads(o.rabbitMQ)...) {
		if pattern.MatchString(w.name) {
			if err := report(ctx, w, subjects, o.rounds); err != nil {
				return err
			}
		}
	}
	return nil
}

// report runs the subjects in turn within each round, so that a ratio compares
// runs that were made under the same conditions.
func report(ctx context.Context, w workload, subjects []subject, rounds int) error {
	results := make([][]result, len(subjects))
	for round := range rounds {
		for i, s := range subjects {
			r, err := s.measure(ctx, w)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", w.name, s.name, err)
			}
			results[i] = append(results[i], r)
			results[i][round].ratio = r.perSecond / results[0][round].perSecond
		}
	}
	for i, s := range subjects {
		median := func(of func(result) float64) float64 {
			var values []float64
			for _, r := range results[i] {
				values = append(values, of(r))
			}
			return measure.Median(values)
		}
		fmt.Printf("| %s | %s | %.0f | %.2f | %.1f | %.1f | %.0f | %.2f | %.1f |\n", w.name, s.name,
			median(func(r result) float64 { return r.perSecond }), median(func(r result) float64 { return r.ratio }),
			median(func(r result) float64 { return r.p50 }), median(func(r result) float64 { return r.p99 }),
			median(func(r result) float64 { return r.peakMiB }),
			median(func(r result) float64 { return r.databaseMS }), median(func(r result) float64 { return r.walKB }))
	}
	return nil
}
