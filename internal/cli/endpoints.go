package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/resource"
)

type endpointsCommand struct {
	List             listEndpointsCommand    `cmd:"" default:"withargs" help:"List a workspace's endpoints."`
	Show             showEndpointCommand     `cmd:"" aliases:"get" help:"Show an endpoint."`
	Create           createEndpointCommand   `cmd:"" help:"Add an endpoint, and print its signing secret."`
	Put              putEndpointCommand      `cmd:"" help:"Create or replace an endpoint under your own id."`
	Update           updateEndpointCommand   `cmd:"" help:"Change the settings that are given; pause, resume, enable or disable."`
	Test             testEndpointCommand     `cmd:"" help:"Send a test event, and fail unless it is delivered."`
	TestURL          testURLCommand          `cmd:"" name:"test-url" help:"Test a URL or a destination, and save nothing."`
	PreviewFilter    previewFilterCommand    `cmd:"" help:"Try a filter on recent events."`
	PreviewTransform previewTransformCommand `cmd:"" help:"Try a transform on recent events."`
	Feed             feedCommand             `cmd:"" help:"Print a page of its feed, oldest first."`
	Blockers         blockersCommand         `cmd:"" help:"List the deliveries that hold up an ordered endpoint."`
	Kinds            kindsCommand            `cmd:"" help:"List the types of destination, or show one's fields and the rights that it needs."`
	Secret           secretCommand           `cmd:"" help:"Print the public key, or the signing secret if the profile lets it be read."`
	RotateSecret     rotateSecretCommand     `cmd:"" help:"Replace the signing secret. This ends the grace period of an earlier rotation at once."`
	RemoveSecret     removeSecretCommand     `cmd:"" help:"Turn signing off, if the profile allows it."`
	Delete           deleteEndpointCommand   `cmd:"" help:"Delete an endpoint, and drop its waiting deliveries."`
}

type listEndpointsCommand struct {
	inWorkspace
}

func (c *listEndpointsCommand) Run(ctx context.Context) error {
	return showList(c.output, c.server().Endpoints(ctx, c.Workspace),
		[]string{"ID", "UID", "STATUS", "URL", "EVENT TYPES", "UNDELIVERED", "DESCRIPTION"},
		func(e resource.Endpoint) []string {
			detail := orZero(e.EndpointDetail)
			missed := ""
			if detail.Undelivered != (resource.Undelivered{}) {
				missed = undelivered(detail.Undelivered)
			}
			return []string{e.ID, detail.UID, endpointStatus(e), cmp.Or(detail.URL, e.Host), strings.Join(detail.EventTypes, ","),
				missed, e.Description}
		})
}

func endpointStatus(e resource.Endpoint) string {
	status := e.Status
	detail := orZero(e.EndpointDetail)
	if detail.DisabledReason != nil {
		status += " (" + *detail.DisabledReason + ")"
	}
	if detail.Paused {
		status += ", paused"
	}
	return status
}

// showEndpoint prints the result of a call that returns an endpoint.
func (o output) showEndpoint(e resource.Endpoint, err error) error {
	if err != nil {
		return err
	}
	pairs := []string{"ID", e.ID, "Status", endpointStatus(e), "Description", e.Description}
	d := e.EndpointDetail
	if d == nil {
		return o.show(e, append(pairs, "Host", e.Host)...)
	}
	secret := "none"
	rate := "none"
	if d.SigningSecretConfigured {
		secret = "set"
	}
	if d.RateLimit > 0 {
		rate = strconv.Itoa(d.RateLimit) + " a second"
	}
	pairs = append(pairs, destinationPairs(d.Destination)...)
	return o.show(e, append(pairs,
		"UID", d.UID,
		"Metadata", metadataText(d.Metadata),
		"URL", d.URL,
		"Event types", strings.Join(d.EventTypes, ", "),
		"Sources", strings.Join(d.Sources, ", "),
		"Channels", strings.Join(d.Channels, ", "),
		"Filter", d.Filter,
		"Filter error", d.FilterError,
		"Transform", d.Transform,
		"Transform error", d.TransformError,
		"Profile", d.Profile,
		"Headers", strings.Join(slices.Sorted(maps.Keys(d.Headers)), ", "),
		"Auth", d.AuthKind,
		"Ordering", d.Ordering,
		"Rate limit", rate,
		"Max in flight", strconv.Itoa(d.MaxInFlight),
		"Batches", batchText(d.Batch),
		"Also accepts", strings.Trim(fmt.Sprint(d.AcceptStatuses), "[]"),
		"Last sequence", strconv.FormatInt(d.LastSequence, 10),
		"Failing since", when(orZero(d.FailingSince)),
		"Undelivered", undelivered(d.Undelivered),
		"Created", when(d.CreatedAt),
		"Previous secret ends", when(orZero(d.PreviousSecretExpiresAt)),
		"Public key", d.PublicKey,
		"Signing secret", cmp.Or(shownOnce(d.SigningSecret), secret))...)
}

