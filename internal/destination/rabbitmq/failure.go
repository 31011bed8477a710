package rabbitmq

import (
	"errors"
	"fmt"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/webhook"
)

var (
	unroutable = webhook.Outcome{Cause: webhook.CauseUnroutable, Refusal: true,
		Message: "no queue is bound to the exchange for this routing key: bind one, or change the routing key"}
	nacked = webhook.Outcome{Cause: webhook.CauseUnavailable,
		Message: "a queue did not accept the message: check whether it is full or has lost its leader"}
	bodyTooLarge = webhook.Outcome{Cause: webhook.CauseTooLarge, Final: true,
		Message: "the message is over the broker's max_message_size: raise that, or make the message smaller"}
	headersTooLarge = webhook.Outcome{Cause: webhook.CauseTooLarge, Final: true,
		Message: "the message's headers do not fit in the broker's frame_max, or one has a name of over 255 bytes"}
)

var errBlocked = errors.New("the broker has blocked publishers because it is short of memory or disk: clear its alarm")

func isTooLarge(err error) bool {
	reply, ok := errors.AsType[*amqp.Error](err)
	return ok && reply.Code == amqp.PreconditionFailed && strings.Contains(reply.Reason, "message size")
}

// failed explains an error in words of our own, since the broker's may quote the credentials.
func failed(err error) webhook.Outcome {
	failure := func(cause webhook.Cause, message string) webhook.Outcome {
		return webhook.Outcome{Cause: cause, Message: message}
	}
	reply, _ := errors.AsType[*amqp.Error](err)
	switch {
	case errors.Is(err, errBlocked):
		return failure(webhook.CauseThrottled, errBlocked.Error())
	case errors.Is(err, errNotAMQP):
		return failure(webhook.CauseNetwork, errNotAMQP.Error())
	case errors.Is(err, amqp.ErrCredentials):
		return failure(webhook.CauseAuth, "the broker did not accept the user and password in the URL")
	case errors.Is(err, amqp.ErrSASL):
		return failure(webhook.CauseAuth, "the broker does not take passwords: add PLAIN to its auth_mechanisms")
	case errors.Is(err, amqp.ErrChannelMax):
		return failure(webhook.CauseThrottled, "the broker allows no more channels: raise its channel_max, or lower the concurrency")
	case reply == nil || !reply.Server:
		return brokerpool.Failed(err)
	}
	switch reply.Code {
	case amqp.NotFound:
		return failure(webhook.CauseNotFound, "the exchange does not exist in the virtual host: declare it, or correct its name")
	case amqp.AccessRefused:
		return failure(webhook.CauseDenied, "the user may not publish to the exchange: grant it the write permission")
	case amqp.NotAllowed:
		return failure(webhook.CauseDenied,
			"the broker refused the virtual host: check its name, the user's permissions in it, and its limit on connections")
	case amqp.ConnectionForced:
		return failure(webhook.CauseUnavailable, "the broker closed the connection, as it does when it shuts down")
	}
	return failure(webhook.CauseUnavailable, fmt.Sprintf("the broker responded with error %d: see its log", reply.Code))
}
