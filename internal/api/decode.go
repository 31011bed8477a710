package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	maxBody      = 1 << 20
	maxBodyDepth = 128
)

// decode fills the struct that into points to, from the request's query or its body.
func (a *API) decode(c *call, route Route, into any) error {
	r := c.request
	if inQuery(r.Method, reflect.TypeOf(into).Elem()) {
		object, err := queryObject(r.URL.RawQuery, fieldsOf(reflect.TypeOf(into).Elem()))
		if err != nil {
			return err
		}
		return decodeObject(object, into)
	}
	body, release, err := a.gate.Bodies.Read(c.ctx, c.writer, r, route.maxBody)
	if err != nil {
		return err
	}
	defer release()
	if len(bytes.TrimSpace(body)) == 0 {
		return decodeObject(document("{}"), into)
	}
	if route.document != nil {
		body, c.SentBack = withoutReadOnly(body, route.document, reflect.TypeOf(into).Elem())
	}
	if err := decodeObject(body, into); err != nil {
		return err
	}
	return clearNulls(body, r.Method == http.MethodPatch, into)
}

// withoutReadOnly removes the fields that only a response has from a document that is being sent back, which its etag
// shows it to be. In any other body such a field is a mistake, as "status":"disabled" is, and stays to be refused.
func withoutReadOnly(body document, response, input reflect.Type) (_ document, sentBack bool) {
	root, err := body.object(maxBodyDepth, 1)
	if err != nil || !root.Get("etag").Exists() {
		return body, false
	}
	shown := fieldsOf(response)
	writable := fieldsOf(input)
	var kept []string
	for name, value := range root.ForEach {
		if shown[name.Str].Type == nil || writable[name.Str].Type != nil {
			kept = append(kept, name.Raw+":"+value.Raw)
		}
	}
	return document("{" + strings.Join(kept, ",") + "}"), true
}

// inQuery reports whether a route takes its input from the query, and not from a body.
func inQuery(method string, input reflect.Type) bool {
	return method == http.MethodGet || method == http.MethodDelete && input != reflect.TypeFor[none]()
}

func decodeObject(body document, into any) error {
	root, err := body.object(maxBodyDepth, 1)
	if isTooDeep(err) {
		return webhook.Invalid("", "a field must not be nested more than %d levels deep", maxBodyDepth)
	} else if err != nil {
		return err
	}
	if err := checkShape("", root, reflect.TypeOf(into)); err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// emptyValues holds what null stands for in a field that it may clear, by the field's kind.
var emptyValues = map[reflect.Kind]string{
	reflect.String: `""`, reflect.Int: "0", reflect.Slice: "[]", reflect.Map: "{}", reflect.Struct: "{}",
}

// clearNulls empties each object or nullable field that is given as null. For any other field, null is the same as
// leaving it out. A patch refuses that, since it is more likely a mistake than a wish to change nothing.
func clearNulls(body document, isPatch bool, into any) error {
	fields := fieldsOf(reflect.TypeOf(into).Elem())
	for name, value := range body.root().ForEach {
		field := fields[name.Str]
		t := indirect(field.Type)
		switch {
		case value.Raw != "null":
		case field.Tag.Get("nullable") == "true", isObject(t):
			if err := json.Unmarshal([]byte("{"+name.Raw+":"+emptyValues[t.Kind()]+"}"), into); err != nil {
				return err
			}
		case isPatch:
			return webhook.Invalid(name.Str, "cannot be null")
		}
	}
	return nil
}

// queryObject turns a query into a JSON object. An empty value is the same as none.
func queryObject(query string, fields map[string]reflect.StructField) (document, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, webhook.Refuse(http.StatusBadRequest, "MALFORMED_QUERY", "the query is not properly percent-encoded")
	}
	object := map[string]any{}
	for name, given := range values {
		t := fields[name].Type
		text := given[0]
		switch {
		case t == nil:
			return nil, unknownField(clip(name), misspelled)
		case len(given) > 1:
			return nil, webhook.Invalid(name, "may be given only once")
		case text == "":
		case t.Kind() == reflect.Int, t.Kind() == reflect.Int64:
			if object[name], err = strconv.ParseInt(text, 10, 64); err != nil {
				return nil, webhook.Invalid(name, "must be a whole number")
			}
		case t.Kind() == reflect.Bool:
			if object[name], err = strconv.ParseBool(text); err != nil {
				return nil, webhook.Invalid(name, "must be true or false")
			}
		case t == timeType:
			// An offset's plus sign arrives as a space if it was not percent-encoded.
			object[name] = strings.ReplaceAll(text, " ", "+")
		default:
			if err := webhook.CheckLine(name, text, webhook.MaxID); err != nil {
				return nil, err
			}
			object[name] = text
		}
	}
	return jsonenc.Marshal(object)
}
