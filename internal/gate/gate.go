// Package gate holds what every HTTP interface does before it calls the service: it authorizes the caller, and gives
// the request a slot and room for its body out of its tenant's share.
package gate

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// maxWait leaves time to read and store a body within the ten seconds that GitHub allows.
	maxWait = 8 * time.Second
	// slotWait outlasts any stall of a server that is well.
	slotWait = 5 * time.Second
	// slowBody is the size from which parsing a body can take over a millisecond.
	slowBody = 256 << 10
	// refusalDelay keeps a connection that repeats its refused request at once to four requests a second.
	refusalDelay = time.Second / 4
	// While others publish, a tenant's requests other than publishes start at this rate, after the first few.
	startsPerProcessor = 500
	startsAtOnce       = 4
	// notableWait is how long a request must wait to start before that is recorded.
	notableWait = time.Second / 4

	requestStarts share.Resource = "request_starts"
)

// adminKey is the tenant of batches that the admin key publishes, which must not use the operator's reserve.
var adminKey = share.Caller("admin key")

// Limits size a [Gate].
type Limits struct {
	// Requests may be open at once. Waiting more may wait without a slot, for their refusal or as requests to
	// sources, and up to three quarters as many again may stand in line for a slot.
	Requests, Waiting int64
	// Memory is the server's, in bytes, and the others are the sizes of the largest bodies allowed.
	Memory, LargestBody, LargestInbound int64
}

// Gate shares out what requests hold. It is safe for concurrent use.
type Gate struct {
	// Bodies is for the API and the pages. Inbound bodies are read before their signature
	// is checked, so they must not take room from callers who have a key.
	Bodies, Inbound *Bodies

	shares   *share.Shares
	starts   *share.Meter
	requests *share.Pool
	long     *share.Pool // those of the requests that may stay open for long
	line     *share.Pool // places to wait for a slot, which hogs' delayed refusals cannot fill
	parsing  *share.Pool // turns to parse a large body
	waiting  *semaphore.Weighted
	lendable *semaphore.Weighted // half of the operator's reserve
	fewLong  int64               // the most long requests that a tenant may have, and still stand in line
	outages  rate.Sometimes      // This keeps an outage from flooding the log.
}

// New returns a gate whose pools report to shares.
func New(shares *share.Shares, limits Limits) *Gate {
	g := &Gate{
		Bodies:   newBodies(shares, "body_memory", limits.Memory, limits.LargestBody),
		Inbound:  newBodies(shares, "inbound_memory", limits.Memory, limits.LargestInbound),
		shares:   shares,
		starts:   shares.Meter(requestStarts, startsAtOnce*startInterval()),
		requests: shares.Pool("requests", limits.Requests, 1),
		long:     shares.Pool("long_requests", limits.Requests*5/8, 1),
		line:     shares.Pool("request_line", limits.Waiting*3/4, 0),
		parsing:  shares.Pool("body_parsing", int64(max(share.Processors(), 2)+1), 1).HalfEach(),
		waiting:  semaphore.NewWeighted(limits.Waiting),
		lendable: semaphore.NewWeighted(limits.Requests / 32),
		fewLong:  limits.Requests / 16,
	}
	g.Bodies.long = g.long
	g.outages.Interval = time.Second
	return g
}

// Enter takes a slot for a request that has a right in a scope. The zero scope is an anonymous caller's.
// It returns a context that names the request's tenant. Call leave once the response has been written.
func (g *Gate) Enter(ctx context.Context, scope auth.Scope, right auth.Right) (_ context.Context, leave func(), _ error) {
	if right == auth.Metrics { // A scrape matters most when the server is full.
		return ctx, func() {}, nil
	}
	tenant := tenantOf(scope, right)
	if scope.Caller.IsOperator() && right != auth.Publish && tenant != share.Operator {
		if g.requests.TryTake(tenant, 1) {
			g.awaitStart(ctx, tenant)
			return share.WithTenant(ctx, tenant), func() { g.requests.Release(tenant, 1) }, nil
		}
		if leave, ok := g.lend(); ok {
			return share.WithTenant(ctx, share.Operator), leave, nil
		}
	}
	if err := g.takeSlot(ctx, tenant); err != nil {
		return ctx, nil, err
	}
	// The writer paces publishes. Anonymous callers count as one, so a flood of them would hold up signing in.
	if right != auth.Publish && tenant != share.Operator && tenant != share.Anonymous {
		g.awaitStart(ctx, tenant)
	}
	return share.WithTenant(ctx, tenant), func() { g.requests.Release(tenant, 1) }, nil
}

// awaitStart spreads out a tenant's burst of requests while others publish, since each step of a publish would
// otherwise wait for a processor behind all of them. The caller holds a slot, which bounds how many wait.
func (g *Gate) awaitStart(ctx context.Context, tenant share.Tenant) {
	if !g.shares.Crowded(tenant) {
		return
	}
	interval := startInterval()
	g.starts.Charge(tenant, interval)
	wait := g.starts.Debt(tenant)
	if wait >= notableWait {
		g.shares.Refuse(requestStarts, tenant)
	}
	if wait > 0 && !wake.Sleep(ctx, wait) {
		g.starts.Charge(tenant, -interval) // Requests that were given up must not run up a debt without bound.
	}
}

