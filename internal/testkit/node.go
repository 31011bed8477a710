package testkit

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/resource"
)

// Node is what a test can do with any server, in its process or not.
type Node struct {
	// URL changes at a restart. Client and Call follow it.
	URL string
	// Client has the admin key, and does not retry, so that it hides no failure.
	Client  *client.Client
	Log     *Log
	Storage *Storage

	t         testing.TB
	http      *http.Client
	transport *following
}

// following sends each request to where the server now listens. A restart takes
// a new port, because another test may have been given the old one meanwhile.
type following struct {
	http.Transport
	url atomic.Pointer[url.URL]
}

func (f *following) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	now := f.url.Load()
	r.URL.Scheme = now.Scheme
	r.URL.Host = now.Host
	r.Host = ""
	return f.Transport.RoundTrip(r)
}

func newNode(s *Storage) *Node {
	n := &Node{Log: &Log{}, Storage: s, t: s.t, transport: &following{Transport: http.Transport{MaxIdleConnsPerHost: 128}}}
	// The server is the test's own. A test of its certificate makes a connection of its own.
	n.transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	n.transport.ForceAttemptHTTP2 = true
	n.http = &http.Client{Transport: n.transport, Timeout: 3 * Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	n.Client = n.ClientWith(AdminKey)
	s.t.Cleanup(func() {
		if log := n.Log.String(); s.t.Failed() && log != "" {
			s.t.Logf("the server's log ends:\n%s", log[max(0, len(log)-4<<10):])
		}
	})
	return n
}

func (n *Node) moveTo(address string) {
	n.URL = address
	n.transport.url.Store(Must(url.Parse(address))(n.t))
}

// Address returns the host and port in URL.
func (n *Node) Address() string { return n.transport.url.Load().Host }

// ClientWith returns a client like Client, with another key.
func (n *Node) ClientWith(key string, options ...client.Option) *client.Client {
	defaults := []client.Option{client.WithHTTPClient(n.http), client.WithRetries(0)}
	return client.New("http://127.0.0.1", key, append(defaults, options...)...)
}

// Response is a server's response to a raw call.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Problem decodes a refusal. For any other response its fields are empty.
func (r Response) Problem() (problem resource.Problem) {
	_ = json.Unmarshal([]byte(r.Body), &problem)
	return problem
}

// Decode returns the JSON document in a response.
func Decode[T any](t testing.TB, r Response) (document T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &document); err != nil {
		t.Fatalf("decode the %d response %q: %v", r.Status, r.Body, err)
	}
	return document
}

// Call makes a raw request with the admin key, and follows no redirect. Headers
// are names and values in turn; an empty value removes the header.
func (n *Node) Call(method, path, body string, headers ...string) Response {
	n.t.Helper()
	return Must(n.TryCall(method, path, strings.NewReader(body), headers...))(n.t)
}

// TryCall is Call for other goroutines, streamed bodies and broken connections.
func (n *Node) TryCall(method, path string, body io.Reader, headers ...string) (Response, error) {
	request, err := http.NewRequestWithContext(n.t.Context(), method, "http://127.0.0.1"+path, body)
	if err != nil {
		return Response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+AdminKey)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Del(headers[i]); headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	response, err := n.http.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(text)}, err
}

