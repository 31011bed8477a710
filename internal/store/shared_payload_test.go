package store_test

import (
	"errors"
	"testing"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/broadcasts"
	"github.com/hookline/hookline/internal/webhook"
)

// Two nodes can each believe that it is the one to spread broadcasts, as when one of them has been frozen.
func TestOfThoseWhoTakeABroadcastsTurnOneSavesIt(t *testing.T) {
	store.OnEngines(t, func(t *testing.T, opts store.Options) {
		n, ctx := store.NewSteppedNode(t, opts), t.Context()
		n.Exec(`INSERT INTO hookline.workspaces (id, public_id, name, profile, endpoint_limit, allowed_networks)
			VALUES (1, 'first', '', '', 0, '[]'), (2, 'second', '', '', 0, '[]')`)
		event := webhook.Event{Type: "terms.changed", Data: []byte("{}")}
		b, err := broadcasts.Create(ctx, n.Store, "operator", &event, nil, "")
		store.NoError(t, err)
		w, err := n.Workspace(ctx, "first")
		store.NoError(t, err)

		const rivals = 4
		results := make(chan error)
		for range rivals {
			turn := broadcasts.Turn{Reached: w.ID, Publications: []*store.Publication{{Workspace: w, Event: new(event)}}}
			go func() {
				_, err := turn.Save(ctx, n.Store, b)
				results <- err
			}()
		}
		for range rivals {
			if err := <-results; err != nil && !errors.Is(err, broadcasts.ErrOvertaken) {
				t.Error(err)
			}
		}
		n.Expect(1, `SELECT count(*) FROM hookline.events`)
		n.Expect(1, `SELECT published FROM hookline.broadcasts`)
	})
}
