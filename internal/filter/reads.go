package filter

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// A missing field is null, which suits an optional one. But an event that has none of the fields that a transform reads
// is of a shape that it was not written for, and its body would be all nulls. Which fields count depends on the
// branches that are taken, so each evaluation notes the reads that it makes.

// dataRead is a call that takes data as an operand.
type dataRead struct {
	call int64
	// field has one step, or none if the call uses all of the data.
	field Field
	// inTest is set if the read only decides something, as in has(data.note) or data.note == null.
	inTest bool
}

type dataReads []dataRead

// findReads lists the reads in an expression that [nullRules] has rewritten.
func findReads(tree *ast.AST) (reads dataReads) {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		parent, ok := e.Parent()
		if !ok || e.AsIdent() != "data" || parent.Kind() != ast.CallKind {
			continue
		}
		read := dataRead{call: parent.ID(), inTest: inTest(parent)}
		call := parent.AsCall()
		picks := call.FunctionName() == fieldFunction || call.FunctionName() == hasFunction
		if picks && call.Args()[1].Kind() == ast.LiteralKind {
			read.field = Field{call.Args()[1].AsLiteral()}
		} else if read.inTest { // Testing all of the data shows nothing of whether the transform fits it.
			continue
		}
		reads = append(reads, read)
	}
	return reads
}

func inTest(e ast.NavigableExpr) bool {
	if function := e.AsCall().FunctionName(); function == orFalseFunction || function == hasFunction {
		return true
	}
	parent, ok := e.Parent()
	return ok && inTest(parent)
}

// watch has each of the reads note in the input that it was made.
func (reads dataReads) watch(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	index := slices.IndexFunc(reads, func(read dataRead) bool { return read.call == step.ID() })
	if !ok || index < 0 {
		return step, nil
	}
	return watchedRead{call, index}, nil
}

type watchedRead struct {
	interpreter.InterpretableCall
	index int
}

func (r watchedRead) Eval(scope interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(scope, r.Exec)
}

func (r watchedRead) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	input, _ := frame.ResolveName(inputVariable)
	input.(*Input).readsMade[r.index] = true
	return r.InterpretableCall.Exec(frame)
}

// checkFit fails if the evaluation that has just ended wanted values from the data, and found none of its fields.
func (reads dataReads) checkFit(input *Input) error {
	var wanted []string
	for i, read := range reads {
		if !input.readsMade[i] {
			continue
		}
		if len(read.field) == 0 {
			return nil
		}
		if _, found := find(adapter{}.NativeToValue(input.data()), read.field[0]); found {
			return nil
		}
		if !read.inTest {
			wanted = append(wanted, read.field.String())
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	slices.Sort(wanted)
	return fmt.Errorf("the event has none of the fields that it reads (%.150s); "+
		"give this type of event a branch of its own, or check for them with has()", strings.Join(slices.Compact(wanted), ", "))
}
