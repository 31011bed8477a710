package egress

import (
	"container/list"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// maxConnAge is how long a connection takes new requests, and so how long a
	// busy endpoint can lag behind a DNS change.
	maxConnAge = 4 * time.Minute
	// maxIdleTime is under the time that NATs and load balancers commonly take
	// to forget a connection without telling either end.
	maxIdleTime = 45 * time.Second
)

// route is all that decides whether two requests may share a connection. With
// the policy and the certificate in it, neither passes to another workspace.
type route struct {
	scheme, host string
	policy       policyKey
	certificate  Certificate
}

func routeOf(req *Request) route {
	r := route{scheme: req.URL.Scheme, host: req.URL.Host, policy: req.Policy.key()}
	if req.Auth.Certificate != nil {
		r.certificate = *req.Auth.Certificate
	}
	return r
}

// conn is one HTTP/1 or HTTP/2 connection.
type conn struct {
	*http.ClientConn
	multiplexed      bool
	certificateAsked bool // the server asked for a client certificate

	// The rest belongs to the pool.
	route     route
	expires   time.Time
	users     int
	capacity  int  // how many users it can have at once
	retired   bool // it takes no new user, and closes when the last has left
	offered   bool // it is in pool.ready
	idle      *list.Element
	idleSince time.Time
}

// discard closes cn without waiting, since closing TLS writes to the peer.
func (cn *conn) discard() { go cn.Close() }

// currentCapacity follows the stream limit, which an HTTP/2 server may change.
func (cn *conn) currentCapacity() int {
	if !cn.multiplexed {
		return 1
	}
	for {
		// A stream that starts or ends between the two counts would skew the sum.
		busy, free := cn.InFlight(), cn.Available()
		if cn.InFlight() == busy {
			return busy + free
		}
	}
}

// pool keeps connections for reuse. It stands in for that of [http.Transport],
// which knows neither policies nor a connection's age, and caps idle
// connections per transport only.
//
// No method of a ClientConn is called with mu held, as one can wait on its peer.
type pool struct {
	maxIdle int
	now     func() time.Time

	mu     sync.Mutex
	ready  map[route][]*conn // those with room for a user, the latest offered last
	idle   list.List         // of *conn with no user, the longest idle first
	closed bool
}

func newPool(maxIdle int, now func() time.Time) *pool {
	return &pool{maxIdle: maxIdle, now: now, ready: make(map[route][]*conn)}
}

// acquire returns a connection with room reserved for one request, or nil.
// The caller must release it.
func (p *pool) acquire(r route, now time.Time) *conn {
	for {
		cn := p.take(r)
		if cn == nil || now.Before(cn.expires) && cn.Reserve() == nil {
			return cn
		}
		p.release(cn, false)
	}
}

func (p *pool) take(r route) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	ready := p.ready[r]
	if len(ready) == 0 {
		return nil
	}
	cn := ready[len(ready)-1]
	cn.users++
	p.file(cn)
	return cn
}

// adopt takes in a connection whose lookup began at start, and which the caller
// is using and must release. It has had its first answer: until then the server
// may yet refuse the client certificate, and has not set its stream limit.
func (p *pool) adopt(r route, cn *conn, start time.Time) {
	cn.route, cn.expires = r, start.Add(maxConnAge)
	cn.users, cn.capacity = 1, cn.currentCapacity()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.file(cn)
}

// release ends one use of cn. Unless it is sound, it is not used again.
func (p *pool) release(cn *conn, sound bool) {
	capacity, now := cn.currentCapacity(), p.now()

	p.mu.Lock()
	cn.users--
	cn.capacity, cn.idleSince = capacity, now
	cn.retired = cn.retired || !sound || p.closed
	p.file(cn)
	var surplus *conn
	if cn.retired && cn.users == 0 {
		surplus = cn
	} else if p.idle.Len() > p.maxIdle {
		surplus = p.retireLongestIdle()
	}
	p.mu.Unlock()

	if surplus != nil {
		surplus.discard()
	}
}

// file brings cn's place in ready and in idle into line with its state.
func (p *pool) file(cn *conn) {
	if offer := !cn.retired && cn.users < cn.capacity; offer != cn.offered {
		cn.offered = offer
		if offer {
			p.ready[cn.route] = append(p.ready[cn.route], cn)
		} else {
			p.withdraw(cn)
		}
	}
	switch idle := !cn.retired && cn.users == 0; {
	case idle && cn.idle == nil:
		cn.idle = p.idle.PushBack(cn)
	case !idle && cn.idle != nil:
		p.idle.Remove(cn.idle)
		cn.idle = nil
	}
}

func (p *pool) withdraw(cn *conn) {
	ready := p.ready[cn.route]
	if len(ready) == 1 {
		delete(p.ready, cn.route)
		return
	}
	i := slices.Index(ready, cn)
	p.ready[cn.route] = slices.Delete(ready, i, i+1)
}

func (p *pool) retireLongestIdle() *conn {
	cn := p.idle.Front().Value.(*conn)
	cn.retired = true
	p.file(cn)
	return cn
}

// sweep closes the connections that have been idle for too long.
func (p *pool) sweep() {
	cutoff := p.now().Add(-maxIdleTime)
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.idle.Len() > 0 && p.idle.Front().Value.(*conn).idleSince.Before(cutoff) {
		p.retireLongestIdle().discard()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for p.idle.Len() > 0 {
		p.retireLongestIdle().discard()
	}
}
