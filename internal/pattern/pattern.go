// Package pattern compiles regular expressions: those that users write, once it knows that they are small enough,
// and Hookline's own large ones, once they are needed.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"
)

const (
	// MaxSize is the most instructions that a pattern may compile to.
	MaxSize = 10_000
	// maxLength bounds the work of finding a pattern's size.
	maxLength = 4096
	// StepTime is about how long one instruction takes over one byte of text.
	StepTime = 8 * time.Nanosecond
	// BytesPerInstruction is about how much memory a compiled pattern holds.
	BytesPerInstruction = 100
	// runesPerInstruction counts the table of a character class by the memory that it takes.
	runesPerInstruction = 25
)

// ErrTooLarge is in the error for a pattern that is well formed, but past a limit.
var ErrTooLarge = errors.New("too large")

// Dimensions say what a pattern costs.
type Dimensions struct {
	// Size is about how many instructions it compiles to.
	Size int
	// Width is about how many of them can run for each byte of text.
	Width int
}

// Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	Dimensions
	compiled *regexp.Regexp
}

// Compile checks a pattern. Its error is fit to show to the author.
func Compile(source string) (*Pattern, error) {
	if err := checkLength(source); err != nil {
		return nil, err
	}
	return compile(source)
}

func compile(source string) (*Pattern, error) {
	dimensions, err := measure(source)
	if err != nil {
		return nil, err
	}
	// The empty group keeps regexp from building its one-pass form, which copies a class's table for each repeat.
	compiled, err := regexp.Compile("()" + source)
	return &Pattern{Dimensions: dimensions, compiled: compiled}, err
}

// MatchTime is about the longest that Matches can take.
func (p *Pattern) MatchTime(text string) time.Duration {
	return time.Duration(p.Width) * time.Duration(len(text)+1) * StepTime
}

// Matches reports whether the text holds a match.
func (p *Pattern) Matches(text string) bool { return p.compiled.MatchString(text) }

// Measure returns a pattern's dimensions without compiling it, or an error if Compile would refuse it.
func Measure(source string) (Dimensions, error) {
	if err := checkLength(source); err != nil {
		return Dimensions{}, err
	}
	return measure(source)
}

func checkLength(source string) error {
	if len(source) > maxLength {
		return fmt.Errorf("the pattern is %w: it may have at most %d bytes", ErrTooLarge, maxLength)
	}
	return nil
}

func measure(source string) (none Dimensions, _ error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return none, err
	}
	size := instructions(tree) + tables(tree)/runesPerInstruction
	if size > MaxSize {
		return none, fmt.Errorf("the pattern is %w: with its repeats written out it has %d parts, and may have %d",
			ErrTooLarge, size, MaxSize)
	}
	return Dimensions{Size: size, Width: width(tree)}, nil
}

// width takes a pattern to run all of its instructions at once, except as it begins: after ^, a counted repeat of
// one character, such as ^.{1,500}, is at only one of its copies at a time.
func width(tree *syntax.Regexp) int {
	if tree.Op != syntax.OpConcat || tree.Sub[0].Op != syntax.OpBeginText {
		return instructions(tree)
	}
	total := 0
	inStep := true // Whether every way of matching so far has read the same number of characters.
	for _, sub := range tree.Sub {
		switch {
		case inStep && (sub.Op == syntax.OpBeginText || sub.Op == syntax.OpLiteral || isCharacter(sub)):
			total++
		case inStep && sub.Op == syntax.OpRepeat && isCharacter(sub.Sub[0]):
			total += 2
			inStep = sub.Min == sub.Max
		default:
			total += instructions(sub)
			inStep = false
		}
	}
	return total
}

func isCharacter(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpCharClass || tree.Op == syntax.OpAnyChar || tree.Op == syntax.OpAnyCharNotNL
}

// ParseTime is about the longest that reading a pattern can take.
func ParseTime(source string) time.Duration {
	total := time.Duration(len(source)) * 200 * time.Nanosecond
	total += time.Duration(strings.Count(source, `\p`)+strings.Count(source, `\P`)) * 100 * time.Microsecond
	if ignoresCase.MatchString(source) { // The parser then visits every character of a range.
		total += time.Duration(len(wideRange.FindAllStringIndex(source, -1))) * 3 * time.Millisecond
	}
	return total
}

var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	wideRange   = regexp.MustCompile(`-(\\x\{|[^\x00-\x{7ff}])`)
)

// instructions cannot overflow, because the parser refuses repeats that multiply to more than 1,000.
func instructions(tree *syntax.Regexp) int {
	inner := 0
	for _, sub := range tree.Sub {
		inner += instructions(sub)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return len(tree.Rune)
	case syntax.OpConcat:
		return inner
	case syntax.OpAlternate:
		return inner + len(tree.Sub)
	case syntax.OpCapture:
		return inner + 2
	case syntax.OpRepeat:
		copies := max(tree.Min, tree.Max, 1)
		return copies*inner + copies - tree.Min + 1
	default:
		return inner + 1
	}
}

// tables counts the entries of character classes, which their repeats share.
func tables(tree *syntax.Regexp) int {
	entries := 0
	if tree.Op == syntax.OpCharClass {
		entries = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		entries += tables(sub)
	}
	return entries
}
