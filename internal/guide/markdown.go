package guide

import (
	"fmt"
	"regexp"
	"strings"
)

// Markdown returns the document in GitHub's dialect.
func (d Document) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", Text{{Text: d.Title}}.markdown())
	for _, section := range d.Sections {
		fmt.Fprintf(&out, "\n## %s\n", section.Title)
		for _, block := range section.Blocks {
			out.WriteString("\n")
			block.writeMarkdown(&out)
		}
	}
	return out.String()
}

func (b Block) writeMarkdown(out *strings.Builder) {
	switch {
	case b.Heading != nil:
		fmt.Fprintf(out, "### %s\n", b.Heading.markdown())
	case b.Paragraph != nil:
		fmt.Fprintln(out, b.Paragraph.markdown())
	case b.Code != nil:
		fence := fenceFor(b.Code.Text, "```")
		fmt.Fprintf(out, "%s%s\n%s\n%s\n", fence, b.Code.Language, strings.TrimSuffix(b.Code.Text, "\n"), fence)
	case b.Table != nil:
		fmt.Fprintf(out, "| %s |\n|%s\n", strings.Join(b.Table.Columns, " | "), strings.Repeat("---|", len(b.Table.Columns)))
		for _, row := range b.Table.Rows {
			for _, cell := range row {
				// A bar ends a cell even inside code.
				fmt.Fprintf(out, "| %s ", strings.ReplaceAll(cell.markdown(), "|", `\|`))
			}
			out.WriteString("|\n")
		}
	default:
		for _, item := range b.List {
			fmt.Fprintf(out, "- %s\n", item.markdown())
		}
	}
}

var (
	whiteSpace = regexp.MustCompile(`\s+`)
	// Braces and dollars mean something to MDX and to GitHub's mathematics.
	inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<>&#~{}$]")
	listMarker   = regexp.MustCompile(`^([-+])|^(\d+)([.)])`)
)

// markdown keeps the text on one line, where only its start can open a block.
func (t Text) markdown() string {
	var out strings.Builder
	for _, span := range t {
		line := whiteSpace.ReplaceAllString(span.Text, " ")
		if !span.IsCode {
			out.WriteString(inlineMarkup.ReplaceAllString(line, `\$0`))
			continue
		}
		fence := fenceFor(line, "`")
		if len(fence) > 1 {
			line = " " + line + " "
		}
		out.WriteString(fence + line + fence)
	}
	return listMarker.ReplaceAllString(strings.TrimSpace(out.String()), `$2\$1$3`)
}

// fenceFor lengthens a run of backticks until code cannot close it.
func fenceFor(code, fence string) string {
	for strings.Contains(code, fence) {
		fence += fence
	}
	return fence
}
