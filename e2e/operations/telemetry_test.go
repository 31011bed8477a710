package operations

import (
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// scrapeMetrics returns each series' value, under its name and labels as they are written.
func scrapeMetrics(t *testing.T, s *testkit.Node) map[string]float64 {
	t.Helper()
	response := s.Call(http.MethodGet, "/metrics", "")
	if response.Status != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		t.Fatalf("the scrape got %+v", response)
	}
	series := map[string]float64{}
	for _, line := range regexp.MustCompile(`(?m)^([^#].*) (\S+)$`).FindAllStringSubmatch(response.Body, -1) {
		series[line[1]] = testkit.Must(strconv.ParseFloat(line[2], 64))(t)
	}
	return series
}

func TestMetricsFollowTraffic(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, well, ill := db.Start(testkit.OneAttempt), testkit.NewReceiver(t), testkit.NewReceiver(t)
		testkit.Equal(t, "with no key", s.Call(http.MethodGet, "/metrics", "", "Authorization", "").Status, http.StatusUnauthorized)
		before := scrapeMetrics(t, s.Node)
		ill.Respond(http.StatusInternalServerError)
		s.Workspace("acme", "")
		s.Endpoint("acme", well.URL)
		s.Endpoint("acme", ill.URL)
		s.Call(http.MethodPost, "/v1/workspaces/acme/events", `{`)
		testkit.Check(t, s.Client.SetPause(t.Context(), true))
		for range 2 {
			testkit.Must(s.Client.PublishOnce(t.Context(), "acme", "key", resource.EventInput{Type: "order.paid", Data: []byte(`{}`)}))(t)
		}
		s.Clock.Advance(5 * time.Minute)
		expect := func(want map[string]float64) map[string]float64 {
			t.Helper()
			got := scrapeMetrics(t, s.Node)
			for series, value := range want {
				if actual, ok := got[series]; !ok || actual != value {
					t.Errorf("%s is %v (present: %v), want %v", series, actual, ok, value)
				}
			}
			return got
		}
		paused := expect(map[string]float64{"hookline_paused": 1, "hookline_ready": 1, "hookline_nodes": 1, "hookline_events_published_total": 1,
			"hookline_deliveries_created_total": 2, `hookline_backlog_deliveries{state="pending"}`: 2, `hookline_publishes_refused_total{status="400"}`: 1})
		if age := paused["hookline_oldest_due_delivery_age_seconds"]; age < 299 || age > 400 {
			t.Errorf("the oldest due delivery is %v s old, want 300", age)
		}

		testkit.Check(t, s.Client.SetPause(t.Context(), false))
		s.WaitDeliveries("acme", resource.Delivered, 1)
		s.WaitDeliveries("acme", resource.Failed, 1)
		after := expect(map[string]float64{"hookline_paused": 0, `hookline_backlog_deliveries{state="pending"}`: 0,
			`hookline_attempts_total{outcome="success"}`: 1, `hookline_attempts_total{outcome="status"}`: 1,
			"hookline_deliveries_failed_total": 1, "hookline_attempt_duration_seconds_count": 2, "hookline_oldest_due_delivery_age_seconds": 0,
			`hookline_delivery_latency_seconds_bucket{le="60"}`: 0, `hookline_delivery_latency_seconds_bucket{le="600"}`: 1})
		testkit.Equal(t, "series, which traffic must not add to", len(after), len(before))
	})
}

func TestMetricsOutliveTheDatabase(t *testing.T) {
	t.Parallel()
	db := testkit.SQLite(t)
	s := db.Start()
	db.Exec(`ALTER TABLE deliveries RENAME TO elsewhere`)
	series := scrapeMetrics(t, s.Node)
	db.Exec(`ALTER TABLE elsewhere RENAME TO deliveries`)
	_, backlog := series[`hookline_backlog_deliveries{state="pending"}`]
	_, ready := series["hookline_ready"]
	testkit.Equal(t, "whether the backlog and readiness are reported", []bool{backlog, ready}, []bool{false, true})
}

