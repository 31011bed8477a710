package filter

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/hookline/hookline/internal/webhook"
)

// headers is a map with names in lower case, which finds a name in any case, as HTTP does.
type headers struct{ traits.Mapper }

func newHeaders(stored webhook.Headers) headers {
	lower := map[string]string{}
	for name, value := range stored.Map() {
		lower[strings.ToLower(name)] = value
	}
	return headers{types.NewStringStringMap(types.DefaultTypeAdapter, lower)}
}

func (h headers) Find(name ref.Val) (ref.Val, bool) { return h.Mapper.Find(inLowerCase(name)) }

func (h headers) Contains(name ref.Val) ref.Val { return h.Mapper.Contains(inLowerCase(name)) }

func inLowerCase(name ref.Val) ref.Val {
	// No longer text is a header's name, and a filter is not charged for copying it.
	if text, ok := name.(types.String); ok && len(text) <= webhook.MaxName {
		return types.String(strings.ToLower(string(text)))
	}
	return name
}

// Headers returns the names of the headers that the program reads, in lower case, each once.
func (p *Program) Headers() []string { return slices.Clone(p.headers) }

func namedHeaders(tree *ast.AST) (names []string) {
	variables{"headers": {}}.visit(ast.NavigateAST(tree), func(field Field) {
		if name, ok := field[0].(types.String); ok {
			names = append(names, strings.ToLower(string(name)))
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}
