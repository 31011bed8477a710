package aws

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/webhook"
)

func jsonError(code, text string) string {
	return fmt.Sprintf(`{"__type":%q,"message":%q}`, code, text)
}
func xmlError(code string) string {
	return "<Error><Code>" + code + "</Code><Message>No.</Message></Error>"
}

func TestEachErrorHasACauseAndCostsOneRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, config.AWS{})
	for _, c := range []struct {
		kind    string
		status  int
		body    string
		cause   webhook.Cause
		verdict webhook.Verdict
		says    string
	}{
		{"sqs", 400, jsonError("com.amazonaws.sqs#QueueDoesNotExist", ""), "not_found", webhook.ReceiverTrouble, "no such queue"},
		{"sqs", 400, jsonError("com.amazonaws.sqs#RequestThrottled", ""), "throttled", webhook.ReceiverTrouble, "rate limit"},
		{"sqs", 400, jsonError("com.amazonaws.sqs#KmsAccessDenied", ""), "denied", webhook.ReceiverTrouble, "kms:GenerateDataKey"},
		{"sqs", 403, jsonError("AccessDeniedException", ""), "denied", webhook.ReceiverTrouble, "sqs:SendMessage"},
		{"sqs", 403, jsonError("ExpiredTokenException", ""), "auth", webhook.ReceiverTrouble, "expired"},
		{"sqs", 403, jsonError("InvalidSignatureException", "Bad "+testSecret+"\r\nPOST"), "auth", webhook.ReceiverTrouble, "Bad ****)"},
		{"sqs", 502, "<html>Bad gateway</html>", "unavailable", webhook.ReceiverTrouble, "HTTP 502"},
		{"kinesis", 400, jsonError("InvalidSignatureException", "Signature expired: 2027"), "auth", webhook.OwnFault, "clock"},
		{"kinesis", 400, jsonError("KMSThrottlingException", ""), "throttled", webhook.ReceiverTrouble, "KMSThrottling"},
		{"kinesis", 400, jsonError("ValidationException", "Odd."), "rejected", webhook.Refused, "Odd."},
		{"s3", 403, xmlError("RequestTimeTooSkewed"), "auth", webhook.OwnFault, "clock"},
		{"s3", 503, xmlError("SlowDown"), "throttled", webhook.ReceiverTrouble, "SlowDown"},
		{"s3", 301, xmlError("PermanentRedirect"), "not_found", webhook.ReceiverTrouble, "region"},
		{"s3", 307, "", "not_found", webhook.ReceiverTrouble, "region"},
		{"s3", 413, "", "too_large", webhook.Refused, "transform"},

		// A web server that is not the service at all must not count as having the message.
		{"sqs", 200, "{}", "rejected", webhook.ReceiverTrouble, "not one that this service gives"},
		{"s3", 200, "", "rejected", webhook.ReceiverTrouble, "not one that this service gives"},
		{"kinesis", 200, "{}", "rejected", webhook.ReceiverTrouble, "not one that this service gives"},
		{"eventbridge", 200, "<html>", "rejected", webhook.ReceiverTrouble, "not one that this service gives"},
	} {
		r.always(c.status, c.body)
		outcomes := r.send(atAWS(c.kind), sized(1, 1))
		r.expect(outcomes, c.cause)
		if o := outcomes[0]; o.Verdict() != c.verdict || !strings.Contains(o.Message, c.says) {
			t.Errorf("%s gave %+v, want the verdict %d and %q", c.body, o, c.verdict, c.says)
		}
		equal(t, "requests for "+c.body, len(r.seen()), 1)
	}

	// A customer's own server cannot have its failures excused.
	d := atAWS("s3")
	d.Endpoint = "https://compatible.test"
	r.always(403, xmlError("RequestTimeTooSkewed"))
	equal(t, "the verdict on a compatible service's clock", r.send(d, sized(1, 1))[0].Verdict(), webhook.ReceiverTrouble)
}

func TestPartOfABatchFails(t *testing.T) {
	t.Parallel()
	r := newRig(t, config.AWS{})
	for kind, body := range map[string]string{
		"sqs": `{"Successful":[{"Id":"1"}],"Failed":[{"Id":"2","Code":"InternalError"},{"Id":"0","Code":"RequestThrottled"}]}`,
		"kinesis": `{"Records":[{"ErrorCode":"ProvisionedThroughputExceededException"},{"SequenceNumber":"4"},` +
			`{"ErrorCode":"InternalFailure"}]}`,
		"eventbridge": `{"Arn":"arn","Entries":[{"ErrorCode":"ThrottlingException"},{"EventId":"4"},{"ErrorCode":"InternalFailure"}]}`,
	} {
		r.always(http.StatusOK, body)
		r.expect(r.send(atAWS(kind), sized(1, 1), sized(2, 1), sized(3, 1)), "throttled", "", "unavailable")
	}
}

// takeRecords responds as Kinesis does when it has stored every record.
func takeRecords(req request) (int, string) {
	var input struct{ Records []record }
	_ = json.Unmarshal([]byte(req.body), &input)
	return http.StatusOK, `{"Records":[` + strings.Repeat(`{"SequenceNumber":"1"},`, len(input.Records)-1) + `{"SequenceNumber":"1"}]}`
}

func TestCallsAreSplitBySize(t *testing.T) {
	t.Parallel()
	r := newRig(t, config.AWS{})
	send := func() []webhook.Outcome {
		return r.send(atAWS("kinesis"), sized(1, 400_000), sized(2, 400_000), sized(3, 400_000))
	}
	r.responds(takeRecords)
	r.expect(send(), "", "", "")
	equal(t, "calls", len(r.seen()), 2)

	r.responds(func(req request) (int, string) {
		if len(req.body) > 600_000 {
			return http.StatusRequestEntityTooLarge, ""
		}
		return takeRecords(req)
	})
	r.expect(send(), "", "", "")
	equal(t, "calls where the service takes less", len(r.seen()), 4)

	r.always(http.StatusServiceUnavailable, "")
	r.expect(send(), "unavailable", "unavailable", "unavailable")
	equal(t, "calls during an outage", len(r.seen()), 1)
}

func TestEventsForAMissingBusAreNotSent(t *testing.T) {
	t.Parallel()
	r := newRig(t, config.AWS{})
	send := func(cause webhook.Cause, actions ...string) {
		t.Helper()
		r.expect(r.send(atAWS("eventbridge"), sized(1, 1)), cause)
		equal(t, "actions", webhook.Map(r.seen(), func(req request) string {
			return strings.TrimPrefix(req.Header.Get("X-Amz-Target"), "AWSEvents.")
		}), actions)
	}
	const accepted = `{"Arn":"arn","Entries":[{"EventId":"1"}]}`
	r.always(http.StatusOK, accepted)
	send("", "DescribeEventBus", "PutEvents")
	send("", "PutEvents")

	r.elapsed += time.Second
	r.always(http.StatusBadRequest, jsonError("ResourceNotFoundException", ""))
	send("not_found", "DescribeEventBus")
	r.always(http.StatusOK, accepted)
	send("", "DescribeEventBus", "PutEvents")
}
