package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline/internal/webhook"
)

const (
	maxForm = 1 << 20
	// maxOpenForm is for callers who are not known yet.
	maxOpenForm = 16 << 10
	// timeInput is the form of <input type="datetime-local">, which the pages take as UTC.
	timeInput = "2006-01-02T15:04"
)

// readForm takes the fields from the body of a POST. An address fills in only
// the fields that its page asks for, so a link cannot slip a value into a form.
func (v *visit) readForm() error {
	limit := int64(maxOpenForm)
	if v.SignedIn {
		limit = maxForm + 3*int64(v.service.Config().MaxEventSize) // percent-encoding can triple an event
	}
	v.request.Body = http.MaxBytesReader(v.writer, v.request.Body, limit)
	err := v.request.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return webhook.TooLarge("the form must be at most %d bytes", limit)
	} else if err != nil {
		return webhook.Refuse(http.StatusBadRequest, "MALFORMED_FORM", "the form or address is not properly percent-encoded")
	}
	for _, values := range v.request.Form {
		if slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) || strings.ContainsRune(value, 0) }) {
			return webhook.Refuse(http.StatusBadRequest, "MALFORMED_FORM", "the form or address holds bytes that are not text")
		}
	}
	for name, values := range v.request.PostForm {
		for _, value := range values {
			v.form.Add(name, strings.ReplaceAll(value, "\r\n", "\n")) // browsers send CRLF, whatever was typed
		}
	}
	return nil
}

// prefill gives fields their stored values, unless the form is being shown again.
func (v *visit) prefill(stored url.Values) {
	for name, values := range stored {
		if !v.form.Has(name) {
			v.form[name] = values
		}
	}
}

// text returns a field without the white space that pasting leaves around it.
func (v *visit) text(name string) string { return strings.TrimSpace(v.form.Get(name)) }

// optional returns a field, or nil if it is empty.
func (v *visit) optional(name string) *string {
	if text := v.text(name); text != "" {
		return &text
	}
	return nil
}

// words returns what was ticked or typed under a name, each once. It is never nil.
func (v *visit) words(name string) []string {
	words, seen := []string{}, map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.Join(v.form[name], " "), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if !seen[word] {
			words, seen[word] = append(words, word), true
		}
	}
	return words
}

// number returns a field as a whole number. It and the readers below leave a fault for check to report.
func (v *visit) number(name string, otherwise int) int {
	if v.text(name) == "" {
		return otherwise
	}
	n, err := strconv.Atoi(v.text(name))
	if err != nil {
		v.refuse(webhook.Invalid(name, "must be a whole number"))
	}
	return n
}

func (v *visit) instant(name string) time.Time {
	if v.text(name) == "" {
		return time.Time{}
	}
	t, err := time.Parse(timeInput, v.text(name))
	if err != nil {
		v.refuse(webhook.Invalid(name, "must look like 2027-01-01T12:00"))
	}
	return t
}

func (v *visit) document(name string) json.RawMessage {
	if v.text(name) == "" {
		return nil
	}
	text := []byte(v.text(name))
	if err := webhook.CheckJSON(text, v.service.Config().MaxEventDepth, 0); err != nil {
		problem, _ := webhook.ProblemOf(err)
		_, wrong := fault(problem)
		v.refuse(webhook.Invalid(name, "%s", wrong))
	}
	return text
}

func (v *visit) refuse(err error) { v.misread = cmp.Or(v.misread, err) }

func required(name string) error { return webhook.Invalid(name, "is required") }

// check returns the first fault in reading the form, or else in the input that
// was made of it. The input is held to the same struct tags as in the API.
func (v *visit) check(input any) error {
	if v.misread != nil {
		return v.misread
	}
	var members any
	encoded, err := json.Marshal(input)
	if err == nil {
		err = json.Unmarshal(encoded, &members)
	}
	if err != nil {
		return err
	}
	faults := huma.NewModelValidator().Validate(reflect.TypeOf(input), members)
	if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(faults...)); ok {
		return webhook.Invalid(detail.Location, "%s", detail.Message)
	}
	return nil
}

// field is one control of a form, as the templates in fields.html draw it.
type field struct {
	Name, Label, Value, Fault string
	Values                    []string

	Type, Hint, Example, Complete, Suggestions string
	Optional, Mono                             bool
	Rows                                       int
	Options                                    []option
}

type option struct{ Value, Label string }

// Field returns the control for a field, which is named as the input's member is.
func (v *visit) Field(name, label string) field {
	f := field{Name: name, Label: label, Value: v.form.Get(name), Values: v.form[name], Type: "text", Complete: "off"}
	if v.Problem != nil {
		if faulty, wrong := fault(v.Problem); faulty == name {
			f.Fault = sentence(wrong)
		}
	}
	return f
}

// Has reports whether a value is among those chosen.
func (f field) Has(value string) bool { return slices.Contains(f.Values, value) }

// fieldFuncs set a field's further properties, in a template's pipeline.
var fieldFuncs = map[string]any{
	"hint":     func(text string, f field) field { f.Hint = text; return f },
	"value":    func(text string, f field) field { f.Value = text; return f },
	"example":  func(text string, f field) field { f.Example = text; return f },
	"type":     func(name string, f field) field { f.Type = name; return f },
	"complete": func(token string, f field) field { f.Complete = token; return f },
	"suggest":  func(list string, f field) field { f.Suggestions = list; return f },
	"rows":     func(n int, f field) field { f.Rows = n; return f },
	"optional": func(f field) field { f.Optional = true; return f },
	"mono":     func(f field) field { f.Mono = true; return f },
	"option": func(value, label string, f field) field {
		f.Options = append(slices.Clip(f.Options), option{value, label})
		return f
	},
	"among": func(options []option, f field) field {
		f.Options = slices.Concat(f.Options, options)
		return f
	},
	"options": func(values []string, f field) field {
		f.Options = slices.Clip(f.Options)
		for _, value := range values {
			f.Options = append(f.Options, option{value, value})
		}
		return f
	},
}
