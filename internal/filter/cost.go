package filter

import (
	"slices"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

const (
	// maxCost keeps an evaluation's work in proportion to one pass over the event.
	maxCost = 20_000
	// bytesPerCost lets a filter search the longest text that an event can hold, once.
	bytesPerCost = 100
	// timePerCost is about how long a cost of 1 takes.
	timePerCost = 400 * time.Nanosecond
	// keysPerCost prices the copy of a map's keys that CEL makes before it visits the first.
	keysPerCost = 16
	// zoneCost prices reading a time zone's rules, which CEL does at each use.
	zoneCost = 100
	// maxComputedItems bounds how often lists and maps can repeat a value.
	maxComputedItems = 8
)

// costs charges each call by the size of what it works on. CEL's own prices
// depend on static types, which data lacks: by them, doubling a text costs 1.
type costs struct{ patterns *patterns }

func (c costs) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	cost := 1
	switch function {
	case orFalseFunction, orNullFunction:
		cost = 0 // The author did not write these calls.
	case notNullFunction:
		cost = keysCost(args[0]) // Each loop starts with this call.
	case inOrderFunction:
		cost = sortCost(args[0])
	case fieldFunction, hasFunction:
		cost += textCost(args[1])
	case matchesFunction:
		cost += c.patterns.cost(args)
	case overloads.TimeGetFullYear, overloads.TimeGetMonth, overloads.TimeGetDayOfYear, overloads.TimeGetDate,
		overloads.TimeGetDayOfMonth, overloads.TimeGetDayOfWeek, overloads.TimeGetHours, overloads.TimeGetMinutes,
		overloads.TimeGetSeconds, overloads.TimeGetMilliseconds:
		if len(args) > 1 {
			cost += zoneCost + textCost(args[1])
		}
	case operators.Equals, operators.NotEquals:
		cost += weigh(args[0], weigh(args[1], maxCost))
	case operators.In:
		if _, isList := args[1].(traits.Lister); isList {
			cost += weigh(args[1], maxCost)
		}
		cost += weigh(args[0], maxCost)
	case operators.Add: // Lists are joined without copying, so the first one is free.
		cost += textCost(args[0]) + weigh(args[1], maxCost)
	default:
		for _, arg := range args {
			cost += textCost(arg)
		}
	}
	return new(uint64(cost))
}

func textCost(value ref.Val) int {
	switch v := value.(type) {
	case types.String:
		return len(v) / bytesPerCost
	case types.Bytes:
		return len(v) / bytesPerCost
	}
	return 0
}

func keysCost(value ref.Val) int {
	if m, ok := value.(traits.Mapper); ok {
		return int(m.Size().(types.Int)) / keysPerCost
	}
	return 0
}

func sortCost(value ref.Val) (cost int) {
	if m, ok := value.(traits.Mapper); ok {
		for keys := m.Iterator(); cost <= maxCost && keys.HasNext() == types.True; {
			cost += 1 + textCost(keys.Next())
		}
	}
	return cost
}

// weigh returns the cost of visiting all of a value, or limit if that is less.
func weigh(value ref.Val, limit int) int {
	cost := textCost(value) + keysCost(value)
	if container, ok := value.(traits.Iterable); ok && cost < limit {
		for items := container.Iterator(); cost < limit && items.HasNext() == types.True; {
			item := items.Next()
			if m, ok := value.(traits.Mapper); ok {
				cost += textCost(item)
				item = m.Get(item)
			}
			cost += 1 + weigh(item, limit-cost-1)
		}
	}
	return min(cost, limit)
}

// fewComputedItems refuses an expression that could build a huge value out of
// many references to a small one. A call is charged only once it has ended, and
// comparing two such values never would.
type fewComputedItems struct {
	// exceptResult leaves out the lists and maps that are only written to a body, whose size has its own limit.
	exceptResult bool
}

func (fewComputedItems) Name() string { return "hookline.few_computed_items" }

func (v fewComputedItems) Validate(_ *cel.Env, _ cel.ValidatorConfig, tree *ast.AST, issues *cel.Issues) {
	computed := 0
	for _, e := range ast.MatchDescendants(ast.NavigateAST(tree), ast.AllMatcher()) {
		parent, ok := e.Parent()
		if !ok || e.Kind() == ast.LiteralKind || isCollection(e) || !isCollection(parent) || v.exceptResult && onlyResult(parent) {
			continue
		}
		if computed++; computed > maxComputedItems {
			which := "lists and maps"
			if v.exceptResult {
				which += " that it computes with"
			}
			issues.ReportErrorAtID(e.ID(), "%s may hold at most %d items that are not constants", which, maxComputedItems)
			return
		}
	}
}

// onlyResult reports whether a value can become a part of the expression's result, and nothing else.
func onlyResult(e ast.NavigableExpr) bool {
	parent, ok := e.Parent()
	if !ok {
		return true
	}
	var passedOn bool
	switch call := parent.AsCall(); {
	case parent.Kind() == ast.ComprehensionKind:
		passedOn = e.ID() == parent.AsComprehension().LoopStep().ID()
	case call.FunctionName() == operators.Conditional:
		passedOn = e.ID() != call.Args()[0].ID()
	default: // CEL checks an expression again once the calls that deal with null have been added.
		passing := []string{operators.Add, overloads.TypeConvertDyn, orNullFunction, notNullFunction}
		passedOn = isCollection(parent) || slices.Contains(passing, call.FunctionName())
	}
	return passedOn && onlyResult(parent)
}

func isCollection(e ast.Expr) bool { return e.Kind() == ast.ListKind || e.Kind() == ast.MapKind }
