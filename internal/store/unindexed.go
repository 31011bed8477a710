package store

import (
	"sync"
	"time"
)

const (
	// deferIndexingFrom is the number of deliveries from which a commit leaves the log's indexes for later.
	deferIndexingFrom = 16
	// maxUnindexed bounds the pause that indexing them makes.
	maxUnindexed = 4000
	// maxUnindexedAge keeps the work from being left for long to whoever reads next.
	maxUnindexedAge = time.Second
)

// unindexed counts the rows that are left for a shard to index later. After a crash it is
// unknown, and the first reader of the log does the indexing. It is safe for concurrent use.
type unindexed struct {
	mu    sync.Mutex
	rows  int
	since time.Time
}

func (u *unindexed) add(rows int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.rows == 0 {
		u.since = time.Now()
	}
	u.rows += rows
}

// takeDue reports whether it is time to index the rows, and if so forgets them.
func (u *unindexed) takeDue() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	due := u.rows >= maxUnindexed || u.rows > 0 && time.Since(u.since) >= maxUnindexedAge
	if due {
		u.rows = 0
	}
	return due
}
