package resource

import "time"

// RefusedEvent was published with the SQL function or through an intake, and failed validation.
type RefusedEvent struct {
	ID             string    `json:"id" doc:"Its number, which is the one that the SQL function returned if it came that way."`
	Workspace      string    `json:"workspace" doc:"The workspace that it named."`
	Type           string    `json:"type" doc:"The type that it was given."`
	Subject        *string   `json:"subject" doc:"The subject that it was given, if any."`
	IdempotencyKey *string   `json:"idempotency_key" doc:"The idempotency key that it was given, if any."`
	CallbackURL    *string   `json:"callback_url" doc:"With its password masked."`
	Data           string    `json:"data" doc:"The first 4 KiB of the data, as text: it may not be JSON. For a message that cannot be read as an event, it is the message."`
	Size           int       `json:"size" doc:"The length of the whole data, in bytes."`
	Code           string    `json:"code" doc:"The code with which the API would have refused it."`
	Cause          string    `json:"cause" doc:"Why it was refused, in words."`
	CreatedAt      time.Time `json:"created_at" doc:"When it was published."`
	RefusedAt      time.Time `json:"refused_at" doc:"When it was refused."`
	Intake         *string   `json:"intake" doc:"The intake that it came through. Null for the SQL function."`
}

// OutboxBacklog is what has been published with the SQL function or set aside by an intake, and is not stored as events yet.
type OutboxBacklog struct {
	Waiting  int64      `json:"waiting" doc:"Rows that wait."`
	Capped   bool       `json:"capped" doc:"Counting stopped at a limit, and there may be more."`
	OldestAt *time.Time `json:"oldest_at" doc:"When the oldest of them was published."`
}
