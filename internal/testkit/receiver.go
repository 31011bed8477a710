package testkit

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Request is what a receiver was sent.
type Request struct {
	Method string
	URI    string // the path and query
	Header http.Header
	Body   []byte
	At     time.Time
}

// Receiver is a loopback server that records each request, and then responds.
type Receiver struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	handler  http.HandlerFunc
	requests []Request
}

// NewReceiver returns a receiver that responds with 200.
func NewReceiver(t testing.TB) *Receiver {
	r := &Receiver{t: t}
	r.Respond(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	r.URL = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return r
}

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil { // The sender died part way.
		return
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	r.mu.Lock()
	r.requests = append(r.requests, Request{request.Method, request.RequestURI, request.Header, body, time.Now()})
	handler := r.handler
	r.mu.Unlock()
	handler(w, request)
}

// Handle sets how requests are handled from now on. The handler can read the body again.
func (r *Receiver) Handle(handler http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler = handler
}

// ActAsBucket makes the receiver accept each request as S3 accepts an object.
func (r *Receiver) ActAsBucket() {
	r.Handle(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("ETag", `"stored"`) })
}

// Respond gives every request a status from now on.
func (r *Receiver) Respond(status int) {
	r.Handle(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Hold leaves requests open from now on, until release is called or the test
// ends. Then they get a 200.
func (r *Receiver) Hold() (release func()) {
	released := make(chan struct{})
	r.Handle(func(_ http.ResponseWriter, request *http.Request) {
		select {
		case <-released:
		case <-request.Context().Done():
		case <-r.t.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(released) })
}

// Requests returns the requests so far, in order of arrival.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Count returns how many requests have come.
func (r *Receiver) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.requests)
}

// Wait returns the requests so far, once there are at least n.
func (r *Receiver) Wait(n int) []Request {
	r.t.Helper()
	if !poll(func() bool { return r.Count() >= n }) {
		r.t.Fatalf("the receiver got %d requests, want %d", r.Count(), n)
	}
	return r.Requests()
}
