package cli

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/hookline/hookline/resource"
)

// atEventType is the argument and the flags of a command about one event type.
type atEventType struct {
	Name string `arg:"" help:"The type's name."`

	reporting
}

// showEventType prints the result of a call that returns an event type.
func (o output) showEventType(t resource.EventType, err error) error {
	if err != nil {
		return err
	}
	d := t.Definition()
	return o.show(t, "Name", t.Name, "Description", t.Description, "Group", t.Group, "Status", t.Status,
		"Archived", strconv.FormatBool(t.Archived), "Feature flags", strings.Join(t.FeatureFlags, ", "),
		"Example", string(d.Example), "Schema", string(d.Schema), "Schema enforced", strconv.FormatBool(t.EnforceSchema))
}

type showEventTypeCommand struct {
	atEventType
}

func (c *showEventTypeCommand) Run(ctx context.Context) error {
	return c.showEventType(c.server().EventType(ctx, c.Name))
}

// jsonValue is a flag's JSON, which is kept byte for byte.
type jsonValue struct{ raw json.RawMessage }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *jsonValue) UnmarshalText(text []byte) error {
	v.raw = append(json.RawMessage{}, text...)
	return checkJSON(text)
}

type putEventTypeCommand struct {
	atEventType

	Description   *string   `placeholder:"TEXT" help:"What its events mean."`
	Heading       *string   `name:"group" placeholder:"TEXT" help:"A heading to list it under."`
	Status        *string   `enum:"live,planned,deprecated" help:"One of ${enum}."`
	Archived      *bool     `negatable:"" help:"Keep it, but count it as not being in the catalog."`
	FeatureFlags  []string  `placeholder:"FLAG" help:"Show it only to customers who have one of these; '' removes them."`
	Example       jsonValue `placeholder:"JSON" help:"Sample data; null removes it."`
	Schema        jsonValue `placeholder:"JSON" help:"A JSON Schema of its data; null removes it."`
	EnforceSchema *bool     `negatable:"" help:"Whether published data must match the schema."`
}

func (c *putEventTypeCommand) Run(ctx context.Context) error {
	return c.showEventType(c.server().PutEventType(ctx, c.Name, resource.EventTypeInput{
		Description: orZero(c.Description), ClearDescription: c.Description != nil, Group: c.Heading,
		Status: orZero(c.Status), Archived: c.Archived, FeatureFlags: c.FeatureFlags,
		Example: c.Example.raw, Schema: c.Schema.raw, EnforceSchema: c.EnforceSchema,
	}))
}

type deleteEventTypeCommand struct {
	atEventType
}

func (c *deleteEventTypeCommand) Run(ctx context.Context) error {
	if err := c.server().DeleteEventType(ctx, c.Name); err != nil {
		return err
	}
	return c.say(removed{c.Name}, "Deleted the event type %s.", c.Name)
}
