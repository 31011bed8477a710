package filter

import (
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

type operation func(a, b ref.Val) ref.Val

var arithmetic = map[string]operation{
	operators.Add:      byTrait(traits.Adder.Add),
	operators.Subtract: byTrait(traits.Subtractor.Subtract),
	operators.Multiply: byTrait(traits.Multiplier.Multiply),
	operators.Divide:   byTrait(traits.Divider.Divide),
}

func byTrait[T any](method func(T, ref.Val) ref.Val) operation {
	return func(a, b ref.Val) ref.Val {
		if operand, ok := a.(T); ok {
			return method(operand, b)
		}
		return types.NoSuchOverloadErr()
	}
}

// mixNumbers lets arithmetic take a whole number and a fraction, which CEL does
// not. JSON has one kind of number: a filter that works for a price of 10 must
// not fail for one of 9.99.
func mixNumbers(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, ok := step.(interpreter.InterpretableCall)
	if !ok || arithmetic[call.Function()] == nil {
		return step, nil
	}
	apply := arithmetic[call.Function()]
	return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
		return apply(widen(args[0], args[1]), widen(args[1], args[0]))
	}), nil
}

func widen(value, other ref.Val) ref.Val {
	if whole, ok := value.(types.Int); ok && other.Type() == types.DoubleType {
		return types.Double(whole)
	}
	return value
}