func batchText(b *resource.EndpointBatch) string {
	if b == nil {
		return ""
	}
	return fmt.Sprintf("up to %d events, within %ds", b.MaxEvents, b.MaxWait)
}

func undelivered(u resource.Undelivered) string {
	return atLeast(u.Capped, fmt.Sprintf("%d waiting, %d failed, %d dropped", u.Waiting, u.Failed, u.Dropped))
}

func shownOnce(secret string) string {
	if secret == "" {
		return ""
	}
	return secret + "  (shown only this once)"
}

// atEndpoint is the arguments and flags of a command about one endpoint.
type atEndpoint struct {
	inWorkspace

	Endpoint string `arg:"" help:"The endpoint's id."`
}

type showEndpointCommand struct {
	atEndpoint
}

func (c *showEndpointCommand) Run(ctx context.Context) error {
	return c.showEndpoint(c.server().Endpoint(ctx, c.Workspace, c.Endpoint))
}

// requestSettings is the flags that shape an endpoint's requests, and so apply to a test too.
type requestSettings struct {
	Header         []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header to send. Those given replace all earlier ones, and '' removes them."`
	Auth           *string  `placeholder:"FILE" help:"A JSON file of OAuth2 credentials or a certificate, as the API's auth; '' removes them."`
	Profile        *string  `help:"Another profile than the workspace's."`
	Transform      *string  `placeholder:"CEL" help:"An expression over event_type, subject, data and headers, whose value is the body; '' removes it."`
	AcceptStatuses []int    `placeholder:"STATUS" help:"Statuses that count as delivered, beside the profile's; '' removes them."`
	Batch          *int     `placeholder:"N" help:"Send up to this many events in one request; 0 sends each alone."`

	destinationFlags
}

func (s *requestSettings) input(url *string) (resource.EndpointInput, error) {
	in := resource.EndpointInput{URL: url, Profile: s.Profile, Transform: s.Transform, AcceptStatuses: s.AcceptStatuses}
	if s.Auth != nil {
		in.Auth = &resource.Auth{}
		if err := readAuth(*s.Auth, in.Auth); err != nil {
			return in, usage("--auth: %w", err)
		}
	}
	if s.Batch != nil {
		in.Batch = &resource.EndpointBatch{MaxEvents: *s.Batch}
	}
	header, err := parseHeaders(s.Header)
	if len(s.Header) > 0 {
		in.Headers = flatten(header)
	}
	return in, err
}

// endpointSettings is the flags that creating and updating share.
type endpointSettings struct {
	EventTypes  []string `short:"t" placeholder:"TYPE" help:"Names, or patterns such as order.*, *.created or *."`
	Description *string  `placeholder:"TEXT" help:"What the endpoint is for."`
	Filter      *string  `placeholder:"CEL" help:"An expression over event_type, subject, data and headers."`
	Ordering    *string  `enum:"none,endpoint,subject" help:"One of ${enum}."`
	RateLimit   *int     `placeholder:"N" help:"Attempts a second; 0 is no limit."`
	MaxInFlight *int     `placeholder:"N" help:"The most open requests."`
	Paused      *bool    `negatable:"" help:"Hold deliveries, or let them go."`
	Enabled     *bool    `negatable:"" help:"A disabled endpoint's deliveries are dropped."`

	Sources   []string `placeholder:"ID" help:"Take these inbound sources' events in place of published ones; '' removes them."`
	Channels  []string `placeholder:"CHANNEL" help:"Take only the events that share one of these; '' removes them."`
	CreatedBy *string  `placeholder:"MEMBER" help:"The member that it counts as made by."`

	requestSettings
	BatchWait       int      `placeholder:"SECONDS" help:"With --batch, how long an event may wait for others. The default is 0."`
	ReadableHeaders []string `placeholder:"NAME" help:"Those of the headers given whose values are no secret."`

	hostFields
}

func (s *endpointSettings) input(url *string) (resource.EndpointInput, error) {
	in, err := s.requestSettings.input(url)
	if err != nil {
		return in, err
	}
	in.EventTypes = s.EventTypes
	in.Description = s.Description
	in.Filter = s.Filter
	in.Ordering = s.Ordering
	in.RateLimit = s.RateLimit
	in.MaxInFlight = s.MaxInFlight
	in.Paused = s.Paused
	in.Enabled = s.Enabled
	in.Sources = s.Sources
	in.Channels = s.Channels
	in.CreatedBy = s.CreatedBy
	in.ReadableHeaders = s.ReadableHeaders
	in.UID = s.UID
	in.Metadata = s.metadata()
	if in.Batch != nil {
		in.Batch.MaxWait = s.BatchWait
	} else if s.BatchWait != 0 {
		return in, errors.New("--batch-wait needs --batch")
	}
	return in, nil
}

