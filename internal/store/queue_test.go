package store

import (
	"slices"
	"testing"

	"github.com/hookline/hookline/internal/webhook"
)

func TestSearchingOnThroughABacklogFindsWhatWasReplayedBehind(t *testing.T) {
	OnEngines(t, func(t *testing.T, opts Options) {
		n := NewSteppedNode(t, opts)
		var published []webhook.DeliveryID
		for range 7 {
			id, err := n.publish()
			NoError(t, err)
			published = append(published, id)
		}
		n.Exec(`UPDATE hookline.deliveries SET status = 'failed' WHERE id = $1`, published[0])

		search := Search{Lane: steppedPublication().Deliveries[0].Lane, Limit: 2}
		for range 10 {
			found, err := n.Due(t.Context(), search)
			NoError(t, err)
			for _, d := range found.Deliveries {
				search.Held = append(search.Held, d.ID)
			}
			if search.After = found.After; found.NextDueAt.IsZero() {
				break
			}
			n.Exec(`UPDATE hookline.deliveries SET status = 'pending' WHERE id = $1`, published[0])
		}
		if want := slices.Concat(published[1:], published[:1]); !slices.Equal(search.Held, want) || search.After != 0 {
			t.Errorf("the searches found %v, want %v, and ended after position %d", search.Held, want, search.After)
		}
	})
}