func TestAlertsAndDocsNameRealMetrics(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the process's metrics differ by system")
	}
	// Only a server with an intake has its metrics. The server's resolver does not know this name.
	const intake = `intakes: {a: {type: rabbitmq, queue: q, url: "amqp://u:p@broker.test"}}`
	https, _ := testkit.HTTPS(t)
	scraped := testkit.SQLite(t).Start(https, testkit.YAML(intake)).Call(http.MethodGet, "/metrics", "").Body
	for _, file := range []string{"../../docs/alerts.yml", "../../docs/grafana.json", "../../docs/reference/metrics.md"} {
		names := regexp.MustCompile(`\b(hookline|process|go)_\w+`).FindAllString(string(testkit.Must(os.ReadFile(file))(t)), -1)
		if len(names) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, name := range names {
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `\b`).MatchString(scraped) {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
}

// spansAt decodes what a receiver was sent as an OTLP collector, by span name.
func spansAt(t *testing.T, collector *testkit.Receiver) map[string][]*tracepb.Span {
	spans := map[string][]*tracepb.Span{}
	for _, request := range collector.Requests() {
		testkit.Equal(t, "the path", request.URI, "/v1/traces")
		var data tracepb.TracesData // the same on the wire as an export request
		testkit.Check(t, proto.Unmarshal(request.Body, &data))
		for _, origin := range data.ResourceSpans {
			for _, scope := range origin.ScopeSpans {
				for _, span := range scope.Spans {
					spans[span.Name] = append(spans[span.Name], span)
				}
			}
		}
	}
	return spans
}

const (
	callerTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerSpan  = "00f067aa0ba902b7"
)

func TestTraceRunsFromPublishToEachAttempt(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		collector, receiver := testkit.NewReceiver(t), testkit.NewReceiver(t)
		receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "MARKER", http.StatusBadGateway) })
		s := db.Start(testkit.Flags("--otlp-endpoint="+collector.URL, "--trace-ratio=0"))
		s.Workspace("acme", "timestamped")
		s.EndpointWith("acme", resource.EndpointInput{URL: new(receiver.URL + "/MARKER?token=MARKER"), EventTypes: []string{"*"},
			Headers: map[string]string{"X-Token": "MARKER"}})
		s.Call(http.MethodPost, "/v1/workspaces/acme/events?MARKER", `{"type":"order.paid","subject":"MARKER","data":{"a":"MARKER"}}`,
			"Traceparent", "00-"+callerTrace+"-"+callerSpan+"-01", "Tracestate", "vendor=MARKER", "Idempotency-Key", "MARKER")
		s.WaitDeliveries("acme", resource.Retrying, 1)
		s.Restart() // so the retry finds its trace in the database
		receiver.Respond(http.StatusOK)
		s.Clock.Advance(time.Hour)
		s.WaitDeliveries("acme", resource.Delivered, 1)
		seen := s.Call(http.MethodGet, "/metrics", "").Body
		s.Stop()

		spans := spansAt(t, collector)
		if len(spans["publish"]) != 1 || len(spans["attempt"]) != 2 {
			t.Fatalf("got the spans %v", spans)
		}
		publish := spans["publish"][0]
		testkit.Equal(t, "the publish's trace and parent", hex.EncodeToString(publish.TraceId)+hex.EncodeToString(publish.ParentSpanId), callerTrace+callerSpan)
		for i, attempt := range spans["attempt"] {
			testkit.Equal(t, "an attempt's trace and parent", [][]byte{attempt.TraceId, attempt.ParentSpanId}, [][]byte{publish.TraceId, publish.SpanId})
			testkit.Equal(t, "whether it failed", attempt.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR, i == 0)
		}
		for _, request := range collector.Requests() {
			seen += string(request.Body)
		}
		testkit.Equal(t, "a marker in traces, metrics or the log", strings.Contains(seen+s.Log.String(), "MARKER"), false)
	})
}

func TestTraceSampling(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, flag, traceParent string
		traced                  int
	}{
		{"by default", "--trace-ratio=1", "", 1},
		{"a broken traceparent", "--trace-ratio=1", "nonsense", 1},
		{"the caller says no", "--trace-ratio=1", "00-" + callerTrace + "-" + callerSpan + "-00", 0},
		{"the ratio says no", "--trace-ratio=0", "", 0},
		{"tracing is off", "--otlp-endpoint=", "00-" + callerTrace + "-" + callerSpan + "-01", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			db, collector := testkit.SQLite(t), testkit.NewReceiver(t)
			s := db.Start(testkit.Flags("--otlp-endpoint="+collector.URL+"/v1/traces", c.flag))
			s.Workspace("acme", "")
			s.Endpoint("acme", testkit.NewReceiver(t).URL)
			s.Call(http.MethodPost, "/v1/events/batch", `{"events":[{"workspace":"acme","type":"a","data":1}]}`, "Traceparent", c.traceParent)
			s.WaitDeliveries("acme", resource.Delivered, 1)
			s.Stop()
			spans := spansAt(t, collector)
			testkit.Equal(t, "publish spans, attempt spans and stored traces",
				[]int{len(spans["publish"]), len(spans["attempt"]), db.Count("events WHERE trace <> ''")}, []int{c.traced, c.traced, c.traced})
		})
	}
}

