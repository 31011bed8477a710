package webhook

import (
	"time"

	"github.com/hookline/hookline/resource"
)

// BroadcastID identifies a broadcast.
type BroadcastID int64

func (id BroadcastID) String() string { return FormatID("brd_", id) }

// These are the states of a broadcast.
const (
	BroadcastSpreading = resource.BroadcastSpreading
	BroadcastDone      = resource.BroadcastDone
	BroadcastCancelled = resource.BroadcastCancelled
)

// Broadcast is the progress of one event that is published in every workspace.
type Broadcast struct {
	ID     BroadcastID
	Type   string
	Status string
	// It is for the workspaces up to Last, of which those up to Reached have had their turn.
	Reached, Last WorkspaceID

	Workspaces, Published, Refused, Deliveries int
	FinishedAt                                 time.Time // zero while it spreads
}

// BroadcastRefusal says why a workspace did not get a broadcast.
type BroadcastRefusal struct {
	Workspace WorkspaceID
	PublicID  string
	Reason    string
}
