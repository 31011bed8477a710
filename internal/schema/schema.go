// Package schema checks event data against the catalog's JSON Schemas.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hookline/hookline/internal/webhook"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct{ compiled *jsonschema.Schema }

// noReferences keeps a schema from reading files or making requests.
type noReferences struct{}

func (noReferences) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to itself")
}

// Compile checks a schema. Its error is fit to show to the author.
func Compile(text string) (*Schema, error) {
	const location = "hookline:///schema"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noReferences{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, fmt.Errorf("is not a JSON Schema: %w", explain(invalid.Err))
	}
	return &Schema{compiled}, err
}

// Check refuses valid JSON that does not match, naming the member at fault.
func (s *Schema) Check(data []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return explain(s.compiled.Validate(value))
}

// explain reduces a tree of mismatches to its first leaf.
func explain(err error) error {
	mismatch, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	for len(mismatch.Causes) > 0 {
		mismatch = mismatch.Causes[0]
	}
	return webhook.Invalid(strings.Join(mismatch.InstanceLocation, "."), "does not match the schema: %.300s", mismatch.BasicOutput().Error)
}
