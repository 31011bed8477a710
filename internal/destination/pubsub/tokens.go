package pubsub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/hookline/hookline/internal/destination/memo"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	scope = "https://www.googleapis.com/auth/pubsub"

	// maxTokenBytes bounds the memory of the cache.
	maxTokenBytes = 12 << 10
	maxTokenAge   = time.Hour
)

// tokenCache shares access tokens, and their fetching, among the senders that have the same key. It holds no key.
type tokenCache struct {
	client *egress.Client
	kept   *memo.Cache[[sha256.Size]byte, string]
}

func newTokenCache(client *egress.Client, now func() time.Time) *tokenCache {
	return &tokenCache{client, memo.New[[sha256.Size]byte, string](now)}
}

// get returns a token other than rejected, which may be empty, or else a failure.
func (c *tokenCache) get(ctx context.Context, key keyFile, policy egress.Policy, rejected string) (string, webhook.Outcome) {
	// This is all that getting a token takes, so that a sender shares only one that it could have got by itself.
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %v", key.ClientEmail, key.PrivateKey, key.tokenURL, policy.Networks))
	c.kept.Reject(id, rejected)
	var failure webhook.Outcome
	token, err := c.kept.Get(ctx, id, func() (string, time.Duration, error) {
		var fetched *oauth2.Token
		if fetched, failure = c.fetch(ctx, key, policy); fetched == nil {
			return "", 0, nil
		}
		lifetime := maxTokenAge
		if !fetched.Expiry.IsZero() {
			lifetime = min(lifetime, time.Until(fetched.Expiry))
		}
		return fetched.AccessToken, lifetime * 9 / 10, nil // It must not expire on its way.
	})
	if err != nil {
		failure = egress.Failed(err)
	}
	if !failure.Succeeded() {
		failure.Message = "no token for the service account: " + failure.Message
	}
	return token, failure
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
