package server

import (
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/time/rate"
)

// memoryPerRequest is how much of the server's memory buys room for one more
// open request. The request, its small body and three connections take about half.
const memoryPerRequest = 256 << 10

// databaseFiles is enough for either database's connections.
const databaseFiles = 48

// admission bounds open requests and connections, and with them their memory.
// Of the connections, a third may carry requests and a third lie idle. The last
// third is then always there to tell callers to come back later.
type admission struct {
	next, refuse http.Handler
	log          *slog.Logger

	maxRequests, maxConnections int64

	requests, connections atomic.Int64
	warnings              rate.Sometimes
}

// newAdmission keeps within so many bytes of memory, and so many files.
func newAdmission(memory int64, files int, next, refuse http.Handler, log *slog.Logger) *admission {
	a := &admission{next: next, refuse: refuse, log: log, warnings: rate.Sometimes{Interval: time.Minute}}
	a.maxRequests = min(max(memory/memoryPerRequest, 1), 1<<20)
	a.maxConnections = min(3*a.maxRequests, int64(max(files-databaseFiles, files/2)))
	return a
}

// listener leaves further connections waiting in the system's queue.
func (a *admission) listener(l net.Listener) net.Listener {
	return netutil.LimitListener(l, int(a.maxConnections))
}

func (a *admission) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		a.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		a.connections.Add(-1)
	}
}

func (a *admission) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if a.connections.Load() > a.maxConnections/3 {
		w.Header().Set("Connection", "close")
	}
	if isProbe(r) {
		a.next.ServeHTTP(w, r)
		return
	}
	if a.requests.Add(1) > a.maxRequests {
		a.requests.Add(-1)
		a.warnings.Do(func() { a.log.Warn("refusing requests: as many are open as memory allows", "limit", a.maxRequests) })
		a.refuse.ServeHTTP(w, r)
		return
	}
	defer a.requests.Add(-1)
	a.next.ServeHTTP(w, r)
}

// isProbe spares what watches the server, which would otherwise restart it for being busy.
func isProbe(r *http.Request) bool {
	return r.ContentLength == 0 && (r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || r.URL.Path == "/metrics")
}
