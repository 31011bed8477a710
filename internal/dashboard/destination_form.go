package dashboard

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// kindForm is one kind's part of the endpoint's form.
type kindForm struct {
	destination.Description
	Type string
	// Grant is the rights for the settings that the form holds.
	Grant destination.Rights
	// ExternalID is set for a kind that can assume a role.
	ExternalID string
}

// controlName keeps apart the controls of kinds that have fields of the same name.
func controlName(kind, field string) string { return kind + "-" + field }

// offeredTypes returns the kinds with settings that the form offers, which always include the endpoint's own.
func (r *request) offeredTypes() []string {
	own := ""
	if e := r.Workspace.Endpoint(r.id()); e != nil {
		own = e.Destination
	}
	return slices.DeleteFunc(r.service.DestinationTypes(), func(name string) bool {
		return name == resource.DestinationFeed || name != own && !r.service.Offers(name)
	})
}

func (r *request) kindForms() []kindForm {
	return webhook.Map(r.offeredTypes(), func(name string) kindForm {
		form := kindForm{Description: r.service.DescribeKind(name), Type: name}
		settings, _ := r.typedSettings(name) // Saving reports what cannot be read.
		form.Fields = slices.DeleteFunc(form.Inputs(), func(f destination.Field) bool { return f.Unavailable && f.Text(settings) == "" })
		if slices.ContainsFunc(form.Fields, func(f destination.Field) bool { return f.Name == "role_arn" }) {
			form.ExternalID = r.Workspace.ExternalID
		}
		settings.ExternalID = form.ExternalID
		form.Grant = form.RightsFor(settings)
		return form
	})
}

// KindField returns the control for one of a kind's fields. It has options if it is to be drawn as a list of them.
func (r *request) KindField(kind string, f destination.Field) field {
	control := r.Field(controlName(kind, f.Name), f.Label)
	control.Hint = f.Help
	control.Example = f.Example
	control.Optional = !f.Required
	control.Mono = true
	if f.Secret && control.Value == webhook.Mask {
		control.Hint = "Leave **** to keep the stored one. " + f.Help
	}
	choices := webhook.Map(f.Choices, func(choice string) option { return option{choice, choice} })
	if f.Type() == resource.FieldBoolean {
		choices = []option{{"true", "Yes"}, {"false", "No"}}
	}
	if len(choices) > 0 {
		control.Mono = false
		control = control.among(option{"", "Not set"}).among(choices...)
	}
	return control
}

// destinationFields fills the form with an endpoint's destination, which is nil for a URL.
func (r *request) destinationFields(settings *resource.Destination) url.Values {
	fields := url.Values{}
	if settings != nil {
		fields.Set("delivery", settings.Type)
		for _, f := range r.service.DescribeKind(settings.Type).Inputs() {
			fields.Set(controlName(settings.Type, f.Name), f.Text(*settings))
		}
	}
	return fields
}

func (r *request) typedSettings(kind string) (settings resource.Destination, err error) {
	settings.Type = kind
	for _, f := range r.service.DescribeKind(kind).Inputs() {
		err = cmp.Or(err, f.SetText(&settings, r.text(controlName(kind, f.Name))))
	}
	return settings, webhook.Within("destination", err)
}

// sendsToURL reports whether the form's choice is a webhook.
func (r *request) sendsToURL() bool { return cmp.Or(r.text("delivery"), "push") == "push" }

// takesBatches reports whether the form shows the fields for batches, as it does unless the chosen kind refuses them.
func (r *request) takesBatches() bool {
	kind := r.text("delivery")
	return r.sendsToURL() || kind == resource.DestinationFeed || r.service.DescribeKind(kind).Batches
}

// chosenDestination reads the destination that the form holds in place of a URL, and reports whether it was changed.
func (r *request) chosenDestination() (_ *resource.Destination, changed bool) {
	kind := r.text("delivery")
	if kind != resource.DestinationFeed && !slices.Contains(r.offeredTypes(), kind) {
		r.refuse(webhook.Invalid("delivery", "must be one of the choices that the form offers"))
	}
	settings, err := r.typedSettings(kind)
	r.refuse(err)
	edited := func(f destination.Field) bool { return r.changed(controlName(kind, f.Name)) }
	return &settings, r.changed("delivery") || slices.ContainsFunc(r.service.DescribeKind(kind).Inputs(), edited)
}
