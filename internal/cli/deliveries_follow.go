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
	// watchedEndings is how many failed deliveries, and how many dropped ones,
	// are watched for a retry or a replay. A log may hold millions.
	watchedEndings = 1000
)

// follower prints what changes in the log. The log is listed by time of
// creation, so each round reads its newest part, and of the older part what can
// still change. Then it looks up the deliveries that have left those lists.
type follower struct {
	log      deliveryLog
	query    resource.DeliveryQuery
	output   output
	terminal Terminal

	newest time.Time // by the server's clock
	seen   map[string]resource.Delivery
	// watchedSince is where the watch on failed and on dropped deliveries begins.
	// It only moves forward, or an old one would come into view and pass for news.
	watchedSince map[resource.Status]time.Time
}

func (f *follower) follow(ctx context.Context, history uint) error {
	f.watchedSince = map[resource.Status]time.Time{}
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
		past, f.seen[d.ID] = append(past, d), d
	}
	return f.print(past)
}

// round returns the deliveries that are new or have changed. If it fails, the next one returns them.
func (f *follower) round(ctx context.Context) (changed []resource.Delivery, err error) {
	found, err := f.read(ctx)
	if err != nil {
		return nil, err
	}
	for id, now := range found {
		last := f.seen[id]
		if (now.Status != last.Status || now.Attempts != last.Attempts) && (f.query.Status == "" || now.Status == f.query.Status) {
			changed = append(changed, now)
		}
		f.newest = later(f.newest, now.CreatedAt)
	}
	f.seen = found
	return changed, nil
}

func (f *follower) read(ctx context.Context) (map[string]resource.Delivery, error) {
	found := map[string]resource.Delivery{}
	if err := f.readLists(ctx, found); err != nil {
		return nil, err
	}
	for id, last := range f.seen {
		if _, listed := found[id]; listed || !f.watches(last) {
			continue
		}
		if detail, err := f.log.server.Delivery(ctx, last.WorkspaceID, id); err == nil {
			found[id] = detail.Delivery
		} else if !client.IsNotFound(err) {
			return nil, err
		}
	}
	return found, nil
}

func (f *follower) watches(d resource.Delivery) bool {
	return d.Status != resource.Delivered && !d.CreatedAt.Before(f.watchedSince[d.Status])
}

func (f *follower) readLists(ctx context.Context, found map[string]resource.Delivery) error {
	add := func(query resource.DeliveryQuery, limit uint) (count uint, oldest time.Time, err error) {
		for d, err := range f.log.list(ctx, query, limit) {
			if err != nil {
				return count, oldest, err
			}
			found[d.ID], count, oldest = d, count+1, d.CreatedAt
		}
		return count, oldest, nil
	}
	edge := f.newest.Add(-lateCommit)
	recent, older := f.query, f.query
	recent.Status = "" // one that is wanted when it fails must be known before
	recent.Since, older.Until = later(f.query.Since, edge), edge
	if _, _, err := add(recent, 0); err != nil || !edge.After(f.query.Since) {
		return err
	}
	for _, older.Status = range []resource.Status{resource.Pending, resource.Sending, resource.Retrying} {
		if _, _, err := add(older, 0); err != nil {
			return err
		}
	}
	for _, older.Status = range []resource.Status{resource.Failed, resource.Dropped} {
		older.Since = later(f.query.Since, f.watchedSince[older.Status])
		count, oldest, err := add(older, watchedEndings)
		if err != nil {
			return err
		}
		if count == watchedEndings { // the list may have been cut within that millisecond
			f.watchedSince[older.Status] = oldest.Add(time.Millisecond)
		}
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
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
