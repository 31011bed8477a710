package main

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/hookline/hookline/internal/openapi"
)

// A method is an operation as the SDKs offer it.
type method struct {
	openapi.Operation
	// Item is set for a list that comes in pages, and Query then lacks the cursor.
	Item  *openapi.Schema
	Query []openapi.Parameter
	// Repeatable says that carrying it out twice does no harm. RepeatableWith
	// says so of a body that has one of these members.
	Repeatable     bool
	RepeatableWith []string
	// IfMatch and IfAbsent say which preconditions it takes.
	IfMatch, IfAbsent bool
}

// NeedsQuery reports whether any of the query's parameters is required.
func (m method) NeedsQuery() bool {
	return slices.ContainsFunc(m.Query, func(p openapi.Parameter) bool { return p.Required })
}

var (
	// handwritten methods make up idempotency keys.
	handwritten = []string{"broadcast", "publish", "publishBatch"}

	// Any method but POST is repeatable, with these exceptions. A repeat of a
	// call that makes a secret could lose it, or push out the previous one.
	repeatablePosts = []string{"cancelBroadcast", "importWorkspaces", "reencrypt", "releaseImport", "rotateSourceSecret"}
	repeatableWith  = map[string][]string{
		"putEndpoint":  {"signing_secret", "generate_signing_secret"},
		"rotateSecret": {"signing_secret"},
	}
)

func methodsOf(d *openapi.Description) (methods []method, _ error) {
	for _, op := range d.Operations {
		if op.Right == "" || slices.Contains(handwritten, op.ID) { // with no right, it is for providers to call
			continue
		}
		m := method{Operation: op, Query: op.In("query"), RepeatableWith: repeatableWith[op.ID]}
		for _, header := range op.In("header") {
			switch header.Name {
			case "If-Match":
				m.IfMatch = true
			case "If-None-Match":
				m.IfAbsent = true
			default:
				return nil, fmt.Errorf("%s takes the header %s: write its methods by hand", op.ID, header.Name)
			}
		}
		m.Repeatable = m.RepeatableWith == nil && op.Method != http.MethodPost || slices.Contains(repeatablePosts, op.ID)
		if i := slices.IndexFunc(m.Query, func(p openapi.Parameter) bool { return p.Name == "cursor" }); i >= 0 {
			m.Item = d.Resolve(op.Result()).Properties["data"].Items
			m.Query = slices.Delete(m.Query, i, i+1)
		}
		methods = append(methods, m)
	}
	return methods, nil
}

// inputsOf returns the names of the types that a request's body can hold.
func inputsOf(d *openapi.Description) map[string]bool {
	inputs := map[string]bool{}
	var visit func(*openapi.Schema)
	visit = func(s *openapi.Schema) {
		if s == nil || inputs[s.RefName()] {
			return
		}
		if s.Ref != "" {
			inputs[s.RefName()] = true
			s = d.Resolve(s)
		}
		visit(s.Items)
		for _, property := range s.Properties {
			visit(property)
		}
	}
	for _, op := range d.Operations {
		if op.RequestBody != nil {
			visit(op.RequestBody.Schema())
		}
	}
	return inputs
}
