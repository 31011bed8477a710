package pubsub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	scope = "https://www.googleapis.com/auth/pubsub"

	// maxTokens and maxTokenBytes bound the cache. Losing an entry costs one request.
	maxTokens     = 2048
	maxTokenBytes = 12 << 10
	maxTokenAge   = time.Hour
)

// tokenCache shares access tokens, and their fetching, among the senders that have the same key. It holds no key.
type tokenCache struct {
	client  *egress.Client
	now     func() time.Time
	entries *lru.Cache[[sha256.Size]byte, *tokenEntry]
}

type tokenEntry struct {
	// lock guards the other fields. It is a channel, so that a wait for it can end at a deadline.
	lock    chan struct{}
	token   string
	renewAt time.Time
}

func newTokenCache(client *egress.Client) *tokenCache {
	entries, _ := lru.New[[sha256.Size]byte, *tokenEntry](maxTokens) // It refuses only a size below 1.
	return &tokenCache{client, time.Now, entries}
}

// get returns a token other than rejected, which may be empty, or else a failure.
func (c *tokenCache) get(ctx context.Context, key keyFile, policy egress.Policy, rejected string) (string, webhook.Outcome) {
	entry := c.entryFor(key, policy)
	select {
	case entry.lock <- struct{}{}:
		defer func() { <-entry.lock }()
	case <-ctx.Done():
		return "", noToken(egress.Failed(ctx.Err()))
	}
	if entry.token != rejected && c.now().Before(entry.renewAt) {
		return entry.token, webhook.Outcome{}
	}
	token, failure := c.fetch(ctx, key, policy)
	if token == nil {
		entry.token, entry.renewAt = "", time.Time{}
		return "", noToken(failure)
	}
	lifetime := maxTokenAge
	if !token.Expiry.IsZero() {
		lifetime = min(lifetime, time.Until(token.Expiry))
	}
	entry.token = token.AccessToken
	entry.renewAt = c.now().Add(lifetime * 9 / 10) // It must not expire on its way.
	return entry.token, webhook.Outcome{}
}

// entryFor goes by all that getting a token takes, so that a sender shares only one that it could have got by itself.
func (c *tokenCache) entryFor(key keyFile, policy egress.Policy) *tokenEntry {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %v", key.ClientEmail, key.PrivateKey, key.tokenURL, policy.Networks))
	if entry, ok := c.entries.Get(id); ok {
		return entry
	}
	entry := &tokenEntry{lock: make(chan struct{}, 1)}
	if earlier, ok, _ := c.entries.PeekOrAdd(id, entry); ok {
		return earlier
	}
	return entry
}

// fetch exchanges a signed assertion for a token. Its failures quote nothing, since a response may echo the assertion.
func (c *tokenCache) fetch(ctx context.Context, key keyFile, policy egress.Policy) (*oauth2.Token, webhook.Outcome) {
	transport := &boundTransport{ctx: ctx, next: c.client.RoundTripper(rest.Encrypted(policy))}
	config := jwt.Config{Email: key.ClientEmail, PrivateKey: key.privateKey(), PrivateKeyID: key.PrivateKeyID,
		Scopes: []string{scope}, TokenURL: key.tokenURL.String()}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport})).Token()
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case transport.err != nil:
		return nil, egress.Failed(transport.err)
	case refused:
		return nil, explainRefusal(refusal.Response.StatusCode)
	case err != nil, token.AccessToken == "", len(token.AccessToken) > maxTokenBytes, !httpguts.ValidHeaderFieldValue(token.AccessToken):
		return nil, webhook.Outcome{Cause: webhook.CauseAuth, Message: "the response holds no usable one: check token_uri"}
	}
	return token, webhook.Outcome{}
}

func explainRefusal(status int) webhook.Outcome {
	cause, advice := webhook.CauseAuth, "the key was refused: it may have expired or been deleted, or its service account is disabled"
	switch {
	case status == http.StatusTooManyRequests:
		cause, advice = webhook.CauseThrottled, "the token server asked for fewer requests"
	case status >= http.StatusInternalServerError:
		cause, advice = webhook.CauseUnavailable, "the token server failed: check Google Cloud's status"
	}
	return webhook.Outcome{Cause: cause, Message: fmt.Sprintf("%s (HTTP %d)", advice, status)}
}

func noToken(o webhook.Outcome) webhook.Outcome {
	o.Message = "no token for the service account: " + o.Message
	return o
}

// boundTransport makes up for package jwt, which sends its request without a context and keeps only an error's text.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
	err  error
}

func (t *boundTransport) RoundTrip(r *http.Request) (response *http.Response, _ error) {
	response, t.err = t.next.RoundTrip(r.WithContext(t.ctx))
	return response, t.err
}
