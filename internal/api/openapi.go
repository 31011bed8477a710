package api

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline/resource"
)

func init() { huma.DefaultArrayNullable, huma.ValidateStrictCasing = false, true }

func newDescription() *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "Hookline", Version: "1", License: &huma.License{Name: "Apache-2.0", Identifier: "Apache-2.0"},
			Description: "Publish events, and manage the endpoints that they are delivered to."},
		Components: &huma.Components{
			Schemas:         huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer),
			SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
		},
		Security: []map[string][]string{{"key": {}}},
	}
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// describe adds a route to the OpenAPI description, and returns its input's schema.
func (a *API) describe(route Route, in, out reflect.Type, extra ...*huma.Param) *huma.Schema {
	schemas := a.description.Components.Schemas
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	op := &huma.Operation{
		OperationID: route.Name, Method: route.Method, Path: route.Path, Summary: route.Summary,
		Extensions: map[string]any{"x-right": route.Right},
		Responses: map[string]*huma.Response{
			"default": {Description: "A refusal.", Content: content("application/problem+json", reflect.TypeFor[resource.Problem]())},
		},
	}
	for _, match := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	op.Parameters = append(op.Parameters, extra...)

	input := huma.SchemaFromType(schemas, in)
	switch {
	case in == reflect.TypeFor[none]():
	case route.Method == http.MethodGet:
		for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
			member := input.Properties[name]
			op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "query", Description: member.Description, Schema: member})
		}
	default:
		op.RequestBody = &huma.RequestBody{Required: len(input.Required) > 0, Content: content("application/json", in)}
	}

	if out == reflect.TypeFor[none]() {
		op.Responses["204"] = &huma.Response{Description: "Done."}
	} else {
		status := strconv.Itoa(cmp.Or(route.Status, http.StatusOK))
		if route.Method == http.MethodPut {
			status = "2XX" // it may create or replace
		}
		op.Responses[status] = &huma.Response{Description: "Done.", Content: content("application/json", out)}
	}
	a.description.AddOperation(op)
	return input
}

func (a *API) serveDescription() http.HandlerFunc {
	encoded := sync.OnceValues(a.description.MarshalJSON)
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := encoded()
		if err != nil {
			a.fail(w, r, err)
			return
		}
		w.Header()["Content-Type"] = jsonType
		_, _ = w.Write(body) // the caller has gone
	}
}
