package webhook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookline/hookline/resource"
)

// DefaultMaxInFlight is how many requests may be open to one receiver.
const DefaultMaxInFlight = 32

// Settings are the fields of an endpoint that no query needs. They are stored together as JSON, so a new one needs
// no migration, and their JSON names are a storage format.
//
// To add a setting, declare it here and in resource.EndpointInput and resource.EndpointDetail. Then give it a line in
// Apply and Detail below, and in DefaultSettings and Check if it has a default or a rule.
type Settings struct {
	Description string        `json:"description"`
	EventTypes  Subscriptions `json:"event_types"`
	Sources     []string      `json:"sources"`
	Channels    []string      `json:"channels,omitempty"`
	CreatedBy   string        `json:"created_by"`
	RateLimit   int           `json:"rate_limit"`
	MaxInFlight int           `json:"max_in_flight"`
	Filter      string        `json:"filter"`
	Transform   string        `json:"transform,omitempty"`
	// AcceptStatuses count as delivered, beside the profile's.
	AcceptStatuses []int `json:"accept_statuses,omitempty"`
	Batch          Batch `json:"batch,omitzero"`
	// UID is a second name, which can change.
	UID      string            `json:"uid,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// Shown is the destination's settings with their secrets masked, and Place names where they lead.
	// A URL and a feed have neither.
	Shown *resource.Destination `json:"destination,omitempty"`
	Place string                `json:"place,omitempty"`
}

// DefaultSettings returns the settings of an endpoint that was given none.
func DefaultSettings() Settings {
	return Settings{EventTypes: Subscriptions{"*"}, MaxInFlight: DefaultMaxInFlight}
}

// Reset restores the defaults, for an endpoint that is being created or replaced.
// The endpoint keeps its id, uid, creator, profile, state, signing secret and write-only credentials.
func (e *Endpoint) Reset() {
	kept := e.Settings
	e.Settings = DefaultSettings()
	e.CreatedBy = kept.CreatedBy
	e.UID = kept.UID
	e.Ordering = OrderNone
	e.URL = ""
}

// Apply sets the fields that the input gives. The service sets the destination and the secrets, because their rules
// depend on the profile and on the server's configuration.
func (e *Endpoint) Apply(in resource.EndpointInput) {
	Set(&e.Description, in.Description)
	Set(&e.UID, in.UID)
	SetMetadata(&e.Metadata, in.Metadata)
	Set(&e.Paused, in.Paused)
	Set(&e.RateLimit, in.RateLimit)
	Set(&e.MaxInFlight, in.MaxInFlight)
	Set(&e.Ordering, in.Ordering)
	Set(&e.Filter, in.Filter)
	Set(&e.Transform, in.Transform)
	Set(&e.Profile, in.Profile)
	Set(&e.CreatedBy, in.CreatedBy)
	e.Filter = strings.TrimSpace(e.Filter)
	e.Transform = strings.TrimSpace(e.Transform)
	if in.EventTypes != nil {
		e.EventTypes = in.EventTypes
	}
	if in.AcceptStatuses != nil {
		e.AcceptStatuses = slices.Compact(slices.Sorted(slices.Values(in.AcceptStatuses)))
	}
	if in.Batch != nil {
		e.Batch = Batch(*in.Batch)
	}
	if in.Channels != nil {
		e.Channels = slices.Compact(slices.Sorted(slices.Values(in.Channels)))
	}
	if in.Sources != nil {
		e.Sources = in.Sources
	}
	switch {
	case in.Enabled == nil:
	case *in.Enabled:
		e.DisabledReason = ""
	case !e.Disabled():
		e.DisabledReason = resource.DisabledByHand
	}
}

// Check refuses settings that break a rule. Ranges and enums are not checked here: they are struct tags on
// resource.EndpointInput, which the validate package enforces.
func (s *Settings) Check() error {
	return cmp.Or(
		CheckText("description", s.Description, MaxDescription),
		CheckUIDAndMetadata(s.UID, s.Metadata),
		s.EventTypes.Check("event_types"),
		checkLabels("channels", s.Channels),
		checkStatuses("accept_statuses", s.AcceptStatuses),
		s.Batch.check(),
	)
}

func checkStatuses(field string, statuses []int) error {
	for _, status := range statuses {
		if status < 200 || status > 599 {
			return Invalid(field, "%d is not the status of a final response; each must be from 200 to 599", status)
		}
	}
	return nil
}

// Detail describes the endpoint as the API shows it, with its secrets masked.
// The service adds the fields that come from the endpoint's traffic.
func (e *Endpoint) Detail() *resource.EndpointDetail {
	detail := &resource.EndpointDetail{
		UID:                     e.UID,
		Metadata:                e.Metadata,
		URL:                     e.URL,
		Destination:             e.Shown,
		EventTypes:              e.EventTypes,
		Sources:                 append([]string{}, e.Sources...),
		Channels:                e.Channels,
		Profile:                 e.Profile,
		Enabled:                 !e.Disabled(),
		Paused:                  e.Paused,
		Headers:                 map[string]string{},
		SigningSecretConfigured: e.Signing.Configured(),
		RateLimit:               e.RateLimit,
		MaxInFlight:             e.MaxInFlight,
		AcceptStatuses:          e.AcceptStatuses,
		Ordering:                e.Ordering,
		Filter:                  e.Filter,
		Transform:               e.Transform,
		DisabledReason:          Nullable(e.DisabledReason),
		CreatedBy:               Nullable(e.CreatedBy),
		CreatedAt:               TimeOf(e.ID),
		UpdatedAt:               e.UpdatedAt,
		ETag:                    e.ETag(),
	}
	if e.FeedOnly() {
		detail.Destination = &resource.Destination{Type: resource.DestinationFeed}
	}
	if e.Batch.On() {
		detail.Batch = new(resource.EndpointBatch(e.Batch))
	}
	for name := range e.Credentials.Headers {
		detail.Headers[name] = Mask
	}
	switch auth := e.Credentials.Auth; {
	case auth.OAuth2 != nil && auth.Certificate != nil:
		detail.AuthKind = "oauth2_certificate"
	case auth.OAuth2 != nil:
		detail.AuthKind = "oauth2"
	case auth.Certificate != nil:
		detail.AuthKind = "certificate"
	}
	return detail
}
