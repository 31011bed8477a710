package resource

import "time"

// Queued is the response to a retry.
type Queued struct {
	Queued bool `json:"queued" doc:"False unless the delivery was retrying or failed."`
}

// RetryInput asks for the next batch of retrying deliveries to be tried now.
type RetryInput struct {
	Limit  int    `json:"limit,omitempty" minimum:"1" maximum:"10000" doc:"10,000 by default."`
	Cursor string `json:"cursor,omitempty" doc:"The next_cursor of the call before, so that none is tried twice."`
}

// Retried is the response to one call of a retry of many deliveries.
type Retried struct {
	Queued     int     `json:"queued" doc:"How many deliveries this call queued."`
	HasMore    bool    `json:"has_more" doc:"There are more, so call again."`
	NextCursor *string `json:"next_cursor,omitempty" doc:"Set while there are more."`
}

// ReplayInput asks for the next batch of an endpoint's failed and dropped deliveries.
type ReplayInput struct {
	Limit   int       `json:"limit,omitempty" minimum:"1" maximum:"10000" doc:"10,000 by default."`
	Since   time.Time `json:"since,omitzero" doc:"Only deliveries created at or after this."`
	Until   time.Time `json:"until,omitzero" doc:"Only deliveries created before this."`
	Missing bool      `json:"missing,omitempty" doc:"Instead, send the events published in the range that the endpoint wants now and never had. Needs a since within retention."`
}

// Replay is the response to one replay call.
type Replay struct {
	Replayed int     `json:"replayed" doc:"How many deliveries this call queued again."`
	HasMore  bool    `json:"has_more" doc:"There are more, so call again."`
	Skipped  Skipped `json:"skipped" doc:"What is in the range and has not arrived, but was left alone, by reason."`
}

// Skipped counts, by reason, what is in a replay's range and has not arrived, but is left alone.
// Each is counted by only one of a round's calls.
type Skipped struct {
	Retrying         int  `json:"retrying,omitempty" doc:"Still on their schedule. Retry them instead."`
	Cancelled        int  `json:"cancelled,omitempty" doc:"Cancelled. Each can be resent by its id."`
	Erased           int  `json:"erased,omitempty" doc:"Their event has been erased."`
	Dropped          int  `json:"dropped,omitempty" doc:"Only their endpoint's own replay takes these."`
	EndpointDisabled int  `json:"endpoint_disabled,omitempty" doc:"Their endpoint is disabled."`
	EndpointDeleted  int  `json:"endpoint_deleted,omitempty" doc:"Their endpoint has been deleted."`
	EndpointHasNoURL int  `json:"endpoint_has_no_url,omitempty" doc:"Their endpoint is now read by the feed alone."`
	Capped           bool `json:"capped,omitempty" doc:"Counting stopped early, so there may be more."`
}

// ReplayAllInput asks to replay what failed in a time range, in every workspace.
type ReplayAllInput struct {
	Since  time.Time `json:"since" doc:"Failed at or after this."`
	Until  time.Time `json:"until,omitzero" doc:"Failed before this; now by default."`
	Limit  int       `json:"limit,omitempty" minimum:"1" maximum:"10000" doc:"10,000 by default."`
	Cursor string    `json:"cursor,omitempty" doc:"The next_cursor of the call before."`
}

// ReplayAll is the response to one call of a replay across workspaces.
type ReplayAll struct {
	Replay
	NextCursor *string `json:"next_cursor" doc:"The cursor of the next call. Null when there are no more."`
}

// CancelInput selects some of an endpoint's waiting deliveries, by the log's filters, or else all of them.
type CancelInput struct {
	All       bool      `json:"all,omitempty" doc:"Needed if no filter is given."`
	Status    Status    `json:"status,omitempty" enum:"pending,sending,retrying" doc:"Only the deliveries in this state."`
	EventType string    `json:"event_type,omitempty" doc:"Only the deliveries of events of this type, in which * stands for any run of characters."`
	EventID   string    `json:"event_id,omitempty" doc:"Only the deliveries of this event."`
	Subject   string    `json:"subject,omitempty" doc:"Only the deliveries of events with this subject."`
	Since     time.Time `json:"since,omitzero" doc:"Created at or after."`
	Until     time.Time `json:"until,omitzero" doc:"Created before."`
	Limit     int       `json:"limit,omitempty" minimum:"1" maximum:"10000" doc:"10,000 by default."`
}

// Cancellation is the response to one call that cancels many deliveries.
type Cancellation struct {
	Cancelled int  `json:"cancelled" doc:"How many deliveries this call cancelled."`
	HasMore   bool `json:"has_more" doc:"There are more, so call again."`
}

// TestInput chooses what a test of an endpoint sends.
type TestInput struct {
	Type string `json:"type,omitempty" doc:"Send this event type's example, instead of the profile's test event."`
}

// URLTestInput is an unsaved URL or destination to send a test event to.
type URLTestInput struct {
	URL            string            `json:"url,omitempty" doc:"Where to send the test."`
	Destination    *Destination      `json:"destination,omitempty" doc:"In place of a URL."`
	EndpointID     string            `json:"endpoint_id,omitempty" doc:"The endpoint whose stored secrets a **** in the destination stands for."`
	SigningSecret  string            `json:"signing_secret,omitempty" doc:"The secret to sign it with."`
	Headers        map[string]string `json:"headers,omitempty" maxProperties:"32" doc:"Sent with it, as an endpoint's are."`
	Auth           *Auth             `json:"auth,omitempty" doc:"Used as an endpoint's is."`
	Profile        string            `json:"profile,omitempty" doc:"In place of the workspace's. Only the admin key or a provision key may give it."`
	AcceptStatuses []int             `json:"accept_statuses,omitempty" maxItems:"20" doc:"Statuses that count as delivered, beside the profile's."`
	Batch          *EndpointBatch    `json:"batch,omitempty" doc:"Sends the test as a batch of one."`
	Transform      string            `json:"transform,omitempty" doc:"Makes the test's body, as an endpoint's does."`
}

// TestResult is what came of a test event.
type TestResult struct {
	Delivered    bool   `json:"delivered" doc:"The receiver acknowledged the test."`
	StatusCode   *int   `json:"status_code" doc:"Null when no response came."`
	ResponseBody string `json:"response_body" doc:"The start of the response."`
	Message      string `json:"message" doc:"What happened, in words."`
	DeliveryID   string `json:"delivery_id,omitempty" doc:"Set when the test is in the log."`
}

// Pause says whether the whole server holds its deliveries.
type Pause struct {
	Paused bool `json:"paused" doc:"Every delivery on the server waits, and spends no retries."`
}
