package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/brand"
	"github.com/hookline/hookline/internal/openapi"
	"github.com/hookline/hookline/internal/reference"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func init() { huma.DefaultArrayNullable = false }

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

var pathParameter = regexp.MustCompile(`([\w-]+)/\{(\w+)\}`)

// irregularNouns names what a path's word lists, where dropping its plural s does not.
var irregularNouns = map[string]string{"deliveries": "delivery", "refused": "refused event", "in": "source", "staff": "staff account"}

// pathParameters describes each of a path's parameters by the word before it.
func pathParameters(path string) (parameters []*huma.Param) {
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		noun := cmp.Or(irregularNouns[match[1]], strings.ReplaceAll(strings.TrimSuffix(match[1], "s"), "-", " "))
		description := "The " + noun + "'s id."
		if noun == "event type" {
			description = "The event type's name."
		}
		parameters = append(parameters, &huma.Param{Name: match[2], In: "path", Required: true, Description: description,
			Schema: &huma.Schema{Type: huma.TypeString}, Extensions: map[string]any{"x-identifies": noun}})
	}
	return parameters
}

func (a *API) content(mediaType string, t reflect.Type) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: a.description.Components.Schemas.Schema(t, true, "")}}
}

func (a *API) refusal(description string) *huma.Response {
	content := a.content("application/problem+json", reflect.TypeFor[resource.Problem]())
	return &huma.Response{Description: description, Content: content}
}

// describe adds a route to the OpenAPI description.
func (a *API) describe(route Route, in, out reflect.Type, extra ...*huma.Param) {
	a.describers = append(a.describers, func() { a.addOperation(route, in, out, extra) })
}

func (a *API) addOperation(route Route, in, out reflect.Type, extra []*huma.Param) {
	op := &huma.Operation{
		OperationID: route.Name, Method: route.Method, Path: route.Path, Summary: route.Summary,
		Extensions: map[string]any{"x-right": route.Right},
		Parameters: append(pathParameters(route.Path), extra...),
		Responses:  map[string]*huma.Response{"default": a.refusal("A refusal.")},
	}

	input := huma.SchemaFromType(a.description.Components.Schemas, in)
	switch {
	case in == reflect.TypeFor[none]():
	case inQuery(route.Method, in):
		for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
			field := input.Properties[name]
			op.Parameters = append(op.Parameters,
				&huma.Param{Name: name, In: "query", Description: field.Description, Schema: field,
					Required: slices.Contains(input.Required, name)})
		}
	default:
		op.RequestBody = &huma.RequestBody{Required: len(input.Required) > 0, Content: a.content("application/json", in)}
		if example, ok := exampleBodies[route.Name]; ok {
			op.RequestBody.Content["application/json"].Example = json.RawMessage(example)
		}
	}

	switch out {
	case reflect.TypeFor[none]():
		op.Responses["204"] = &huma.Response{Description: "Done."}
	case reflect.TypeFor[download]():
		file := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
		op.Responses["200"] = &huma.Response{Description: "A file, as CSV or JSON Lines.",
			Content: map[string]*huma.MediaType{"text/csv": file, "application/x-ndjson": file}}
	default:
		status := strconv.Itoa(route.Status)
		if route.Method == http.MethodPut {
			status = "2XX" // A PUT may create or replace.
		}
		if out.Kind() == reflect.Pointer {
			op.Responses["204"] = &huma.Response{Description: "Done, with nothing to report."}
			out = out.Elem()
		}
		op.Responses[status] = &huma.Response{Description: "Done.", Content: a.content("application/json", out)}
	}
	a.describePreconditions(op, route, out)
	a.description.AddOperation(op)
}

// descriptionRoutes serve the description as JSON, and as a page for customers and another for the operator.
func (a *API) descriptionRoutes(b *brand.Brand) {
	encoded := sync.OnceValues(func() ([]byte, error) {
		for _, describe := range a.describers {
			describe()
		}
		return a.description.MarshalJSON()
	})
	a.serveDocument("/openapi.json", http.Header{"Content-Type": {"application/json"}}, encoded)
	address := strings.TrimSuffix(a.service.Config().PublicURL, "/")
	for path, page := range map[string]reference.Page{
		"/docs":          {Brand: b, Address: address, Only: isForCustomers},
		"/docs/operator": {Brand: b, Address: address},
	} {
		a.serveDocument(path, page.Header(), func() ([]byte, error) {
			description, err := encoded()
			if err != nil {
				return nil, err
			}
			return page.Render(description)
		})
	}
}

// isForCustomers reports whether the strongest key that a member can make may use an operation.
func isForCustomers(op openapi.Operation) bool {
	key := auth.Principal{Kind: auth.KindKey, Scope: resource.ScopeWrite, Workspace: &webhook.Workspace{PublicID: "own"}}
	return key.Check(auth.Right(op.Right), key.Workspace.PublicID) == nil
}

// serveDocument renders on first use, so a document that nobody opens costs nothing.
func (a *API) serveDocument(path string, header http.Header, render func() ([]byte, error)) {
	render = sync.OnceValues(render)
	a.mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		_, leave, err := a.gate.Enter(r.Context(), auth.Scope{}, "")
		if err != nil {
			a.fail(w, r, err)
			return
		}
		defer leave()
		body, err := render()
		if err != nil {
			a.fail(w, r, err)
			return
		}
		maps.Copy(w.Header(), header)
		_, _ = w.Write(body) // This fails only if the caller has gone.
	})
}