// Announce opens a connection, and sends only the head of a POST with the admin
// key. Each further header is a whole line. The caller closes the connection.
func (n *Node) Announce(path string, length int, headers ...string) (net.Conn, error) {
	conn, err := net.Dial("tcp", n.Address())
	if err != nil {
		return nil, err
	}
	head := append([]string{"POST " + path + " HTTP/1.1", "Host: hookline", "Authorization: Bearer " + AdminKey,
		fmt.Sprint("Content-Length: ", length)}, headers...)
	if _, err := io.WriteString(conn, strings.Join(head, "\r\n")+"\r\n\r\n"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// Workspace makes a workspace. An empty profile is the default one.
func (n *Node) Workspace(id, profile string) resource.Workspace {
	n.t.Helper()
	var in resource.WorkspaceInput
	if profile != "" {
		in.Profile = &profile
	}
	return Must(n.Client.PutWorkspace(n.t.Context(), id, in))(n.t)
}

// Endpoint makes an endpoint for the given event types, or else for all.
func (n *Node) Endpoint(workspace, url string, eventTypes ...string) resource.Endpoint {
	n.t.Helper()
	if len(eventTypes) == 0 {
		eventTypes = []string{"*"}
	}
	return n.EndpointWith(workspace, resource.EndpointInput{URL: &url, EventTypes: eventTypes})
}

// EndpointWith makes any endpoint.
func (n *Node) EndpointWith(workspace string, in resource.EndpointInput) resource.Endpoint {
	n.t.Helper()
	return Must(n.Client.CreateEndpoint(n.t.Context(), workspace, in))(n.t)
}

// Publish publishes JSON data.
func (n *Node) Publish(workspace, eventType, data string) resource.Receipt {
	n.t.Helper()
	return Must(n.Client.Publish(n.t.Context(), workspace, resource.EventInput{Type: eventType, Data: []byte(data)}))(n.t)
}

// Deliveries returns a workspace's whole delivery log, newest first.
func (n *Node) Deliveries(workspace string) []resource.Delivery {
	n.t.Helper()
	return All(n.t, n.Client.Deliveries(n.t.Context(), workspace, resource.DeliveryQuery{}))
}

// WaitDeliveries waits until at least count of a workspace's deliveries have a
// status, and returns those that do, newest first.
func (n *Node) WaitDeliveries(workspace string, status resource.Status, count int) (found []resource.Delivery) {
	n.t.Helper()
	if !poll(func() bool {
		found = All(n.t, n.Client.Deliveries(n.t.Context(), workspace, resource.DeliveryQuery{Status: status}))
		return len(found) >= count
	}) {
		log, _ := json.Marshal(n.Deliveries(workspace))
		n.t.Fatalf("%d deliveries are %s, want %d; the log begins %.2000s", len(found), status, count, log)
	}
	return found
}

// WaitAttempts waits until a delivery has at least count attempts on record.
func (n *Node) WaitAttempts(workspace, id string, count int) (delivery resource.DeliveryDetail) {
	n.t.Helper()
	if !poll(func() bool {
		delivery = Must(n.Client.Delivery(n.t.Context(), workspace, id))(n.t)
		return min(delivery.Attempts, len(delivery.AttemptLog)) >= count
	}) {
		n.t.Fatalf("%s is %s after %d attempts, want %d", id, delivery.Status, len(delivery.AttemptLog), count)
	}
	return delivery
}

// PublishBatchOf publishes count events in one batch. The function gives the workspace and data of each.
func PublishBatchOf(t testing.TB, s *Node, count int, data func(i int) (workspace, data string)) []resource.Receipt {
	t.Helper()
	events := make([]resource.BatchEvent, count)
	for i := range events {
		workspace, text := data(i)
		event := resource.EventInput{Type: "order.paid", Data: []byte(text)}
		events[i] = resource.BatchEvent{Workspace: workspace, EventInput: event}
	}
	return Must(s.Client.PublishBatch(t.Context(), events))(t)
}

// ExpectContinue is the header that makes the server respond 100 once it has made room for the body.
const ExpectContinue = "Expect: 100-continue"

// FirstStatus sends a request's head and none of its body, and returns the first status that comes.
func FirstStatus(t *testing.T, s *Server, path string, length int, headers ...string) (status int, conn net.Conn) {
	t.Helper()
	conn = Must(s.Announce(path, length, headers...))(t)
	t.Cleanup(func() { conn.Close() })
	Check(t, conn.SetReadDeadline(time.Now().Add(Patience/2))) // before the server would give up on the body
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	Check(t, err)
	defer response.Body.Close()
	return response.StatusCode, conn
}
