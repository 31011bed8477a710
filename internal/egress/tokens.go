package egress

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// assumedTokenLifetime is for a token that comes without one.
	assumedTokenLifetime = time.Hour
	// tokenMargin renews a token early, so that it does not expire on its way.
	tokenMargin = 30 * time.Second
	// maxTokenIdleTime is how long an unused token, and its secret, are kept.
	maxTokenIdleTime = time.Hour
)

var errTokenTimeout = newFailure(webhook.CauseAuth, "the token server did not respond before the deadline")

// tokenKey holds all that goes into getting a token, so that a request shares
// one only if it could have got it by itself.
type tokenKey struct {
	tokenURL, clientID, clientSecret, scopes, audience, resource string
	certificate                                                  resource.Certificate
	policy                                                       PolicyKey
}

func tokenKeyOf(req *Request) tokenKey {
	o := req.Auth.OAuth2
	return tokenKey{o.TokenURL, o.ClientID, o.ClientSecret, strings.Join(o.Scopes, " "), o.Audience, o.Resource,
		routeOf(req).certificate, tokenPolicy(req.Policy).Key()}
}

// token is the result of one fetch, to be read once done is closed.
type token struct {
	done    chan struct{}
	fetchBy time.Time
	value   string
	failure *failure

	// These are guarded by tokenCache.mu. renewAt is zero during the fetch.
	renewAt, lastUsed time.Time
}

func (t *token) isDue(now time.Time) bool {
	return !t.renewAt.IsZero() && !now.Before(t.renewAt)
}

// fetchFunc gets an access token and says how long it lasts.
type fetchFunc func(context.Context) (value string, lifetime time.Duration, f *failure)

// tokenCache shares access tokens, and their fetching, among requests.
type tokenCache struct {
	now    func() time.Time
	mu     sync.Mutex
	tokens map[tokenKey]*token
}

func newTokenCache(now func() time.Time) *tokenCache {
	return &tokenCache{now: now, tokens: make(map[tokenKey]*token)}
}

// get returns a token other than rejected, which may be nil. Many requests
// that reject the same token cause one fetch between them.
func (c *tokenCache) get(
	ctx context.Context, key tokenKey, rejected *token, fetch fetchFunc, fetchBy time.Time,
) (*token, *failure) {
	now := c.now()
	c.mu.Lock()
	t := c.tokens[key]
	if t == nil || t == rejected || t.isDue(now) {
		t = &token{done: make(chan struct{}), fetchBy: fetchBy}
		c.tokens[key] = t
		go c.fill(ctx, t, fetch)
	}
	t.lastUsed = now
	c.mu.Unlock()

	select {
	case <-t.done:
	case <-ctx.Done():
		if time.Now().Before(t.fetchBy) {
			return nil, errTokenTimeout
		}
		<-t.done // The fetch has run out of time too, and knows whose fault that is.
	}
	return t, t.failure
}

func (c *tokenCache) fill(ctx context.Context, t *token, fetch fetchFunc) {
	// Other requests wait for this token too, so it outlives a cancelled one.
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), t.fetchBy)
	defer cancel()
	var lifetime time.Duration // It is zero after a failure, so the next request tries again.
	t.value, lifetime, t.failure = fetch(ctx)
	renewAt := c.now().Add(lifetime - min(tokenMargin, lifetime/2))
	c.mu.Lock()
	t.renewAt = renewAt
	c.mu.Unlock()
	close(t.done)
}

// sweep forgets the tokens that are spent or unused.
func (c *tokenCache) sweep() {
	now := c.now()
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.tokens, func(_ tokenKey, t *token) bool {
		return t.isDue(now) || now.Sub(t.lastUsed) > maxTokenIdleTime
	})
}
