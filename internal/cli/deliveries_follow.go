package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/resource"
)

const (
	followInterval = time.Second
	// lateCommit is how far behind the newest delivery another may yet turn up.
	// Each is dated as its transaction begins, and none may last this long.
	lateCommit = 15 * time.Second
)

// follower prints what changes in the log. The log is listed by time of
// creation, so each round reads its newest part, and then looks up the older
// deliveries that are unfinished or were so a round ago.
type follower struct {
	log      deliveryLog
	query    resource.DeliveryQuery
	output   output
	terminal Terminal

	newest time.Time // by the server's clock
	seen   map[string]sighting
}

type sighting struct {
	workspace string
	status    resource.Status
	attempts  int
}

func sight(d resource.Delivery) sighting { return sighting{d.WorkspaceID, d.Status, d.Attempts} }

func (f *follower) follow(ctx context.Context, history uint) error {
	err := f.begin(ctx, history)
	for pause := followInterval; err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		began := time.Now()
		var changed []resource.Delivery
		if changed, err = f.round(ctx); err == nil {
			// A large backlog is read less often, so that watching does not add to the trouble.
			pause, err = max(followInterval, 3*time.Since(began)), f.print(changed)
		} else if code, _ := classify(err); code == exitUnavailable && ctx.Err() == nil {
			fmt.Fprintln(f.terminal.Err, "hookline: still following, after:", printable(err.Error()))
			err = nil
		}
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // an interrupt is how following ends
	}
	return err
}

// begin takes stock before it prints the history, so that nothing falls between that and the first round.
func (f *follower) begin(ctx context.Context, history uint) error {
	query := f.query
	query.Status = ""
	for d, err := range f.log.list(ctx, query, 1) {
		if err != nil {
			return err
		}
		f.newest = d.CreatedAt
	}
	if _, err := f.round(ctx); err != nil {
		return err
	}
	var past []resource.Delivery
	for d, err := range f.log.list(ctx, f.query, history) {
		if err != nil {
			return err
		}
		past, f.seen[d.ID] = append(past, d), sight(d)
	}
	return f.print(past)
}

// round returns the deliveries that are new or have changed. If it fails, it has noted nothing.
func (f *follower) round(ctx context.Context) (changed []resource.Delivery, err error) {
	found, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	seen := make(map[string]sighting, len(found))
	for id, d := range found {
		if seen[id] = sight(d); seen[id] != f.seen[id] && (f.query.Status == "" || d.Status == f.query.Status) {
			changed = append(changed, d)
		}
		if d.CreatedAt.After(f.newest) {
			f.newest = d.CreatedAt
		}
	}
	f.seen = seen
	return changed, nil
}

func (f *follower) read(ctx context.Context) (map[string]resource.Delivery, error) {
	recent := f.query
	recent.Status = "" // one that is wanted when it fails must be known before
	queries := []resource.DeliveryQuery{recent}
	if edge := f.newest.Add(-lateCommit); edge.After(recent.Since) {
		queries[0].Since = edge
		for _, status := range []resource.Status{resource.Pending, resource.Sending, resource.Retrying} {
			older := f.query
			older.Status, older.Until = status, edge
			queries = append(queries, older)
		}
	}
	found := map[string]resource.Delivery{}
	for _, query := range queries {
		for d, err := range f.log.list(ctx, query, 0) {
			if err != nil {
				return nil, err
			}
			found[d.ID] = d
		}
	}
	for id, last := range f.seen {
		if _, listed := found[id]; listed || last.status.Finished() {
			continue
		}
		if detail, err := f.log.server.Delivery(ctx, last.workspace, id); err == nil {
			found[id] = detail.Delivery
		} else if !client.IsNotFound(err) {
			return nil, err
		}
	}
	return found, nil
}

// print puts the oldest first. Its columns have a least width, so that most rounds line up with the last.
func (f *follower) print(deliveries []resource.Delivery) error {
	slices.SortFunc(deliveries, func(a, b resource.Delivery) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	table := tabwriter.NewWriter(f.terminal.Out, len("delivered  "), 0, 2, ' ', 0)
	for _, d := range deliveries {
		if !f.output.JSON {
			printRow(table, deliveryRow(d))
		} else if err := printJSON(f.terminal.Out, d); err != nil {
			return err
		}
	}
	return table.Flush()
}
