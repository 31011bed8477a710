package service

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/filter"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const maxMissingLength = 300

// endpoint imports one endpoint. It follows the import until it is changed by
// other means, and from then on a repeat leaves its settings alone.
func (im *importer) endpoint(ctx context.Context, w *store.ImportedWorkspace, in resource.ImportedEndpoint) error {
	if err := im.checkImported(w, in); err != nil {
		return err
	}
	before := w.Endpoint(in.ID)
	history := im.batch.History(w, in.ID)
	keep := history.Changed && !im.Overwrite
	if before == nil && keep {
		im.note("endpoint %s has been deleted here, and stays deleted", in.ID)
		im.report.Endpoints.Unchanged++
		return nil
	}
	if err := checkImportedUID(w, in); err != nil {
		return err
	}
	e, err := im.build(ctx, w.Workspace, in)
	if err != nil {
		return err
	}
	held := history.Held
	pausedAtOrigin := in.Paused != nil && *in.Paused
	incomplete := len(e.Lacks(in.Missing)) > 0
	switch {
	case before == nil:
		history.Held = (im.Paused || incomplete) && !pausedAtOrigin
		e.Paused = im.Paused || incomplete || pausedAtOrigin
	case incomplete && !keep && !before.Paused:
		history.Held = !pausedAtOrigin
		e.Paused = true
	case !pausedAtOrigin:
		e.Paused = before.Paused // Only a release or a person resumes an endpoint.
	case !keep:
		history.Held = false
	}
	switch {
	case before != nil && held == history.Held && sameEndpoint(*before, *e):
		e = nil
	case keep:
		im.note("endpoint %s has been changed here, and keeps its settings and its secret", in.ID)
		e = nil
	}
	history.Missing = in.Missing
	if lacks := cmp.Or(e, before).Lacks(in.Missing); history.Held && len(lacks) > 0 {
		im.note("endpoint %s stays paused until it is mended, since this was not copied: %s", in.ID, strings.Join(lacks, ", "))
	}
	renumbered := im.renumber(history, in)
	count(&im.report.Endpoints, before == nil, e != nil || renumbered)
	w.Put(in.ID, history, e)
	return nil
}

func (im *importer) checkImported(w *store.ImportedWorkspace, in resource.ImportedEndpoint) error {
	if err := webhook.CheckID("id", in.ID); err != nil {
		return err
	}
	for i, missing := range in.Missing {
		field := fmt.Sprintf("missing[%d]", i)
		if missing == "" {
			return webhook.Invalid(field, "must not be empty")
		}
		if err := webhook.CheckLine(field, missing, maxMissingLength); err != nil {
			return err
		}
	}
	name := [2]string{w.PublicID, in.ID}
	repeated := im.endpoints[name]
	im.endpoints[name] = true
	switch generate := in.GenerateSigningSecret; {
	case repeated:
		return webhook.Invalid("id", "%s is given twice for this workspace", in.ID)
	case generate != nil && *generate:
		return webhook.Invalid("generate_signing_secret", "cannot be true in an import, which would show the secret to nobody")
	case generate == nil && in.SigningSecret == nil && !slices.Contains(in.Missing, resource.MissingSigningSecret):
		return webhook.Invalid("signing_secret", `is required; for an unsigned endpoint give "generate_signing_secret":false`)
	case in.URL == nil && in.Destination == nil:
		return webhook.Invalid("url", "is required, or else a destination")
	case in.CreatedBy != nil || in.Sources != nil:
		return webhook.Invalid(either(in.Sources != nil, "sources", "created_by"), "cannot be imported; set it afterwards")
	}
	return nil
}

// checkImportedUID names the endpoint that has the uid, which is usually one that the sender has deleted and made again.
func checkImportedUID(w *store.ImportedWorkspace, in resource.ImportedEndpoint) error {
	if in.UID == nil || *in.UID == "" {
		return nil
	}
	if other := w.EndpointNamed(*in.UID); other != nil && other.UID == *in.UID && other.PublicID != in.ID {
		return nameHeld("uid", other.UID, "endpoint", other.PublicID, "endpoints delete "+w.PublicID+" "+other.PublicID)
	}
	return nil
}

// build is like buildEndpoint, but it accepts a weak secret and applies the address guard without DNS.
func (im *importer) build(ctx context.Context, w *webhook.Workspace, in resource.ImportedEndpoint) (*webhook.Endpoint, error) {
	draft := endpointDraft{id: in.ID, in: in.EndpointInput, replace: true, catalog: im.catalog}
	if before := w.Endpoint(in.ID); before != nil {
		draft.in.Sources = before.Sources // An import knows nothing of sources, so it leaves them alone.
		draft.whole = true
	}
	if in.SigningSecret != nil { // A generated secret stands in until the profile is known.
		draft.in.SigningSecret = nil
		draft.in.GenerateSigningSecret = new(true)
	}
	built, err := im.buildEndpoint(Scope{Caller: im.caller, Workspace: w}, draft)
	if err != nil {
		return nil, err
	}
	e := built.Endpoint
	if err := cmp.Or(
		checkImportedExpression("filter", e.Filter, filter.Compile),
		checkImportedExpression("transform", e.Transform, filter.CompileTransform),
	); err != nil {
		return nil, err
	}
	p := im.profiles[e.Profile]
	if in.SigningSecret != nil {
		secret, err := inheritedSecret("signing_secret", *in.SigningSecret, p)
		if err != nil {
			return nil, err
		}
		e.Signing = webhook.Signing{Secret: secret}
	}
	// With no time for a lookup, a destination's host or a token URL is judged as one whose name does not resolve yet.
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	if in.Destination != nil {
		return e, im.guardEndpoint(ctx, w, e, in.EndpointInput)
	}
	u, err := im.parseURL("url", *in.URL)
	if err != nil {
		return nil, err
	}
	if err := im.egress.CheckLiteral(u, policy(w, p)); err != nil {
		return nil, webhook.Invalid("url", "%v", err)
	}
	if err := im.egress.CheckAuth(ctx, e.Credentials.Auth, policy(w, p)); err != nil {
		return nil, webhook.Invalid("auth", "%v", err)
	}
	return e, nil
}

// sameEndpoint ignores the revision, and takes an empty list to be the same as none.
func sameEndpoint(a, b webhook.Endpoint) bool {
	for _, e := range []*webhook.Endpoint{&a, &b} {
		e.Revision = 0
		e.Sources = append([]string{}, e.Sources...)
		e.Channels = append([]string{}, e.Channels...)
		if len(e.Credentials.Headers) == 0 {
			e.Credentials.Headers = nil
		}
	}
	return reflect.DeepEqual(a, b)
}

// renumber moves a sequence forward, as long as no delivery has taken a number from it.
func (im *importer) renumber(h *store.ImportedEndpoint, in resource.ImportedEndpoint) (moved bool) {
	switch last := in.NextSequence - 1; {
	case in.NextSequence == 0 || last == h.Inherited || last == h.Last:
	case last < h.Last:
		im.note("endpoint %s goes on from number %d, since a sequence never goes back to %d", in.ID, h.Last+1, in.NextSequence)
	case h.Last != h.Inherited:
		im.note("endpoint %s has had deliveries and goes on from number %d, since %d would leave a gap", in.ID, h.Last+1,
			in.NextSequence)
	default:
		h.Last = last
		h.Inherited = last
		return true
	}
	return false
}
