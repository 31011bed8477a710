package cli

import (
	"cmp"
	"crypto/x509"
	"os"
	"slices"
	"strings"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/egress"
)

// remote is the flags of every command that calls a running server.
type remote struct {
	URL string `group:"Server" env:"HOOKLINE_URL" default:"http://127.0.0.1:8470" help:"The server."`
	Key string `group:"Server" env:"HOOKLINE_KEY,HOOKLINE_ADMIN_KEY" placeholder:"KEY" secret:"" help:"An API key, or the admin key."`

	CAFile string `group:"Server" env:"HOOKLINE_CA_FILE" placeholder:"FILE" help:"PEM certificates to trust beside the system's."`

	roots *x509.CertPool
}

// Validate is kong's hook for checking flags.
func (r *remote) Validate() error {
	if !config.IsWebURL(r.URL) {
		return usage("--url must look like https://hooks.example.com")
	}
	if strings.HasSuffix(strings.TrimRight(r.URL, "/"), "/v1") {
		return usage("--url names the server; leave out /v1")
	}
	if r.Key == "" {
		return usage("a key is needed: set HOOKLINE_KEY, or give --key")
	}
	if r.CAFile != "" {
		roots, err := egress.LoadRoots(r.CAFile)
		if err != nil {
			return usage("--ca-file: %w", err)
		}
		r.roots = roots
	}
	return nil
}

// hidesAdminKey reports whether a command line takes its key from HOOKLINE_KEY while another is in HOOKLINE_ADMIN_KEY.
func hidesAdminKey(args []string) bool {
	key := cmp.Or(os.Getenv("HOOKLINE_KEY"), os.Getenv("HOOKLINE_KEY_FILE"))
	admin := cmp.Or(os.Getenv("HOOKLINE_ADMIN_KEY"), os.Getenv("HOOKLINE_ADMIN_KEY_FILE"))
	byFlag := slices.ContainsFunc(args, func(arg string) bool { return arg == "--key" || strings.HasPrefix(arg, "--key=") })
	return !byFlag && key != "" && admin != "" && key != admin
}

func (r *remote) server(options ...client.Option) *client.Client {
	return client.New(r.URL, r.Key, append(options, client.WithRootCAs(r.roots))...)
}

// reporting is the flags of a command that calls a server and shows its response.
type reporting struct {
	remote
	output
}

// inWorkspace is the first argument and the flags of a command about one workspace.
type inWorkspace struct {
	Workspace string `arg:"" help:"The workspace's id."`

	reporting
}
