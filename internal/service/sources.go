package service

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/sources"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/receive"
	"github.com/hookline/hookline/resource"
)

// InboundPath is the start of a source's URL path, which ends in its id.
const InboundPath = "/in/"

const maxSourceSecret = 1024

// CreateSource adds an inbound URL for a provider.
func (s *Service) CreateSource(ctx context.Context, scope Scope, in resource.SourceInput) (none resource.Source, _ error) {
	if err := validate.Input(in); err != nil {
		return none, err
	}
	if s.isOperations(scope.Workspace) {
		return none, webhook.Refuse(http.StatusForbidden, "FORBIDDEN",
			"the operations workspace can have no source, since no provider may publish in it")
	}
	secret, err := s.sourceSecret(in.Provider, in.SigningSecret)
	if err != nil {
		return none, err
	}
	source := &webhook.Source{ID: webhook.SourceID(s.store.NewID()), PublicID: webhook.NewSourcePublicID(), Provider: in.Provider,
		Description: in.Description, Signing: webhook.Signing{Secret: secret}}
	err = s.edit(ctx, scope, func(e *store.Edit) error { return putSource(e, source, "source.created", nil) })
	if err != nil {
		return none, err
	}
	return s.describeSource(source), nil
}

// PatchSource changes the fields that are given.
func (s *Service) PatchSource(
	ctx context.Context, scope Scope, id string, in resource.SourcePatch,
) (none resource.Source, _ error) {
	if err := validate.Input(in); err != nil {
		return none, err
	}
	return s.editSource(ctx, scope, id, func(e *store.Edit, source *webhook.Source) error {
		before := source.State()
		if in.SigningSecret != nil {
			secret, err := s.sourceSecret(*cmp.Or(in.Provider, &source.Provider), *in.SigningSecret)
			if err != nil {
				return err
			}
			source.Signing = webhook.Signing{Secret: secret}
		} else if in.Provider != nil && *in.Provider != source.Provider {
			return webhook.Invalid("signing_secret", "must be given again when the provider changes")
		}
		webhook.Set(&source.Provider, in.Provider)
		webhook.Set(&source.Description, in.Description)
		return putSource(e, source, "source.updated", before)
	})
}

// RotateSourceSecret replaces a source's secret. The present one is accepted
// too for a while, as the provider may still be signing with it, unless it may be a placeholder.
func (s *Service) RotateSourceSecret(
	ctx context.Context, scope Scope, id string, in resource.SourceSecretInput,
) (none resource.Source, _ error) {
	if err := validate.Input(in); err != nil {
		return none, err
	}
	return s.editSource(ctx, scope, id, func(e *store.Edit, source *webhook.Source) error {
		secret, err := s.sourceSecret(source.Provider, in.SigningSecret)
		if err != nil {
			return err
		}
		before := source.State()
		var grace time.Duration
		if in.GraceSeconds != nil {
			grace = time.Duration(*in.GraceSeconds) * time.Second
		} else if !source.Unused {
			grace = defaultGrace
		}
		source.Signing = source.Signing.Rotate(secret, grace, e.Now())
		return putSource(e, source, "source.secret_rotated", before)
	})
}

// DeleteSource closes an inbound URL. Its events stay, and are still delivered.
func (s *Service) DeleteSource(ctx context.Context, scope Scope, id string) error {
	_, err := s.editSource(ctx, scope, id, func(e *store.Edit, source *webhook.Source) error {
		sources.Delete(e, source)
		e.Audit("source.deleted", id, webhook.Diff(source.State(), nil)...)
		return nil
	})
	return err
}

func (s *Service) editSource(
	ctx context.Context, scope Scope, id string, fn func(*store.Edit, *webhook.Source) error,
) (resource.Source, error) {
	var source *webhook.Source
	err := s.edit(ctx, scope, func(e *store.Edit) (err error) {
		if source, err = sources.ForEdit(e, id); err != nil {
			return err
		}
		if err := scope.If.Check("source", source.ETag()); err != nil {
			return err
		}
		return fn(e, source)
	})
	if err != nil {
		return resource.Source{}, err
	}
	return s.describeSource(source), nil
}

// sender returns how a provider sends, or nil. A well-known name means the same whatever the operator's profiles are called.
func (s *Service) sender(provider string) *receive.Sender {
	if p, ok := s.profiles[provider]; ok && receive.Known(provider) == nil {
		return p.Sender()
	}
	return receive.Known(provider)
}

