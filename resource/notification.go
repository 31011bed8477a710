package resource

import "time"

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
