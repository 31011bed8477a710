package api

import (
	"encoding/json"
	"reflect"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/resource"
)

// maxImportBody lets one item list 100,000 remaining endpoints, under ids as long as Svix's.
const maxImportBody = 4 << 20

// unreadImport is a [resource.Import] whose items are yet to be decoded. That
// is done one by one, so that a dry run can report each that is wrong.
type unreadImport struct {
	resource.ImportOptions
	Workspaces []json.RawMessage `json:"workspaces"`
}

func (a *API) importRoutes() {
	route := post("importWorkspaces", "/v1/import", auth.Operate, "Import workspaces and endpoints, all or none")
	route.maxBody = max(maxBody, min(maxImportBody, int64(a.service.Config().MaxBatchSize)))
	a.describe(route, reflect.TypeFor[resource.Import](), reflect.TypeFor[resource.ImportReport]())
	a.serve(route, func(c call) (any, error) {
		var raw unreadImport
		if err := a.decode(&c, route, &raw); err != nil {
			return nil, err
		}
		in := resource.Import{ImportOptions: raw.ImportOptions}
		in.Workspaces = make([]resource.ImportedWorkspace, len(raw.Workspaces))
		return a.service.Import(c.ctx, c.Scope, in, func(i int) error {
			return decodeObject(document(raw.Workspaces[i]), &in.Workspaces[i])
		})
	})

	handleScope(a, post("releaseImport", "/v1/import/release", auth.Operate,
		"Resume the endpoints that imports started paused"), a.service.ReleaseImport)
}
