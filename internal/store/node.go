package store

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"
)

const defaultLease = 15 * time.Second

// node is this process's standing among the servers that share the database.
type node struct {
	born  time.Time // the origin of its monotonic times
	lease time.Duration

	membership   atomic.Pointer[membership]
	currentUntil atomic.Int64
	seen         atomic.Int64 // the last revision applied to the cache
	cutOff       atomic.Bool  // the last look failed
	leaving      atomic.Bool

	look, beat signal
}

func (n *node) init(lease time.Duration) {
	n.born, n.lease, n.look, n.beat = time.Now(), lease, newSignal(), newSignal()
}

// membership is a node's id and its share of the lanes. A node that loses its
// lease joins again under a new id, so the id is also the fence that keeps its
// late results from overwriting its successor's.
type membership struct {
	id    int64
	index int64 // among the nodes that take lanes; -1 if this one does not
	size  int64
}

// Node returns this node's id, or 0 before Start.
func (s *Store) Node() int64 {
	if m := s.node.membership.Load(); m != nil {
		return m.id
	}
	return 0
}

// Home reports whether this node is the one that should send a lane's deliveries.
func (s *Store) Home(lane int64) bool {
	m := s.node.membership.Load()
	return !s.node.leaving.Load() && m.index == homeOf(lane, m.size)
}

// homeOf spreads lanes evenly. Keys are times, whose low digits need not be, so
// they are folded by a prime first. homeSQL is the same in SQL.
func homeOf(lane, nodes int64) int64 { return max(lane, -lane) % 1009 % nodes }

const homeSQL = `abs(id % 1009) %`

// Resign tells the other nodes to take over this one's lanes as it lets them go.
func (s *Store) Resign() {
	s.node.leaving.Store(true)
	s.node.beat.raise()
}

func (s *Store) join(ctx context.Context) error {
	var id int64
	err := s.write(ctx, func(t *tx) error {
		if err := t.lock("nodes"); err != nil {
			return err
		}
		if !s.engine.shared() { // the folder's lock proves that earlier servers are gone
			if err := t.exec(`DELETE FROM hookline.nodes`); err != nil {
				return err
			}
		}
		taken, err := column[int64](t.rows(`SELECT slot FROM hookline.nodes`))
		if err != nil {
			return err
		}
		var slot int64
		for slices.Contains(taken, slot) {
			slot++
		}
		if slot >= visitorSlot {
			return errors.New("too many nodes share this database")
		}
		s.keys.setSlot(slot)
		id = t.newKey()
		return t.exec(`INSERT INTO hookline.nodes (id, slot, expires_at, seen)
			VALUES ($1, $2, `+databaseNow+` + $3, (SELECT coalesce(max(revision), 0) FROM hookline.changes))`,
			id, slot, s.node.lease.Microseconds())
	})
	if err != nil {
		return err
	}
	s.engine.identify(id)
	s.node.membership.Store(&membership{id: id, index: -1, size: 1})
	return s.freeOrphans(ctx)
}

// databaseNow is the time that leases are measured by. On SQLite they never end.
const databaseNow = `(/*postgres: (extract(epoch FROM clock_timestamp()) * 1e6)::bigint + */ 0)`

// readNodes updates this node's share and clock, and reports whether its lease holds.
func (s *Store) readNodes(c conn) (leased bool, err error) {
	type row struct {
		id, expiresAt, now int64
		leaving            bool
	}
	before, asked := s.node.membership.Load(), time.Now()
	nodes, err := collect(c.rows(`SELECT id, expires_at, `+databaseNow+`, leaving FROM hookline.nodes ORDER BY id`),
		func(r *row) []any { return []any{&r.id, &r.expiresAt, &r.now, &r.leaving} })
	if err != nil {
		return false, err
	}
	after := membership{id: before.id, index: -1}
	for _, n := range nodes {
		if n.id == before.id {
			leased = n.expiresAt-n.now > Staleness.Microseconds()
			if !n.leaving {
				after.index = after.size
			}
			// A slow answer says little about the time.
			if s.engine.shared() && time.Since(asked) < 50*time.Millisecond {
				s.clock.Follow(time.UnixMicro(n.now))
			}
		}
		if !n.leaving {
			after.size++
		}
	}
	after.size = max(after.size, 1)
	if !leased {
		s.node.beat.raise()
	}
	return s.node.membership.CompareAndSwap(before, &after) && leased, nil
}

