package svix

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/webhook"
)

// decodeJSON takes an empty body for an empty object. It refuses unknown fields, since they may ask for something.
func decodeJSON(body []byte, into any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	if !utf8.Valid(body) {
		return webhook.Invalid("", "the body must be UTF-8 text")
	}
	err := json.Unmarshal(body, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return webhook.Invalid(withoutEmbedded(mismatch.Field, into), "cannot be this JSON %.40s", mismatch.Value)
	} else if err != nil {
		return webhook.Invalid("", "the body cannot be read: %.200s", err.Error())
	}
	return checkFields(gjson.ParseBytes(body), reflect.TypeOf(into))
}

// withoutEmbedded removes the names of embedded structs, which encoding/json puts at the start of a field's path.
func withoutEmbedded(path string, into any) string {
	t := reflect.TypeOf(into).Elem()
	for t.Kind() == reflect.Struct {
		name, rest, _ := strings.Cut(path, ".")
		if field, found := t.FieldByName(name); !found || !field.Anonymous {
			break
		}
		path = rest
	}
	return path
}

// checkFields refuses a field that the type lacks, unless it is null, which is how some SDKs leave a field out.
func checkFields(object gjson.Result, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || !object.IsObject() || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			types[name] = field.Type
		}
	}
	for name, value := range object.ForEach {
		if t, known := types[name.Str]; known {
			if err := checkFields(value, t); err != nil {
				return webhook.Within(name.Str, err)
			}
		} else if value.Type != gjson.Null {
			return webhook.Invalid(clip(name.Str), "is not a field that Hookline knows here, and it ignores none")
		}
	}
	return nil
}

// optional is a field for which null differs from leaving it out, as in a PATCH.
type optional[T any] struct {
	Given, Null bool
	Value       T
}

// UnmarshalJSON is called only for a field that is given.
func (o *optional[T]) UnmarshalJSON(text []byte) error {
	o.Given = true
	o.Null = string(text) == "null"
	return json.Unmarshal(text, &o.Value)
}

// pointer returns nil for a field that was left out, and the zero value for null.
func (o optional[T]) pointer() *T {
	if !o.Given {
		return nil
	}
	return &o.Value
}

// hasValue reports whether the field is given, and is not null.
func (o optional[T]) hasValue() bool { return o.Given && !o.Null }

// orNull makes a field that was left out null, which is how a PUT differs from a PATCH.
func (o *optional[T]) orNull() {
	if !o.Given {
		*o = optional[T]{Given: true, Null: true}
	}
}

// eitherName returns a field that newer and older SDKs name differently. If both names have a value, they must agree.
func eitherName[T any](name string, newer, older optional[T]) (optional[T], error) {
	switch {
	case newer.hasValue() && older.hasValue() && !reflect.DeepEqual(newer, older):
		return newer, webhook.Invalid(name, "is also given under its older name, with another value")
	case older.hasValue(), !newer.Given:
		return older, nil
	}
	return newer, nil
}
