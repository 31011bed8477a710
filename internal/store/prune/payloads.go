package prune

import (
	"context"
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

const forgetExpiries = `DELETE FROM hookline.payload_expiries WHERE event = ANY($1)`

// expirePayloads erases the payloads whose own lifetime is over. Most have been delivered everywhere, so that no
// lane needs to know, and those of many workspaces go in one step.
func (p *Pruner) expirePayloads(ctx context.Context) (bool, error) {
	rows, err := p.eventsOf(ctx, selection{"payload_expiries", `erase_at <= $1`, "erase_at", p.store.Now()})
	if err != nil {
		return false, err
	}
	var undelivered []int64
	more, err := p.remove(ctx, rows, func(t *store.Tx, ids, _ []int64) {
		lockEvents(t, ids)
		wanted := sqldb.ColumnInTx[int64](t.Query(`SELECT event FROM hookline.deliveries /*sqlite: INDEXED BY deliveries_by_event */
			WHERE event = ANY($1) AND status || '' <> 'delivered'
			UNION SELECT event FROM hookline.scheduled_events WHERE event = ANY($1) AND coalesce(waiting, FALSE)`, ids))
		undelivered = append(undelivered, wanted...)
		ids = slices.DeleteFunc(ids, func(id int64) bool { return slices.Contains(wanted, id) })
		t.ErasePayloads(webhook.Map(ids, func(id int64) webhook.EventID { return webhook.EventID(id) }))
		t.Exec(forgetExpiries, ids)
	})
	if err != nil {
		return false, err
	}
	return more, p.expireUndelivered(ctx, undelivered)
}

// expireUndelivered also stops the events' deliveries, which takes an edit of each workspace.
func (p *Pruner) expireUndelivered(ctx context.Context, events []int64) error {
	if len(events) == 0 {
		return nil
	}
	owners, err := sqldb.Map[webhook.EventID](p.store.DB().Read(ctx).Query(`SELECT event, workspace
		FROM hookline.payload_expiries WHERE event = ANY($1)`, events), sqldb.Whole[webhook.WorkspaceID])
	if err != nil {
		return err
	}
	byWorkspace := map[webhook.WorkspaceID][]webhook.EventID{}
	for event, workspace := range owners {
		byWorkspace[workspace] = append(byWorkspace[workspace], event)
	}
	for workspace, all := range byWorkspace {
		for ids := range slices.Chunk(all, store.SweepSize/4) {
			err := p.store.EditInTurn(ctx, workspace, "system", func(e *store.Edit) error {
				e.EraseEvents(ids...)
				e.Exec(forgetExpiries, ids)
				return nil
			})
			if err != nil && !webhook.IsNotFound(err) { // A deleted workspace's rows are purged.
				return err
			}
		}
	}
	return nil
}
