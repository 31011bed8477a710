package egress

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/webhook"
)

func TestRoundTripperSharesTheGuardAndThePool(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	server := r.serve(func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/moved":
			http.Redirect(w, req, "/", http.StatusTemporaryRedirect)
		case "/large":
			say(w, strings.Repeat("x", MaxServiceResponse+1))
		default:
			body, _ := io.ReadAll(req.Body)
			say(w, req.Method+" "+string(body))
		}
	})
	allowed := Policy{Networks: networks("127.0.0.0/8")}
	put := func(ctx context.Context, p Policy, address string) (string, error) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPut, address, strings.NewReader("body"))
		resp, err := (&http.Client{Transport: r.RoundTripper(p)}).Do(req)
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		return fmt.Sprint(resp.StatusCode, " ", string(body)), err
	}

	for path, want := range map[string]string{"/": "200 PUT body", "/moved": "307 "} {
		got, err := put(t.Context(), allowed, server.URL+path)
		wantError(t, err, "")
		wantEqual(t, path, got, want)
	}
	r.setRecords("internal.example", "10.1.2.3")
	_, err := put(t.Context(), allowed, "https://internal.example/?key="+marker)
	wantFailure(t, Failed(err), webhook.CauseBlocked, "private")
	wantEqual(t, "dials", len(r.dials()), 1)

	_, err = put(t.Context(), allowed, server.URL+"/large")
	wantFailure(t, Failed(err), webhook.CauseNetwork, "too large")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	_, err = put(stopped, allowed, server.URL)
	wantLocal(t, Failed(err), "stopped")
}

func TestBrokersAreDialledThroughTheGuard(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	server := r.newServer(ok)
	server.StartTLS()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	allowed := Policy{Networks: networks("127.0.0.0/8")}

	r.setRecords("broker.example", "93.184.216.34")
	plain, err := BrokerURL("Broker.example:9092", false)
	wantError(t, err, "")
	_, err = r.Dial(t.Context(), plain, allowed)
	wantFailure(t, Failed(err), webhook.CauseBlocked, "without TLS")
	wantEqual(t, "dials", len(r.dials()), 0)

	u, err := BrokerURL(server.Listener.Addr().String(), true)
	wantError(t, err, "")
	conn, err := r.DialTLS(t.Context(), u, allowed, authority)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
	_, err = r.DialTLS(t.Context(), u, allowed, "")
	wantFailure(t, Failed(err), webhook.CauseTLS, "unknown authority")

	wantError(t, CheckCA(marker), "PEM")
	for _, address := range []string{"", "broker", "broker:0", "user@broker:1", "broker:1/topic", "kafka://broker:1"} {
		_, err := BrokerURL(address, true)
		wantError(t, err, "a host and a port")
	}
}
