package webhook

import "time"

// Cause says why an attempt or a delivery failed. The set is closed, so that
// it can label a metric. The empty Cause is success.
type Cause string

// These are the causes of a failed attempt.
const (
	CauseStatus   Cause = "status"   // a final response other than 2xx or 3xx
	CauseRedirect Cause = "redirect" // a 3xx, which is never followed
	CauseTimeout  Cause = "timeout"
	CauseDNS      Cause = "dns"
	CauseRefused  Cause = "refused"
	CauseTLS      Cause = "tls"
	CauseBlocked  Cause = "blocked" // the address guard refused it
	CauseAuth     Cause = "auth"    // no token could be obtained, or a service did not accept the credentials
	CauseNetwork  Cause = "network" // any other broken exchange
)

// These are the causes that a queue, a bucket or a chat service gives.
const (
	CauseDenied      Cause = "denied"      // the credentials are good, and lack a right
	CauseNotFound    Cause = "not_found"   // no such queue, topic, bucket, exchange or channel
	CauseUnroutable  Cause = "unroutable"  // the broker had no queue for the message
	CauseThrottled   Cause = "throttled"   // the service asked for fewer messages
	CauseUnavailable Cause = "unavailable" // the service failed, and may recover
	CauseTooLarge    Cause = "too_large"   // the message is over the service's limit
	CauseRejected    Cause = "rejected"    // the service refused the message for another reason
)

// These causes end a delivery without a request.
const (
	CausePayload   Cause = "payload"   // the data does not fit the profile's envelope
	CauseFilter    Cause = "filter"    // the endpoint's filter did not pass the event
	CauseTransform Cause = "transform" // the delivery's transform failed on the event
	CauseErased    Cause = "erased"    // the event was deleted
	CauseGivenUp   Cause = "given_up"  // a person stopped it
)

// ErasedMessage explains CauseErased.
const ErasedMessage = "the event was erased"

// MaxResponseExcerpt is how much of a receiver's response is kept.
const MaxResponseExcerpt = 4 << 10

// Verdict is what an attempt shows, in terms that fit every kind of destination.
type Verdict int

// These are the verdicts.
const (
	Accepted        Verdict = iota // The receiver has the delivery.
	Refused                        // The receiver is working, and did not want this delivery.
	ReceiverTrouble                // The receiver is down, overloaded or out of reach.
	OwnFault                       // Hookline could not make the attempt, so it spends no retry.
)

// Outcome is the result of one attempt.
type Outcome struct {
	Cause Cause
	// Message explains Cause in words that the receiver's owner can act on.
	// It never holds a URL's path or query, or a header's value.
	Message string
	// Refusal marks a failure that concerns only this delivery.
	Refusal bool
	// Final marks a refusal that no retry can change, such as of a message that is too large.
	// The delivery fails at once, holds up no other, and does not count against the endpoint's health.
	Final bool
	// Local marks a failure that is Hookline's own, such as a shutdown or a lack of file descriptors.
	Local bool
	// HoldOff is how long the receiver has asked to be sent nothing at all.
	HoldOff time.Duration

	// The remaining fields are details for the log and for the profile's retry rule.

	// StatusCode is 0 when no HTTP response came.
	StatusCode int
	// Body is the start of the response, at most MaxResponseExcerpt bytes.
	Body []byte
	// BodyTimedOut reports a response whose body had not ended at the deadline.
	// The profile decides whether that is success.
	BodyTimedOut bool
	// RetryAfter is the response's Retry-After header, unparsed.
	RetryAfter string
}

// Succeeded reports whether the receiver accepted the delivery.
func (o Outcome) Succeeded() bool { return o.Cause == "" }

// Verdict classifies the outcome.
func (o Outcome) Verdict() Verdict {
	switch {
	case o.Succeeded():
		return Accepted
	case o.Local:
		return OwnFault
	case o.Refusal, o.Final:
		return Refused
	}
	return ReceiverTrouble
}
