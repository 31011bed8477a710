package filter

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// Transforms are rewritten to call these functions too.
const (
	// inOrderFunction sorts the keys of a map that a loop visits, so that every attempt makes the same body.
	inOrderFunction = "@in_order"
	// textFunction stands in for CEL's string, and writes numbers as a body has them.
	textFunction = "@text"
)

var transforms = language{noun: "transform", makesBodies: true, environment: sync.OnceValues(func() (*cel.Env, error) {
	one := []*cel.Type{cel.DynType}
	return newEnvironment(
		cel.ASTValidators(fewComputedItems{exceptResult: true}),
		cel.Function(inOrderFunction, cel.Overload(inOrderFunction, one, cel.DynType, cel.UnaryBinding(inOrder))),
		cel.Function(textFunction, cel.Overload(textFunction, one, cel.StringType, cel.UnaryBinding(asText))),
	)
})}

var errNullBody = errors.New("it gave null: a field that it needs is probably missing from the event")

// Transform is a compiled expression whose value is a body. It is safe for concurrent use.
type Transform struct{ *Program }

// CompileTransform checks a transform. Its error is fit to show to the author.
func CompileTransform(expression string) (*Transform, error) {
	tree, err := transforms.check(expression)
	if err != nil {
		return nil, err
	}
	if kind := tree.OutputType(); kind.Kind() == types.NullTypeKind || kind.Kind() == types.TypeKind {
		return nil, fmt.Errorf("must give a body, such as an object or a string, not a value of type %s", kind)
	}
	program, err := transforms.plan(tree)
	if err != nil {
		return nil, err
	}
	return &Transform{program}, nil
}

// Body returns the transform's value as JSON of at most limit bytes. The input must come from [NewExactInput].
// The same event always gives the same bytes, or the same failure.
func (t *Transform) Body(input *Input, limit int) ([]byte, error) {
	value, err := t.evaluate(input)
	if err != nil {
		return nil, err
	}
	if value.Type() == types.NullType {
		return nil, errNullBody
	}
	if !input.test { // A test's data is made up, and is not meant to fit.
		if err := t.reads.checkFit(input); err != nil {
			return nil, err
		}
	}
	w := jsonWriter{limit: limit}
	err = w.write(value)
	input.spent += time.Duration(w.values)*timePerCost + time.Duration(len(w.body))*timePerByte
	if err != nil {
		return nil, err
	}
	return w.body, nil
}

// loosenBranches lets the two sides of each ?: differ in type, as the values in JSON may.
func loosenBranches(tree *ast.AST) {
	factory := ast.NewExprFactory()
	id := ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.AsCall().FunctionName() != operators.Conditional {
			return
		}
		args := e.AsCall().Args()
		if args[2].AsIdent() == accumulator { // A macro wrote this one.
			return
		}
		id += 2
		e.SetKindCase(factory.NewCall(e.ID(), operators.Conditional, args[0],
			factory.NewCall(id-1, overloads.TypeConvertDyn, args[1]), factory.NewCall(id, overloads.TypeConvertDyn, args[2])))
	}))
}

func inOrder(value ref.Val) ref.Val {
	m, ok := value.(traits.Mapper)
	if !ok {
		return value
	}
	keys, err := sortedKeys(m)
	if err != nil {
		return types.WrapErr(err)
	}
	return types.NewStringList(adapter{}, keys)
}

func sortedKeys(m traits.Mapper) ([]string, error) {
	var names []string
	for keys := m.Iterator(); keys.HasNext() == types.True; {
		name, ok := keys.Next().(types.String)
		if !ok {
			return nil, errors.New("the names in an object must be strings")
		}
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names, nil
}

func asText(value ref.Val) ref.Val {
	switch v := value.(type) {
	case types.Null:
		return notNull(v)
	case longNumber:
		return types.String(v.text)
	case types.Double:
		return types.String(formatFraction(float64(v)))
	}
	return value.ConvertToType(types.StringType)
}
