// Package rest holds what is common to the kinds of destination that call a service's REST API themselves.
package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

// ParseURL parses the address of a service. It may have a path, to which more can be joined.
func ParseURL(raw string) (*url.URL, error) {
	u, err := egress.ParseURL(webhook.TrimInvisible(raw))
	if err == nil && (u.User != nil || u.RawQuery != "" || u.ForceQuery) {
		return nil, errors.New("the URL must hold no user, password or query")
	}
	return u, err
}

// Encrypted returns a policy that keeps credentials from crossing the internet in the clear.
func Encrypted(p egress.Policy) egress.Policy {
	p.PublicHTTP = false
	return p
}

// Response is what a service said.
type Response struct {
	Status int
	Body   []byte

	retryAfter    string
	authorization string
}

// Post makes one request through the address guard. [egress.Failed] explains its errors.
func Post(ctx context.Context, c *egress.Client, p egress.Policy, address string, header http.Header, body []byte) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	request.Header = header
	response, err := c.RoundTripper(Encrypted(p)).RoundTrip(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	r := Response{Status: response.StatusCode, retryAfter: response.Header.Get("Retry-After"), authorization: header.Get("Authorization")}
	r.Body, err = io.ReadAll(response.Body)
	return r, err
}

// Failure returns a failed outcome that shows the response, without any echo of the request's credentials.
// The status goes only into the message, since a profile would judge an outcome's status as that of a webhook.
func (r Response) Failure(cause webhook.Cause, advice string) webhook.Outcome {
	credentials := webhook.Credentials{Headers: map[string]string{"Authorization": r.authorization}}
	excerpt := bytes.Clone(r.Body[:min(len(r.Body), webhook.MaxResponseExcerpt)])
	return webhook.Outcome{
		Cause:      cause,
		Message:    fmt.Sprintf("%s (HTTP %d)", advice, r.Status),
		Body:       egress.MaskStored(excerpt, credentials),
		RetryAfter: r.retryAfter,
		Refusal:    cause == webhook.CauseRejected,
		Final:      cause == webhook.CauseTooLarge,
	}
}
