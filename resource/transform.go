package resource

// TransformPreviewInput is a transform to try on a workspace's last 50 events, or on chosen ones.
type TransformPreviewInput struct {
	Transform  string   `json:"transform" doc:"A CEL expression over event_type, subject, data and headers."`
	EventTypes []string `json:"event_types,omitzero" maxItems:"500" doc:"Try it only on these types."`
	Filter     string   `json:"filter,omitempty" doc:"Try it only on the events that pass this filter."`
	EventID    string   `json:"event_id,omitempty" doc:"Try it on this one event instead, however old. event_types and filter then have no effect."`
	FailedOn   string   `json:"failed_on,omitempty" doc:"An endpoint's id. Try it instead on the last 50 events whose deliveries there stand failed with the cause transform. event_types and filter then have no effect."`
}

// TransformPreview shows what a transform would have made.
type TransformPreview struct {
	Data     []TransformOutput `json:"data" doc:"The transform's result for each event, newest first."`
	Warnings []FilterWarning   `json:"warnings" doc:"The fields that the transform names and none of these events has, and the headers that no source stores."`
}

// TransformOutput is a transform's result for one event.
type TransformOutput struct {
	EventID   string  `json:"event_id" doc:"The event's id."`
	EventType string  `json:"event_type" doc:"The event's type."`
	Subject   string  `json:"subject,omitempty" doc:"The event's subject, if it has one."`
	Body      *string `json:"body" doc:"The first 16 KiB of the body. Null if the transform failed."`
	Size      int     `json:"size" doc:"The size of the whole body, in bytes."`
	Error     string  `json:"error,omitempty" doc:"Why the transform failed on the event. Its delivery would fail, unsent."`
}
