package store

import (
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// fromPosition selects lane $1's unfinished deliveries in order, from position $2, and $3 of them at most.
var fromPosition = `SELECT * FROM (` + fromPositionWith("pending") + ` UNION ALL ` + fromPositionWith("sending") +
	` UNION ALL ` + fromPositionWith("retrying") + `) lined ORDER BY position LIMIT $3`

func fromPositionWith(status string) string {
	return `SELECT * FROM (SELECT ` + candidateColumns + `subject FROM hookline.deliveries d
		/*sqlite: INDEXED BY deliveries_queue */
		WHERE lane = $1 AND status = '` + status + `' AND ` + Undelivered + ` AND kind = 'event' AND position >= $2
		ORDER BY position LIMIT $3) part`
}

// followers adds the deliveries that can go in one batch with those that are queued or just found: the due ones
// that come directly behind them in line. It reads a stretch of the lane without gaps, so none is passed over.
func (f *finder) followers() error {
	leaders := slices.Concat(f.Queued, f.due)
	room := min(f.Batch-len(leaders), f.Limit)
	if len(leaders) == 0 || room <= 0 {
		return nil
	}
	var from int64
	err := f.Query(`SELECT coalesce(min(position + 0), 0) FROM hookline.deliveries WHERE id = ANY($1)`, leaders).Scan(&from)
	if err != nil {
		return err
	}
	type inLine struct {
		candidate
		subject string
	}
	stretch, err := sqldb.Collect(f.Query(fromPosition, f.Lane, from, len(f.Held)+len(f.due)+room),
		func(d *inLine) []any { return []any{&d.id, &d.position, &d.dueAt, &d.subject} })
	leading := idSet(leaders)
	held := idSet(f.Held)
	open := map[string]bool{} // by line: whether all of it so far is in the batch
	for _, d := range stretch {
		line := ""
		if f.Ordering == webhook.OrderSubject {
			if line = d.subject; line == "" {
				continue
			}
		}
		switch isOpen, met := open[line]; {
		case leading[d.id]:
			open[line] = isOpen || !met
		case !isOpen, held[d.id], d.dueAt.After(f.now):
			open[line] = false
		case room == 0:
			f.againBy(f.now)
			return err
		default:
			f.due = append(f.due, d.id)
			room--
		}
	}
	return err
}

func idSet(ids []webhook.DeliveryID) map[webhook.DeliveryID]bool {
	set := make(map[webhook.DeliveryID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
