package servicebus

import (
	"net/http"
	"regexp"

	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/webhook"
)

// The service gives one status for several causes, which only its words tell apart.
var (
	saysOverSize  = regexp.MustCompile(`(?i)too large|exceeds the limit \(\d+ bytes|MessageSizeExceeded`).Match
	saysDisabled  = regexp.MustCompile(`(?i)is (currently )?disabled|EntityDisabled`).Match
	saysNoRight   = regexp.MustCompile(`(?i)claims?(\(s\))? (are |is )?required`).Match
	saysFirewall  = regexp.MustCompile(`(?i)IP has been prevented`).Match
	saysThrottled = regexp.MustCompile(`(?i)being throttled|Server ?Busy`).Match
)

// explain judges a response.
func explain(r rest.Response) webhook.Outcome {
	refused := r.Status == http.StatusBadRequest || r.Status == http.StatusForbidden
	switch {
	case r.Status == http.StatusCreated:
		return webhook.Outcome{}
	case r.Status == http.StatusRequestEntityTooLarge, refused && saysOverSize(r.Body):
		return r.Failure(webhook.CauseTooLarge, tooLarge)
	case r.Status == http.StatusTooManyRequests, saysThrottled(r.Body):
		return r.Failure(webhook.CauseThrottled, "Service Bus is throttling the namespace: scale it up, or give the endpoint a rate limit")
	case refused && saysDisabled(r.Body):
		return r.Failure(webhook.CauseDenied, "the queue or topic is disabled: set its status to Active")
	case saysFirewall(r.Body):
		return r.Failure(webhook.CauseDenied, "the namespace's firewall refused the sender: allow its address")
	case saysNoRight(r.Body):
		return r.Failure(webhook.CauseDenied, "the shared access policy may not send: give it the Send claim")
	case r.Status == http.StatusUnauthorized:
		return r.Failure(webhook.CauseAuth, "Service Bus did not accept the key: check that it has not been regenerated, "+
			"that its policy has the Send claim for this queue or topic, and that local authentication is enabled")
	case r.Status == http.StatusForbidden:
		return r.Failure(webhook.CauseThrottled, "the queue or topic is full: take messages from it and from its dead-letter queue")
	case r.Status == http.StatusNotFound, r.Status == http.StatusGone:
		return r.Failure(webhook.CauseNotFound, "the namespace has no such queue or topic: check its name")
	case r.Status == http.StatusBadRequest:
		return r.Failure(webhook.CauseRejected, "Service Bus refused the message: see its response")
	case r.Status >= http.StatusInternalServerError, r.Status == http.StatusRequestTimeout, r.Status == http.StatusConflict:
		return r.Failure(webhook.CauseUnavailable, "Service Bus could not take the message for now: check the namespace's health")
	}
	return r.Failure(webhook.CauseNetwork, "the response is not that of Service Bus: check the connection string's Endpoint")
}
