package svix

import (
	"encoding/json"
	"net/http"

	"github.com/hookline/hookline/internal/catalogfile"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// maxOpenAPIBody is less than a catalog may have, since a description takes many times its size in memory while it is read.
const maxOpenAPIBody = 4 << 20

type openAPIImportIn struct {
	Spec       optional[json.RawMessage] `json:"spec"`
	SpecRaw    optional[string]          `json:"specRaw"`
	DryRun     bool                      `json:"dryRun"`
	ReplaceAll bool                      `json:"replaceAll"`
}

type openAPIImportOut struct {
	Data struct {
		Modified []string          `json:"modified"`
		ToModify []importedTypeOut `json:"to_modify,omitzero"`
	} `json:"data"`
}

type importedTypeOut struct {
	Name         string                     `json:"name"`
	Description  string                     `json:"description"`
	Deprecated   bool                       `json:"deprecated"`
	Schemas      map[string]json.RawMessage `json:"schemas,omitempty"`
	GroupName    string                     `json:"groupName,omitempty"`
	FeatureFlags []string                   `json:"featureFlags,omitempty"`
}

// importOpenAPI names every type that it changes, or would change. A dry run also describes those in the description.
func (a *API) importOpenAPI(c call, in openAPIImportIn) (out openAPIImportOut, _ error) {
	endTurn, err := a.importTurns.Take(c.ctx, share.TenantOf(c.ctx))
	if err != nil {
		return out, err
	}
	defer endTurn()
	select {
	case a.importing <- struct{}{}:
		defer func() { <-a.importing }()
	case <-c.ctx.Done():
		return out, c.ctx.Err()
	}
	types, err := gate.ParseSlow(c.ctx, a.gate, in.eventTypes)
	if err != nil {
		return out, err
	}
	catalog := resource.CatalogInput{EventTypes: types, DryRun: in.DryRun, Archive: in.ReplaceAll}
	report, err := a.service.ApplyCatalog(c.ctx, c.Scope, catalog)
	if err != nil {
		return out, renamed(err, "event_types", "spec")
	}
	out.Data.Modified = []string{}
	changed := map[string]bool{}
	for _, change := range report.Changes {
		out.Data.Modified = append(out.Data.Modified, change.Name)
		changed[change.Name] = true
	}
	if !in.DryRun {
		return out, nil
	}
	out.Data.ToModify = []importedTypeOut{}
	for _, t := range types {
		if changed[t.Name] {
			out.Data.ToModify = append(out.Data.ToModify, importedTypeOut{Name: t.Name, Description: t.Description,
				Deprecated: t.Status == resource.TypeDeprecated, Schemas: schemasOf(t), GroupName: t.Group, FeatureFlags: t.FeatureFlags})
		}
	}
	return out, nil
}

func (in openAPIImportIn) eventTypes() ([]resource.EventTypeDefinition, error) {
	if in.Spec.hasValue() == in.SpecRaw.hasValue() {
		return nil, webhook.Refuse(http.StatusBadRequest, "INVALID_SPEC", "give either spec or specRaw")
	}
	text := []byte(in.SpecRaw.Value)
	if in.Spec.hasValue() {
		text = in.Spec.Value
	}
	types, err := catalogfile.ReadOpenAPI(text, catalogfile.OpenAPIOptions{Unenforced: true})
	if err != nil {
		return nil, webhook.Refuse(http.StatusBadRequest, "INVALID_SPEC", "%v", err)
	}
	for _, t := range types {
		if err := checkLabel(clip(t.Name), t.Name); err != nil {
			return nil, webhook.Within("spec.webhooks", err)
		}
	}
	return types, nil
}
