package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// maxReceived exceeds the largest body that a server sends by default, which is that of an inbound event.
const maxReceived = 32 << 20

type listenCommand struct {
	Address string `default:"127.0.0.1:8471" help:"The address to listen on."`
	Status  int    `placeholder:"STATUS" help:"The response to a request that verifies, if not 204 or what the profile needs; try 500 to see retries."`
	Count   uint   `short:"n" placeholder:"N" help:"Stop after this many requests."`

	forwarding
	receiving
}

// received is a request as listen prints it.
type received struct {
	Time      time.Time         `json:"time"`
	Method    string            `json:"method"`
	Path      string            `json:"path"`
	Headers   map[string]string `json:"headers"`
	Body      string            `json:"body"`
	Signature *verdict          `json:"signature"` // nil with no secret to check it by
	Status    int               `json:"status"`
}

func (c *listenCommand) Run(ctx context.Context, terminal Terminal) error {
	if c.asksToForward() {
		return c.forward(ctx, terminal)
	}
	examiner, err := c.examiner()
	if err != nil {
		return err
	}
	if c.Status = cmp.Or(c.Status, examiner.profile.Acknowledgement()); c.Status < 200 || c.Status > 599 {
		return usage("--status: must be from 200 to 599")
	}
	listener, err := net.Listen("tcp", c.Address)
	if err != nil {
		return fmt.Errorf("--address: %w", err)
	}
	fmt.Fprintf(terminal.Err, "Listening on http://%s for deliveries under the profile %q.\n", listener.Addr(),
		examiner.profile.Name)
	fmt.Fprintln(terminal.Err, "A server delivers to a local address only if it is allowed to, "+
		"as with --allow-networks=127.0.0.0/8.")
	for _, secret := range c.Secret {
		if err := examiner.profile.Contract().CheckSecret(secret); err != nil {
			fmt.Fprintf(terminal.Err, "A --secret does not fit that profile: %v.\n", err)
		}
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{Handler: c.handler(examiner, stop), ReadTimeout: 30 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// The last request still gets its response.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}

// addressesOf returns the URLs that a request may have been sent to, directly or through a tunnel.
func addressesOf(r *http.Request) []string {
	origin := cmp.Or(r.Header.Get("X-Forwarded-Proto"), "http") + "://" + cmp.Or(r.Header.Get("X-Forwarded-Host"), r.Host)
	if r.URL.Path == "/" { // A URL with no path gives the same request.
		return []string{origin + r.RequestURI, origin + strings.TrimPrefix(r.RequestURI, "/")}
	}
	return []string{origin + r.RequestURI}
}

func (c *listenCommand) handler(examiner *examiner, stop func()) http.HandlerFunc {
	var printing sync.Mutex
	var count uint
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReceived))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		got := received{Time: time.Now().UTC(), Method: r.Method, Path: r.RequestURI, Headers: flatten(r.Header),
			Body: string(body), Status: c.Status}
		finding := "The signature was not checked: give --secret."
		if len(c.Secret) > 0 {
			got.Signature = new(examiner.examine(request{r.Method, addressesOf(r), r.Header, body}, false))
			if finding = got.Signature.String(); !got.Signature.Valid {
				got.Status = http.StatusBadRequest
			}
		}

		printing.Lock()
		defer printing.Unlock()
		enough := c.Count > 0 && count == c.Count
		if enough || c.say(got, "--- %s  %s %s  answered %d\n%s\n%s\n\n%s\n",
			when(got.Time), got.Method, got.Path, got.Status, headerLines(got.Headers), body, finding) != nil {
			w.WriteHeader(http.StatusServiceUnavailable) // A request that was not printed does not count as received.
			return
		}
		if count++; count == c.Count {
			stop()
		}
		w.WriteHeader(got.Status)
	}
}
