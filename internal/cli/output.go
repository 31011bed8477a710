package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// output chooses between text for people and JSON for scripts.
type output struct {
	JSON bool `help:"Print JSON, an object a line."`

	out io.Writer
}

// printTo is called by Run on whichever command was chosen.
func (o *output) printTo(out io.Writer) { o.out = out }

// show prints value as JSON, or else each pair of a label and a text.
func (o output) show(value any, pairs ...string) error {
	if o.JSON {
		return printJSON(o.out, value)
	}
	table := newTable(o.out)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			fmt.Fprintf(table, "%s\t%s\n", pairs[i], printable(pairs[i+1]))
		}
	}
	return table.Flush()
}

// say prints value as JSON, or else a sentence.
func (o output) say(value any, format string, args ...any) error {
	if o.JSON {
		return printJSON(o.out, value)
	}
	_, err := fmt.Fprintln(o.out, printableLines(fmt.Sprintf(format, args...)))
	return err
}

// showList prints a list as JSON Lines, or else as a table.
func showList[T any](o output, list iter.Seq2[T, error], heading []string, row func(T) []string) error {
	table := newTable(o.out)
	for item, err := range list {
		switch {
		case err != nil:
		case o.JSON:
			err = printJSON(o.out, item)
		default:
			if heading != nil {
				printRow(table, heading)
				heading = nil
			}
			printRow(table, row(item))
		}
		if err != nil {
			return cmp.Or(table.Flush(), err)
		}
	}
	if heading != nil && !o.JSON {
		fmt.Fprintln(table, "None.")
	}
	return table.Flush()
}

// pagingFor returns the pages in which to fetch a list that is cut at a limit. A limit of 0 is none.
func pagingFor(limit uint) resource.Paging {
	return resource.Paging{Limit: int(min(cmp.Or(limit, 100), 100))}
}

// listOf yields the result of a call that returns a whole list.
func listOf[T any](items []T, err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err != nil {
			yield(*new(T), err)
			return
		}
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func atMost[T any](limit uint, list iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var count uint
		for item, err := range list {
			if count++; !yield(item, err) || count == limit {
				return
			}
		}
	}
}

// bufferedTable gathers its output, which a tabwriter would write a cell and a few spaces at a time.
type bufferedTable struct {
	*tabwriter.Writer
	buffer *bufio.Writer
}

func newTable(to io.Writer) bufferedTable {
	buffer := bufio.NewWriter(to)
	return bufferedTable{tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0), buffer}
}

func (t bufferedTable) Flush() error { return cmp.Or(t.Writer.Flush(), t.buffer.Flush()) }

func printRow(table io.Writer, cells []string) {
	shown := webhook.Map(cells, func(cell string) string { return cmp.Or(printable(cell), "-") })
	fmt.Fprintln(table, strings.Join(shown, "\t"))
}

func printJSON(to io.Writer, value any) error {
	line, err := jsonenc.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(to, printableLines(string(line)))
	return err
}

// printable spells out each character that a terminal would act on instead of
// showing it. It does so as JSON does, so JSON keeps its meaning.
func printable(text string) string { return escape(text, "") }

// printableLines is printable for text that keeps its lines and indentation.
func printableLines(text string) string { return escape(text, "\n\t") }

func escape(text, except string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) && !strings.ContainsRune(except, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// orZero returns what a nullable field holds, or else the zero value.
func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// when formats a time as the flags take it.
func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// atLeast qualifies a count that may have stopped early.
func atLeast(capped bool, count string) string {
	if capped {
		return "at least " + count
	}
	return count
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// removed is the JSON of a command that deletes something.
type removed struct {
	ID string `json:"deleted"`
}
