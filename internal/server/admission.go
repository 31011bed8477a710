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

// admission bounds open requests and connections, and with them their memory.
// Of the connections, a third may carry requests and a third lie idle. The last
// third is then always there to tell callers to come back later.
type admission struct {
	next, refuse http.Handler
	log          *slog.Logger
	limit        int64 // of requests

	requests, connections atomic.Int64
	warnings              rate.Sometimes
}

func newAdmission(memory int64, next, refuse http.Handler, log *slog.Logger) *admission {
	return &admission{next: next, refuse: refuse, log: log, limit: min(max(memory/memoryPerRequest, 1), 1<<20),
		warnings: rate.Sometimes{Interval: time.Minute}}
}

// listener leaves further connections waiting in the system's queue.
func (a *admission) listener(l net.Listener) net.Listener {
	return netutil.LimitListener(l, int(3*a.limit))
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
	if a.connections.Load() > a.limit {
		w.Header().Set("Connection", "close")
	}
	if isProbe(r) {
		a.next.ServeHTTP(w, r)
		return
	}
	if a.requests.Add(1) > a.limit {
		a.requests.Add(-1)
		a.warnings.Do(func() { a.log.Warn("refusing requests: as many are open as memory allows", "limit", a.limit) })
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
