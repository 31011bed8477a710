package filter

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// Field is a path into an event's data. Each step is a name, an index, or nil for any item of a list.
type Field []ref.Val

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// String writes the path as a filter would, with [*] for any item.
func (f Field) String() string {
	text := []string{"data"}
	for _, step := range f {
		switch name, isName := step.(types.String); {
		case step == nil:
			text = append(text, "[*]")
		case isName && plainName.MatchString(string(name)):
			text = append(text, "."+string(name))
		default:
			text = append(text, fmt.Sprintf("[%#v]", step.Value()))
		}
	}
	return strings.Join(text, "")
}

// Fields returns the fields of data that the program names, each once.
func (p *Program) Fields() []Field { return slices.Clone(p.fields) }

// Lacking returns those of the fields that the event does not have. It looks no further than a filter may, and
// leaves out the fields that it could not rule out by then.
func (in *Input) Lacking(fields []Field) []Field {
	data := adapter{}.NativeToValue(in.data())
	budget := maxCost
	defer func() { in.spent += time.Duration(maxCost-budget) * timePerCost }()
	return slices.DeleteFunc(slices.Clone(fields), func(field Field) bool { return mayHave(data, field, &budget) })
}

func mayHave(value ref.Val, field Field, budget *int) bool {
	if *budget--; len(field) == 0 || *budget < 0 {
		return true
	}
	if field[0] != nil {
		inner, found := find(value, field[0])
		return found && mayHave(inner, field[1:], budget)
	}
	if list, ok := value.(traits.Lister); ok {
		for items := list.Iterator(); items.HasNext() == types.True; {
			if mayHave(items.Next(), field[1:], budget) {
				return true
			}
		}
	}
	return false
}

// variables holds the path that each variable in scope stands for.
type variables map[string]Field

func namedFields(tree *ast.AST) []Field {
	var fields []Field
	seen := map[string]bool{}
	variables{"data": {}}.visit(ast.NavigateAST(tree), func(field Field) {
		if name := field.String(); !seen[name] {
			seen[name] = true
			fields = append(fields, field)
		}
	})
	return fields
}

// visit reports the longest paths in an expression.
func (v variables) visit(e ast.NavigableExpr, report func(Field)) {
	if field, ok := v.path(e); ok {
		if len(field) > 0 && field[len(field)-1] != nil {
			report(field)
		}
		return
	}
	children := e.Children()
	if e.Kind() == ast.ComprehensionKind { // Its first child is the list that it iterates over.
		v.visit(children[0], report)
		list, known := v.path(children[0])
		children = children[1:]
		v = maps.Clone(v)
		delete(v, e.AsComprehension().IterVar())
		if known {
			v[e.AsComprehension().IterVar()] = slices.Concat(list, Field{nil})
		}
	}
	for _, child := range children {
		v.visit(child, report)
	}
}

func (v variables) path(e ast.Expr) (Field, bool) {
	var container ast.Expr
	var step ref.Val
	switch call := e.AsCall(); {
	case e.Kind() == ast.IdentKind:
		field, ok := v[e.AsIdent()]
		return field, ok
	case e.Kind() == ast.SelectKind:
		container = e.AsSelect().Operand()
		step = types.String(e.AsSelect().FieldName())
	case call.FunctionName() == operators.Index && call.Args()[1].Kind() == ast.LiteralKind:
		container = call.Args()[0]
		step = call.Args()[1].AsLiteral()
	default:
		return nil, false
	}
	field, ok := v.path(container)
	return slices.Concat(field, Field{step}), ok
}
