package dashboard

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// labels are what a page calls its controls, by their names, and its choices, by name=value.
// A page that has a problem to report is drawn once beforehand, to collect them.
type labels map[string]string

func (l labels) note(key, label string) {
	if l != nil && label != "" && l[key] == "" {
		l[key] = label
	}
}

func (l labels) ofChoice(name, value string) string { return cmp.Or(l[name+"="+value], value) }

// rewordings replace the remedies that the service gives a program with those that a page offers.
var rewordings = []struct {
	api  *regexp.Regexp
	page string
}{
	{regexp.MustCompile(`^write-only values are kept only.*?; `), "what is stored is never sent to a new host, so "},
	{regexp.MustCompile(`give its password$`), "type the password again in place of ****"},
	{regexp.MustCompile(`give (their values|them again).*`), "type each value again in place of ****, or remove its line"},
	{regexp.MustCompile(`give it, or \{\} for none$`), "enter the credentials again, or choose none"},
	{regexp.MustCompile(`^needs at least one entry.*`), "tick or type at least one, or choose All events"},
	{regexp.MustCompile(`^must be the id of one of the workspace's sources$`), "cannot be chosen any more, so untick it"},
	{regexp.MustCompile(`have its endpoint_limit raised`), "ask for a higher limit"},
	{regexp.MustCompile(`give a new signing_secret too`), "rotate the secret first"},
	{regexp.MustCompile(`^must be before until.*`), "must be before the end of the range"},
	{regexp.MustCompile(`^must be the next_cursor.*`), "does not lead to a page of this list"},
	{regexp.MustCompile(`^is not a JSON Schema: (.*: )?does not match the schema: `), "is not a valid schema: $1"},
	{regexp.MustCompile(`, with the same idempotency key`), ""},
}

var (
	// fieldPath splits a field of the API into its name, and the index or the path that follows.
	fieldPath = regexp.MustCompile(`(?s)^([^.[]*)(?:\[(\d+)\])?\.?(.*)$`)
	fieldName = regexp.MustCompile(`\b[a-z0-9]+(_[a-z0-9]+)+\b`)
	// verbs begin a problem's detail when its subject is the field.
	verbs = strings.Fields("is has does must may cannot needs takes starts holds")
)

// fault returns the name of the control that the page's problem is about, if any, and what is wrong.
// If that is about the whole control, and lacks a subject, it is a predicate.
func (r *request) fault() (name, wrong string, predicate bool) {
	p := r.Problem
	member, kindPrefix := p.Member, ""
	if field, found := strings.CutPrefix(member, "destination."); found {
		kindPrefix = controlName(r.text("delivery"), "")
		member = kindPrefix + field
	}
	path := fieldPath.FindStringSubmatch(member)
	name, part := path[1], path[3]
	wrong = strings.TrimPrefix(p.Detail, p.Member+": ")
	if r.labels[p.Member] != "" { // A field within an object has a control of its own.
		name, part = p.Member, ""
	}
	if inner, rest, _ := strings.Cut(wrong, ": "); rest != "" && r.labels[inner] != "" {
		name, wrong = inner, rest
	}
	if i, err := strconv.Atoi(path[2]); err == nil && kindPrefix == "" && i < len(r.lines(name)) {
		part = r.labels.ofChoice(name, r.lines(name)[i])
	}
	for _, rewording := range rewordings {
		wrong = rewording.api.ReplaceAllString(wrong, rewording.page)
	}
	wrong = fieldName.ReplaceAllStringFunc(wrong, func(word string) string {
		if label := r.labels[kindPrefix+word]; label != "" {
			return quoted(label)
		}
		return word
	})
	verb, _, _ := strings.Cut(wrong, " ")
	switch predicate = slices.Contains(verbs, verb); {
	case part == "":
		return name, wrong, predicate
	case predicate:
		return name, quoted(part) + " " + wrong, false
	}
	return name, "in " + quoted(part) + ", " + wrong, false
}

// faultOf words the page's problem for the note under a control, if it is about that one.
func (r *request) faultOf(control string) string {
	if r.Problem == nil {
		return ""
	}
	switch name, wrong, predicate := r.fault(); {
	case name != control:
		return ""
	case predicate:
		return sentence("this " + wrong)
	default:
		return sentence(wrong)
	}
}

// Reason words the page's problem for a person rather than for a program.
func (r *request) Reason() string {
	if r.Problem.Status == http.StatusPreconditionFailed {
		const stale = "This was changed after you opened the page, so nothing was done. "
		if r.Edit.merged {
			return stale + "The form now holds the newer values, with your own changes. Check it, and save again."
		}
		return stale + "The page now shows it as it is."
	}
	name, wrong, predicate := r.fault()
	label := cmp.Or(r.labels[name], words(name))
	switch {
	case name == "":
		return sentence(wrong)
	case predicate:
		return sentence(quoted(label) + " " + wrong)
	}
	return sentence(label + ": " + wrong)
}

// quoted sets a label or someone's text apart in a sentence, and cuts a long one.
func quoted(text string) string {
	const limit = 200
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit]) + "…"
	}
	return "“" + text + "”"
}
