package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/textfile"
	"github.com/hookline/hookline/resource"
)

// destinationFlags give a destination in place of a URL.
type destinationFlags struct {
	Destination string   `placeholder:"TYPE" help:"A type of destination, such as sqs or slack, in place of a URL. 'endpoints kinds' lists them."`
	Set         []string `sep:"none" placeholder:"FIELD=VALUE" help:"A field of the destination. FIELD=@FILE reads it from a file, which keeps a secret off the command line."`
}

func (f destinationFlags) given() bool { return f.Destination != "" || len(f.Set) > 0 }

// urlOrDestination returns a command's URL argument, or the flags' destination if that is empty.
func (f destinationFlags) urlOrDestination(url string) (*string, *resource.Destination, error) {
	switch {
	case f.given() == (url != ""):
		return nil, nil, usage("give either a URL or --destination")
	case url != "":
		return &url, nil, nil
	}
	settings, err := f.destination(nil)
	return nil, settings, err
}

// destination applies the flags to an endpoint's present destination, which may be nil. Another type starts afresh.
func (f destinationFlags) destination(present *resource.Destination) (*resource.Destination, error) {
	settings := orZero(present)
	if f.Destination != "" && f.Destination != settings.Type {
		settings = resource.Destination{Type: f.Destination}
	}
	if settings.Type == "" {
		return nil, usage("--set needs --destination")
	}
	fields := destination.AllFields()
	for _, pair := range f.Set {
		name, value, found := strings.Cut(pair, "=")
		i := slices.IndexFunc(fields, func(field destination.Field) bool { return field.Name == name })
		if !found || i < 0 { // The text is not quoted, since it may be a secret without its name.
			return nil, usage("--set: write FIELD=VALUE, with a field that 'hookline endpoints kinds' lists")
		}
		if file, fromFile := strings.CutPrefix(value, "@"); fromFile {
			content, err := textfile.Read(file)
			if err != nil {
				return nil, usage("--set %s: %w", name, err)
			}
			if value = strings.TrimSpace(string(content)); value == "" {
				return nil, usage("--set %s: the file is empty; to remove the field, write %[1]s=", name)
			}
		}
		if err := fields[i].SetText(&settings, value); err != nil {
			return nil, usage("--set: %w", err)
		}
	}
	return &settings, nil
}

// destinationPairs returns a destination's type and the fields that it has, to be shown.
func destinationPairs(settings *resource.Destination) []string {
	if settings == nil {
		return nil
	}
	pairs := []string{"Destination", settings.Type}
	for _, field := range destination.AllFields() {
		text := field.Text(*settings)
		if strings.Contains(text, "\n") {
			text = "set"
		}
		if text != "" {
			pairs = append(pairs, "  "+field.Name, text)
		}
	}
	return pairs
}

type kindsCommand struct {
	inWorkspace

	Type string `arg:"" optional:"" help:"The one to show in full, with the rights that it needs."`
}

func (c *kindsCommand) Run(ctx context.Context) error {
	kinds, err := c.server().DestinationKinds(ctx, c.Workspace)
	if err != nil {
		return err
	}
	var pairs []string
	for _, kind := range kinds.Data {
		if kind.Type == c.Type {
			return c.show(kind, kindPairs(kind, kinds.ExternalID)...)
		}
		pairs = append(pairs, kind.Type, kind.Summary)
	}
	if c.Type != "" {
		return usage("there is no type of destination called %q; leave it out to list them", c.Type)
	}
	return c.show(kinds, pairs...)
}

func kindPairs(kind resource.DestinationKind, externalID string) []string {
	pairs := []string{kind.Title, kind.Summary}
	for _, field := range kind.Fields {
		if field.Unavailable {
			continue
		}
		name := "  " + field.Name
		if field.Required {
			name += " (required)"
		}
		pairs = append(pairs, name, strings.TrimSpace(field.Label+". "+field.Help+" "+strings.Join(field.Choices, " | ")))
		if field.Name == "role_arn" {
			pairs = append(pairs, "  "+destination.ExternalIDField, externalID)
		}
	}
	return append(pairs, "Rights", kind.Rights, "Policy", strings.Join(strings.Fields(kind.Policy), " "))
}
