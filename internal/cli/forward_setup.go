package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/resource"
)

// forwarding is the arguments and flags of listen --forward. In listen, --url is the endpoint's, so the server has another flag.
type forwarding struct {
	Workspace string `arg:"" optional:"" help:"With --forward, the workspace's id."`
	Endpoint  string `arg:"" optional:"" help:"With --forward, the id of the endpoint whose feed is read."`

	Forward string   `group:"Forwarding" placeholder:"URL" help:"Instead of receiving, post each of an endpoint's deliveries here, signed."`
	After   *int64   `group:"Forwarding" placeholder:"N" help:"Start after this sequence number. By default it goes on where it stopped, or with what is new."`
	State   string   `group:"Forwarding" placeholder:"FILE" help:"Where the position is kept; in your cache folder by default."`
	Header  []string `group:"Forwarding" short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header to add. The endpoint's own cannot be read."`
	Server  string   `group:"Forwarding" env:"HOOKLINE_URL" default:"http://127.0.0.1:8470" help:"The server."`
	Key     string   `group:"Forwarding" env:"HOOKLINE_KEY,HOOKLINE_ADMIN_KEY" placeholder:"KEY" secret:"" help:"An API key that may read the workspace."`
	CAFile  string   `group:"Forwarding" env:"HOOKLINE_CA_FILE" placeholder:"FILE" help:"PEM certificates to trust for the server, beside the system's."`
}

func (f *forwarding) asksToForward() bool {
	return f.Forward != "" || f.Workspace != "" || f.After != nil || f.State != "" || len(f.Header) > 0
}

func (c *listenCommand) forward(ctx context.Context, terminal Terminal) error {
	switch {
	case c.Forward == "" || c.Endpoint == "":
		return usage("to forward, write: hookline listen WORKSPACE ENDPOINT --forward URL")
	case c.Status != 0:
		return usage("--status cannot be given with --forward")
	case !config.IsWebURL(c.Server):
		return usage("--server must look like https://hooks.example.com")
	}
	connection := remote{URL: c.Server, Key: c.Key, CAFile: c.CAFile}
	if err := connection.Validate(); err != nil {
		return err
	}
	server := connection.server(client.WithRetries(0)) // The forwarder does the waiting, and says so.
	f, err := c.newForwarder(ctx, server, terminal)
	if err == nil {
		err = f.run(ctx, server)
	}
	if problem, ok := errors.AsType[*resource.Problem](err); ok && problem.Code == resource.CodeFeedRewound {
		return fmt.Errorf("%w\nTo go on, give --after and a sequence number that the feed has", err)
	}
	if errors.Is(err, errEnough) || ctx.Err() != nil {
		return nil //nolint:nilerr // An interruption is the usual way to stop.
	}
	return err
}

func (c *listenCommand) newForwarder(ctx context.Context, server *client.Client, terminal Terminal) (_ *forwarder, err error) {
	f := &forwarder{workspace: c.Workspace, endpoint: c.Endpoint, remaining: c.Count, output: c.output, notes: terminal.Err}
	if f.to, err = egress.ParseURL(c.Forward); err != nil {
		return nil, usage("--forward: %w", err)
	}
	if f.signedURL, err = signedURL(cmp.Or(c.URL, c.Forward)); err != nil {
		return nil, err
	}
	if f.header, err = parseHeaders(c.Header); err != nil {
		return nil, err
	}
	for name, value := range flatten(f.header) {
		if err := egress.CheckHeader(name, value); err != nil {
			return nil, usage("--header: %w", err)
		}
	}
	endpoint, err := f.awaitEndpoint(ctx, server)
	if err != nil {
		return nil, err
	}
	f.batched = endpoint.Batch != nil
	f.acceptStatuses = endpoint.AcceptStatuses
	if f.profile, _, err = c.load(cmp.Or(c.Profile, endpoint.Profile)); err != nil {
		return nil, err
	}
	if f.state, err = c.loadState(endpoint); err != nil {
		return nil, err
	}
	if err := f.chooseKeys(ctx, server, endpoint, c.Secret); err != nil {
		return nil, err
	}
	// Saving at once keeps what is published from now on from being skipped, even if nothing is forwarded in this run.
	if err := f.state.advance(f.state.position()); err != nil {
		return nil, err
	}
	f.note("Forwarding the deliveries after number %d to %s, under the profile %q.", f.state.After, f.to.Redacted(), f.profile.Name)
	return f, nil
}

// awaitEndpoint reads the endpoint, however long the server takes to come up.
func (f *forwarder) awaitEndpoint(ctx context.Context, server *client.Client) (resource.EndpointDetail, error) {
	for delay := firstForwardDelay; ; delay = min(2*delay, maxForwardDelay) {
		endpoint, err := server.Endpoint(ctx, f.workspace, f.endpoint)
		if err == nil && endpoint.EndpointDetail == nil {
			err = exitError{errors.New("this key may not read the endpoint's feed"), exitDenied}
		}
		if err == nil {
			return *endpoint.EndpointDetail, nil
		}
		if code, _ := classify(err); code != exitUnavailable || ctx.Err() != nil {
			return resource.EndpointDetail{}, err
		}
		f.note("Waiting for the server: %v", err)
		wake.Sleep(ctx, delay)
	}
}

func (c *listenCommand) loadState(endpoint resource.EndpointDetail) (_ *forwardState, err error) {
	// The position is saved at once, so a mistyped one would replace the true one, and a later run skip up to it.
	if after := orZero(c.After); after < 0 || after > endpoint.LastSequence {
		return nil, refusal("--after: must be from 0 to %d, the number of the endpoint's newest delivery", endpoint.LastSequence)
	}
	file := c.State
	if file == "" {
		if file, err = defaultStateFile(strings.TrimRight(c.Server, "/"), c.Workspace, c.Endpoint, c.Forward); err != nil {
			return nil, err
		}
	}
	state, err := loadForwardState(file, endpoint.LastSequence)
	if err == nil && c.After != nil {
		state.After = *c.After
		state.AfterID = ""
	}
	return state, err
}

// chooseKeys signs with the secrets that were given, or else with the endpoint's, or else with one that it makes up.
func (f *forwarder) chooseKeys(
	ctx context.Context, server *client.Client, endpoint resource.EndpointDetail, secrets []string,
) error {
	if len(secrets) == 0 && endpoint.SecretReadable {
		secret, err := server.Secret(ctx, f.workspace, f.endpoint)
		if err == nil && secret.SigningSecret != "" {
			secrets = []string{secret.SigningSecret}
		} else if code, _ := classify(err); err != nil && code != exitDenied {
			return err
		}
	}
	if len(secrets) == 0 && endpoint.SigningSecretConfigured {
		if f.state.Secret == "" || !f.profile.CanSignWith(f.state.Secret) {
			f.state.Secret = f.profile.NewSecret()
		}
		secrets = []string{f.state.Secret}
		fmt.Fprintf(f.notes, "The endpoint's secret cannot be read, so give it with --secret, or have your receiver verify with:\n%s\n",
			printableLines(strings.TrimSpace(cmp.Or(f.profile.PublicKey(f.state.Secret), f.state.Secret))))
	}
	for _, given := range secrets {
		secret, err := f.profile.ReadSecret(given)
		if err != nil {
			return usage("--secret: %w", err)
		}
		key, _ := f.profile.Key(secret) // The profile has just read it.
		f.keys = append(f.keys, key)
	}
	return nil
}
