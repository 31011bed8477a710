package pattern

import (
	"regexp"
	"sync"
)

// Lazy compiles one of Hookline's own patterns when it is first used. A counted repeat, such as {1,256}, compiles
// to a hundred kilobytes or more, which a server that never uses the pattern should not hold.
func Lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