func TestOpenTelemetryVariables(t *testing.T) {
	t.Parallel()
	const flag, endpoint = "--otlp-endpoint=URL", "OTEL_EXPORTER_OTLP_ENDPOINT=URL"
	for _, c := range []struct {
		name, settings string
		path           string // that the collector is posted to, if any
		warning        string
	}{
		{"endpoint", endpoint + "/base", "/base/v1/traces", ""},
		{"traces endpoint", endpoint + " OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/exact", "/exact", ""},
		{"flag over endpoint", flag + " OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/exact", "/v1/traces", ""},
		{"malformed endpoint", "OTEL_EXPORTER_OTLP_ENDPOINT=MARKER", "", "OTEL_EXPORTER_OTLP_ENDPOINT"},
		{"gRPC", endpoint + " OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "", "OTEL_EXPORTER_OTLP_PROTOCOL"},
		{"no exporter", endpoint + " OTEL_TRACES_EXPORTER=none", "", ""},
		{"disabled", flag + " OTEL_SDK_DISABLED=TRUE", "", ""},
		{"not disabled", flag + " OTEL_SDK_DISABLED=1", "/v1/traces", "OTEL_SDK_DISABLED"},
		{"sampler", flag + " OTEL_TRACES_SAMPLER=always_off", "", ""},
		{"sampler's ratio", flag + " OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=0", "", ""},
		{"flag over sampler", flag + " --trace-ratio=0 OTEL_TRACES_SAMPLER=always_on", "", ""},
		{"a ratio of 1 over sampler", flag + " --trace-ratio=1 OTEL_TRACES_SAMPLER=always_off", "/v1/traces", ""},
		{"unknown sampler", flag + " OTEL_TRACES_SAMPLER=some", "/v1/traces", "OTEL_TRACES_SAMPLER"},
		{"malformed ratio", flag + " OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=5%", "/v1/traces", "OTEL_TRACES_SAMPLER_ARG"},
		{"malformed attributes", flag + " OTEL_RESOURCE_ATTRIBUTES=a=b,", "/v1/traces", "OTEL_RESOURCE_ATTRIBUTES"},
		{"malformed headers", flag + " OTEL_EXPORTER_OTLP_TRACES_HEADERS=MARKER", "/v1/traces", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"},
	} {
		t.Run(c.name, func(t *testing.T) {
			collector := testkit.NewReceiver(t)
			var options []testkit.Option
			for setting := range strings.FieldsSeq(strings.ReplaceAll(c.settings, "URL", collector.URL)) {
				if strings.HasPrefix(setting, "--") {
					options = append(options, testkit.Flags(setting))
				} else {
					options = append(options, testkit.Env(setting))
				}
			}
			s := testkit.SQLite(t).StartProcess(options...)
			s.Workspace("acme", "")
			s.Publish("acme", "order.paid", `{}`)
			s.Signal(syscall.SIGTERM) // stopping sends the waiting spans
			testkit.Equal(t, "the exit code", s.Wait(), 0)
			var path string
			for _, request := range collector.Requests() {
				path = request.URI
			}
			testkit.Equal(t, "the path", path, c.path)
			testkit.Equal(t, "the variable in the log", regexp.MustCompile(`OTEL_\w+`).FindString(s.Log.String()), c.warning)
			testkit.Equal(t, "a value in the log", s.Log.Contains("MARKER"), false)
		})
	}
}

func TestTraceExportFailureIsLogged(t *testing.T) {
	t.Parallel()
	collector := testkit.NewReceiver(t)
	collector.Respond(http.StatusUnauthorized)
	s := testkit.SQLite(t).StartProcess(testkit.Flags("--otlp-endpoint="+collector.URL+"?token=MARKER"),
		testkit.Env("OTEL_EXPORTER_OTLP_HEADERS=a=b, authorization=Bearer%20MARKER", "OTEL_BSP_SCHEDULE_DELAY=10"))
	s.Workspace("acme", "")
	s.Publish("acme", "order.paid", `{}`)
	testkit.Equal(t, "the credentials", collector.Wait(1)[0].Header.Get("Authorization"), "Bearer MARKER")
	testkit.Eventually(t, "there is a warning", func() bool { return s.Log.Contains("traces could not be exported") })
	testkit.Equal(t, "credentials in the log", s.Log.Contains("MARKER"), false)
}

func TestUnsolicitedBytesStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	s, receiver := testkit.SQLite(t).StartProcess(testkit.Flags("--log-level=debug")), testkit.NewReceiver(t)
	conns := make(chan net.Conn, 2)
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\nMARKER")
			conns <- conn
		}
	})
	s.Workspace("acme", "")
	s.Endpoint("acme", receiver.URL)
	for sent := range cap(conns) { // the second finds the bytes, and so takes a new connection
		s.Publish("acme", "order.paid", `{}`)
		s.WaitDeliveries("acme", resource.Delivered, sent+1)
		conn := <-conns
		t.Cleanup(func() { conn.Close() })
	}
	testkit.Equal(t, "the bytes in the log", s.Log.Contains("MARKER"), false)
}
