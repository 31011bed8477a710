package resource

import (
	"encoding/json"
	"time"
)

// The states of an event type.
const (
	TypeLive    = "live"
	TypePlanned = "planned"
)

// EventType is an entry in the event catalog.
type EventType struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Example     json.RawMessage `json:"example"`
	Schema      json.RawMessage `json:"schema"`
	Status      string          `json:"status" enum:"live,planned"`
	CreatedAt   time.Time       `json:"created_at"`
}

// EventTypeInput creates or replaces an event type.
type EventTypeInput struct {
	Description string          `json:"description,omitempty"`
	Example     json.RawMessage `json:"example,omitempty" doc:"Sample data. {workspace_id} in a string stands for the workspace's id."`
	Schema      json.RawMessage `json:"schema,omitempty" doc:"A JSON Schema that published data must match."`
	Status      string          `json:"status,omitempty" enum:"live,planned" doc:"A planned type can be subscribed to, but not published."`
}
