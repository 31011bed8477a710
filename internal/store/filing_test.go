package store

import (
	"testing"

	"github.com/hookline/hookline/resource"
)

func TestUnfiledRowsAreFoundAfterACrash(t *testing.T) {
	t.Parallel()
	opts := emptyFolder(t)
	n := newSteppedNode(t, opts)
	r := &request{done: make(chan struct{})}
	for range deferFiling {
		r.publications = append(r.publications, steppedPublication())
	}
	noError(t, n.writer.enqueue(r))
	n.step()
	noError(t, r.err)
	n.expect(deferFiling, `SELECT count(*) FROM hookline.deliveries WHERE NOT filed`)

	opts.Visitor = true // knows only what is on disk
	other, err := Open(t.Context(), opts)
	noError(t, err)
	defer other.Close()
	events, err := other.Events(t.Context(), 1, resource.Paging{Limit: 100})
	noError(t, err)
	feed, err := other.Feed(t.Context(), steppedLane, 0, 100)
	noError(t, err)
	if len(events.Data) != deferFiling || len(feed.Deliveries) != deferFiling {
		t.Errorf("found %d events and %d deliveries, want %d of each", len(events.Data), len(feed.Deliveries), deferFiling)
	}
	n.expect(0, `SELECT count(*) FROM hookline.unfiled`)
}

func TestASlowCommitsKeysDoNotGoBack(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		n := newSteppedNode(t, opts)
		noError(t, n.write(t.Context(), func(slow *tx) error {
			opts.Clock.Advance(5 * Staleness)
			if meanwhile, later := n.NewKey(), slow.newKey(); later <= meanwhile {
				t.Errorf("key %d came after %d", later, meanwhile)
			}
			return nil
		}))
	})
}
