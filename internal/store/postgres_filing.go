package store

import (
	"context"
	"time"
)

// fileUnanswered files the few deliveries from before a key that have had no
// result yet. Each statement commits by itself and waits for no lock, so filing
// joins no deadlock, and a node that freezes in it holds up nobody.
func (s *Store) fileUnanswered(ctx context.Context, before int64) error {
	c := s.readIndexed(ctx)
	notes, spans, err := c.unfiledNotes(before)
	if err != nil {
		return err
	}
	for _, span := range spans {
		ids, err := column[int64](c.rows(`SELECT id FROM hookline.deliveries WHERE id BETWEEN $1 AND $2 AND NOT filed`, span.first, span.last))
		if err != nil {
			return err
		}
		if err := c.fileDeliveries(ids); err != nil {
			return err
		}
	}
	err = c.exec(`DELETE FROM hookline.unfiled WHERE id = ANY(ARRAY(SELECT id FROM hookline.unfiled WHERE id = ANY($1) FOR UPDATE SKIP LOCKED))`, notes)
	if c.engine.conflicted(err) { // another node was as quick
		return nil
	}
	return err
}

// fileDeliveries comes back for those that an open transaction holds.
func (c conn) fileDeliveries(ids []int64) error {
	const left = `SELECT id FROM hookline.deliveries WHERE id = ANY($1) AND NOT filed`
	waiting, cancel := c.bounded()
	defer cancel()
	for pause := time.Millisecond; len(ids) > 0; pause = min(2*pause, pollInterval) {
		// There is a conflict only if the database's default isolation is stricter than READ COMMITTED.
		filed, err := c.change(`UPDATE hookline.deliveries SET filed = TRUE WHERE id = ANY(ARRAY(`+left+` FOR UPDATE SKIP LOCKED))`, ids)
		if filed == len(ids) || err != nil && !c.engine.conflicted(err) {
			return err
		}
		if !sleep(waiting, pause) {
			return unavailable(waiting.Err())
		}
		if ids, err = column[int64](c.rows(left, ids)); err != nil {
			return err
		}
	}
	return nil
}
