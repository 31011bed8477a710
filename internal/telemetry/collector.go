package telemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"
)

const (
	tracesPath      = "/v1/traces"
	headersVariable = "OTEL_EXPORTER_OTLP_HEADERS"
)

// collector posts spans by OTLP/HTTP. OpenTelemetry's own client links in gRPC,
// which costs every server memory whether it traces or not.
type collector struct {
	url      string
	header   http.Header
	client   http.Client
	log      *slog.Logger
	failures rate.Sometimes
}

func newCollector(endpoint string, log *slog.Logger) (*collector, error) {
	u, err := url.Parse(endpoint)
	if err != nil {
		return nil, errors.New("--otlp-endpoint: must be a URL")
	}
	if !strings.HasSuffix(u.Path, tracesPath) {
		u = u.JoinPath(tracesPath)
	}
	c := &collector{url: u.String(), header: http.Header{"Content-Type": {"application/x-protobuf"}}, log: log}
	c.failures.Interval = time.Minute
	c.client = http.Client{Transport: &http.Transport{IdleConnTimeout: time.Minute}, Timeout: 10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for pair := range strings.FieldsFuncSeq(os.Getenv(headersVariable), func(r rune) bool { return r == ',' }) {
		name, encoded, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(encoded)
		if !found || err != nil {
			return nil, fmt.Errorf("%s: must look like name=value,other=value, with the values percent-encoded", headersVariable)
		}
		c.header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return c, nil
}

func (c *collector) Start(context.Context) error { return nil }

func (c *collector) Stop(context.Context) error {
	c.client.CloseIdleConnections()
	return nil
}

// UploadTraces logs a failure itself: the SDK would give it to a handler that the whole process shares.
func (c *collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	if err := c.post(ctx, spans); err != nil {
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			err = quoting.Err // the URL may hold a token
		}
		c.failures.Do(func() { c.log.Warn("traces could not be exported, and are dropped", "error", err) })
	}
	return nil
}

func (c *collector) post(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // the same on the wire as an export request
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection is kept
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the collector answered %d", response.StatusCode)
	}
	return nil
}
