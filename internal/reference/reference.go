// Package reference renders the API's description as one page, with no script
// and nothing to fetch.
package reference

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/brand"
	"github.com/hookline/hookline/internal/openapi"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	style string
)

// Page is the reference for one kind of reader.
type Page struct {
	Brand *brand.Brand
	// Address is where the API is, or empty if the server has not been told.
	Address string
	// Only chooses a customer's calls. Without it the page is the operator's, and has them all.
	Only func(openapi.Operation) bool
}

func (p Page) style() string { return string(p.Brand.Palette) + style }

// Header returns the page's response headers. Its Content-Security-Policy allows its own style and logo, and nothing else.
func (p Page) Header() http.Header {
	sum := sha256.Sum256([]byte(p.style()))
	policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; " +
		"img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	return http.Header{
		"Content-Type":            {"text/html; charset=utf-8"},
		"Content-Security-Policy": {policy},
		"X-Content-Type-Options":  {"nosniff"},
	}
}

// A topic has the operations whose paths begin, after any workspace, with one of its words.
type topic struct {
	Title string
	words []string
	Calls []call
}

// topics ends with the one that takes whatever is left.
var topics = []topic{
	{Title: "Events", words: []string{"events"}},
	{Title: "Endpoints", words: []string{"endpoints", "filter-preview", "transform-preview", "test"}},
	{Title: "Deliveries", words: []string{"deliveries", "replay", "retry"}},
	{Title: "Workspaces", words: []string{"workspaces", "callback-secret", "guide", "notifications", "stats"}},
	{Title: "Catalog", words: []string{"event-types"}},
	{Title: "Sources", words: []string{"sources", "in"}},
	{Title: "Access", words: []string{"keys", "staff", "members", "invitations", "portal-links", "audit"}},
	{Title: "Server"},
}

func group(operations []openapi.Operation) []topic {
	groups := slices.Clone(topics)
	for _, op := range operations {
		rest := strings.TrimPrefix(strings.TrimPrefix(op.Path, "/v1/workspaces/{workspace}/"), "/v1")
		word, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
		i := slices.IndexFunc(groups, func(t topic) bool { return t.words == nil || slices.Contains(t.words, word) })
		groups[i].Calls = append(groups[i].Calls, newCall(op))
	}
	return slices.DeleteFunc(groups, func(t topic) bool { return len(t.Calls) == 0 })
}

// Render returns the page for an OpenAPI description.
func (p Page) Render(description []byte) ([]byte, error) {
	d, err := openapi.Read(description)
	if err != nil {
		return nil, err
	}
	if p.Only != nil {
		d.Keep(p.Only)
	}
	t, err := template.New("").Funcs(template.FuncMap{"resolve": d.Resolve}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	groups := group(d.Operations)
	var out bytes.Buffer
	err = t.Execute(&out, map[string]any{
		"Name": p.Brand.Name, "Style": template.CSS(p.style()),
		"Logo":    template.URL("data:" + p.Brand.LogoType + ";base64," + base64.StdEncoding.EncodeToString(p.Brand.Logo)),
		"Address": p.Address, "ForOperator": p.Only == nil,
		"Topics": groups, "Variables": variablesOf(groups), "Types": d.Types,
	})
	return out.Bytes(), err
}
