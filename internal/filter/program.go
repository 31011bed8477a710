package filter

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/pattern"
)

const (
	maxLength = 4096
	// vocabulary follows CEL's errors, which name no variable and take "type" for one of CEL's own.
	vocabulary = "can use data, headers, and the strings event_type and subject"
)

// language is CEL as either filters or transforms use it.
type language struct {
	noun string
	// environment is made on first use, so that a server with no such expression pays nothing.
	environment func() (*cel.Env, error)
	makesBodies bool
}

func newEnvironment(own ...cel.EnvOption) (*cel.Env, error) {
	return cel.NewEnv(slices.Concat(nullFunctions(), own, []cel.EnvOption{
		declareMatches(),
		cel.Variable("event_type", cel.StringType),
		cel.Variable("subject", cel.StringType),
		cel.Variable("headers", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("data", cel.DynType),
		cel.CustomTypeAdapter(adapter{}),
		cel.CrossTypeNumericComparisons(true),
		cel.ParserExpressionSizeLimit(maxLength),
	})...)
}

// check parses an expression and checks its types.
func (l language) check(expression string) (*cel.Ast, error) {
	env, err := l.environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(expression)
	if issues.Err() == nil {
		if nesting(ast.NavigateAST(tree.NativeRep())) > maxNesting {
			return nil, fmt.Errorf("may nest lists and maps, or chain map and filter, at most %d deep", maxNesting)
		}
		if l.makesBodies {
			loosenBranches(tree.NativeRep())
		}
		tree, issues = env.Check(tree)
	}
	if issues.Err() == nil {
		return tree, nil
	}
	first := issues.Errors()[0]
	if first.Location.Line() < 1 {
		return nil, errors.New(reword(first.Message))
	}
	return nil, locatedError{first.Location, fmt.Errorf("%s; a %s %s", reword(first.Message), l.noun, vocabulary)}
}

// plan prepares a checked expression to run.
func (l language) plan(tree *cel.Ast) (*Program, error) {
	env, err := l.environment()
	if err != nil {
		return nil, err
	}
	patterns, err := compilePatterns(tree.NativeRep())
	if err != nil {
		return nil, err
	}
	optimizer, err := cel.NewStaticOptimizer(nullRules{l.makesBodies})
	if err != nil {
		return nil, err
	}
	rewritten, issues := optimizer.Optimize(env, tree)
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	var reads dataReads
	if l.makesBodies {
		reads = findReads(rewritten.NativeRep())
	}
	var program cel.Program
	err = fault.Catch(func() (err error) {
		program, err = env.Program(rewritten, cel.CustomDecoratorV2(mixNumbers), cel.CustomDecoratorV2(patterns.bind),
			cel.CustomDecoratorV2(reads.watch), cel.CustomDecoratorV2(explainFailures(rewritten.NativeRep().SourceInfo())),
			cel.CostTracking(costs{patterns}), cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
		return err
	})
	if fault.Is(err) { // CEL works out constants here, and panics over some.
		return nil, errors.New("has a constant that cannot be made, such as a map with bytes for a key")
	}
	nodes := len(ast.MatchDescendants(ast.NavigateAST(rewritten.NativeRep()), ast.AllMatcher()))
	return &Program{program: program, fields: namedFields(tree.NativeRep()), headers: namedHeaders(tree.NativeRep()),
		reads: reads, patterns: patterns, nodes: nodes}, err
}

// Program is what a [Filter] and a [Transform] have in common.
type Program struct {
	program  cel.Program
	fields   []Field
	headers  []string
	reads    dataReads
	patterns *patterns
	nodes    int
}

// Size returns about how many bytes the program holds.
func (p *Program) Size() int64 {
	const bytesPerProgram, bytesPerNode = 700, 120
	return int64(bytesPerProgram + p.nodes*bytesPerNode + p.patterns.size*pattern.BytesPerInstruction)
}

// CompileTime returns about how long the program took to compile.
func (p *Program) CompileTime() time.Duration {
	return time.Duration(p.nodes)*10*time.Microsecond + p.patterns.parseTime + time.Duration(p.patterns.size)*timePerCost
}

// PatternTime returns about the longest that the program's patterns can take over an event.
func (p *Program) PatternTime(input *Input) time.Duration {
	if p.patterns.unforeseeable {
		return maxMatchTime
	}
	return time.Duration(p.patterns.size) * time.Duration(input.size) * pattern.StepTime
}

func (p *Program) evaluate(input *Input) (ref.Val, error) {
	input.readsMade = make([]bool, len(p.reads))
	value, details, err := p.program.Eval(input.variables)
	input.countEvaluation(details.ActualCost())
	return value, err
}

// OverLimit reports whether an error from compiling or running an expression is about cost, and not a mistake in it.
func OverLimit(err error) bool {
	cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err)
	return ok && cancelled.Cause == interpreter.CostLimitExceeded ||
		errors.Is(err, pattern.ErrTooLarge) || errors.Is(err, errBodyTooLarge)
}
