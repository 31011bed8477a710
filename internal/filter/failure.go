package filter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// locatedError is a failure at a place in an expression.
type locatedError struct {
	at  common.Location
	err error
}

func (e locatedError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.at.Line(), e.at.Column()+1, e.err)
}

func (e locatedError) Unwrap() error { return e.err }

// explainFailures has each call say where and why it failed. CEL itself says little more than "no such overload".
func explainFailures(source *ast.SourceInfo) interpreter.InterpretableDecoratorV2 {
	return func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, ok := step.(interpreter.InterpretableCall)
		if !ok {
			return step, nil
		}
		at := source.GetStartLocation(call.ID())
		if at.Line() < 1 { // The author did not write it, so the call around it explains.
			return step, nil
		}
		return &explainedCall{call, at, call.Function() == orFalseFunction}, nil
	}
}

type explainedCall struct {
	interpreter.InterpretableCall
	at          common.Location
	isCondition bool
}

func (c *explainedCall) Eval(scope interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(scope, c.Exec)
}

func (c *explainedCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value := c.InterpretableCall.Exec(frame)
	var err error
	switch v := value.(type) {
	case *types.Err:
		if _, located := errors.AsType[locatedError](v); located || errors.Is(v, errNull) {
			return value
		}
		err = c.explain(v.Unwrap(), frame)
	case types.Bool:
		return value
	default:
		if !c.isCondition {
			return value
		}
		err = fmt.Errorf("this is %s, not true or false", typeInWords(value))
	}
	return types.WrapErr(locatedError{c.at, err})
}

func (c *explainedCall) explain(err error, frame *interpreter.ExecutionFrame) error {
	switch message := err.Error(); {
	case strings.HasSuffix(message, "expected iterable type"):
		return errors.New("only a list or an object has items to go through")
	case !strings.HasPrefix(message, "no such overload"):
		return err
	}
	// The operands are worked out again, at their usual cost, so that calls that succeed need not keep them.
	var operands []string
	for _, arg := range c.Args() {
		operands = append(operands, typeInWords(arg.Exec(frame)))
	}
	hint := ""
	if slices.Contains(operands, aString) && slices.ContainsFunc(operands, func(s string) bool { return s != aString }) {
		hint = "; convert one with string(), int() or double()"
	}
	return fmt.Errorf("'%s' cannot be used on %s%s", asWritten(c.Function()), strings.Join(operands, " and "), hint)
}

// asWritten returns the operator or the name by which an author calls a function.
func asWritten(function string) string {
	if function == textFunction {
		return overloads.TypeConvertString
	}
	operator, _ := operators.FindReverse(function)
	return cmp.Or(operator, strings.TrimPrefix(function, "@"))
}

const aString = "a string"

var typeWords = map[string]string{
	"string": aString, "int": "an integer", "uint": "an unsigned integer", "double": "a decimal number",
	"bool": "a boolean", "list": "a list", "map": "an object", "null_type": "null",
	"google.protobuf.Timestamp": "a timestamp", "google.protobuf.Duration": "a duration",
}

func typeInWords(value ref.Val) string {
	name := value.Type().TypeName()
	return cmp.Or(typeWords[name], name)
}
