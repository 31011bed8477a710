package resource

import "time"

// Status is where a delivery stands.
//
//	pending ──► sending ──► delivered
//	             ▲   ├────► failed ───┐
//	             │   ▼                ├─ replay ─► pending
//	            retrying    dropped ──┘
//
// Disabling an endpoint turns every unfinished delivery into dropped. Cancelling one ends it as cancelled.
type Status string

// The states of a delivery.
const (
	Pending   Status = "pending"
	Sending   Status = "sending"
	Retrying  Status = "retrying"
	Delivered Status = "delivered"
	Failed    Status = "failed"
	Dropped   Status = "dropped"
	Cancelled Status = "cancelled"
)

// Finished reports whether nothing more will be sent unless someone asks.
func (s Status) Finished() bool {
	return s == Delivered || s == Failed || s == Dropped || s == Cancelled
}

// Kind says how a delivery came about.
type Kind string

// The kinds of delivery.
const (
	KindEvent    Kind = "event"
	KindCallback Kind = "callback"
	KindTest     Kind = "test"
	KindResend   Kind = "resend"
)

// Delivery is one event on its way to one endpoint or callback URL.
type Delivery struct {
	ID            string     `json:"id" doc:"Its id."`
	WorkspaceID   string     `json:"workspace_id" doc:"The workspace that it belongs to."`
	EndpointID    *string    `json:"endpoint_id" doc:"Null for a callback."`
	CallbackURL   *string    `json:"callback_url" doc:"Where a callback goes. Null for a delivery to an endpoint."`
	EventID       string     `json:"event_id" doc:"The event that it carries."`
	EventType     string     `json:"event_type" doc:"The type of its event."`
	Subject       *string    `json:"subject" doc:"The subject of its event, if that has one."`
	Kind          Kind       `json:"kind" enum:"event,callback,test,resend" doc:"How it came about: a subscription, an event's callback URL, a test or a resend."`
	OriginalID    *string    `json:"original_id" doc:"The delivery that a resend repeats."`
	Profile       string     `json:"profile" doc:"The contract under which it is sent."`
	Sequence      int64      `json:"sequence" doc:"Its number among its endpoint's deliveries. A resend repeats the original's."`
	Status        Status     `json:"status" enum:"pending,sending,retrying,delivered,failed,dropped,cancelled" doc:"Where it stands. Pending, sending and retrying are not finished."`
	Attempts      int        `json:"attempts" doc:"How many attempts have been made."`
	NextAttemptAt *time.Time `json:"next_attempt_at" doc:"When it is tried next. Null if no attempt is scheduled."`
	LastResult    *Result    `json:"last_result,omitempty" doc:"How the last attempt ended, or why the delivery ended without one."`
	CreatedAt     time.Time  `json:"created_at" doc:"When it was created."`
	UpdatedAt     time.Time  `json:"updated_at" doc:"When it last changed."`
}

// Result is how an attempt ended, or why a delivery ended without one.
type Result struct {
	StatusCode *int   `json:"status_code" doc:"Null when no response came."`
	Cause      string `json:"cause" doc:"Empty on success; else status, redirect, timeout, dns, refused, tls, blocked, auth, network, denied, not_found, unroutable, throttled, unavailable, too_large, rejected, payload, filter, transform, erased or given_up."`
	Message    string `json:"message" doc:"What happened, in words."`
	DurationMS int64  `json:"duration_ms" doc:"How long the attempt took, in milliseconds."`
}

// Attempt is one HTTP request for a delivery, and what came back.
type Attempt struct {
	Number    int       `json:"number" doc:"Its place among the delivery's attempts, from 1."`
	StartedAt time.Time `json:"started_at" doc:"When it began."`
	Result
	ResponseBody string `json:"response_body" doc:"The first 4 KiB."`
}

// DeliveryDetail is a delivery with its body and every attempt.
type DeliveryDetail struct {
	Delivery
	Body       *string   `json:"body" doc:"Exactly as sent. Null once the event is erased, if it does not fit the profile, if its transform fails, or while a failed filter holds it back."`
	Withheld   bool      `json:"withheld,omitempty" doc:"There is a body, but the caller may not read payloads. They get no replies either."`
	AttemptLog []Attempt `json:"attempt_log" doc:"Oldest first."`
}

// DeliveryQuery narrows the delivery log.
type DeliveryQuery struct {
	Paging
	EndpointID string    `json:"endpoint_id,omitempty" doc:"Only the deliveries to this endpoint."`
	Status     Status    `json:"status,omitempty" enum:"pending,sending,retrying,delivered,failed,dropped,cancelled" doc:"Only the deliveries in this state."`
	EventType  string    `json:"event_type,omitempty" doc:"Only the deliveries of events of this type, in which * stands for any run of characters."`
	EventID    string    `json:"event_id,omitempty" doc:"Only the deliveries of this event."`
	Subject    string    `json:"subject,omitempty" doc:"Only the deliveries of events with this subject."`
	Since      time.Time `json:"since,omitzero" doc:"Created at or after."`
	Until      time.Time `json:"until,omitzero" doc:"Created before."`
}

// DeliverySearch narrows the delivery log of every workspace.
type DeliverySearch struct {
	DeliveryQuery
	Workspace string `json:"workspace,omitempty" doc:"Needed with endpoint_id."`
	ID        string `json:"id,omitempty" doc:"A delivery's id."`
}