// readAuth reads a file of credentials. With no name, it leaves them empty.
func readAuth(name string, into *resource.Auth) error {
	if name == "" {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := json.NewDecoder(asText(file))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// wholeEndpoint is the last argument and the flags of a command that describes all of an endpoint.
type wholeEndpoint struct {
	To            string  `arg:"" name:"url" optional:"" help:"Where deliveries go, unless --destination is given."`
	SigningSecret *string `xor:"secret" placeholder:"SECRET" help:"Your own secret or private key, instead of a generated one."`
	Unsigned      bool    `xor:"secret" help:"Generate no secret, if the profile allows that."`

	endpointSettings
}

func (w *wholeEndpoint) draft() (resource.EndpointInput, error) {
	in, err := w.input(nil)
	if err != nil {
		return in, err
	}
	in.SigningSecret = w.SigningSecret
	if w.Unsigned {
		in.GenerateSigningSecret = new(false)
	}
	in.URL, in.Destination, err = w.urlOrDestination(w.To)
	return in, err
}

type createEndpointCommand struct {
	inWorkspace
	wholeEndpoint
}

func (c *createEndpointCommand) Run(ctx context.Context) error {
	in, err := c.draft()
	if err != nil {
		return err
	}
	return c.showEndpoint(c.server().CreateEndpoint(ctx, c.Workspace, in))
}

type putEndpointCommand struct {
	atEndpoint
	wholeEndpoint
}

func (c *putEndpointCommand) Run(ctx context.Context) error {
	in, err := c.draft()
	if err != nil {
		return err
	}
	return c.showEndpoint(c.server().PutEndpoint(ctx, c.Workspace, c.Endpoint, in))
}

type updateEndpointCommand struct {
	atEndpoint

	To   *string `placeholder:"URL" xor:"destination" help:"Where deliveries go from now on."`
	Feed bool    `xor:"destination" help:"Send nothing more, and drop what waits. The endpoint is then read by its feed alone."`

	endpointSettings
}

func (c *updateEndpointCommand) Run(ctx context.Context) error {
	in, err := c.input(c.To)
	if err != nil {
		return err
	}
	server := c.server()
	switch {
	case c.given() && (c.Feed || c.To != nil):
		return usage("--destination and --set cannot be given with --to or --feed")
	case c.Feed:
		in.Destination = &resource.Destination{Type: resource.DestinationFeed}
	case c.given(): // The API takes a destination whole.
		present, err := server.Endpoint(ctx, c.Workspace, c.Endpoint)
		if err != nil {
			return err
		}
		detail := orZero(present.EndpointDetail)
		if in.Destination, err = c.destination(detail.Destination); err != nil {
			return err
		}
		server = server.IfMatch(detail.ETag)
	}
	return c.showEndpoint(server.PatchEndpoint(ctx, c.Workspace, c.Endpoint, in))
}

type secretCommand struct {
	atEndpoint
}

func (c *secretCommand) Run(ctx context.Context) error {
	secret, err := c.server().Secret(ctx, c.Workspace, c.Endpoint)
	if err != nil {
		return err
	}
	return c.say(secret, "%s", strings.TrimSuffix(cmp.Or(secret.SigningSecret, secret.PublicKey), "\n"))
}

type rotateSecretCommand struct {
	atEndpoint

	SigningSecret *string          `placeholder:"SECRET" help:"Your own secret or private key, instead of a generated one."`
	Grace         *config.Duration `placeholder:"24h" help:"How long the previous secret signs as well, where the profile has overlap."`
}

func (c *rotateSecretCommand) Run(ctx context.Context) error {
	in := resource.SecretInput{SigningSecret: c.SigningSecret, GraceSeconds: seconds(c.Grace)}
	secret, err := c.server().RotateSecret(ctx, c.Workspace, c.Endpoint, in)
	if err != nil {
		return err
	}
	return c.show(secret, "Signing secret", cmp.Or(shownOnce(secret.SigningSecret), "set"), "Public key", secret.PublicKey,
		"Previous one ends", cmp.Or(when(orZero(secret.PreviousExpiresAt)), "now"))
}

type removeSecretCommand struct {
	atEndpoint
}

func (c *removeSecretCommand) Run(ctx context.Context) error {
	if err := c.server().RemoveSecret(ctx, c.Workspace, c.Endpoint); err != nil {
		return err
	}
	return c.say(map[string]string{"unsigned": c.Endpoint}, "Requests to %s are no longer signed.", c.Endpoint)
}

type blockersCommand struct {
	atEndpoint
}

func (c *blockersCommand) Run(ctx context.Context) error {
	return showList(c.output, listOf(c.server().Blockers(ctx, c.Workspace, c.Endpoint)), deliveryHeading, deliveryRow)
}

type deleteEndpointCommand struct {
	atEndpoint
}

func (c *deleteEndpointCommand) Run(ctx context.Context) error {
	if err := c.server().DeleteEndpoint(ctx, c.Workspace, c.Endpoint); err != nil {
		return err
	}
	return c.say(removed{c.Endpoint}, "Deleted the endpoint %s.", c.Endpoint)
}
