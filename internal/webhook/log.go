package webhook

import "time"

// DeliveryQuery narrows the delivery log. Its ids are as a caller wrote them, and a zero field matches everything.
type DeliveryQuery struct {
	Paging
	EndpointID string
	Status     Status
	EventType  string
	EventID    string
	Subject    string
	Since      time.Time
	Until      time.Time
}

// EventQuery narrows a workspace's events. A zero field matches everything.
type EventQuery struct {
	Paging
	Type    string
	Subject string
	UID     string
	Tag     string
	Channel string
	Since   time.Time
	Until   time.Time
}

// LoggedDelivery is a delivery with the public names of what it refers to. Its event has no data.
type LoggedDelivery struct {
	Delivery
	Workspace   string
	Endpoint    *string // nil for a callback
	ProfileName string
	UpdatedAt   time.Time
	// Last is its latest attempt, or else why it ended without one.
	Last Attempt
}

// LoggedAttempt is an attempt and its number among its delivery's.
type LoggedAttempt struct {
	Number int
	Attempt
}

// Notification tells a workspace's people about one of its endpoints.
type Notification struct {
	ID       NotificationID
	Kind     string
	Endpoint string
	Message  string
	Read     bool
}

// RefusedEvent is a row of the outbox that failed validation. Its texts and data are cut short.
type RefusedEvent struct {
	ID             string
	Workspace      string
	Type           string
	Subject        *string
	IdempotencyKey *string
	CallbackURL    *string
	Data           string
	Size           int
	Code           string
	Cause          string
	CreatedAt      time.Time
	RefusedAt      time.Time
	Intake         *string
}
