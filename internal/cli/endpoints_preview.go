package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/hookline/hookline/resource"
)

// previewing is the arguments and flags of a command that tries an expression on recent events.
type previewing struct {
	inWorkspace

	Expression string   `arg:"" help:"CEL over event_type, subject, data and headers."`
	EventTypes []string `short:"t" placeholder:"TYPE" help:"Try it only on these types."`
}

type previewFilterCommand struct {
	previewing
}

func (c *previewFilterCommand) Run(ctx context.Context, terminal Terminal) error {
	preview, err := c.server().PreviewFilter(ctx, c.Workspace,
		resource.FilterPreviewInput{Filter: c.Expression, EventTypes: c.EventTypes})
	printWarnings(terminal.Err, preview.Warnings)
	return showList(c.output, listOf(preview.Data, err), []string{"EVENT", "TYPE", "SUBJECT", "PASSES", "ERROR"},
		func(v resource.FilterVerdict) []string {
			return []string{v.EventID, v.EventType, v.Subject, strconv.FormatBool(v.Delivered), v.Error}
		})
}

type previewTransformCommand struct {
	previewing

	Filter   string `placeholder:"CEL" help:"Try it only on the events that pass this filter."`
	Event    string `xor:"events" placeholder:"ID" help:"Try it on this one event instead, however old."`
	FailedOn string `xor:"events" placeholder:"ENDPOINT" help:"Try it instead on the events that this endpoint's transform failed on."`
}

func (c *previewTransformCommand) Run(ctx context.Context, terminal Terminal) error {
	if (c.Event != "" || c.FailedOn != "") && (len(c.EventTypes) > 0 || c.Filter != "") {
		return usage("--event-types and --filter cannot be given with --event or --failed-on")
	}
	preview, err := c.server().PreviewTransform(ctx, c.Workspace, resource.TransformPreviewInput{
		Transform: c.Expression, EventTypes: c.EventTypes, Filter: c.Filter, EventID: c.Event, FailedOn: c.FailedOn,
	})
	printWarnings(terminal.Err, preview.Warnings)
	return showList(c.output, listOf(preview.Data, err), []string{"EVENT", "TYPE", "SUBJECT", "BODY"},
		func(t resource.TransformOutput) []string {
			return []string{t.EventID, t.EventType, t.Subject, cmp.Or(orZero(t.Body), "(fails: "+t.Error+")")}
		})
}

func printWarnings(to io.Writer, warnings []resource.FilterWarning) {
	for _, warning := range warnings {
		fmt.Fprintln(to, "Warning:", printable(warning.Message))
	}
}
