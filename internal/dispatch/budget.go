package dispatch

import "sync/atomic"

const (
	maxQueuedBytes = 32 << 20
	maxOpenBytes   = 64 << 20
)

// MaxOpenRequests is how many requests may be open at once. As many connections
// again may lie idle, which leaves a third of the process's files for the API
// and the database.
func MaxOpenRequests() int { return min(fileLimit()/3, 6000) }

// budget is the connections and memory that all lanes share.
type budget struct {
	maxOpen     int64
	open        atomic.Int64
	openBytes   atomic.Int64
	queuedBytes atomic.Int64
}

// acquire reserves room for one request. Receivers that hang can take only a
// part of it, so there is always some for one that answers; and a lane's first
// request has a larger share than the rest, so that no lane is shut out.
func (b *budget) acquire(s standing, first bool, size int) bool {
	percent := [...]int64{untried: 25, proven: 90, failing: 25}[s]
	if first {
		percent = [...]int64{untried: 95, proven: 100, failing: 60}[s]
	}
	open, bytes := b.open.Add(1), b.openBytes.Add(int64(size))
	if open*100 > b.maxOpen*percent || !first && bytes*100 > maxOpenBytes*percent {
		b.release(size)
		return false
	}
	return true
}

func (b *budget) release(size int) {
	b.open.Add(-1)
	b.openBytes.Add(-int64(size))
}
