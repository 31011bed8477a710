package filter

import (
	"math"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// These are values from an event that keep its text, so that a transform can pass them on unchanged.
type (
	eventObject struct {
		traits.Mapper
		text string
	}
	eventList struct {
		traits.Lister
		text string
	}
	// longNumber has more digits than an int64 or a float64 holds. It is rounded only to be computed with.
	longNumber struct {
		types.Double
		text string
	}
)

func withText(container ref.Val, text string) ref.Val {
	if list, ok := container.(traits.Lister); ok {
		return eventList{list, text}
	}
	return eventObject{container.(traits.Mapper), text}
}

// Equal tells apart two long numbers that round to the same.
func (n longNumber) Equal(other ref.Val) ref.Val {
	if long, ok := other.(longNumber); ok {
		return types.Bool(n.text == long.text)
	}
	return n.Double.Equal(other)
}

func rounded(value ref.Val) ref.Val {
	if long, ok := value.(longNumber); ok {
		return long.Double
	}
	return value
}

// losesDigits reports whether a number's text may say more than the float64 that was parsed from it.
func losesDigits(text string, parsed float64) bool {
	const safeDigits = 15
	return math.IsInf(parsed, 0) || len(text) > safeDigits && formatFraction(parsed) != text
}

// formatFraction uses an exponent only where JavaScript would. CEL's own string() writes 1234567.5 as 1.2345675e+06.
func formatFraction(f float64) string {
	if size := math.Abs(f); size != 0 && size < 1e-6 || size >= 1e21 {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
