package filter

import (
	"errors"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// In CEL, reading a missing field is an error, and so is nearly every use of null. In a filter, a missing field is
// null and a test that uses null is false. Filters are therefore rewritten to call these functions, whose names an
// author cannot type. For example, size(data.tags) > 0 becomes @or_false(size(@not_null(@field(data, "tags"))) > 0).
const (
	fieldFunction   = "@field"    // reads a field or an item, or gives null
	hasFunction     = "@has"      // reports whether there is such a field
	notNullFunction = "@not_null" // turns null into errNull, and readies any other value to be computed with
	orFalseFunction = "@or_false" // turns null and errNull into false
	orNullFunction  = "@or_null"  // turns errNull into null
)

// errNull passes through CEL's own functions, as any error does, up to the nearest test.
var errNull = errors.New("a value is null")

func nullFunctions() []cel.EnvOption {
	same := cel.TypeParamType("T")
	one := []*cel.Type{same}
	two := []*cel.Type{cel.DynType, cel.DynType}
	declare := func(name string, args []*cel.Type, result *cel.Type, options ...cel.OverloadOpt) cel.EnvOption {
		return cel.Function(name, cel.Overload(name, args, result, options...))
	}
	return []cel.EnvOption{
		declare(fieldFunction, two, cel.DynType, cel.BinaryBinding(func(container, key ref.Val) ref.Val {
			value, _ := find(container, key)
			return value
		})),
		declare(hasFunction, two, cel.BoolType, cel.BinaryBinding(func(container, key ref.Val) ref.Val {
			_, found := find(container, key)
			return types.Bool(found)
		})),
		declare(notNullFunction, one, same, cel.UnaryBinding(func(value ref.Val) ref.Val {
			return notNull(rounded(value))
		})),
		declare(orFalseFunction, one, same, cel.UnaryBinding(nullTo(types.False)), cel.OverloadIsNonStrict()),
		declare(orNullFunction, one, cel.DynType, cel.UnaryBinding(nullTo(types.NullValue)), cel.OverloadIsNonStrict()),
	}
}

// find returns an object's field or a list's item, and null if there is none.
func find(container, key ref.Val) (_ ref.Val, found bool) {
	switch c := container.(type) {
	case traits.Mapper:
		if value, found := c.Find(key); found {
			return value, true
		}
	case traits.Lister:
		if i, err := types.GetOrError(key); err == nil && i >= 0 && types.Int(i) < c.Size().(types.Int) {
			return c.Get(key), true
		}
	}
	return types.NullValue, false
}

func notNull(value ref.Val) ref.Val {
	if value == types.NullValue {
		return types.WrapErr(errNull)
	}
	return value
}

func nullTo(substitute ref.Val) func(ref.Val) ref.Val {
	return func(value ref.Val) ref.Val {
		if err, failed := value.(*types.Err); value == types.NullValue || failed && errors.Is(err, errNull) {
			return substitute
		}
		return value
	}
}

// nullRules rewrites a checked expression to use the functions above.
type nullRules struct{ makesBody bool }

func (n nullRules) Optimize(ctx *cel.OptimizerContext, tree *ast.AST) *ast.AST {
	r := rewriter{ctx, tree.SourceInfo(), n.makesBody}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		test := isTest(e, tree)
		r.rewrite(e)
		if test {
			r.wrap(e, orFalseFunction)
		}
	}))
	if n.makesBody {
		r.wrap(tree.Expr(), orNullFunction)
	} else {
		r.wrap(tree.Expr(), orFalseFunction)
	}
	return tree
}

// isTest reports whether e computes true or false. A value that is only read does not, even where CEL infers that
// type for it, as in data["a"] == false.
func isTest(e ast.Expr, tree *ast.AST) bool {
	function := e.AsCall().FunctionName()
	computes := e.Kind() == ast.ComprehensionKind ||
		e.Kind() == ast.CallKind && function != operators.Index && function != operators.Conditional
	return computes && tree.GetType(e.ID()).IsExactType(cel.BoolType)
}

type rewriter struct {
	*cel.OptimizerContext
	source    *ast.SourceInfo
	makesBody bool
}

func (r rewriter) rewrite(e ast.Expr) {
	switch e.Kind() {
	case ast.SelectKind:
		selection := e.AsSelect()
		function := fieldFunction
		if selection.IsTestOnly() {
			function = hasFunction
		}
		e.SetKindCase(r.NewCall(function, selection.Operand(), r.NewLiteral(types.String(selection.FieldName()))))
	case ast.CallKind:
		r.rewriteCall(e)
	case ast.ComprehensionKind:
		r.wrap(e.AsComprehension().IterRange(), notNullFunction)
		if r.makesBody {
			r.call(e.AsComprehension().IterRange(), inOrderFunction)
		}
	case ast.MapKind:
		if r.makesBody {
			for _, entry := range e.AsMap().Entries() {
				r.wrap(entry.AsMapEntry().Value(), orNullFunction)
			}
		}
	case ast.ListKind:
		// One item that lacks a field must not hide the others from items.map(i, i.n * 2).exists(…).
		for _, item := range e.AsList().Elements() {
			r.wrap(item, orNullFunction)
		}
	}
}

func (r rewriter) rewriteCall(e ast.Expr) {
	call := e.AsCall()
	args := call.Args()
	if r.makesBody && call.FunctionName() == overloads.TypeConvertString {
		e.SetKindCase(r.NewCall(textFunction, args...))
		return
	}
	switch call.FunctionName() {
	case operators.Index:
		e.SetKindCase(r.NewCall(fieldFunction, args...))
	case operators.Equals, operators.NotEquals, overloads.TypeConvertType, overloads.TypeConvertDyn:
		// These take null as a value like any other.
	case operators.In:
		r.wrap(args[1], notNullFunction)
	case operators.Conditional:
		r.wrap(args[0], orFalseFunction)
	case operators.LogicalNot, operators.LogicalAnd, operators.LogicalOr:
		for _, arg := range args {
			r.wrap(arg, orFalseFunction)
		}
	default:
		if call.IsMemberFunction() {
			r.wrap(call.Target(), notNullFunction)
		}
		for _, arg := range args {
			r.wrap(arg, notNullFunction)
		}
		if call.FunctionName() == overloads.Matches {
			if call.IsMemberFunction() {
				args = []ast.Expr{call.Target(), args[0]}
			}
			e.SetKindCase(r.NewCall(matchesFunction, args...))
		}
	}
}

// wrap replaces e with a call of the function on e. It leaves alone what cannot be null, because CEL prepares
// constant patterns and lists ahead, and grows a macro's result in place, only where it finds them bare.
func (r rewriter) wrap(e ast.Expr, function string) {
	switch {
	case e.Kind() == ast.LiteralKind, isCollection(e):
	case e.Kind() == ast.IdentKind && e.AsIdent() == accumulator:
	case e.Kind() == ast.CallKind && slices.Contains([]string{orFalseFunction, hasFunction}, e.AsCall().FunctionName()):
	default:
		r.call(e, function)
	}
}

func (r rewriter) call(e ast.Expr, function string) {
	inner := r.NewIdent("")
	inner.SetKindCase(e)
	if place, ok := r.source.GetOffsetRange(e.ID()); ok {
		r.source.SetOffsetRange(inner.ID(), place)
	}
	e.SetKindCase(r.NewCall(function, inner))
}

// accumulator names the variable in which a macro builds its result.
var accumulator = ast.NewExprFactory().AccuIdentName()
