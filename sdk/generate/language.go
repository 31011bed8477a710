package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hookline/hookline/internal/openapi"
)

// A language is how types are spelled.
type language struct {
	scalars               map[string]string // by JSON type, with "" for any
	list, table, nullable string            // formats
	enum, enumSeparator   string
	time                  string // if it is more than a string
}

var (
	typeScript = language{
		scalars: map[string]string{"": "unknown", "string": "string", "integer": "number", "number": "number", "boolean": "boolean"},
		list:    "Array<%s>", table: "Record<string, %s>", nullable: "%s | null", enum: "%s", enumSeparator: " | ",
	}
	python = language{
		scalars: map[string]string{"": "Any", "string": "str", "integer": "int", "number": "float", "boolean": "bool"},
		list:    "list[%s]", table: "dict[str, %s]", nullable: "%s | None", enum: "Literal[%s]", enumSeparator: ", ",
	}
)

// withTime returns the language with another type for times.
func (l language) withTime(spelled string) language {
	l.time = spelled
	return l
}

// spell returns a schema's type. reference is the format of a named one.
func (l language) spell(reference string, s *openapi.Schema) (spelled string, err error) {
	switch {
	case s.Ref != "":
		spelled = fmt.Sprintf(reference, s.RefName())
	case s.Format == "date-time" && l.time != "":
		spelled = l.time
	case s.Enum != nil:
		spelled = fmt.Sprintf(l.enum, quoted(l.enumSeparator, s.Enum))
	case s.Items != nil:
		spelled, err = l.spell(reference, s.Items)
		spelled = fmt.Sprintf(l.list, spelled)
	case s.Values.Schema != nil:
		spelled, err = l.spell(reference, s.Values.Schema)
		spelled = fmt.Sprintf(l.table, spelled)
	default:
		if spelled = l.scalars[s.Type.Name]; spelled == "" {
			err = fmt.Errorf("an unnamed %s has no type in the SDKs", s.Type.Name)
		}
	}
	if s.Type.Nullable {
		spelled = fmt.Sprintf(l.nullable, spelled)
	}
	return spelled, err
}

func quoted(separator string, words []string) string {
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = strconv.Quote(word)
	}
	return strings.Join(out, separator)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
}
