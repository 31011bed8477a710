// Package feed is the destination of an endpoint whose receiver reads its feed.
package feed

import "github.com/hookline/hookline/internal/destination"

// Kind is not a [destination.Sender], because a delivery is in the feed as soon as it is stored.
//
// The feed has no settings of its own. The API still lets such an endpoint store
// headers and auth, so it borrows the checks of the kind that they are meant for.
type Kind struct{ destination.Kind }

// Describe has no fields to list.
func (Kind) Describe() destination.Description {
	return destination.Description{Title: "Feed", Summary: "Nothing is sent: your program reads its events when it likes."}
}
