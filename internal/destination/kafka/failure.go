package kafka

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hookline/hookline/internal/destination/brokerpool"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
)

var errNotKafka = errors.New("the response is not what a Kafka broker would send: check the address and the port")

// leaderError is a failure to talk to a broker whose address came from the cluster, and not from the settings.
type leaderError struct{ error }

func (e leaderError) Unwrap() error { return e.error }

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

func isTooLarge(err error) bool { return isAny(err, kerr.MessageTooLarge, kerr.RecordListTooLarge) }

// isInvalid includes the code with which older brokers refuse a record that lacks a key.
func isInvalid(err error) bool { return isAny(err, kerr.InvalidRecord, kerr.CorruptMessage) }

func blamesRecord(err error) bool { return isTooLarge(err) || isInvalid(err) }

func isUnknownTopic(err error) bool {
	return isAny(err, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID)
}

// mayHaveMoved reports whether a newer layout might lead to another result.
func mayHaveMoved(err error) bool {
	_, unreached := errors.AsType[leaderError](err)
	return unreached || isUnknownTopic(err) ||
		isAny(err, kerr.NotLeaderForPartition, kerr.LeaderNotAvailable, kerr.KafkaStorageError)
}

// failed explains an error in words of our own, since the broker's may quote the credentials.
func failed(err error) webhook.Outcome {
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return refused(code)
	}
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	_, atLeader := errors.AsType[leaderError](err)
	outcome := brokerpool.Failed(err)
	switch {
	case errors.Is(err, errCostlyLogin):
		return webhook.Outcome{Cause: webhook.CauseAuth, Message: errCostlyLogin.Error()}
	case errors.Is(err, errNotKafka):
		outcome.Message = errNotKafka.Error()
	case outcome.Local:
	case atLeader:
		outcome.Message = "the partition's leader was not reached at the address that the cluster advertises: " + outcome.Message
	case hungUp, outcome.Cause == webhook.CauseNetwork && !egress.IsFailure(err):
		outcome.Message = "the broker closed the connection, or did not speak Kafka: check the port, and its TLS and SASL settings"
	}
	return outcome
}

func refused(code *kerr.Error) webhook.Outcome {
	var o webhook.Outcome
	switch {
	case isTooLarge(code):
		o.Cause = webhook.CauseTooLarge
		o.Message = "the record is over the topic's max.message.bytes: raise that, or make the message smaller"
		o.Final = true
	case isInvalid(code):
		o.Cause = webhook.CauseRejected
		o.Message = "the topic refused the record: check its validation, and that events have a subject if it is compacted"
		o.Refusal = true
	case isUnknownTopic(code), isAny(code, kerr.InvalidTopicException):
		o.Cause = webhook.CauseNotFound
		o.Message = "the topic does not exist: create it, or correct its name"
	case isAny(code, kerr.SaslAuthenticationFailed):
		o.Cause = webhook.CauseAuth
		o.Message = "the broker did not accept the username and password"
	case isAny(code, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState):
		o.Cause = webhook.CauseAuth
		o.Message = "the broker does not offer this SASL mechanism on this port"
	case isAny(code, kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed):
		o.Cause = webhook.CauseDenied
		o.Message = "the user may not write to the topic: grant it Write, and check the topic's name"
	case isAny(code, kerr.ThrottlingQuotaExceeded):
		o.Cause = webhook.CauseThrottled
		o.Message = "the user is over its quota: raise that, or limit the endpoint's rate"
	case isAny(code, kerr.NotEnoughReplicas, kerr.NotEnoughReplicasAfterAppend):
		o.Cause = webhook.CauseUnavailable
		o.Message = "fewer replicas are in sync than the topic's min.insync.replicas: check the cluster's health"
	default:
		o.Cause = webhook.CauseUnavailable
		o.Message = "the broker could not take the record: check the cluster's health and its log"
	}
	o.Message += " (" + code.Message + ")" // That is the code's name, from the library's table.
	return o
}
