package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/resource"
)

type sourcesCommand struct {
	List         listSourcesCommand        `cmd:"" default:"withargs" help:"List a workspace's inbound sources."`
	Show         showSourceCommand         `cmd:"" aliases:"get" help:"Show a source."`
	Create       createSourceCommand       `cmd:"" help:"Add a source, and print the URL to give its provider."`
	Update       updateSourceCommand       `cmd:"" help:"Change the settings that are given."`
	RotateSecret rotateSourceSecretCommand `cmd:"" help:"Take the provider's new secret, and the previous one for a while."`
	Refusals     sourceRefusalsCommand     `cmd:"" help:"List the requests that it refused, newest first."`
	Delete       deleteSourceCommand       `cmd:"" help:"Delete a source."`
}

// atSource is the arguments and flags of a command about one source.
type atSource struct {
	inWorkspace

	Source string `arg:"" help:"The source's id."`
}

type listSourcesCommand struct {
	inWorkspace
}

func (c *listSourcesCommand) Run(ctx context.Context) error {
	return showList(c.output, c.server().Sources(ctx, c.Workspace), []string{"ID", "PROVIDER", "URL", "DESCRIPTION"},
		func(s resource.Source) []string { return []string{s.ID, s.Provider, s.URL, s.Description} })
}

// showSource prints the result of a call that returns a source.
func (o output) showSource(s resource.Source, err error) error {
	if err != nil {
		return err
	}
	secret := "set"
	if s.SecretUnreadable {
		secret = "unreadable, so requests get 503; replace it"
	}
	return o.show(s, "ID", s.ID, "Provider", s.Provider, "Description", s.Description, "URL", s.URL,
		"Headers kept", strings.Join(s.Headers, ", "), "Secret", secret,
		"Previous secret ends", when(orZero(s.PreviousExpiresAt)), "Created", when(s.CreatedAt))
}

type showSourceCommand struct {
	atSource
}

func (c *showSourceCommand) Run(ctx context.Context) error {
	return c.showSource(c.server().Source(ctx, c.Workspace, c.Source))
}

type createSourceCommand struct {
	inWorkspace

	Provider      string `arg:"" help:"A provider such as stripe or github, standard, or the name of a profile."`
	SigningSecret string `required:"" placeholder:"SECRET" help:"The secret that the provider signs with, or its public key."`
	Description   string `placeholder:"TEXT" help:"What the source is for."`
}

func (c *createSourceCommand) Run(ctx context.Context) error {
	return c.showSource(c.server().CreateSource(ctx, c.Workspace,
		resource.SourceInput{Provider: c.Provider, SigningSecret: c.SigningSecret, Description: c.Description}))
}

type updateSourceCommand struct {
	atSource

	Provider      *string `help:"A provider such as stripe or github, standard, or the name of a profile."`
	SigningSecret *string `placeholder:"SECRET" help:"Replace the secret at once, with no overlap."`
	Description   *string `placeholder:"TEXT" help:"What the source is for."`
}

func (c *updateSourceCommand) Run(ctx context.Context) error {
	return c.showSource(c.server().PatchSource(ctx, c.Workspace, c.Source,
		resource.SourcePatch{Provider: c.Provider, SigningSecret: c.SigningSecret, Description: c.Description}))
}

type rotateSourceSecretCommand struct {
	atSource

	SigningSecret string           `required:"" placeholder:"SECRET" help:"The provider's new secret."`
	Grace         *config.Duration `placeholder:"24h" help:"How long the previous secret is accepted too."`
}

func (c *rotateSourceSecretCommand) Run(ctx context.Context) error {
	return c.showSource(c.server().RotateSourceSecret(ctx, c.Workspace, c.Source,
		resource.SourceSecretInput{SigningSecret: c.SigningSecret, GraceSeconds: seconds(c.Grace)}))
}

type sourceRefusalsCommand struct {
	atSource
}

func (c *sourceRefusalsCommand) Run(ctx context.Context) error {
	return showList(c.output, c.server().Refusals(ctx, c.Workspace, c.Source),
		[]string{"TIME", "STATUS", "REQUESTS", "EVENT", "TYPE", "CAUSE"}, func(r resource.Refusal) []string {
			return []string{when(r.CreatedAt), strconv.Itoa(r.Status), strconv.Itoa(r.Requests), r.EventID, r.EventType, r.Cause}
		})
}

type deleteSourceCommand struct {
	atSource
}

func (c *deleteSourceCommand) Run(ctx context.Context) error {
	if err := c.server().DeleteSource(ctx, c.Workspace, c.Source); err != nil {
		return err
	}
	return c.say(removed{c.Source}, "Deleted the source %s.", c.Source)
}
