package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/eventtypes"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// importer works through one batch of an import.
type importer struct {
	*Service
	resource.ImportOptions
	caller  auth.Principal
	catalog *webhook.Catalog
	batch   *store.Import

	workspaces map[string]*store.ImportedWorkspace
	endpoints  map[[2]string]bool // the workspace and id of each endpoint so far
	index      int                // the index of the current item
	report     resource.ImportReport
}

// Import stores workspaces and endpoints from another sender, all or none.
// The items of in.Workspaces come empty, and decode fills the one at an index. So a list that is too long is
// refused before it is decoded, and a dry run can report each item that is wrong.
func (s *Service) Import(
	ctx context.Context, scope Scope, in resource.Import, decode func(index int) error,
) (none resource.ImportReport, _ error) {
	if err := validate.Input(in); err != nil {
		return none, err
	}
	catalog, err := eventtypes.Catalog(ctx, s.store)
	if err != nil {
		return none, err
	}
	im := &importer{Service: s, ImportOptions: in.ImportOptions, caller: scope.Caller, catalog: subscribable(catalog, in.ImportOptions),
		workspaces: map[string]*store.ImportedWorkspace{}, endpoints: map[[2]string]bool{},
		report: resource.ImportReport{Refusals: []resource.ImportRemark{}, Notes: []resource.ImportRemark{}}}
	unread := map[int]error{}
	for i := range in.Workspaces {
		unread[i] = decode(i)
	}
	err = s.store.Import(ctx, scope.Caller.Actor(), subjectsOf(in.Workspaces), in.DryRun, func(batch *store.Import) error {
		im.batch = batch
		return im.run(ctx, in.Workspaces, unread)
	})
	return im.report, err
}

// subjectsOf passes over invalid ids, whose items are refused later.
func subjectsOf(items []resource.ImportedWorkspace) store.ImportSubjects {
	subjects := store.ImportSubjects{Workspaces: []string{}}
	for _, item := range items {
		if webhook.CheckID("workspace", item.Workspace) == nil {
			subjects.Workspaces = append(subjects.Workspaces, item.Workspace)
		}
		for _, e := range item.Endpoints {
			if webhook.CheckID("id", e.ID) == nil {
				subjects.Endpoints = append(subjects.Endpoints, e.ID)
			}
		}
	}
	// A list of the endpoints that remain concerns all the others.
	listsRemaining := slices.ContainsFunc(items, func(item resource.ImportedWorkspace) bool { return item.RemainingEndpoints != nil })
	if subjects.Workspaces = slices.Compact(subjects.Workspaces); len(subjects.Workspaces) != 1 || listsRemaining {
		subjects.Endpoints = nil
	}
	return subjects
}

// subscribable names the types that an imported endpoint may list. It may have had an archived one since before that
// was archived.
func subscribable(catalog *webhook.Catalog, options resource.ImportOptions) *webhook.Catalog {
	names := webhook.Map(catalog.Entries, func(t *webhook.EventType) string { return t.Name })
	if options.DryRun {
		names = append(names, options.ComingEventTypes...)
	}
	return webhook.NewCatalog(webhook.Map(names, func(name string) webhook.EventType { return webhook.EventType{Name: name} }))
}

// ReleaseImport resumes a batch of the endpoints that imports started paused.
// Those that were incomplete come last, once they have been mended.
func (s *Service) ReleaseImport(ctx context.Context, scope Scope) (out resource.ImportRelease, err error) {
	out.Released, out.HasMore, err = s.store.ReleaseImport(ctx, scope.Caller.Actor())
	if err != nil || out.HasMore {
		return out, err
	}
	mended, incomplete, err := s.store.ReviewIncomplete(ctx)
	if out.HasMore = mended > 0; !out.HasMore {
		out.Incomplete = incomplete
	}
	return out, err
}

func (im *importer) run(ctx context.Context, items []resource.ImportedWorkspace, unread map[int]error) error {
	for i, item := range items {
		im.index = i
		faults := []error{unread[i]}
		if unread[i] == nil {
			faults = im.item(ctx, item)
		}
		for _, err := range slices.DeleteFunc(faults, func(err error) bool { return err == nil }) {
			problem, refused := errors.AsType[*resource.Problem](err)
			if !refused || !im.DryRun {
				return webhook.Within(fmt.Sprintf("workspaces[%d]", i), err)
			}
			im.report.Refusals = append(im.report.Refusals, resource.ImportRemark{Index: i, Detail: problem.Detail})
		}
	}
	for _, w := range im.workspaces {
		created, updated := w.Outcome()
		count(&im.report.Workspaces, created, updated)
	}
	return nil
}