// heartbeat renews the lease, acknowledges edits, and clears away dead nodes.
func (s *Store) heartbeat(ctx context.Context) {
	interval := s.node.lease / 8
	inTouchSince, lastChores := time.Now(), time.Now()
	for s.node.beat.wait(ctx, interval) {
		err := s.renew(ctx)
		if err == nil && time.Since(lastChores) >= interval {
			lastChores = time.Now()
			// After an outage every lease has run out. Give the others time to renew.
			if s.engine.shared() && time.Since(inTouchSince) > 2*interval {
				err = s.reap(ctx)
			}
			err = errors.Join(err, s.saveTotals(ctx))
		}
		if err != nil {
			inTouchSince = time.Now()
			s.log.Debug("heartbeat failed", "error", err) // the watch and the writer report outages
			sleep(ctx, pollInterval)
		}
	}
}

func (s *Store) renew(ctx context.Context) error {
	var renewed int
	err := s.writeWithin(ctx, 3*Staleness, func(t *tx) (err error) {
		// On SQLite an unchanged row is not written, so an idle server leaves the disk alone.
		renewed, err = t.change(`UPDATE hookline.nodes SET expires_at = `+databaseNow+` + $2, seen = $3, leaving = $4 WHERE id = $1`,
			s.Node(), s.node.lease.Microseconds(), s.node.seen.Load(), s.node.leaving.Load())
		return err
	})
	if err != nil || renewed > 0 {
		return err
	}
	s.log.Warn("this node's lease ran out and its work was taken over; joining again")
	return s.join(ctx)
}

func (s *Store) reap(ctx context.Context) error {
	c := s.read(ctx)
	dead, err := column[int64](c.rows(`SELECT id FROM hookline.nodes WHERE expires_at < ` + databaseNow))
	if err != nil {
		return err
	}
	for _, id := range dead {
		s.log.Warn("taking over from a node that has gone silent", "node", id)
		if err := s.engine.evict(c, id); err != nil {
			return err
		}
		err := s.write(ctx, func(t *tx) error {
			return t.exec(`DELETE FROM hookline.nodes WHERE id = $1 AND expires_at < `+databaseNow, id)
		})
		if err != nil {
			return err
		}
	}
	return s.freeOrphans(ctx)
}

func (s *Store) leave(ctx context.Context) error {
	err := s.write(ctx, func(t *tx) error { return t.exec(`DELETE FROM hookline.nodes WHERE id = $1`, s.Node()) })
	if err != nil {
		return err
	}
	return errors.Join(s.freeOrphans(ctx), s.saveTotals(ctx))
}

// freeOrphans offers the lanes of nodes that are gone to those that remain.
func (s *Store) freeOrphans(ctx context.Context) error {
	const orphaned = `owner <> 0 AND owner NOT IN (SELECT id FROM hookline.nodes)`
	owners, err := collect(s.read(ctx).rows(`SELECT id, owner FROM hookline.lanes WHERE `+orphaned),
		func(l *laneRow) []any { return []any{&l.id, &l.owner} })
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(owners, 1000) {
		err := s.write(ctx, func(t *tx) error {
			var ids []int64
			for _, was := range batch {
				ids = append(ids, was.id)
			}
			if err := t.lockLanes(ids...); err != nil {
				return err
			}
			ids = ids[:0]
			for _, was := range batch {
				if lane := t.ledger[was.id]; lane != nil && lane.owner == was.owner {
					lane.owner, ids = 0, append(ids, lane.id)
					lane.wake(t.now)
				}
			}
			return t.exec(`UPDATE hookline.deliveries SET status = CASE WHEN attempts = 0 THEN 'pending' ELSE 'retrying' END
				WHERE lane = ANY($1) AND status = 'sending' AND status <> 'delivered' AND due_at <= $2`, ids, t.now)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