func startInterval() time.Duration {
	return time.Second / time.Duration(startsPerProcessor*share.Processors())
}

// takeSlot lets a tenant wait if the shortage is the doing of others, and otherwise refuses it at once.
func (g *Gate) takeSlot(ctx context.Context, tenant share.Tenant) error {
	if g.requests.TryTake(tenant, 1) {
		return nil
	}
	blameless := tenant != share.Anonymous && g.requests.Outweighed(tenant) && g.long.Held(tenant) <= g.fewLong
	if !blameless || !g.line.TryTake(tenant, 1) {
		return g.requests.Take(tenant, 1)
	}
	defer g.line.Release(tenant, 1)
	return g.requests.Wait(ctx, tenant, 1, slotWait)
}

// Linger lets a request that has entered stay open for long, as a long poll or a test does. Such requests get only a
// part of the slots, so that however many tenants make them, the rest keep coming free. Call leave when it ends.
func (g *Gate) Linger(ctx context.Context) (leave func(), _ error) {
	tenant := share.TenantOf(ctx)
	if err := g.long.Take(tenant, 1); err != nil {
		return nil, err
	}
	return func() { g.long.Release(tenant, 1) }, nil
}

// Parse runs parse on a request's body. A tenant's large bodies get only half of the processors, since every step of
// every other request would otherwise wait behind them.
func Parse[T any](ctx context.Context, g *Gate, body []byte, parse func() (T, error)) (T, error) {
	if len(body) < slowBody {
		return parse()
	}
	return ParseSlow(ctx, g, parse)
}

// ParseSlow is Parse for a document that may take long however small it is, as one with references may.
func ParseSlow[T any](ctx context.Context, g *Gate, parse func() (T, error)) (none T, _ error) {
	tenant := share.TenantOf(ctx)
	if err := g.parsing.Wait(ctx, tenant, 1, maxWait); err != nil {
		return none, err
	}
	defer g.parsing.Release(tenant, 1)
	return parse()
}

// lend lets the admin key act on a workspace that has used up its share, as when it disables the endpoint at fault.
// A host may also pass on its customers' calls with that key, so they cannot have the whole reserve.
func (g *Gate) lend() (leave func(), ok bool) {
	if !g.lendable.TryAcquire(1) {
		return nil, false
	}
	if !g.requests.TryTake(share.Operator, 1) {
		g.lendable.Release(1)
		return nil, false
	}
	return func() {
		g.requests.Release(share.Operator, 1)
		g.lendable.Release(1)
	}, true
}

// tenantOf returns whom a request counts against: the workspace that it acts on, whichever key it carries.
// The exceptions are the operator in person, and the operator's calls that no customer can make.
func tenantOf(scope auth.Scope, right auth.Right) share.Tenant {
	caller := scope.Caller
	workspace := cmp.Or(scope.Workspace, caller.Workspace)
	operating := workspace == nil || caller.Session != "" || right == auth.Operate || right == auth.Provision
	switch {
	case caller.IsOperator() && right != auth.Publish && operating:
		return share.Operator
	case workspace != nil:
		return share.Tenant(workspace.PublicID)
	case caller.IsOperator():
		return adminKey
	case caller.Kind == auth.KindKey:
		return share.Caller(caller.Key)
	}
	return share.Anonymous
}

// EnterInbound is Enter for a request to a workspace's source. It waits for a slot, since some providers never retry.
func (g *Gate) EnterInbound(ctx context.Context, workspace share.Tenant) (_ context.Context, leave func(), err error) {
	if g.waiting.TryAcquire(1) {
		err = g.requests.Wait(ctx, workspace, 1, maxWait)
		g.waiting.Release(1)
	} else {
		err = g.requests.Take(workspace, 1)
	}
	if err != nil {
		return ctx, nil, err
	}
	return share.WithTenant(ctx, workspace), func() { g.requests.Release(workspace, 1) }, nil
}

// DelayRefusal waits briefly if err tells a caller to come back later, so that one who ignores Retry-After
// cannot keep the processor busy. Once too many wait, it closes the connection instead, to leave some for others.
func (g *Gate) DelayRefusal(w http.ResponseWriter, r *http.Request, err error) {
	if !webhook.HasStatus(err, http.StatusTooManyRequests) && !errors.Is(err, webhook.ErrOverloaded) {
		return
	}
	if !g.waiting.TryAcquire(1) {
		LeaveUnread(w, r)
		return
	}
	defer g.waiting.Release(1)
	wake.Sleep(r.Context(), refusalDelay)
	if r.ContentLength != 0 {
		LeaveUnread(w, r)
	}
}
