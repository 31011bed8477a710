package destination

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	maxLine      = 4 << 10
	maxMultiline = 32 << 10
	maxListItems = 32
)

// ExternalIDField is the one field that Hookline sets, and not the customer.
const ExternalIDField = "external_id"

// in returns the field's place in some settings: a *string, a *[]string or a **bool.
func (f Field) in(s *resource.Destination) any {
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		if name, _ := validate.Name(field); name == f.Name {
			return value.Addr().Interface()
		}
	}
	panic("resource.Destination has no field " + f.Name)
}

// Type returns what the field holds: resource.FieldText, FieldList or FieldBoolean.
func (f Field) Type() string {
	switch f.in(new(resource.Destination)).(type) {
	case *[]string:
		return resource.FieldList
	case **bool:
		return resource.FieldBoolean
	}
	return resource.FieldText
}

// Text returns the field's value as a person would type it, with commas in a list. It is empty if there is none.
func (f Field) Text(s resource.Destination) string {
	switch value := f.in(&s).(type) {
	case *string:
		return *value
	case *[]string:
		return strings.Join(*value, ", ")
	case **bool:
		if *value != nil {
			return strconv.FormatBool(**value)
		}
	}
	return ""
}

// SetText is the reverse of Text.
func (f Field) SetText(s *resource.Destination, text string) error {
	switch value := f.in(s).(type) {
	case *string:
		*value = text
	case *[]string:
		*value = strings.Fields(strings.ReplaceAll(text, ",", " "))
	case **bool:
		if *value = nil; text == "true" || text == "false" {
			*value = new(text == "true")
		} else if text != "" {
			return webhook.Invalid(f.Name, "must be true or false")
		}
	}
	return nil
}

// AllFields returns every field that some kind may use, with only its name.
func AllFields() (fields []Field) {
	for field := range reflect.TypeFor[resource.Destination]().Fields() {
		if name, _ := validate.Name(field); name != "type" {
			fields = append(fields, Field{Name: name})
		}
	}
	return fields
}

// Inputs returns the fields that a customer fills in.
func (d Description) Inputs() []Field {
	return slices.DeleteFunc(slices.Clone(d.Fields), func(f Field) bool { return f.Name == ExternalIDField })
}

// Resolve returns the settings that a request's come to, or says which field breaks the description.
//
// A secret that is given as [webhook.Mask] keeps its value in stored, which may be nil. It does so only if it will still
// go to the same place: whoever may edit the settings could otherwise read it by naming a server of their own.
func (d Description) Resolve(given resource.Destination, stored *resource.Destination) (resource.Destination, error) {
	if err := d.refuseOthers(given); err != nil {
		return given, err
	}
	for _, f := range d.Fields {
		f.trim(&given)
	}
	obstacle := d.obstacleToKeeping(given, stored)
	for _, f := range d.Inputs() {
		if f.Secret && f.Text(given) == webhook.Mask {
			if obstacle != "" || f.Text(*stored) == "" {
				return given, webhook.Invalid(f.Name, "give its value, since %s", cmp.Or(obstacle, nothingStored))
			}
			_ = f.SetText(&given, f.Text(*stored)) // A secret is text.
		}
		if err := f.check(given); err != nil {
			return given, err
		}
	}
	return given, nil
}

func (d Description) refuseOthers(given resource.Destination) error {
	names := webhook.Map(d.Inputs(), func(f Field) string { return f.Name })
	for _, f := range AllFields() {
		if f.Text(given) != "" && f.Name != ExternalIDField && !slices.Contains(names, f.Name) {
			return webhook.Invalid(f.Name, "is not a field of the type %s, which has %s",
				given.Type, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	return nil
}

const nothingStored = "there is no stored one to keep"

// obstacleToKeeping says why no stored secret may go with the given settings, or is empty.
func (d Description) obstacleToKeeping(given resource.Destination, stored *resource.Destination) string {
	if stored == nil || stored.Type != given.Type {
		return nothingStored
	}
	// A secret is compared as it is shown, so that a refusal cannot confirm a guess at it.
	shown := d.Masked(*stored)
	for _, f := range d.Inputs() {
		if f.Routes && f.Text(given) != f.Text(shown) {
			return "a stored one is kept only while " + f.Name + " stays the same"
		}
	}
	return ""
}

// trim removes what a paste has added to the ends of a value. An empty list becomes none, as it is when stored.
func (f Field) trim(s *resource.Destination) {
	switch value := f.in(s).(type) {
	case *string:
		*value = webhook.TrimInvisible(*value)
	case *[]string:
		if *value = webhook.Map(*value, webhook.TrimInvisible); len(*value) == 0 {
			*value = nil
		}
	}
}

func (f Field) check(s resource.Destination) error {
	text := f.Text(s)
	list, isList := f.in(&s).(*[]string)
	switch {
	case text == "" && f.Required:
		return webhook.Invalid(f.Name, "is required")
	case text != "" && len(f.Choices) > 0 && !slices.Contains(f.Choices, text):
		return webhook.Invalid(f.Name, "must be one of %s", strings.Join(f.Choices, ", "))
	case isList && len(*list) > maxListItems:
		return webhook.Invalid(f.Name, "must have at most %d entries", maxListItems)
	case f.Multiline:
		return webhook.CheckText(f.Name, text, maxMultiline)
	}
	return webhook.CheckLine(f.Name, text, maxLine)
}

// Masked returns settings as they may be shown.
func (d Description) Masked(s resource.Destination) resource.Destination {
	for _, f := range d.Fields {
		if f.Secret && f.Text(s) != "" {
			_ = f.SetText(&s, webhook.Mask) // A secret is text.
		}
	}
	return s
}
