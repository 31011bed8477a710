package resource

import (
	"encoding/json"
	"time"
)

// The states of a broadcast.
const (
	BroadcastSpreading = "spreading"
	BroadcastDone      = "done"
	BroadcastCancelled = "cancelled"
)

// BroadcastInput is an event to publish in every workspace.
type BroadcastInput struct {
	Type     string          `json:"type" doc:"What happened, such as terms.changed."`
	Data     json.RawMessage `json:"data" doc:"Any JSON value. Receivers get it byte for byte."`
	Subject  string          `json:"subject,omitempty" doc:"The id of the thing concerned."`
	Tags     []string        `json:"tags,omitempty" doc:"Up to 10 words to search for it by."`
	Channels []string        `json:"channels,omitempty" doc:"Up to 10. An endpoint that has channels gets it only if they share one."`
}

// Broadcast is the progress of an event that is published in every workspace.
type Broadcast struct {
	ID         string     `json:"id" doc:"Its id. In each workspace, its event has an id of its own."`
	Type       string     `json:"type" doc:"The event's type."`
	Status     string     `json:"status" enum:"spreading,done,cancelled" doc:"It is done once every workspace has had its turn. Deliveries may still wait."`
	Workspaces int        `json:"workspaces" doc:"How many workspaces there were for it when it was accepted."`
	Published  int        `json:"published" doc:"How many workspaces have got the event."`
	Refused    int        `json:"refused" doc:"How many workspaces could not take it."`
	Deliveries int        `json:"deliveries" doc:"How many deliveries it has made."`
	CreatedAt  time.Time  `json:"created_at" doc:"When it was accepted."`
	FinishedAt *time.Time `json:"finished_at" doc:"When it was done or cancelled."`
}

// BroadcastRefusal is a workspace that could not take a broadcast.
type BroadcastRefusal struct {
	Workspace string `json:"workspace" doc:"The workspace's id."`
	Reason    string `json:"reason" doc:"Why it could not."`
}
