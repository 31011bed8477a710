package server

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
)

// memoryPerRequest is how much of the server's memory buys room for one more open request.
const memoryPerRequest = 256 << 10

// maxHead bounds a request's line and headers. Every connection may hold that much before
// anything can refuse it, so all of theirs together must stay within half of the memory.
const maxHead = 32 << 10

// maxOpenRequests is the most on a machine of any size.
const maxOpenRequests = 1 << 16

// databaseFiles is enough for either database's connections.
const databaseFiles = 48

// An HTTP/2 connection carries many requests, and takes in their bodies before any has been given room.
const (
	maxStreams   = 32
	streamBuffer = 120 << 10
	// memoryPerMultiplexed buys one such connection, so that their buffers together stay under an eighth of the memory.
	memoryPerMultiplexed = 8 * maxStreams * streamBuffer
)

// http2Limits gives a connection room for all of its streams' buffers. With less, one workspace's
// uploads could fill it while they wait for memory, and hold up another's on the same connection.
func http2Limits() *http.HTTP2Config {
	return &http.HTTP2Config{
		MaxConcurrentStreams:          maxStreams,
		MaxReceiveBufferPerStream:     streamBuffer,
		MaxReceiveBufferPerConnection: maxStreams * streamBuffer,
		MaxReadFrameSize:              16 << 10,
		WriteByteTimeout:              time.Minute,
	}
}

// admission bounds connections, and works out how many requests the gate may let in. Of the connections that
// requests cannot fill, a third may lie idle and a third may wait at the gate. The last third is then always
// there for probes, for tenants within their share, and to tell the others to come back later.
type admission struct {
	next http.Handler

	maxRequests, maxConnections, maxIdle, maxWaiting int64

	connections atomic.Int64

	maxMultiplexed int
	mu             sync.Mutex
	multiplexed    map[net.Conn]bool // the connections under TLS that were offered HTTP/2
}

// newAdmission derives its limits from the bytes of memory and the number of file descriptors that it may use.
func newAdmission(memory int64, files int, next http.Handler) *admission {
	a := &admission{next: next, multiplexed: map[net.Conn]bool{}}
	affordable := min(max(memory/memoryPerRequest, 1), maxOpenRequests)
	a.maxConnections = min(4*affordable, int64(max(files-databaseFiles, files/2)))
	a.maxRequests = min(affordable, a.maxConnections/2)
	a.maxIdle = (a.maxConnections - a.maxRequests) / 3
	a.maxWaiting = a.maxIdle
	a.maxMultiplexed = int(min(memory/memoryPerMultiplexed, a.maxIdle/8))
	return a
}

// listener leaves further connections waiting in the system's queue.
func (a *admission) listener(l net.Listener) net.Listener {
	return netutil.LimitListener(l, int(a.maxConnections))
}

// multiplex reports whether a connection may speak HTTP/2. If so, it has one of the places for that until it closes.
func (a *admission) multiplex(conn net.Conn) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.multiplexed) < a.maxMultiplexed {
		a.multiplexed[conn] = true
	}
	return a.multiplexed[conn]
}

func (a *admission) countConnection(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		a.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		a.connections.Add(-1)
		if secured, ok := conn.(*tls.Conn); ok {
			a.mu.Lock()
			defer a.mu.Unlock()
			delete(a.multiplexed, secured.NetConn())
		}
	}
}

func (a *admission) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// HTTP/2's connections are too few to matter, and curl drops a response that follows their GOAWAY.
	if r.ProtoMajor == 1 && a.connections.Load() > a.maxIdle {
		w.Header().Set("Connection", "close")
	}
	a.next.ServeHTTP(w, r)
}
