package pubsub

import (
	"bytes"
	"net/http"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/webhook"
)

// overSize tells a request that is too large from the other invalid arguments, with which it shares its status.
var overSize = regexp.MustCompile(`(?i)payload size exceeds|(request|message)_size is too large`)

// explain judges the response to a call with so many messages.
func explain(r rest.Response, messages int) webhook.Outcome {
	if r.Status == http.StatusOK && gjson.GetBytes(r.Body, "messageIds.#").Int() == int64(messages) {
		return webhook.Outcome{}
	}
	switch status := gjson.GetBytes(r.Body, "error.status").Str; {
	case r.Status == http.StatusRequestEntityTooLarge, r.Status == http.StatusBadRequest && overSize.Match(r.Body):
		return r.Failure(webhook.CauseTooLarge, tooLarge)
	case status == "FAILED_PRECONDITION":
		return r.Failure(webhook.CauseDenied, "the topic cannot take messages: check its encryption key and its message storage policy")
	case r.Status == http.StatusBadRequest:
		return r.Failure(webhook.CauseRejected, "Pub/Sub refused the message: if the topic has a schema, check that the body fits it")
	case r.Status == http.StatusUnauthorized:
		return r.Failure(webhook.CauseAuth, "Pub/Sub did not accept the service account's token: check that the account is enabled")
	case r.Status == http.StatusForbidden && bytes.Contains(r.Body, []byte("_DISABLED")):
		return r.Failure(webhook.CauseDenied, "the project cannot use Pub/Sub: enable the Pub/Sub API and billing for it")
	case r.Status == http.StatusForbidden:
		return r.Failure(webhook.CauseDenied, "the service account may not publish: grant it roles/pubsub.publisher on the topic")
	case r.Status == http.StatusNotFound:
		return r.Failure(webhook.CauseNotFound, "Pub/Sub has no such topic: check its name and its project")
	case r.Status == http.StatusTooManyRequests:
		return r.Failure(webhook.CauseThrottled, "Pub/Sub's quota is used up: raise it, or give the endpoint a rate limit")
	case r.Status >= http.StatusInternalServerError, status != "":
		return r.Failure(webhook.CauseUnavailable, "Pub/Sub could not take the message for now: check Google Cloud's status")
	}
	return r.Failure(webhook.CauseNetwork, "the response is not Pub/Sub's: check the destination's endpoint")
}
