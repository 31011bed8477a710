// Package erasure erases all that a workspace holds about one subject.
package erasure

import (
	"context"
	"math"
	"net/url"
	"slices"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// stepRows is few, since a step writes each row twice while it holds lanes that a commit may be waiting for.
	stepRows = store.SweepSize / 4
	// stepBytes bounds the payloads erased in one step, since SQLite overwrites them.
	stepBytes = 4 << 20
)

// Subject is the erasure of one subject. It works in small steps that take turns with the workspace's other
// large changes. A step erases whole events, so an erasure that is cut short can simply be run again.
type Subject struct {
	Store     *store.Store
	History   *history.Reader
	Workspace *webhook.Workspace
	Actor     string
	Subject   string

	erased int
}

// Erase returns how many events it has erased. It leaves those that are published after it has begun.
func (s *Subject) Erase(ctx context.Context) (erased int, _ error) {
	// The outbox comes first, so that a row which is relayed meanwhile is found as an event.
	err := s.emptyOutbox(ctx)
	if err == nil {
		err = s.eraseEvents(ctx)
	}
	return s.erased, err
}

func (s *Subject) emptyOutbox(ctx context.Context) error {
	rows, err := sqldb.Column[int64](s.Store.DB().Read(ctx).Query(`SELECT id FROM hookline.outbox
		WHERE workspace_id = $1 AND subject = $2 ORDER BY id`, s.Workspace.PublicID, s.Subject))
	for ids := range slices.Chunk(rows, store.SweepSize) {
		if err == nil {
			err = s.step(ctx, func(e *store.Edit) int { return e.DiscardOutboxRows(ids) })
		}
	}
	return err
}

func (s *Subject) eraseEvents(ctx context.Context) error {
	for before := webhook.EventID(math.MaxInt64); ; {
		events, err := s.History.EventsAbout(ctx, s.Workspace.ID, s.Subject, before)
		if err != nil || len(events) == 0 {
			return err
		}
		before = events[len(events)-1].ID
		for len(events) > 0 {
			var ids []webhook.EventID
			for rows, size := 0, 0; len(events) > 0 && rows < stepRows && size < stepBytes; events = events[1:] {
				ids = append(ids, events[0].ID)
				rows += max(events[0].Deliveries, 1)
				size += events[0].Bytes
			}
			if err := s.step(ctx, func(e *store.Edit) int { return s.erase(e, ids) }); err != nil {
				return err
			}
		}
	}
}

// step runs one transaction. The first to erase anything is audited, without the subject.
func (s *Subject) step(ctx context.Context, erase func(*store.Edit) int) error {
	var count int
	err := s.Store.EditInTurn(ctx, s.Workspace.ID, s.Actor, func(e *store.Edit) error {
		if count = erase(e); count > 0 && s.erased == 0 {
			e.Audit("subject.erased", s.Workspace.PublicID)
		}
		return nil
	})
	if err == nil {
		s.erased += count
	}
	return err
}

func (s *Subject) erase(e *store.Edit, ids []webhook.EventID) (count int) {
	e.EraseEvents(ids...)
	for _, id := range ids { // After a restore, these entries are what has the payloads erased again.
		e.Audit("event.erased", id.String())
	}
	e.Exec(`UPDATE hookline.deliveries SET subject = '' WHERE event = ANY($1)`, ids)
	shortenCallbackURLs(e, ids)
	removeLabels(e, ids)
	// An error that quotes the subject may have outlived the event that it came from.
	for _, expression := range []string{"filter", "transform"} {
		column := expression + "_error"
		e.Exec(`UPDATE hookline.lanes SET `+column+` = $3 WHERE replace(`+column+`, $2, '') <> `+column+`
			AND id IN (SELECT lane FROM hookline.deliveries WHERE event = ANY($1))`, ids, s.Subject, store.ErasedError(expression))
	}
	return e.Exec(`UPDATE hookline.events SET subject = '' WHERE id = ANY($1) AND subject <> ''`, ids)
}

// removeLabels is needed because a uid, a tag or a channel often names the subject.
func removeLabels(e *store.Edit, ids []webhook.EventID) {
	labelled, err := sqldb.Map[webhook.EventID](e.Query(`SELECT id, labels FROM hookline.events WHERE id = ANY($1) AND labels <> ''`, ids),
		func(l *webhook.Labels) []any { return []any{store.ScanLabels(l)} })
	e.Keep(err)
	for id, labels := range labelled {
		e.UnindexLabels(e.Workspace.ID, id, labels)
	}
	e.Exec(`UPDATE hookline.events SET labels = '' WHERE id = ANY($1) AND labels <> ''`, ids)
}

// shortenCallbackURLs keeps only the scheme and host, since a path or a query often names the subject.
func shortenCallbackURLs(e *store.Edit, ids []webhook.EventID) {
	addresses, err := sqldb.Map[webhook.EventID](e.Query(`SELECT id, callback_url FROM hookline.events
		WHERE id = ANY($1) AND callback_url <> ''`, ids), sqldb.Whole[string])
	e.Keep(err)
	for id, address := range addresses {
		shortened := webhook.Mask
		if u, err := url.Parse(address); err == nil {
			shortened = u.Scheme + "://" + u.Host + "/" + webhook.Mask
		}
		e.Exec(`UPDATE hookline.events SET callback_url = $2 WHERE id = $1`, id, shortened)
	}
}
