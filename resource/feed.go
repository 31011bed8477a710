package resource

import "time"

// CodeFeedRewound is the code of the [Problem] that refuses a position which the feed no longer has.
const CodeFeedRewound = "FEED_REWOUND"

// FeedQuery asks for an endpoint's deliveries past a sequence number.
type FeedQuery struct {
	After   int64  `json:"after,omitempty" minimum:"0" doc:"The last sequence number read; 0 starts from the beginning."`
	AfterID string `json:"after_id,omitempty" doc:"The id of the last delivery read. With it, a rewind of the feed is noticed."`
	Limit   int    `json:"limit,omitempty" minimum:"1" maximum:"100" doc:"100 by default."`
	Wait    int    `json:"wait,omitempty" minimum:"0" maximum:"60" doc:"Seconds to wait while there is nothing new."`
}

// Feed is a run of an endpoint's deliveries, in ascending sequence.
type Feed struct {
	Data        []FeedItem `json:"data" doc:"The deliveries, in ascending sequence."`
	NextAfter   int64      `json:"next_after" doc:"The after of the next call."`
	NextAfterID string     `json:"next_after_id,omitempty" doc:"The after_id of the next call."`
	HasMore     bool       `json:"has_more" doc:"There are more already, so call again at once."`
	Expired     int64      `json:"expired" doc:"How many numbers between after and next_after are no longer kept."`
}

// FeedItem is one delivery in the feed.
type FeedItem struct {
	ID        string    `json:"id" doc:"The delivery's id."`
	Sequence  int64     `json:"sequence" doc:"Its number among the endpoint's deliveries."`
	EventType string    `json:"event_type" doc:"The type of its event."`
	Body      *string   `json:"body" doc:"Null if the delivery is cancelled, or the event is erased, does not fit the profile, has not passed the filter, or fails the transform."`
	HeldBack  bool      `json:"held_back,omitempty" doc:"The endpoint's filter or transform failed on the event. After a replay, read this number again; if the endpoint has no URL, the event comes under a new number."`
	CreatedAt time.Time `json:"created_at" doc:"When it was created."`

	EventID     string            `json:"event_id" doc:"The event that it carries."`
	Subject     string            `json:"subject,omitempty" doc:"The subject of its event, if that has one."`
	PublishedAt time.Time         `json:"published_at" doc:"When its event was published."`
	BodyBase64  string            `json:"body_base64,omitempty" doc:"The exact bytes of a body that is not UTF-8, which only a source can give."`
	ContentType string            `json:"content_type,omitempty" doc:"The body's content type, where it may not be the profile's, as for an event from a source."`
	Headers     map[string]string `json:"headers,omitempty" doc:"For an event from a source, its provider's own headers that describe it."`
}
