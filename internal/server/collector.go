package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A collection delays deliveries by a few milliseconds while it runs, which
	// with a thousand requests open is a tenth of a second. So it should be rare.
	collectionInterval = 20 * time.Second
	// maxHeadroom is the most garbage allowed beyond what Go allows by default.
	maxHeadroom = 48 << 20
	// A server that allocates less than idleRate bytes a second is doing little but polling its database.
	// Collections then delay almost nothing, so its heap may grow by only idlePercent between them.
	idleRate    = 512 << 10
	idlePercent = 25
)

// PaceCollector lets a busy server's heap grow further between collections. Its
// live heap is a few megabytes, so Go's default of doubling would collect
// dozens of times a second; and a fixed GOGC would be too generous when the
// server is idle, or holds a backlog. It acts on the whole process, until ctx ends.
func PaceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.FreeOSMemory() // Starting, and above all migrating, leaves megabytes of garbage.
	const interval = 250 * time.Millisecond
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var allocated uint64
	for ticks := time.Tick(interval); ctx.Err() == nil; <-ticks {
		metrics.Read(samples)
		total := samples[0].Value.Uint64()
		live := max(samples[1].Value.Uint64(), 4<<20)
		if allocated > 0 {
			debug.SetGCPercent(gcPercent(uint64(time.Second/interval)*(total-allocated), live))
		}
		allocated = total
	}
}

// gcPercent returns how far a live heap may grow, at a rate of allocation in bytes a second.
func gcPercent(rate, live uint64) int {
	if rate < idleRate {
		return idlePercent
	}
	headroom := min(uint64(collectionInterval/time.Second)*rate, maxHeadroom)
	return int(max(100, 100*headroom/live))
}
