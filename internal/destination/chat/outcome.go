package chat

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

// A channel that is throttled gets nothing for as long as the service asks, within these bounds.
const (
	defaultHoldOff = 5 * time.Second
	maxHoldOff     = 2 * time.Minute
)

// refusal is the cause of a failure, and what the customer can do about it.
type refusal struct {
	cause  webhook.Cause
	advice string
}

var (
	notAWebhook  = refusal{webhook.CauseNotFound, "the URL is not one of its webhooks; copy the whole URL again"}
	webhookGone  = refusal{webhook.CauseNotFound, "the webhook does not exist; make a new one, and give the endpoint its URL"}
	wrongToken   = refusal{webhook.CauseAuth, "the token in the URL is wrong or revoked; copy the whole URL again"}
	channelGone  = refusal{webhook.CauseNotFound, "the channel is archived or deleted; restore it, or make a webhook for another"}
	mayNotPost   = refusal{webhook.CauseDenied, "the webhook may not post there; ask an admin, or choose another channel"}
	tooLarge     = refusal{webhook.CauseTooLarge, "the message is too large; have the transform make a smaller one"}
	throttled    = refusal{webhook.CauseThrottled, "the channel gets too many messages; narrow the endpoint's events or filter"}
	unavailable  = refusal{webhook.CauseUnavailable, "the service is in trouble, which should pass"}
	badOwnLayout = refusal{webhook.CauseRejected, "its reply should say why; if a transform gives an object, check its layout"}
)

func refusalOf(status int) refusal {
	switch {
	case status < http.StatusBadRequest, status == http.StatusMethodNotAllowed:
		return notAWebhook
	case status == http.StatusUnauthorized:
		return wrongToken
	case status == http.StatusForbidden:
		return mayNotPost
	case status == http.StatusNotFound, status == http.StatusGone:
		return webhookGone
	case status == http.StatusRequestEntityTooLarge:
		return tooLarge
	case status == http.StatusTooManyRequests:
		return throttled
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		return unavailable
	}
	return badOwnLayout
}

// explain turns the outcome of a request into that of a message.
func (s *service) explain(o webhook.Outcome) webhook.Outcome {
	if o.StatusCode == 0 {
		if o.Cause == webhook.CauseTimeout { // The usual advice is for those who write the receiver.
			o.Message = s.title + " did not respond before the deadline, and may or may not have posted the message"
		}
		return o
	}
	status, code := s.read(o.StatusCode, o.Body)
	if status/100 == 2 {
		return webhook.Outcome{StatusCode: o.StatusCode}
	}
	r, known := s.refusals[code]
	if !known {
		r = refusalOf(status)
		code = strconv.Itoa(cmp.Or(status, o.StatusCode))
	}
	o.Cause = r.cause
	o.Message = fmt.Sprintf("%s did not take the message (%s): %s", s.title, code, r.advice)
	// A message that is malformed or too large will be so at every retry, and says nothing of the channel.
	o.Final = r.cause == webhook.CauseTooLarge || known && r.cause == webhook.CauseRejected
	o.Refusal = r.cause == webhook.CauseRejected
	if r.cause == webhook.CauseThrottled {
		o.HoldOff = holdOff(o.RetryAfter)
	}
	return o
}

func holdOff(retryAfter string) time.Duration {
	if wait, err := time.ParseDuration(retryAfter + "s"); err == nil && wait > 0 {
		return min(wait, maxHoldOff)
	}
	return defaultHoldOff
}
