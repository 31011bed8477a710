package resource

import (
	"encoding/json"
	"time"
)

// EventInput is an event to publish.
type EventInput struct {
	Type        string          `json:"type"`
	Data        json.RawMessage `json:"data" doc:"Any JSON value. Receivers get it byte for byte."`
	Subject     string          `json:"subject,omitempty" doc:"The id of the thing concerned."`
	CallbackURL string          `json:"callback_url,omitempty" doc:"Adds one delivery, to this URL."`
}

// BatchEvent is an event, and where it goes.
type BatchEvent struct {
	Workspace      string `json:"workspace"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	EventInput
}

// Batch is a set of events that are stored all or none.
type Batch struct {
	Events []BatchEvent `json:"events"`
}

// Receipt says that an event and its deliveries are on disk.
type Receipt struct {
	ID         string `json:"id"`
	Deliveries int    `json:"deliveries"`
}

// BatchReceipt holds a batch's receipts, in its order.
type BatchReceipt struct {
	Data []Receipt `json:"data"`
}

// Event is a published event.
type Event struct {
	ID          string          `json:"id"`
	Type        string          `json:"type"`
	Subject     *string         `json:"subject"`
	SourceID    *string         `json:"source_id" doc:"The inbound source that it came from."`
	CallbackURL *string         `json:"callback_url"`
	Deliveries  int             `json:"deliveries"`
	CreatedAt   time.Time       `json:"created_at"`
	Data        json.RawMessage `json:"data" doc:"As published. An inbound body that is not JSON is given as a string."`
}
