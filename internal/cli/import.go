package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

type importCommand struct {
	File string `arg:"" optional:"" help:"JSON Lines, with a workspace and some of its endpoints on each. Standard input by default."`

	FromSvix      string `xor:"svix" placeholder:"URL" help:"Copy from a running Svix, in place of a file. Its token comes from SVIX_AUTH_TOKEN."`
	SvixTokenFile string `placeholder:"FILE" help:"Read Svix's token from a file, or with - from standard input."`

	DryRun    bool `xor:"dry" help:"Report every bad line and what would change, and store nothing."`
	Paused    bool `xor:"paused" help:"Start new endpoints paused, until --release."`
	Overwrite bool `xor:"overwrite" help:"Also replace what has been changed in Hookline, rotated secrets included, and bring back deleted endpoints."`
	Release   bool `xor:"dry,paused,overwrite,svix" help:"Resume every endpoint that --paused is holding. Takes no file."`

	reporting
}

// Help is kong's hook for the text below the summary.
func (c *importCommand) Help() string {
	return `The whole file is checked before anything is stored, and an import is safe to repeat. A line looks like:

    {"workspace":"acme","endpoints":[{"id":"ep1","url":"https://acme.example/hooks","signing_secret":"…","next_sequence":42}]}`
}

// importReport is the sum of the server's reports, with lines in place of indexes.
type importReport struct {
	DryRun     bool                  `json:"dry_run"`
	EventTypes *resource.ImportTally `json:"event_types,omitempty"` // A file has none.
	Workspaces resource.ImportTally  `json:"workspaces"`
	Endpoints  resource.ImportTally  `json:"endpoints"`
	Refusals   []remark              `json:"refusals"`
	Notes      []remark              `json:"notes"`
}

type remark struct {
	Line   int    `json:"line,omitempty"`
	Item   string `json:"item,omitempty"` // in place of Line, for what came from no file
	Detail string `json:"detail"`
}

func (r remark) String() string {
	return printable(cmp.Or(r.Item, fmt.Sprint("line ", r.Line)) + ": " + r.Detail)
}

func (c *importCommand) Run(ctx context.Context, terminal Terminal) error {
	server := c.server()
	switch {
	case c.SvixTokenFile != "" && c.FromSvix == "":
		return usage("--svix-token-file needs --from-svix")
	case c.FromSvix != "" && c.File == "":
		return c.copySvix(ctx, server, terminal)
	case c.FromSvix != "", c.Release && c.File != "", !c.Release && c.File == "" && isTerminal(terminal.In):
		return usage("give either a file to import, or --from-svix, or --release")
	case c.Release:
		return c.release(ctx, server, terminal)
	}
	input, err := terminal.open(ctx, cmp.Or(c.File, standardInput))
	if err != nil {
		return err
	}
	defer input.Close()
	batches, malformed, err := readImport(input)
	if err != nil {
		return err
	}
	if len(batches)+len(malformed) == 0 {
		return refusal("the file is empty; check the export that wrote it")
	}
	report, err := importBatches(ctx, server, batches, c.options(true), terminal.Err)
	if err != nil {
		return err
	}
	if report.Refusals = append(report.Refusals, malformed...); len(report.Refusals) == 0 && !c.DryRun {
		if report, err = importBatches(ctx, server, batches, c.options(false), terminal.Err); err != nil {
			return fmt.Errorf("%w\nA part of the file may have been imported. Run this again to finish", err)
		}
	}
	return c.print(report)
}

func (c *importCommand) options(dryRun bool) resource.ImportOptions {
	return resource.ImportOptions{DryRun: dryRun, Paused: c.Paused, Overwrite: c.Overwrite}
}

