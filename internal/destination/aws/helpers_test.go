package aws

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	testQueue  = "https://sqs.eu-west-1.amazonaws.com/123456789012/orders"
	testRole   = "arn:aws:iam::123456789012:role/events"
	testSecret = "the-customers-secret"
)

var operator = config.AWS{
	AccessKeyID: "OPERATORKEY", SecretAccessKey: "the-operators-secret", Principal: "arn:aws:iam::999999999999:user/hookline",
}

// atAWS returns valid settings of a kind, with an access key and no endpoint.
func atAWS(kind string) resource.Destination {
	d := resource.Destination{Type: kind, Region: "eu-west-1", AccessKeyID: "CUSTOMERKEY", SecretAccessKey: testSecret}
	switch kind {
	case resource.DestinationSQS:
		d.QueueURL = testQueue
	case resource.DestinationS3:
		d.Bucket = "orders"
	case resource.DestinationKinesis:
		d.Stream = "orders"
	case resource.DestinationEventBridge:
		d.Bus = "orders"
	}
	return d
}

func withRole(d resource.Destination) resource.Destination {
	d.AccessKeyID = ""
	d.SecretAccessKey = ""
	d.RoleARN = testRole
	d.ExternalID = "external-1"
	return d
}

// rig has the four kinds, on a network where every name is loopback, and port 443 is a stand-in for AWS.
type rig struct {
	t       *testing.T
	kinds   destination.Kinds
	elapsed time.Duration // on the kinds' clock, which otherwise stands still
	profile *profile.Profile

	mu       sync.Mutex
	respond  func(request) (status int, body string)
	requests []request
}

type request struct {
	*http.Request
	body string
}

func newRig(t *testing.T, operator config.AWS) *rig {
	t.Helper()
	profiles, err := profile.Load("Hookline", nil)
	check(t, err)
	r := &rig{t: t, profile: profiles["standard"]}
	certificate, caFile := newCertificate(t)
	standIn := httptest.NewUnstartedServer(http.HandlerFunc(r.serve))
	standIn.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	standIn.StartTLS()
	t.Cleanup(standIn.Close)
	client, err := egress.New(egress.Options{
		Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}, CAFile: caFile, Resolver: loopback{},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address == "127.0.0.1:443" {
				address = standIn.Listener.Addr().String()
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	})
	check(t, err)
	t.Cleanup(client.Close)
	stopped := time.Now()
	r.kinds = newKinds(client, operator, func() time.Time { return stopped.Add(r.elapsed) })
	return r
}

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	r.mu.Lock()
	r.requests = append(r.requests, request{req, string(body)})
	respond := r.respond
	r.mu.Unlock()
	status, response := respond(request{req, string(body)})
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, response)
}

func (r *rig) responds(respond func(request) (int, string)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.respond = respond
}

func (r *rig) always(status int, body string) {
	r.responds(func(request) (int, string) { return status, body })
}

// seen returns the stand-in's requests since the last call.
func (r *rig) seen() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := r.requests
	r.requests = nil
	return requests
}

// send sends messages together, if the kind can.
func (r *rig) send(d resource.Destination, messages ...destination.Message) []webhook.Outcome {
	target := destination.Target{Settings: d, Profile: r.profile}
	if sender, ok := r.kinds[d.Type].(destination.BulkSender); ok && len(messages) > 1 {
		return sender.SendBulk(r.t.Context(), target, messages)
	}
	return webhook.Map(messages, func(m destination.Message) webhook.Outcome {
		return r.kinds[d.Type].(destination.Sender).Send(r.t.Context(), target, m)
	})
}

func (r *rig) expect(outcomes []webhook.Outcome, causes ...webhook.Cause) {
	r.t.Helper()
	if !slices.Equal(webhook.Map(outcomes, func(o webhook.Outcome) webhook.Cause { return o.Cause }), causes) {
		r.t.Errorf("got %+v, want the causes %q", outcomes, causes)
	}
	for _, o := range outcomes {
		if o.Final != (o.Cause == webhook.CauseTooLarge) || o.StatusCode != 0 {
			r.t.Errorf("got %+v; only too_large is final, and none has a status for a profile to judge", o)
		}
	}
}

func message(sequence int, body string) destination.Message {
	id := fmt.Sprint("dlv_", sequence)
	return destination.Message{
		ID: id, DeduplicationID: id, Type: "order.paid", Sequence: int64(sequence), Time: time.Now(),
		Header: http.Header{"Content-Type": {"application/json"}, "webhook-id": {id}, "webhook-signature": {"v1,a+b/c=  v1,d"}},
		Body:   []byte(body), Timeout: time.Minute,
	}
}

func sized(sequence, size int) destination.Message {
	return message(sequence, strings.Repeat("x", size))
}

type loopback struct{}

func (loopback) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func (loopback) LookupNS(context.Context, string) ([]*net.NS, error) { return nil, nil }

func newCertificate(t *testing.T) (_ tls.Certificate, caFile string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{
		DNSNames: []string{"*.eu-west-1.amazonaws.com", "*.s3.eu-west-1.amazonaws.com", "compatible.test"},
		NotAfter: time.Now().Add(time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: private}, caFile
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
