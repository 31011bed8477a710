package api

import (
	"fmt"
	"strings"

	"github.com/hookline/hookline/internal/destination"
)

// describeDestinations adds to the schema of a destination its types, and which of them use each field.
// It stays one flat object, since generated clients handle that better than a choice among twelve.
func (a *API) describeDestinations() {
	fields := a.description.Components.Schemas.Map()["Destination"].Properties
	users := map[string][]string{}
	secret := map[string][]string{}
	for _, name := range a.service.DestinationTypes() {
		fields["type"].Enum = append(fields["type"].Enum, name)
		for _, f := range a.service.DescribeKind(name).Inputs() {
			if f.Secret {
				secret[f.Name] = append(secret[f.Name], name)
			}
			users[f.Name] = append(users[f.Name], name+conditions(f))
		}
	}
	for name, kinds := range users {
		fields[name].Description += " For " + strings.Join(kinds, ", ") + "."
		if len(secret[name]) > 0 {
			fields[name].Description += fmt.Sprintf(" Write-only in %s.", strings.Join(secret[name], ", "))
		}
	}
}

func conditions(f destination.Field) string {
	switch {
	case len(f.Choices) > 0:
		return " (one of " + strings.Join(f.Choices, ", ") + ")"
	case f.Required:
		return " (required)"
	}
	return ""
}