// importBatches sends every batch once.
func importBatches(
	ctx context.Context, server *client.Client, batches [][]line, options resource.ImportOptions, progress io.Writer,
) (importReport, error) {
	doing := "Importing"
	total := 0
	if options.DryRun {
		doing = "Checking"
	}
	for _, batch := range batches {
		total += len(batch)
	}
	advance, finish := showProgress(progress, doing, total)
	defer finish()

	sum := importReport{DryRun: options.DryRun, Refusals: []remark{}, Notes: []remark{}}
	var workspaces []resource.ImportTally
	for i, batch := range batches {
		items := webhook.Map(batch, func(l line) json.RawMessage { return l.text })
		report, err := server.ImportEncoded(ctx, options, items)
		problem, _ := errors.AsType[*resource.Problem](err)
		if index, cause := blamed(problem); cause != nil {
			return sum, batch[index].blame(cause)
		} else if err != nil {
			return sum, err
		}
		// A workspace that takes several batches counts once, as the first of them that changed it.
		if i == 0 || workspaceOf(batch[0]) != workspaceOf(batches[i-1][0]) {
			workspaces = append(workspaces, report.Workspaces)
		} else if last := &workspaces[len(workspaces)-1]; last.Unchanged > 0 {
			*last = report.Workspaces
		}
		addTally(&sum.Endpoints, report.Endpoints)
		sum.Refusals = addRemarks(sum.Refusals, report.Refusals, batch)
		sum.Notes = addRemarks(sum.Notes, report.Notes, batch)
		advance(len(batch))
	}
	for _, tally := range workspaces {
		addTally(&sum.Workspaces, tally)
	}
	return sum, nil
}

func addTally(sum *resource.ImportTally, more resource.ImportTally) {
	sum.Created += more.Created
	sum.Updated += more.Updated
	sum.Unchanged += more.Unchanged
}

func addRemarks(remarks []remark, more []resource.ImportRemark, batch []line) []remark {
	for _, r := range more {
		remarks = append(remarks, batch[r.Index].remark(r.Detail))
	}
	return remarks
}

func (c *importCommand) print(report importReport) error {
	for _, remarks := range [][]remark{report.Notes, report.Refusals} {
		slices.SortStableFunc(remarks, func(a, b remark) int { return cmp.Compare(a.Line, b.Line) })
	}
	var failure error
	remarks := report.Notes
	if len(report.Refusals) > 0 {
		remarks = report.Refusals
		origin := "the file"
		if c.FromSvix != "" {
			origin = "Svix's data"
		}
		failure = refusal("%s has %s; nothing was imported", origin, plural(len(report.Refusals), "fault", "faults"))
	}
	if c.JSON {
		return cmp.Or(printJSON(c.out, report), failure)
	}
	for _, r := range remarks {
		fmt.Fprintln(c.out, r)
	}
	if failure != nil {
		return failure
	}
	const tally = "%s %d new, %d updated, %d unchanged\n"
	if types := report.EventTypes; types != nil {
		fmt.Fprintf(c.out, tally, "Types:     ", types.Created, types.Updated, types.Unchanged)
	}
	fmt.Fprintf(c.out, tally, "Workspaces:", report.Workspaces.Created, report.Workspaces.Updated, report.Workspaces.Unchanged)
	fmt.Fprintf(c.out, tally, "Endpoints: ", report.Endpoints.Created, report.Endpoints.Updated, report.Endpoints.Unchanged)
	if report.DryRun {
		fmt.Fprintln(c.out, "This was a dry run: nothing was stored.")
	} else if c.Paused && report.Endpoints.Created > 0 {
		fmt.Fprintln(c.out, "The new endpoints are paused. To let them go, run: hookline import --release")
	}
	return nil
}

func (c *importCommand) release(ctx context.Context, server *client.Client, terminal Terminal) error {
	var incomplete int
	total, err := repeat(terminal.Err, "Releasing", func() (int, bool, error) {
		batch, err := server.ReleaseImport(ctx)
		incomplete = batch.Incomplete
		return batch.Released, batch.HasMore, err
	})
	if err != nil {
		return fmt.Errorf("%w\nAt least %d were released. Run this again to finish", err, total)
	}
	summary := "Released " + plural(total, "endpoint", "endpoints") + "."
	if incomplete > 0 {
		summary += fmt.Sprintf(" Passed by %s, or deleted at the origin. To list them, repeat the import with --dry-run.",
			plural(incomplete, "that is incomplete", "that are incomplete"))
	}
	return c.say(resource.ImportRelease{Released: total, Incomplete: incomplete}, "%s", summary)
}
