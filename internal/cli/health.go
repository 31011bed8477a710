package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/config"
)

// healthCommand stands in for curl, which the image lacks.
type healthCommand struct {
	config.Config
}

// Run fails only with exitFailed, since Docker reserves the other codes of a health check.
func (c *healthCommand) Run(ctx context.Context, terminal Terminal) error {
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	// A server that has a certificate answers its probes without TLS too.
	address := "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port) + "/readyz"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return exitError{err, exitFailed}
	}
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
	response, err := direct.Do(request)
	if err != nil {
		return exitError{err, exitFailed}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // The status is enough without it.
		return fmt.Errorf("the server is not ready: %s %s", response.Status, strings.TrimSpace(string(cause)))
	}
	fmt.Fprintln(terminal.Out, "The server is ready.")
	return nil
}
