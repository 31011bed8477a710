// Package brokerpool keeps the clients of message brokers open between attempts.
//
// A client belongs to one workspace, one set of settings and one policy. Its connections pass the address guard, and
// count against its workspace's share. The pool has no goroutine of its own.
package brokerpool

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

const maxIdleTime = 45 * time.Second

// Client is a library's client of one broker or cluster, which several attempts may use at once.
type Client interface {
	// Broken reports that the client will never work again. It must not wait.
	Broken() bool
	// Close closes its connections, within a few seconds.
	Close()
}

// Pool is safe for concurrent use. It never holds its lock while it waits for a broker.
type Pool struct {
	egress      *egress.Client
	connections *share.Pool
	closing     sync.WaitGroup

	mu      sync.Mutex
	entries map[key]*entry
	idle    list.List // of *entry with no user, the longest idle first
}

// Login is what a client is made from.
type Login struct {
	// Settings spell out its broker and its credentials, in a form that no other kind's can take.
	Settings string
	// CAPEM is an authority to trust beside the usual ones.
	CAPEM string
}

// key is all that decides whether two attempts may share a client.
type key struct {
	tenant share.Tenant
	login  Login
	policy egress.PolicyKey
}

type entry struct {
	key
	// ready is closed once client or err is set.
	ready  chan struct{}
	client Client
	err    error

	// The pool's lock guards the remaining fields.
	users   int
	sockets int64
	held    int64 // of the tenant's share: the most sockets that it has had open, and at least one
	idle    *list.Element
	expiry  *time.Timer
}

// New returns an empty pool, whose clients connect through a guard and take from connections.
func New(guard *egress.Client, connections *share.Pool) *Pool {
	return &Pool{egress: guard, connections: connections, entries: map[key]*entry{}}
}

// Acquire returns the client that the context's tenant has for a login, and calls open if there is none.
// Unless it returns an error, which [Failed] explains, the caller must call release.
func Acquire[C Client](
	ctx context.Context, p *Pool, login Login, policy egress.Policy, open func(Dialer) (C, error),
) (client C, release func(), err error) {
	e, isNew, err := p.join(key{share.TenantOf(ctx), login, policy.Key()})
	if err != nil {
		return client, nil, err
	}
	if isNew {
		e.open(func() (Client, error) { return open(Dialer{p, e, policy}) })
	}
	if err := e.wait(ctx); err != nil {
		p.leave(e)
		return client, nil, err
	}
	return e.client.(C), func() { p.leave(e) }, nil
}

func (e *entry) open(open func() (Client, error)) {
	defer close(e.ready)
	e.err = errors.New("opening the client panicked")
	client, err := open()
	if e.err = err; err == nil {
		e.client = client
	}
}

func (e *entry) wait(ctx context.Context) error {
	select {
	case <-e.ready:
	case <-ctx.Done():
	}
	if e.opened() {
		return e.err
	}
	return ctx.Err()
}

func (e *entry) opened() bool {
	select {
	case <-e.ready:
		return true
	default:
		return false
	}
}

func (e *entry) broken() bool { return e.opened() && (e.err != nil || e.client.Broken()) }

// join counts one more user of an entry. If the entry is new, the caller must open it.
func (p *Pool) join(k key) (e *entry, isNew bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e = p.entries[k]; e != nil {
		if !e.broken() {
			e.users++
			p.wake(e)
			return e, false, nil
		}
		p.retire(e)
	}
	if err := p.takeConnection(k.tenant); err != nil {
		return nil, false, err
	}
	e = &entry{key: k, ready: make(chan struct{}), users: 1, held: 1}
	p.entries[k] = e
	return e, true, nil
}

func (p *Pool) leave(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.users--
	switch {
	case p.entries[e.key] != e, e.broken():
		p.retire(e)
	case e.users == 0:
		place := p.idle.PushBack(e)
		e.idle = place
		e.expiry = time.AfterFunc(maxIdleTime, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if e.idle == place {
				p.retire(e)
			}
		})
	}
}

// wake takes an entry off the idle list, if it is there.
func (p *Pool) wake(e *entry) {
	if e.idle != nil {
		p.idle.Remove(e.idle)
		e.idle = nil
		e.expiry.Stop()
	}
}

// retire gives an entry no further users, and closes it if it has none now.
func (p *Pool) retire(e *entry) {
	if p.entries[e.key] == e {
		delete(p.entries, e.key)
	}
	if e.users > 0 {
		return
	}
	p.wake(e)
	p.connections.Release(e.tenant, e.held)
	if e.client != nil {
		p.closing.Go(e.client.Close)
	}
}

var errNoRoom = errors.New("the workspace is using its whole share of the server's connections to brokers")

// takeConnection takes one from a tenant's share, and closes idle clients to make room. Those are the tenant's own,
// unless the pool is so full that it would be refused even if it held nothing.
func (p *Pool) takeConnection(tenant share.Tenant) error {
	for !p.connections.TryTake(tenant, 1) {
		if own := p.longestIdle(tenant); own != nil {
			p.retire(own)
			continue
		}
		switch err := p.connections.Take(tenant, 1); {
		case err == nil:
			return nil
		case !errors.Is(err, webhook.ErrOverloaded) || p.idle.Len() == 0:
			return errNoRoom
		}
		p.retire(p.idle.Front().Value.(*entry))
	}
	return nil
}

func (p *Pool) longestIdle(tenant share.Tenant) *entry {
	for place := p.idle.Front(); place != nil; place = place.Next() {
		if e := place.Value.(*entry); e.tenant == tenant {
			return e
		}
	}
	return nil
}

// Close closes every client. Call it once no attempt is under way.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, e := range p.entries {
		p.retire(e)
	}
	p.mu.Unlock()
	p.closing.Wait()
}

// Failed explains an error from [Acquire], a [Dialer] or a connection. A lack of room spends no retry.
func Failed(err error) webhook.Outcome {
	if errors.Is(err, errNoRoom) {
		return webhook.Outcome{Cause: webhook.CauseNetwork, Message: errNoRoom.Error(), Local: true}
	}
	return egress.Failed(err)
}
