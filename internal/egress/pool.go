package egress

import (
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/resource"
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
	policy       PolicyKey
	certificate  resource.Certificate
}

func routeOf(req *Request) route {
	r := route{scheme: req.URL.Scheme, host: req.URL.Host, policy: req.Policy.Key()}
	if req.Auth.Certificate != nil {
		r.certificate = *req.Auth.Certificate
	}
	return r
}

// routeID stands for a route where that is remembered for long, and so should neither keep a private key nor grow.
type routeID [sha256.Size]byte

func (r route) id() routeID { return sha256.Sum256(fmt.Appendf(nil, "%#v", r)) }

// protocol is HTTP/1 or HTTP/2, spoken on one socket.
type protocol interface {
	// capacity is how many requests it can carry at once.
	capacity() int
	// reserve reports whether it is fit for the exchange that is to follow.
	reserve() bool
	// exchange writes a request and reads the head of its response. On an error,
	// responded says whether any of the response had come.
	exchange(context.Context, *http.Request) (resp *http.Response, responded bool, err error)
	Close() error
}

// conn is one connection, with what the pool knows of it.
type conn struct {
	protocol
	socket           *watchedSocket // what lies under its TLS, if it has any
	direct           net.Conn       // its TCP connection, unless that ends at a proxy
	multiplexed      bool
	certificateAsked atomic.Bool // the server asked for a client certificate

	// The remaining fields belong to the pool.
	route     route
	expires   time.Time
	users     int
	maxUsers  int
	retired   bool // it takes no new user, and closes when the last has left
	offered   bool // it is in pool.ready
	idle      *list.Element
	idleSince time.Time
	tenant    share.Tenant  // that of its last request
	counted   *list.Element // its place in pool.idleOf, while it holds memory
}

// discard closes cn without waiting, since closing TLS writes to the peer.
func (cn *conn) discard() { go cn.Close() }

// pool keeps connections for reuse. It stands in for that of [http.Transport],
// which knows neither policies nor a connection's age, and caps idle
// connections per transport only.
//
// No method of a protocol is called with mu held, as one can wait on its peer.
type pool struct {
	maxIdle int
	memory  *share.Pool // nil for no limit
	now     func() time.Time

	mu     sync.Mutex
	ready  map[route][]*conn           // those with room for a user, the latest offered last
	idle   list.List                   // of *conn with no user, the longest idle first
	idleOf map[share.Tenant]*list.List // the same, by tenant
	closed bool
}

func newPool(maxIdle int, memory *share.Pool, now func() time.Time) *pool {
	return &pool{maxIdle: maxIdle, memory: memory, now: now, ready: map[route][]*conn{}, idleOf: map[share.Tenant]*list.List{}}
}

// acquire returns a connection with room reserved for one request, or nil.
// The caller must release it.
func (p *pool) acquire(ctx context.Context, r route, now time.Time) *conn {
	for {
		cn := p.take(r)
		if cn == nil || now.Before(cn.expires) && !cn.owesPing() && cn.reserve() {
			return cn
		}
		p.release(ctx, cn, false)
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
	p.reindex(cn)
	return cn
}

// adopt takes in a connection whose lookup began at start, and which the caller
// is using and must release. It has had its first response: until then the server
// may yet refuse the client certificate, and has not set its stream limit.
func (p *pool) adopt(r route, cn *conn, start time.Time) {
	cn.route = r
	cn.expires = start.Add(maxConnAge)
	cn.users = 1
	cn.maxUsers = cn.capacity()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reindex(cn)
}

// release ends one use of cn. Unless it is reusable, it is not used again.
func (p *pool) release(ctx context.Context, cn *conn, reusable bool) {
	capacity := cn.capacity()
	now := p.now()

	p.mu.Lock()
	cn.users--
	cn.maxUsers = capacity
	cn.idleSince = now
	cn.retired = cn.retired || !reusable || p.closed
	p.reindex(cn)
	if cn.idle != nil && p.memory != nil {
		p.count(cn, share.TenantOf(ctx))
	}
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

// reindex adds cn to ready and idle, or removes it from them, to match its state.
func (p *pool) reindex(cn *conn) {
	if offer := !cn.retired && cn.users < cn.maxUsers; offer != cn.offered {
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
		p.uncount(cn)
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

func (p *pool) retireLongestIdle() *conn { return p.retire(p.idle.Front().Value.(*conn)) }

func (p *pool) retire(cn *conn) *conn {
	cn.retired = true
	p.reindex(cn)
	return cn
}

// retireRoute ends the use of a route's connections, since whatever killed one has most likely killed them all.
func (p *pool) retireRoute(r route) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cn := range slices.Clone(p.ready[r]) {
		if p.retire(cn); cn.users == 0 {
			cn.discard()
		}
	}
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
