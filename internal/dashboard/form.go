package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	maxForm = 1 << 20
	// maxOpenForm is for callers who are not known yet.
	maxOpenForm = 16 << 10
	// timeInput is the form of <input type="datetime-local">, which is always sent in UTC.
	timeInput = "2006-01-02T15:04"
)

// LargestForm returns the size of the largest form that the pages take. Percent-encoding can triple an event's size.
func LargestForm(c *config.Config) int64 { return maxForm + 3*int64(c.MaxEventSize) }

// readForm reads the form within its tenant's share of memory. Call release once the request has been handled.
func (r *request) readForm() (release func(), err error) {
	limit := int64(maxOpenForm)
	if r.SignedIn {
		limit = LargestForm(r.service.Config())
	}
	if r.http, release, err = r.gate.Bodies.Reserve(r.ctx, r.writer, r.http, limit); err != nil {
		gate.LeaveUnread(r.writer, r.http)
		return nil, err
	}
	if err = r.parseForm(limit); err != nil {
		release()
	}
	return release, err
}

// parseForm takes the fields from the body of a POST. A URL's query fills in only
// the fields that its page asks for, so a link cannot slip a value into a form.
func (r *request) parseForm(limit int64) error {
	r.http.Body = http.MaxBytesReader(r.writer, r.http.Body, limit)
	err := r.http.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return webhook.TooLarge("the form must be at most %d bytes", limit)
	} else if err != nil {
		return webhook.Refuse(http.StatusBadRequest, "MALFORMED_FORM", "the form or address is not properly percent-encoded")
	}
	for _, values := range r.http.Form {
		if text := strings.Join(values, " "); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return webhook.Refuse(http.StatusBadRequest, "MALFORMED_FORM", "the form or address holds bytes that are not text")
		}
	}
	for name, values := range r.http.PostForm {
		for _, value := range values {
			r.form.Add(name, strings.ReplaceAll(value, "\r\n", "\n")) // Browsers send CRLF, whatever was typed.
		}
	}
	return nil
}

// prefill gives fields their stored values, unless the form is being shown again.
func (r *request) prefill(stored url.Values) {
	for name, values := range stored {
		if !r.form.Has(name) {
			r.form[name] = values
		}
	}
}

// text returns a field without the white space that pasting leaves around it.
func (r *request) text(name string) string { return strings.TrimSpace(r.form.Get(name)) }

// optional returns a field, or nil if it is empty.
func (r *request) optional(name string) *string {
	if text := r.text(name); text != "" {
		return &text
	}
	return nil
}

// words returns what was typed under a name with spaces or commas between, each once. It is never nil.
func (r *request) words(name string) []string {
	isSeparator := func(c rune) bool { return c == ',' || unicode.IsSpace(c) }
	return distinct(strings.FieldsFunc(strings.Join(r.form[name], " "), isSeparator))
}

// lines returns what was ticked under a name, or typed one to a line, each once. It is never nil.
func (r *request) lines(name string) []string {
	return distinct(strings.Split(strings.Join(r.form[name], "\n"), "\n"))
}

func distinct(texts []string) []string {
	kept := []string{}
	seen := map[string]bool{"": true}
	for _, text := range texts {
		if text = strings.TrimSpace(text); !seen[text] {
			kept = append(kept, text)
			seen[text] = true
		}
	}
	return kept
}

// number returns a field as a whole number. It and the readers below leave any error in r.misread.
func (r *request) number(name string, otherwise int) int {
	if r.text(name) == "" {
		return otherwise
	}
	n, err := strconv.Atoi(r.text(name))
	if err != nil && !errors.Is(err, strconv.ErrRange) { // The service says what the range is.
		r.refuse(webhook.Invalid(name, "must be a whole number, in digits alone"))
	}
	return n
}

func (r *request) instant(name string) time.Time {
	if r.text(name) == "" {
		return time.Time{}
	}
	t, err := time.Parse(timeInput, r.text(name))
	if err != nil {
		r.refuse(webhook.Invalid(name, "must look like 2027-01-01T12:00"))
	}
	return t
}

func (r *request) document(name string) json.RawMessage {
	if r.text(name) == "" {
		return nil
	}
	text := []byte(r.text(name))
	if depth := r.service.Config().MaxEventDepth; webhook.CheckJSON(text, depth, 0) != nil {
		r.refuse(webhook.Invalid(name, "%s", describeBadJSON(r.form.Get(name), depth)))
	}
	return text
}

// describeBadJSON says where typed text stops being JSON. Text that is JSON was refused for its depth.
func describeBadJSON(text string, maxDepth int) string {
	syntax, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	switch {
	case !malformed:
		return fmt.Sprintf("must not be nested more than %d levels deep", maxDepth)
	case strings.HasPrefix(syntax.Error(), "unexpected end"):
		return "is not valid JSON: it ends too soon"
	}
	lines := strings.Split(text[:max(syntax.Offset-1, 0)], "\n")
	return fmt.Sprintf("is not valid JSON: see line %d, column %d", len(lines), utf8.RuneCountInString(lines[len(lines)-1])+1)
}

func (r *request) refuse(err error) { r.misread = cmp.Or(r.misread, err) }

func required(name string) error { return webhook.Invalid(name, "is required") }

// field is one control of a form, as the templates in fields.html draw it.
type field struct {
	Name, Label, Value, Fault string
	Values                    []string

	Type, Hint, Example, Complete, Suggestions string
	Optional, Mono, Prose                      bool
	Rows                                       int
	Options                                    []option

	labels labels
}

type option struct{ Value, Label string }

// Field returns the control for a field, which is named as the input's field is.
func (r *request) Field(name, label string) field {
	r.labels.note(name, label)
	return field{Name: name, Label: label, Value: r.form.Get(name), Values: r.form[name], Type: "text", Complete: "off",
		Fault: r.faultOf(name), labels: r.labels}
}

// Has reports whether a value is among those chosen.
func (f field) Has(value string) bool { return slices.Contains(f.Values, value) }

func (f field) among(options ...option) field {
	for _, o := range options {
		f.labels.note(f.Name+"="+o.Value, o.Label)
	}
	f.Options = slices.Concat(f.Options, options)
	return f
}

// InputMode returns the keyboard for a type that is drawn as text, because a browser would change what is typed:
// it sends nothing for a number that it cannot read, and respells the domain of an email.
func (f field) InputMode() string {
	return map[string]string{"number": "numeric", "email": "email"}[f.Type]
}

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
	"prose":    func(f field) field { f.Prose = true; f.Rows = 1; return f },
	"mono":     func(f field) field { f.Mono = true; return f },
	"option": func(value, label string, f field) field {
		return f.among(option{value, label})
	},
	"among": func(options []option, f field) field {
		return f.among(options...)
	},
	"options": func(values []string, f field) field {
		f.Options = slices.Clip(f.Options)
		for _, value := range values {
			f.Options = append(f.Options, option{value, value})
		}
		return f
	},
}