// ProviderNames returns what a source's provider can be, in order. It leaves out the longer names of the well-known ones.
func (s *Service) ProviderNames() []string {
	names := receive.Names()
	for _, name := range s.ProfileNames() {
		if receive.Known(strings.TrimPrefix(name, profile.ReadyMadePrefix)) == nil {
			names = append(names, name)
		}
	}
	return names
}

// sourceSecret reads a pasted secret or public key. The provider chooses it, so there is no minimum length.
func (s *Service) sourceSecret(provider, pasted string) (string, error) {
	sender := s.sender(provider)
	if sender == nil {
		return "", webhook.Invalid("provider", "must be one of %s", strings.Join(s.ProviderNames(), ", "))
	}
	secret := webhook.TrimInvisible(pasted)
	if d := sender.Description(); d.Signing.Algorithm.Asymmetric() {
		secret = strings.Join(strings.Fields(secret), " ") // PEM has line breaks.
	} else if secret != pasted && d.ExactSecret { // The same paste may have gone to the provider too.
		return "", invisibleEnd()
	}
	if err := webhook.CheckLine("signing_secret", secret, maxSourceSecret); err != nil {
		return "", err
	}
	if err := sender.Contract().CheckSecret(secret); err != nil {
		return "", webhook.Invalid("signing_secret", "%v", err)
	}
	return secret, nil
}

// putSource checks a source, stores it, and audits how it differs from before.
func putSource(e *store.Edit, source *webhook.Source, action string, before webhook.State) error {
	if err := webhook.CheckText("description", source.Description, webhook.MaxDescription); err != nil {
		return err
	}
	sources.Put(e, source)
	e.Audit(action, source.PublicID, webhook.Diff(before, source.State())...)
	return nil
}

// checkSources checks the sources that an endpoint is to list.
func checkSources(e *store.Edit, ids []string, before *webhook.Endpoint) error {
	for i, id := range ids {
		if before != nil && slices.Contains(before.Sources, id) { // An endpoint goes on naming a source that was deleted.
			continue
		}
		if _, err := sources.ForEdit(e, id); webhook.IsNotFound(err) {
			return webhook.Invalid(fmt.Sprintf("sources[%d]", i), "must be the id of one of the workspace's sources")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Source returns one of the workspace's sources.
func (s *Service) Source(ctx context.Context, scope Scope, id string) (resource.Source, error) {
	source, err := s.findSource(ctx, scope, id)
	if err != nil {
		return resource.Source{}, err
	}
	return s.describeSource(source), nil
}

// Sources lists a workspace's sources.
func (s *Service) Sources(
	ctx context.Context, scope Scope, paging resource.Paging,
) (none resource.Page[resource.Source], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	page, err := sources.List(ctx, s.store, scope.Workspace.ID, paging)
	return webhook.MapPage(page, s.describeSource), err
}

// Refusals lists the latest requests that a source refused.
func (s *Service) Refusals(
	ctx context.Context, scope Scope, id string, paging resource.Paging,
) (none resource.Page[resource.Refusal], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	source, err := s.findSource(ctx, scope, id)
	if err != nil {
		return none, err
	}
	page, err := s.refusals.List(ctx, source, paging)
	return webhook.MapPage(page, func(r webhook.Refusal) resource.Refusal { return resource.Refusal(r) }), err
}

func (s *Service) findSource(ctx context.Context, scope Scope, id string) (*webhook.Source, error) {
	source, workspace, err := sources.Find(ctx, s.store, id)
	if err == nil && workspace.ID != scope.Workspace.ID {
		return nil, webhook.NotFound("source")
	}
	return source, err
}

func (s *Service) describeSource(source *webhook.Source) resource.Source {
	out := resource.Source{ID: source.PublicID, Provider: source.Provider, Description: source.Description,
		URL:              strings.TrimRight(s.config.PublicURL, "/") + InboundPath + source.PublicID,
		SecretUnreadable: source.Signing.Unreadable, CreatedAt: webhook.TimeOf(source.ID), UpdatedAt: source.UpdatedAt}
	out.ETag = source.ETag()
	out.Headers = s.storedHeaders(source)
	if until := source.Signing.PreviousUntil; s.Now().Before(until) {
		out.PreviousExpiresAt = &until
	}
	return out
}

func (s *Service) storedHeaders(source *webhook.Source) []string {
	names := []string{}
	if sender := s.sender(source.Provider); sender != nil {
		names = append(names, sender.Description().Headers...)
	}
	return names
}
