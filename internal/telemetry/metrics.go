package telemetry

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const outcomeSuccess = "success"

// metrics are what this node has done since it started.
type metrics struct {
	registry                         *prometheus.Registry
	errors, events, deliveries       prometheus.Counter
	succeeded, exhausted             prometheus.Counter
	refused, attempts                *prometheus.CounterVec
	attemptDuration, deliveryLatency prometheus.Histogram
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	// A busy server lets garbage pile up, so only the live heap shows whether it holds more and more.
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:`)})
	m.registry.MustRegister(collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m.registry)

	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m.errors = counter("hookline_errors_total", "Errors written to the log.")
	m.events = counter("hookline_events_published_total", "Events stored.")
	m.deliveries = counter("hookline_deliveries_created_total", "Deliveries made for those events.")
	m.exhausted = counter("hookline_deliveries_failed_total", "Deliveries that failed and will not be retried.")
	m.refused = add.NewCounterVec(prometheus.CounterOpts{Name: "hookline_publishes_refused_total",
		Help: "Authorized publish requests that were refused, by HTTP status."}, []string{"status"})
	m.attempts = add.NewCounterVec(prometheus.CounterOpts{Name: "hookline_attempts_total",
		Help: "Attempts, by success or the cause of failure."}, []string{"outcome"})
	m.attemptDuration = add.NewHistogram(prometheus.HistogramOpts{Name: "hookline_attempt_duration_seconds",
		Help: "How long attempts took.", Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}})
	m.deliveryLatency = add.NewHistogram(prometheus.HistogramOpts{Name: "hookline_delivery_latency_seconds",
		Help:    "From publishing to the end of the successful attempt, retries and replays included.",
		Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60, 600, 3600, 86400}})

	// A series that starts at zero lets an alert see its first increase.
	m.succeeded = m.attempts.WithLabelValues(outcomeSuccess)
	for _, cause := range []webhook.Cause{webhook.CauseStatus, webhook.CauseRedirect, webhook.CauseTimeout, webhook.CauseDNS,
		webhook.CauseRefused, webhook.CauseTLS, webhook.CauseBlocked, webhook.CauseAuth, webhook.CauseNetwork,
		webhook.CauseDenied, webhook.CauseNotFound, webhook.CauseUnroutable, webhook.CauseThrottled, webhook.CauseUnavailable,
		webhook.CauseTooLarge, webhook.CauseRejected} {
		m.attempts.WithLabelValues(string(cause))
	}
	for _, status := range []string{"400", "409", "413", "422", "429", "500", "503"} {
		m.refused.WithLabelValues(status)
	}
	return m
}

// WatchResolver adds the state of a node's DNS resolver to the metrics.
func (t *Telemetry) WatchResolver(down func() bool) {
	promauto.With(t.metrics.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "hookline_resolver_down",
		Help: "1 while this node's DNS resolver is not answering."}, func() float64 { return oneIf(down()) })
}

// WatchCertificate adds the expiry of the server's own certificate to the metrics. The zero time stands for none.
func (t *Telemetry) WatchCertificate(expiry func() time.Time) {
	promauto.With(t.metrics.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "hookline_certificate_expiry_timestamp_seconds",
		Help: "When the certificate that this node serves expires, or 0 while it has none."},
		func() float64 { return float64(max(expiry().Unix(), 0)) })
}

// Finished counts a delivery that has failed for good, with an attempt or without one.
func (t *Telemetry) Finished(d *webhook.Delivery, status resource.Status) {
	if status == resource.Failed && d.Scheduled() {
		t.metrics.exhausted.Inc()
	}
}

// Attempted notes an attempt, and the state that it left its delivery in.
func (t *Telemetry) Attempted(d *webhook.Delivery, a *webhook.Attempt, status resource.Status) {
	if t.tracing != nil && d.Event.Trace != "" {
		t.tracing.attempted(d, a, status)
	}
	m := t.metrics
	m.attemptDuration.Observe(a.Duration.Seconds())
	if !a.Succeeded() {
		m.attempts.WithLabelValues(string(a.Cause)).Inc()
		return
	}
	m.succeeded.Inc()
	if d.Scheduled() {
		m.deliveryLatency.Observe(max(a.StartedAt.Add(a.Duration).Sub(d.Event.DueAt()), 0).Seconds())
	}
}

// Standing is the state of the server at a moment. Except for Ready and UnreachablePeers, it is the same on every node.
type Standing struct {
	Ready, Paused    bool
	Nodes            int
	UnreachablePeers int
	Backlog          webhook.Backlog
	Outbox           webhook.OutboxBacklog
	Now              time.Time
}

// standingTimeout leaves a scrape time to report the rest when the database hangs.
const standingTimeout = 5 * time.Second

// Handler serves scrapes, calling read for each. If read fails, only Ready is
// reported from its result, so that an outage does not look like an empty backlog.
func (t *Telemetry) Handler(read func(context.Context) (Standing, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), standingTimeout)
		defer cancel()
		standing, err := read(ctx)
		all := prometheus.Gatherers{t.metrics.registry, standing.gauges(err == nil)}
		promhttp.HandlerFor(all, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	})
}

func (s Standing) gauges(complete bool) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	add := promauto.With(registry)
	gauge := func(name, help string, value float64) {
		add.NewGauge(prometheus.GaugeOpts{Name: name, Help: help}).Set(value)
	}
	gauge("hookline_ready", "1 while /readyz succeeds on this node.", oneIf(s.Ready))
	if !complete {
		return registry
	}
	gauge("hookline_paused", "1 while the whole server holds its deliveries.", oneIf(s.Paused))
	gauge("hookline_nodes", "Nodes that take work.", float64(s.Nodes))
	gauge("hookline_peers_unreachable", "Other nodes that this one cannot hand publishes to.", float64(s.UnreachablePeers))
	gauge("hookline_oldest_due_delivery_age_seconds", "How long the oldest delivery that is due has waited.",
		max(s.Now.Sub(*cmp.Or(s.Backlog.OldestDueAt, &s.Now)), 0).Seconds())
	gauge("hookline_outbox_waiting", "Events that wait in the outbox, counted up to a limit.", float64(s.Outbox.Waiting))
	gauge("hookline_outbox_oldest_age_seconds", "How long the oldest event in the outbox has waited.",
		max(s.Now.Sub(*cmp.Or(s.Outbox.OldestAt, &s.Now)), 0).Seconds())
	backlog := add.NewGaugeVec(prometheus.GaugeOpts{Name: "hookline_backlog_deliveries",
		Help: "Unfinished deliveries, counted up to a limit."}, []string{"state"})
	backlog.WithLabelValues("pending").Set(float64(s.Backlog.Pending))
	backlog.WithLabelValues("retrying").Set(float64(s.Backlog.Retrying))
	return registry
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
