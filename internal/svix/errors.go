package svix

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

// errorOut is the body of every refusal but a 422.
type errorOut struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// invalidOut is the body of a 422.
type invalidOut struct {
	Detail []invalidItem `json:"detail"`
}

type invalidItem struct {
	Location []string `json:"loc"`
	Message  string   `json:"msg"`
	Type     string   `json:"type"`
}

// codes holds the codes that Svix's users know. Other statuses keep Hookline's code, in lower case.
var codes = map[int]string{
	http.StatusUnauthorized:          "authentication_failed",
	http.StatusForbidden:             "insufficient access",
	http.StatusNotFound:              "not_found",
	http.StatusConflict:              "conflict",
	http.StatusRequestEntityTooLarge: "payload_too_large",
	http.StatusInternalServerError:   "server_error",
}

// inQuery is the code of a problem with a parameter, as opposed to the body.
const inQuery = "INVALID_PARAMETER"

// fail is the one place where an error becomes a response.
func (a *API) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem := a.gate.BeginRefusal(w, r, a.log, err)
	status := problem.Status
	var out any = errorOut{Code: cmp.Or(codes[status], strings.ToLower(problem.Code)), Detail: problem.Detail}
	switch status {
	case http.StatusConflict:
		if problem.Code == eventTypeExists {
			out = errorOut{Code: strings.ToLower(problem.Code), Detail: problem.Detail}
		}
	case http.StatusUnprocessableEntity:
		out = describeInvalid(problem)
	case http.StatusTooManyRequests:
		status = http.StatusServiceUnavailable // Svix's SDKs retry only a 5xx.
	}
	respond(w, status, jsonenc.Must(out))
}

var underscored = regexp.MustCompile(`_[a-z]`)

func describeInvalid(problem *webhook.Problem) invalidOut {
	item := invalidItem{Location: []string{"query"}, Message: reason(problem), Type: "value_error"}
	field := problem.Member
	if problem.Code != inQuery {
		item.Location[0] = "body"
		field = underscored.ReplaceAllStringFunc(field, func(match string) string { return strings.ToUpper(match[1:]) })
	}
	item.Location = append(item.Location, strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) })...)
	return invalidOut{Detail: []invalidItem{item}}
}

// reason returns a problem's detail without the field that it begins with.
func reason(problem *webhook.Problem) string {
	return strings.TrimPrefix(problem.Detail, problem.Member+": ")
}

func badParameter(name, format string, args ...any) error {
	return webhook.Within(name, webhook.Refuse(http.StatusUnprocessableEntity, inQuery, format, args...))
}

// unsupported refuses a field whose effect Hookline cannot give.
func unsupported(field, instead string) error {
	return webhook.Invalid(field, "Hookline does not support this; %s", instead)
}

// renamed gives a refusal of one of Hookline's fields the name that Svix has for it. Any other error is returned as it is.
func renamed(err error, ours, theirs string) error {
	problem, ok := errors.AsType[*webhook.Problem](err)
	if !ok {
		return err
	}
	rest, found := strings.CutPrefix(problem.Member, ours)
	if !found || rest != "" && rest[0] != '.' && rest[0] != '[' {
		return err
	}
	changed := *problem
	changed.Member = theirs + rest
	changed.Detail = changed.Member + ": " + reason(problem)
	return &changed
}

// clip shortens a caller's text that a refusal repeats.
func clip(text string) string { return fmt.Sprintf("%.64s", text) }
