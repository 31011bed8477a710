// Package resttest holds what the tests of the REST kinds of destination share.
package resttest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// privateResolver gives every name a private address.
type privateResolver struct{}

func (privateResolver) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
}

func (privateResolver) LookupNS(context.Context, string) ([]*net.NS, error) { return nil, nil }

// Client returns a client for which every name is private. It fails the test in place of dialling beyond loopback.
func Client(t *testing.T) *egress.Client {
	client, err := egress.New(egress.Options{
		Resolver: privateResolver{},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if !netip.MustParseAddrPort(address).Addr().IsLoopback() {
				t.Errorf("the guard let %s through", address)
				return nil, errors.ErrUnsupported
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// Target returns a target that may reach loopback.
func Target(settings resource.Destination) destination.Target {
	return destination.Target{Settings: settings, Policy: egress.Policy{Networks: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}}
}

// Message returns a message with an id of its own.
func Message(subject, body string) destination.Message {
	id := rand.Text()
	return destination.Message{ID: id, DeduplicationID: id + "-0", Type: "order.paid", Subject: subject, Sequence: 7,
		Header: http.Header{"Content-Type": {"application/json"}, "Webhook-Signature": {`v1,"é" +/=`}},
		Body:   []byte(body), Timeout: time.Minute}
}

// Attributes returns those that a message from [Message] must arrive with.
func Attributes(m destination.Message) map[string]string {
	return map[string]string{"hookline-id": m.ID, "hookline-type": "order.paid", "hookline-sequence": "7",
		"content-type": "application/json", "webhook-signature": `v1,"é" +/=`}
}

// Responding returns the URL of a server that gives one response to everything, and echoes the credentials after it.
func Responding(t *testing.T, status int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body, "\n", r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// Expect checks an outcome's cause, and that only a message's own faults are held against the message.
func Expect(t *testing.T, what string, o webhook.Outcome, cause webhook.Cause) {
	t.Helper()
	if o.Cause != cause || o.Final != (cause == webhook.CauseTooLarge) || o.Refusal != (cause == webhook.CauseRejected) {
		t.Errorf("%s: got %q (%s), final %t, refusal %t; want %q", what, o.Cause, o.Message, o.Final, o.Refusal, cause)
	}
}
