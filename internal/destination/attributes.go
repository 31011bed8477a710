package destination

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// These attributes go with every message, unless they would be empty.
const (
	AttributeID       = "hookline-id"
	AttributeType     = "hookline-type"
	AttributeSequence = "hookline-sequence"
)

// Attribute is what a header becomes where messages are not HTTP requests.
type Attribute struct{ Name, Value string }

// Attributes returns the message's id, type and sequence, and then its headers with their names in lower case.
// A receiver can therefore pass them to any verifier as if they were a request's.
func (m Message) Attributes() []Attribute {
	attributes := make([]Attribute, 0, 3+len(m.Header))
	attributes = append(attributes, Attribute{AttributeID, m.ID}, Attribute{AttributeType, m.Type})
	if m.Sequence > 0 {
		attributes = append(attributes, Attribute{AttributeSequence, strconv.FormatInt(m.Sequence, 10)})
	}
	for _, name := range slices.Sorted(maps.Keys(m.Header)) {
		if lower := strings.ToLower(name); lower != "user-agent" && !slices.ContainsFunc(attributes, named(lower)) {
			attributes = append(attributes, Attribute{lower, strings.Join(m.Header[name], ", ")})
		}
	}
	return slices.DeleteFunc(attributes, func(a Attribute) bool { return a.Value == "" })
}

func named(name string) func(Attribute) bool {
	return func(a Attribute) bool { return a.Name == name }
}
