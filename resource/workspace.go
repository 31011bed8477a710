package resource

import "time"

// Workspace is one customer of the host.
type Workspace struct {
	ID              string    `json:"id"`
	Name            string    `json:"name"`
	Profile         string    `json:"profile"`
	EndpointLimit   int       `json:"endpoint_limit"`
	AllowedNetworks []string  `json:"allowed_networks"`
	CreatedAt       time.Time `json:"created_at"`
}

// WorkspaceInput creates or changes a workspace. A member left out keeps its value.
type WorkspaceInput struct {
	Name            *string  `json:"name,omitempty" nullable:"true"`
	Profile         *string  `json:"profile,omitempty" doc:"The profile of endpoints created from now on."`
	EndpointLimit   *int     `json:"endpoint_limit,omitempty" nullable:"true" minimum:"0" maximum:"10000" doc:"0 follows the profile."`
	AllowedNetworks []string `json:"allowed_networks,omitzero" nullable:"true" maxItems:"100" doc:"CIDRs that this workspace alone may reach despite the address guard."`
}

// WorkspaceQuery narrows the list of workspaces.
type WorkspaceQuery struct {
	Paging
	Search string `json:"search,omitempty" doc:"Part of an id or a name."`
}

// Pause says whether the whole server holds its deliveries.
type Pause struct {
	Paused bool `json:"paused"`
}

// Notification tells a workspace's people about something that needs them.
type Notification struct {
	ID         string    `json:"id"`
	Kind       string    `json:"kind" doc:"delivery.failing or endpoint.disabled."`
	EndpointID string    `json:"endpoint_id"`
	Message    string    `json:"message"`
	Read       bool      `json:"read"`
	CreatedAt  time.Time `json:"created_at"`
}

// NotificationQuery narrows the list of notifications.
type NotificationQuery struct {
	Paging
	Unread bool `json:"unread,omitempty"`
}

// NotificationPatch marks notifications read or unread.
type NotificationPatch struct {
	Read bool `json:"read"`
}

// AuditEntry records who changed what.
type AuditEntry struct {
	ID        string    `json:"id"`
	Actor     string    `json:"actor" doc:"operator, system, key:ID or member:ID."`
	Action    string    `json:"action" doc:"Such as endpoint.created."`
	Target    string    `json:"target" doc:"The id of the thing concerned."`
	Changed   []string  `json:"changed" doc:"The names of the members that were given, never their values."`
	CreatedAt time.Time `json:"created_at"`
}
