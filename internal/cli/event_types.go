package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hookline/hookline/internal/catalogfile"
	"github.com/hookline/hookline/resource"
)

type eventTypesCommand struct {
	List   listEventTypesCommand   `cmd:"" default:"withargs" help:"List the event catalog, newest first."`
	Show   showEventTypeCommand    `cmd:"" aliases:"get" help:"Show an event type."`
	Put    putEventTypeCommand     `cmd:"" aliases:"create,update" help:"Add an event type, or change what is given."`
	Delete deleteEventTypeCommand  `cmd:"" help:"Take an event type out of the catalog."`
	Apply  applyEventTypesCommand  `cmd:"" help:"Make the catalog say what a file says, all or nothing."`
	Export exportEventTypesCommand `cmd:"" help:"Print the catalog as a file for apply: YAML, or JSON with --json."`
}

type listEventTypesCommand struct {
	reporting
}

func (c *listEventTypesCommand) Run(ctx context.Context) error {
	return showList(c.output, c.server().EventTypes(ctx), []string{"NAME", "STATUS", "GROUP", "DESCRIPTION"},
		func(t resource.EventType) []string {
			if t.Archived {
				t.Status = "archived"
			}
			firstLine, _, _ := strings.Cut(t.Description, "\n")
			return []string{t.Name, t.Status, t.Group, firstLine}
		})
}

type applyEventTypesCommand struct {
	File string `arg:"" help:"YAML, JSON, or an OpenAPI description with webhooks. - is standard input."`

	DryRun    bool   `help:"Say what would change, and change nothing."`
	Prune     bool   `xor:"others" help:"Delete the types that the file does not have."`
	Archive   bool   `xor:"others" help:"Archive the types that the file does not have."`
	Enforce   bool   `xor:"enforce" help:"Enforce the schemas that are not enforced yet, unless the file says otherwise."`
	NoEnforce bool   `xor:"enforce" group:"OpenAPI" help:"Show the schemas to customers, but refuse no event for breaking one."`
	DataField string `group:"OpenAPI" placeholder:"NAME" help:"The field of each body that holds what you publish, or . for all of it."`

	reporting
}

func (c *applyEventTypesCommand) Run(ctx context.Context, terminal Terminal) error {
	content, err := terminal.read(ctx, c.File)
	if err == nil {
		content, err = io.ReadAll(asText(bytes.NewReader(content))) // Indentation and line numbers matter, so nothing is trimmed.
	}
	if err != nil {
		return err
	}
	types, err := catalogfile.Read(content, catalogfile.OpenAPIOptions{Unenforced: c.NoEnforce, DataField: c.DataField, GroupByTag: true})
	if err != nil {
		return refusal("%s: %w", c.File, err)
	}
	if c.Enforce {
		for i := range types {
			types[i].EnforceSchema = cmp.Or(types[i].EnforceSchema, new(true))
		}
	}
	in := resource.CatalogInput{EventTypes: types, DryRun: c.DryRun, Prune: c.Prune, Archive: c.Archive}
	report, err := c.server().ApplyCatalog(ctx, in)
	if problem, ok := errors.AsType[*resource.Problem](err); ok && strings.Contains(problem.Member, `"].example`) {
		return fmt.Errorf("%w\nMend the example, or do not enforce the schema: enforce_schema: false, or --no-enforce for OpenAPI", err)
	} else if err != nil {
		return err
	}
	return c.say(report, "%s", describeCatalogReport(report))
}

func describeCatalogReport(report resource.CatalogReport) string {
	var text strings.Builder
	counts := map[string]int{}
	for _, change := range report.Changes {
		counts[change.Action]++
		fmt.Fprintf(&text, "%s  %s", strings.TrimSuffix(change.Action, "d"), change.Name)
		if len(change.Fields) > 0 {
			fmt.Fprintf(&text, " (%s)", strings.Join(change.Fields, ", "))
		}
		if change.SchemaRemoved {
			text.WriteString(": this removes its schema, since the file gives none")
		}
		text.WriteString("\n")
	}
	summary := "%d created, %d updated, %d deleted, %d unchanged."
	if report.DryRun {
		summary = "Dry run: %d to create, %d to update, %d to delete, %d unchanged. Nothing was changed."
	}
	fmt.Fprintf(&text, summary, counts["created"], counts["updated"], counts["deleted"], report.Unchanged)
	return text.String()
}

type exportEventTypesCommand struct {
	reporting
}

func (c *exportEventTypesCommand) Run(ctx context.Context) error {
	var types []resource.EventTypeDefinition
	for t, err := range c.server().EventTypes(ctx) {
		if err != nil {
			return err
		}
		// Apply keeps these two if a file leaves them out, so an export must state them.
		definition := t.Definition()
		definition.EnforceSchema = &t.EnforceSchema
		definition.OtherSchemas = t.OtherSchemas
		types = append(types, definition)
	}
	write := catalogfile.WriteYAML
	if c.JSON {
		write = catalogfile.WriteJSON
	}
	text, err := write(types)
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.out, printableLines(string(text)))
	return err
}