func count(tally *resource.ImportTally, created, updated bool) {
	switch {
	case created:
		tally.Created++
	case updated:
		tally.Updated++
	default:
		tally.Unchanged++
	}
}

func (im *importer) note(format string, args ...any) {
	im.report.Notes = append(im.report.Notes, resource.ImportRemark{Index: im.index, Detail: fmt.Sprintf(format, args...)})
}

// item imports one workspace. It returns the workspace's error, or else an error or nil for each endpoint.
func (im *importer) item(ctx context.Context, item resource.ImportedWorkspace) (faults []error) {
	if err := cmp.Or(validate.Input(item), webhook.CheckID("workspace", item.Workspace)); err != nil {
		return []error{err}
	}
	w := im.batch.Workspace(item.Workspace, im.config.DefaultProfile)
	im.workspaces[w.PublicID] = w
	if err := cmp.Or(im.settings(w, item.WorkspaceInput), im.callbackSecret(w, item.CallbackSecret)); err != nil {
		return []error{err}
	}
	if item.RemainingEndpoints != nil {
		im.withholdDeleted(w, item.RemainingEndpoints)
	}
	im.noteInvisibleEnd("callback_secret", item.CallbackSecret)
	for i, e := range item.Endpoints {
		if e.SigningSecret != nil {
			im.noteInvisibleEnd(fmt.Sprintf("endpoints[%d].signing_secret", i), *e.SigningSecret)
		}
		e.Profile = cmp.Or(e.Profile, item.Profile)
		faults = append(faults, webhook.Within(fmt.Sprintf("endpoints[%d]", i), im.endpoint(ctx, w, e)))
	}
	return faults
}

// noteInvisibleEnd points out a secret that may have been exported badly. It is not trimmed, since receivers may hold
// it as it is.
func (im *importer) noteInvisibleEnd(field, secret string) {
	if webhook.TrimInvisible(secret) != secret && !strings.HasPrefix(secret, "-----BEGIN") { // PEM ends in a line break.
		im.note("%s starts or ends with an invisible character, which is not trimmed; check that its receiver has it too", field)
	}
}

func (im *importer) settings(w *store.ImportedWorkspace, in resource.WorkspaceInput) error {
	wanted := *w.Workspace
	if err := im.applyWorkspace(&wanted, in); err != nil {
		return err
	}
	if holder := im.batch.ClaimName(w, w.PublicID); holder != "" {
		return nameHeld("workspace", w.PublicID, "workspace", holder, "workspaces delete "+holder+" --yes")
	}
	switch {
	case len(webhook.Diff(w.State(), wanted.State())) == 0:
	case w.Changed && !im.Overwrite:
		im.note("workspace %s has been changed here since it was imported, and keeps its settings", w.PublicID)
	default:
		if holder := im.batch.ClaimName(w, cmp.Or(wanted.UID, w.PublicID)); holder != "" {
			return nameHeld("uid", wanted.UID, "workspace", holder, "workspaces delete "+holder+" --yes")
		}
		*w.Workspace = wanted
		w.Changed = false
	}
	return nil
}

// nameHeld is [webhook.NameTaken] for an operator, who may be told what holds the name and how to free it.
func nameHeld(field, name, thing, holder, deletion string) error {
	return webhook.Within(field, webhook.Conflict("NAME_TAKEN", "%q already names the %s %s. If your sender no longer has that one, "+
		"change its uid here, or delete it and its log with \"hookline %s\". Then import again", name, thing, holder, deletion))
}

func (im *importer) callbackSecret(w *store.ImportedWorkspace, secret string) error {
	if secret == "" {
		return nil
	}
	secret, err := inheritedSecret("callback_secret", secret, im.profiles[w.Profile])
	if err == nil && secret == w.CallbackSigning.Secret {
		return nil
	}
	if w.CallbackSigning.Configured() {
		im.note("workspace %s has another callback secret already, and keeps it", w.PublicID)
		return nil
	}
	if err != nil {
		return err
	}
	w.CallbackSigning = webhook.Signing{Secret: secret, Serial: im.store.NewID()}
	return nil
}

// inheritedSecret asks only that a key can be derived: receivers have the secret already, however weak it is.
func inheritedSecret(field, supplied string, p store.Profile) (string, error) {
	secret, err := p.ReadSecret(supplied)
	if err != nil {
		return "", webhook.Invalid(field, "gives no key under the profile %q: %v", p.Name, err)
	}
	return secret, nil
}
