package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	maxBody      = 1 << 20
	maxBodyDepth = 128
)

// decode checks a request's input against the schema that the OpenAPI
// description gives for it, and fills into.
func (a *API) decode(r *http.Request, schema *huma.Schema, into any) error {
	if r.Method == http.MethodGet {
		members, err := queryMembers(r.URL.RawQuery, schema)
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(members)
		if err != nil {
			return err
		}
		return a.fill(members, encoded, schema, into)
	}
	body, release, err := a.readBody(r, maxBody)
	if err != nil {
		return err
	}
	defer release()
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}")
	}
	members, err := bodyMembers(body)
	if err != nil {
		return err
	}
	if err := a.fill(members, body, schema, into); err != nil {
		return err
	}
	return clearNulls(members, schema, r.Method == http.MethodPatch, into)
}

func bodyMembers(body document) (map[string]any, error) {
	if err := webhook.CheckJSON(body, maxBodyDepth, 1); isTooDeep(err) {
		return nil, webhook.Invalid("", "a member must not be nested more than %d levels deep", maxBodyDepth)
	} else if err != nil {
		return nil, err
	}
	root := body.root()
	if !root.IsObject() {
		return nil, errNotObject
	}
	members := map[string]any{}
	for name, value := range root.ForEach {
		members[name.Str] = value.Value()
	}
	return members, nil
}

// isTooDeep tells CheckJSON's refusal of deep nesting from that of bad syntax.
func isTooDeep(err error) bool {
	problem, ok := errors.AsType[*resource.Problem](err)
	return ok && problem.Status == http.StatusUnprocessableEntity
}

var errNotObject = webhook.Invalid("", "the body must be a JSON object")

func unknownMember(name string) error {
	return webhook.Within(clip(name), webhook.Refuse(http.StatusUnprocessableEntity, "UNKNOWN_MEMBER", "is not known here; check its spelling"))
}

// clip keeps an error from echoing a long input.
func clip(name string) string {
	if len(name) > 100 {
		return strings.ToValidUTF8(name[:100], "") + "…"
	}
	return name
}

// checkNames refuses an unknown member of an object or of those inside it, and lists the known ones.
func (a *API) checkNames(members map[string]any, schema *huma.Schema) error {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member := schema.Properties[name]
		if member == nil {
			known := strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
			return webhook.Within(clip(name), webhook.Refuse(http.StatusUnprocessableEntity, "UNKNOWN_MEMBER", "is not known here; these are: %s", known))
		}
		if inner, ok := members[name].(map[string]any); ok && member.Ref != "" {
			if err := a.checkNames(inner, a.description.Components.Schemas.SchemaFromRef(member.Ref)); err != nil {
				return webhook.Within(name, err)
			}
		}
	}
	return nil
}

// checkUnique refuses a member that is given twice, since one would be checked
// and the other used. It leaves alone what the schema takes as any JSON.
func (a *API) checkUnique(path string, value gjson.Result, schema *huma.Schema) error {
	if schema != nil && schema.Ref != "" {
		schema = a.description.Components.Schemas.SchemaFromRef(schema.Ref)
	}
	switch {
	case schema == nil:
	case schema.Type == huma.TypeArray && value.IsArray():
		for i, item := range value.ForEach {
			if err := a.checkUnique(path+"["+strconv.FormatInt(i.Int(), 10)+"]", item, schema.Items); err != nil {
				return err
			}
		}
	case schema.Type == huma.TypeObject && value.IsObject():
		seen := map[string]bool{}
		for name, member := range value.ForEach {
			inner := strings.TrimPrefix(path+"."+clip(name.Str), ".")
			if seen[name.Str] {
				return webhook.Invalid(inner, "is given twice")
			}
			seen[name.Str] = true
			if err := a.checkUnique(inner, member, schema.Properties[name.Str]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *API) fill(members map[string]any, encoded []byte, schema *huma.Schema, into any) error {
	if err := a.checkUnique("", document(encoded).root(), schema); err != nil {
		return err
	}
	if err := a.checkNames(members, schema); err != nil {
		return err
	}
	for _, name := range schema.Required {
		if members[name] == nil {
			return webhook.Invalid(name, "is required")
		}
	}
	var result huma.ValidateResult
	huma.Validate(a.description.Components.Schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, members, &result)
	// The library's own errors would repeat the value, which may be a secret.
	if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(result.Errors...)); ok {
		return webhook.Invalid(clip(detail.Location), "%s", detail.Message)
	}
	err := json.Unmarshal(encoded, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The schema has checked each type, and lets a whole number be spelled 5.0 or 1e3.
		return webhook.Invalid(embeddedStruct.ReplaceAllString(mismatch.Field, ""), "must be a whole number in plain digits, and in range")
	} else if err != nil {
		return webhook.Invalid("", "a time must look like 2027-01-01T12:00:00Z")
	}
	return nil
}

// embeddedStruct matches the Go names that encoding/json puts in a member's path.
var embeddedStruct = regexp.MustCompile(`\b[A-Z]\w*\.`)

// clearNulls makes null empty a member, where the schema allows it. Elsewhere
// null is the same as leaving the member out, which in a patch is likelier a
// mistake than a wish to change nothing.
func clearNulls(members map[string]any, schema *huma.Schema, patch bool, into any) error {
	empties := map[string]string{huma.TypeString: `""`, huma.TypeInteger: `0`, huma.TypeArray: `[]`}
	for name, value := range members {
		switch member := schema.Properties[name]; {
		case value != nil:
		case member.Nullable || member.Ref != "" || member.Type == huma.TypeObject:
			empty, ok := empties[member.Type]
			if !ok {
				empty = `{}`
			}
			if err := json.Unmarshal([]byte(`{"`+name+`":`+empty+`}`), into); err != nil {
				return err
			}
		case patch:
			return webhook.Invalid(name, "cannot be null")
		}
	}
	return nil
}

// queryMembers reads a query as if it were a JSON object. An empty value is the same as none.
func queryMembers(query string, schema *huma.Schema) (map[string]any, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, webhook.Refuse(http.StatusBadRequest, "MALFORMED_QUERY", "the query is not properly percent-encoded")
	}
	members := map[string]any{}
	for name, given := range values {
		member, text := schema.Properties[name], given[0]
		switch {
		case member == nil:
			return nil, unknownMember(name)
		case len(given) > 1:
			return nil, webhook.Invalid(name, "may be given only once")
		case text == "":
		case member.Type == huma.TypeInteger:
			if members[name], err = strconv.ParseInt(text, 10, 64); err != nil {
				return nil, webhook.Invalid(name, "must be a whole number")
			}
		case member.Type == huma.TypeBoolean:
			if members[name], err = strconv.ParseBool(text); err != nil {
				return nil, webhook.Invalid(name, "must be true or false")
			}
		case member.Format == "date-time":
			members[name] = strings.ReplaceAll(text, " ", "+") // an offset's plus sign, typed as it is
		default:
			if err := webhook.CheckLine(name, text, webhook.MaxName); err != nil {
				return nil, err
			}
			members[name] = text
		}
	}
	return members, nil
}
