package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/hookline/hookline/resource"
)

type workspacesCommand struct {
	List           listWorkspacesCommand  `cmd:"" default:"withargs" help:"List workspaces, newest first."`
	Show           showWorkspaceCommand   `cmd:"" aliases:"get" help:"Show a workspace."`
	Put            putWorkspaceCommand    `cmd:"" aliases:"create,update" help:"Create a workspace, or change the settings that are given."`
	CallbackSecret callbackSecretCommand  `cmd:"" help:"Describe the secret that signs its callbacks, or create or rotate it."`
	Delete         deleteWorkspaceCommand `cmd:"" help:"Delete a workspace and all that it holds."`
}

type listWorkspacesCommand struct {
	Search string `placeholder:"TEXT" help:"Part of an id, a uid or a name."`

	reporting
}

func (c *listWorkspacesCommand) Run(ctx context.Context) error {
	return showList(c.output, c.server().Workspaces(ctx, resource.WorkspaceQuery{Search: c.Search}),
		[]string{"ID", "UID", "PROFILE", "CREATED", "NAME"},
		func(w resource.Workspace) []string {
			return []string{w.ID, w.UID, w.Profile, when(w.CreatedAt), w.Name}
		})
}

// showWorkspace prints the result of a call that returns a workspace.
func (o output) showWorkspace(w resource.Workspace, err error) error {
	if err != nil {
		return err
	}
	publishLimit := "none"
	if w.PublishLimit > 0 {
		publishLimit = plural(w.PublishLimit, "event", "events") + " a second"
	}
	var rateLimit string
	if w.RateLimit > 0 {
		rateLimit = strconv.Itoa(w.RateLimit) + " a second to each endpoint"
	}
	return o.show(w, "ID", w.ID, "UID", w.UID, "Name", w.Name, "Metadata", metadataText(w.Metadata),
		"Rate limit", rateLimit, "Profile", w.Profile, "Endpoint limit", strconv.Itoa(w.EndpointLimit),
		"Publish limit", publishLimit, "Allowed networks", strings.Join(w.AllowedNetworks, ", "),
		"Self-service", strconv.FormatBool(w.SelfService), "Created", when(w.CreatedAt))
}

type showWorkspaceCommand struct {
	inWorkspace
}

func (c *showWorkspaceCommand) Run(ctx context.Context) error {
	return c.showWorkspace(c.server().Workspace(ctx, c.Workspace))
}

type putWorkspaceCommand struct {
	inWorkspace

	Name            *string  `help:"A name for people."`
	Profile         *string  `help:"The profile of endpoints created from now on."`
	EndpointLimit   *int     `placeholder:"N" help:"The most endpoints; 0 follows the profile."`
	PublishLimit    *int     `placeholder:"N" help:"The most events a second; 0 is no limit."`
	RateLimit       *int     `placeholder:"N" help:"Attempts a second to each endpoint that has no limit of its own; 0 is no limit."`
	AllowedNetworks []string `placeholder:"CIDR" help:"Networks that this workspace may reach despite the address guard."`
	SelfService     *bool    `negatable:"" help:"Let its owners invite, re-role and remove members."`

	hostFields
}

func (c *putWorkspaceCommand) Run(ctx context.Context) error {
	return c.showWorkspace(c.server().PutWorkspace(ctx, c.Workspace,
		resource.WorkspaceInput{Name: c.Name, Profile: c.Profile, EndpointLimit: c.EndpointLimit,
			PublishLimit: c.PublishLimit, AllowedNetworks: c.AllowedNetworks, SelfService: c.SelfService,
			RateLimit: c.RateLimit, UID: c.UID, Metadata: c.metadata()}))
}

type callbackSecretCommand struct {
	inWorkspace

	Rotate bool `help:"Make a new one, and print it this once."`
}

func (c *callbackSecretCommand) Run(ctx context.Context) error {
	call := c.server().CallbackSecret
	if c.Rotate {
		call = c.server().RotateCallbackSecret
	}
	secret, err := call(ctx, c.Workspace)
	if err != nil {
		return err
	}
	state := "none"
	if secret.Configured {
		state = cmp.Or(shownOnce(secret.SigningSecret), secret.Prefix, "set")
	}
	return c.show(secret, "Callback secret", state, "Public key", secret.PublicKey)
}

type deleteWorkspaceCommand struct {
	inWorkspace

	Yes bool `help:"Confirm it."`
}

func (c *deleteWorkspaceCommand) Run(ctx context.Context) error {
	if !c.Yes {
		return usage("this deletes the workspace's endpoints, events and log for good; add --yes to go ahead")
	}
	if err := c.server().DeleteWorkspace(ctx, c.Workspace); err != nil {
		return err
	}
	return c.say(removed{c.Workspace}, "Deleted the workspace %s.", c.Workspace)
}
