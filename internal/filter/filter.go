// Package filter runs an endpoint's CEL expressions: the filter, which decides whether it gets
// an event, and the transform, which makes the body.
package filter

import (
	"fmt"
	"sync"

	"cel.dev/cel-go/cel"
)

var filters = language{
	noun:        "filter",
	environment: sync.OnceValues(func() (*cel.Env, error) { return newEnvironment(cel.ASTValidators(fewComputedItems{})) }),
}

// Filter is a compiled expression that gives true or false. It is safe for concurrent use.
type Filter struct{ *Program }

// Compile checks a filter. Its error is fit to show to the author.
func Compile(expression string) (*Filter, error) {
	tree, err := filters.check(expression)
	if err != nil {
		return nil, err
	}
	if kind := tree.OutputType(); !kind.IsExactType(cel.BoolType) && !kind.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must give true or false, not a value of type %s", kind)
	}
	program, err := filters.plan(tree)
	if err != nil {
		return nil, err
	}
	return &Filter{program}, nil
}

// Passes reports whether the event should be delivered. With an error it reports false: the filter could not
// judge the event, which is not the same as rejecting it.
func (f *Filter) Passes(input *Input) (bool, error) {
	value, err := f.evaluate(input)
	if err != nil {
		return false, err
	}
	passes, ok := value.Value().(bool)
	if !ok {
		return false, fmt.Errorf("gave %s, not true or false", typeInWords(value))
	}
	return passes, nil
}
