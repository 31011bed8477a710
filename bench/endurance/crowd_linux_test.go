package endurance

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/measure"
	"github.com/hookline/hookline/internal/testkit"
)

// crowd is clients that each send one request over and over, on a connection of their own.
type crowd struct {
	clients    int
	path, body string        // with no body, it is a GET
	header     string        // is ballast
	events     int           // in the body
	slow       bool          // the last byte comes only as the overload ends
	patience   time.Duration // after which a client hangs up, if set
}

// offer is one client. It starts within the first second, and rests for one after a refusal.
func (c crowd) offer(flooding context.Context, url string, got *responses) {
	client := &http.Client{Transport: &http.Transport{}, Timeout: cmp.Or(c.patience, testkit.Patience)}
	defer client.CloseIdleConnections()
	for time.Sleep(rand.N(time.Second)); flooding.Err() == nil; {
		began := time.Now()
		status, err := c.send(flooding, client, url)
		if c.patience > 0 && errors.Is(err, context.DeadlineExceeded) {
			continue
		}
		got.add(c, status, err, time.Since(began))
		if status/100 != 2 {
			time.Sleep(time.Second)
		}
	}
}

func (c crowd) send(flooding context.Context, client *http.Client, url string) (status int, err error) {
	var body io.Reader = strings.NewReader(c.body)
	if last := len(c.body) - 1; c.slow {
		body = io.MultiReader(strings.NewReader(c.body[:last]), pause{flooding.Done()}, strings.NewReader(c.body[last:]))
	}
	method := http.MethodPost
	if c.body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, url+c.path, body)
	if err != nil {
		return 0, err
	}
	request.ContentLength = int64(len(c.body))
	request.Header.Set("Authorization", "Bearer "+testkit.AdminKey)
	request.Header.Set("X-Ballast", c.header)
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if isRefusal(response.StatusCode) && response.Header.Get("Retry-After") == "" {
		return 0, errors.New("a refusal has no Retry-After")
	}
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// isRefusal reports whether a status says that the workspace is over its share, or that the whole server is full.
func isRefusal(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// pause is an empty reader that takes its time.
type pause struct{ until <-chan struct{} }

func (p pause) Read([]byte) (int, error) {
	<-p.until
	return 0, io.EOF
}

// answers is what came of all the clients' requests.
type responses struct {
	mu           sync.Mutex
	acknowledged int             // events
	refusals     []time.Duration // how long each one took
	cutOff       int             // uploads that the server ended for being slow
	faults       []error
}

func (a *responses) add(c crowd, status int, err error, took time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case c.slow && status == http.StatusRequestTimeout:
		a.cutOff++
	case err != nil:
		a.faults = append(a.faults, err)
	case status/100 == 2:
		a.acknowledged += c.events
	case isRefusal(status):
		a.refusals = append(a.refusals, took)
	case status == http.StatusBadRequest && c.events == 0: // an unsigned body was read, and found so
	default:
		a.faults = append(a.faults, errors.New(http.StatusText(status)))
	}
}

func (a *responses) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(a.acknowledged), "events")
	b.ReportMetric(float64(len(a.refusals)), "refusals")
	if len(a.refusals) > 0 {
		b.ReportMetric(float64(measure.Median(a.refusals).Milliseconds()), "refusal-p50-ms")
		b.ReportMetric(float64(measure.Percentile(a.refusals, 99).Milliseconds()), "refusal-p99-ms")
	}
	b.ReportMetric(float64(a.cutOff), "cut-off")
	if len(a.faults) > 0 {
		b.Errorf("beside %d refusals, %d requests got neither their response nor a refusal; the first: %v", len(a.refusals), len(a.faults), a.faults[0])
	}
}
