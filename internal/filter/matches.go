package filter

import (
	"fmt"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/hookline/hookline/internal/pattern"
)

const (
	// matchesFunction stands in for CEL's matches, which compiles and runs a pattern before it counts the cost.
	matchesFunction = "@matches"
	// inputVariable gives a match the input that its work counts against. An author cannot type the name.
	inputVariable = "@input"
	// maxMatchTime bounds the matches of one evaluation, for which other workspaces' costly filters may be waiting.
	// Their work counts toward the workspace's time, and not toward the cost limit.
	maxMatchTime = 250 * time.Millisecond
	// maxParseTime bounds the reading of a filter's constant patterns.
	maxParseTime = 50 * time.Millisecond
)

func declareMatches() cel.EnvOption {
	return cel.Function(matchesFunction,
		cel.Overload(matchesFunction, []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType))
}

// patterns holds a filter's constant patterns, compiled.
type patterns struct {
	constant  map[types.String]*pattern.Pattern
	size      int           // of the constant ones together
	parseTime time.Duration // likewise
	// unforeseeable is set if a pattern is computed, or is used in a loop.
	unforeseeable bool
}

func compilePatterns(tree *ast.AST) (*patterns, error) {
	p := &patterns{}
	root := ast.NavigateAST(tree)
	for _, call := range ast.MatchDescendants(root, ast.FunctionMatcher(overloads.Matches)) {
		args := call.AsCall().Args()
		last := args[len(args)-1]
		source, isConstant := last.AsLiteral().(types.String)
		p.unforeseeable = p.unforeseeable || !isConstant || inLoop(call)
		if !isConstant {
			continue
		}
		if err := p.add(source); err != nil {
			at := tree.SourceInfo().GetStartLocation(last.ID())
			return nil, fmt.Errorf("line %d, column %d: invalid matches argument: %w", at.Line(), at.Column()+1, err)
		}
	}
	return p, nil
}

func inLoop(e ast.NavigableExpr) bool {
	parent, ok := e.Parent()
	return ok && (parent.Kind() == ast.ComprehensionKind || inLoop(parent))
}

func (p *patterns) add(source types.String) error {
	if p.parseTime += 2 * pattern.ParseTime(string(source)); p.parseTime > maxParseTime {
		return fmt.Errorf("the expression's patterns are %w: they have too many Unicode classes or ranges", pattern.ErrTooLarge)
	}
	compiled, err := pattern.Compile(string(source))
	if err != nil {
		return err
	}
	if p.size += compiled.Size; p.size > pattern.MaxSize {
		return fmt.Errorf("the expression's patterns are %w: together they may have %d parts", pattern.ErrTooLarge, pattern.MaxSize)
	}
	if p.constant == nil {
		p.constant = map[types.String]*pattern.Pattern{}
	}
	p.constant[source] = compiled
	return nil
}

// cost returns the price of reading a match's text, and of compiling its pattern, without doing either.
func (p *patterns) cost(args []ref.Val) int {
	source, _ := args[1].(types.String)
	if p.constant[source] != nil {
		return textCost(args[0])
	}
	// A computed pattern is read four times: to be priced before and after, and twice as it is compiled.
	cost := int(min(4*pattern.ParseTime(string(source))/timePerCost, maxCost+1))
	if cost > maxCost {
		return cost
	}
	measured, _ := pattern.Measure(string(source)) // The match itself reports a bad pattern.
	return cost + measured.Size + textCost(args[0])
}

// bind gives the calls of matchesFunction their implementation.
func (p *patterns) bind(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok || call.Function() != matchesFunction {
		return step, nil
	}
	return matchCall{call, p}, nil
}

// matchCall is a call of matchesFunction. Unlike a plain function, it can see the input that it works on.
type matchCall struct {
	interpreter.InterpretableCall
	patterns *patterns
}

func (c matchCall) Eval(scope interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(scope, c.Exec)
}

func (c matchCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	input, _ := frame.ResolveName(inputVariable)
	return interpreter.NewCall(c.ID(), c.Function(), c.OverloadID(), c.Args(), func(args ...ref.Val) ref.Val {
		return c.patterns.match(input.(*Input), args)
	}).Exec(frame)
}

func (p *patterns) match(input *Input, args []ref.Val) ref.Val {
	text, isText := args[0].(types.String)
	source, isPattern := args[1].(types.String)
	if !isText || !isPattern {
		return types.NewErr("no such overload: %s", overloads.Matches)
	}
	if p.cost(args) > maxCost { // CEL charges that cost next, which ends the evaluation.
		return types.NewErr("cost limit exceeded")
	}
	compiled := p.constant[source]
	if compiled == nil {
		var err error
		if compiled, err = pattern.Compile(string(source)); err != nil {
			return types.WrapErr(err)
		}
	}
	matched, work := compiled.MatchesWithin(string(text), maxMatchTime-input.matching)
	if input.matching += work; input.matching > maxMatchTime {
		// This is how CEL itself ends an evaluation. An error could be passed over by ||.
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded,
			Message: "cost limit exceeded: the expression's patterns have too many parts for so much text"})
	}
	return types.Bool(matched)
}
