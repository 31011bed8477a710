package dispatch

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// Store is the part of [store.Store] that the dispatcher uses. The methods are documented there.
type Store interface {
	Now() time.Time

	// These say which lanes this node owns, and give them up.
	Node() webhook.NodeID
	Home(webhook.WorkspaceID) bool
	AskToRelease()
	Resign()

	// These read settings, nearly always from a cache.
	Paused(context.Context) (bool, error)
	WorkspacePublicID(context.Context, webhook.WorkspaceID) (string, error)
	Workspace(context.Context, string) (*webhook.Workspace, error)
	PresentProfile(name string) *profile.Profile
	ProfileVersion(context.Context, int64) (*profile.Profile, error)
	TransformOf(context.Context, *webhook.Endpoint, *webhook.Delivery) (string, error)

	// These read and write deliveries.
	Due(context.Context, store.Search) (store.Found, error)
	Payload(context.Context, *webhook.Event) error
	Record(result *store.Result, urgent bool)
	DropSome(ctx context.Context, lane webhook.LaneID) (more bool, rest time.Duration, err error)
}
