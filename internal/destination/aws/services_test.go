package aws

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/testkit/awstest"
	"github.com/hookline/hookline/internal/webhook"
)

var places = map[string]func(testing.TB) awstest.Place{
	"sqs":         func(t testing.TB) awstest.Place { return awstest.SQS(t, nil) },
	"s3":          awstest.S3,
	"kinesis":     awstest.Kinesis,
	"eventbridge": awstest.EventBridge,
}

func keys(messages []awstest.Message) []string {
	return webhook.Map(messages, func(m awstest.Message) string { return m.Key })
}

func TestAwkwardMessagesArriveIntact(t *testing.T) {
	t.Parallel()
	for kind, newPlace := range places {
		t.Run(kind, func(t *testing.T) {
			place, r := newPlace(t), newRig(t, config.AWS{})
			var sent []destination.Message
			for i, body := range []string{"{\"z\":1e999,\r\n\t\"h\":\"<&>\\ud800é😀\u2028\"}", "\uffff", "\x00\xff", "", " "} {
				sent = append(sent, message(i+1, body))
			}
			for i := range 12 {
				sent[0].Header.Set(fmt.Sprint("A-Forwarded-", i), "é\uffff")
				sent[1].Header.Set(fmt.Sprint("A-Forwarded-", i), "plain")
			}
			sent[2].Header.Set("AWS.Odd", "a name that SQS keeps for itself")
			sent[2].Header.Set("Odd!", "a name that SQS refuses")

			r.expect(r.send(place.Settings, sent...), "", "", "", "", "")
			received := place.Receive()
			if len(received) != len(sent) {
				t.Fatalf("%d messages arrived, want %d", len(received), len(sent))
			}
			for i, m := range received {
				equal(t, "the body", string(m.Body), string(sent[i].Body))
				for _, a := range sent[i].Attributes() {
					equal(t, a.Name, m.Header.Get(a.Name), a.Value)
				}
			}
		})
	}
}

// The emulator takes any attributes, so SQS's rules are checked here.
func TestAttributesFitSQSWithTheSignatureAmongThem(t *testing.T) {
	t.Parallel()
	m := message(1, "\x00")
	m.Header.Set("A-Noncharacter", "\uffff")
	m.Header.Set("Amazon.X", "reserved")
	m.Header.Set("A..B", "two dots")
	for i := range 12 {
		m.Header.Set(fmt.Sprint("B-", i), "forwarded")
	}
	out, _ := queueMessage(destination.Target{Profile: newRig(t, config.AWS{}).profile}, m)
	equal(t, "attributes", len(out.MessageAttributes), 10)
	for name, want := range map[string]bool{
		"hookline-encoding": true, "hookline-sequence": true, "webhook-signature": true,
		"a-noncharacter": false, "amazon.x": false, "a..b": false,
	} {
		_, found := out.MessageAttributes[name]
		equal(t, name+" is an attribute", found, want)
	}
	equal(t, "the rest are text", isText(out.MessageAttributes[attributeOverflow].StringValue), true)
}

func TestAFIFOQueueDropsARetryButNotAReplay(t *testing.T) {
	t.Parallel()
	place, r := awstest.SQS(t, map[string]string{"FifoQueue": "true"}), newRig(t, config.AWS{})
	first, replay, spaced, bare := message(1, "a"), message(1, "a"), message(2, "b"), message(3, "c")
	first.Subject = "ord_1"
	replay.Subject = "ord_1"
	replay.DeduplicationID += "-1"
	spaced.Subject = "a b"
	for _, m := range []destination.Message{first, first, replay, spaced, bare} {
		r.expect(r.send(place.Settings, m), "")
	}
	equal(t, "groups", keys(place.Receive()),
		[]string{"ord_1", "ord_1", "c8687a08aa5d6ed2044328fa6a697ab8e96dc34291e8c2034ae8c38e6fcc6d65", "hookline"})
}

func TestAMessageThatIsTooLargeFailsAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		place func(testing.TB) awstest.Place
		size  int
	}{
		"for any queue": {places["sqs"], maxQueueMessage},
		"for this queue": {func(t testing.TB) awstest.Place {
			return awstest.SQS(t, map[string]string{"MaximumMessageSize": "1024"})
		}, 2000},
		"for this stream": {awstest.Kinesis, 1 << 20},
		"for any bus":     {awstest.EventBridge, maxBusEvent},
	} {
		t.Run(name, func(t *testing.T) {
			place, r := c.place(t), newRig(t, config.AWS{})
			r.expect(r.send(place.Settings, sized(1, 10), sized(2, c.size), sized(3, 10)), "", "too_large", "")
			equal(t, "messages", len(place.Receive()), 2)
		})
	}
}

func TestObjectsSortInOrderAndARetryOverwrites(t *testing.T) {
	t.Parallel()
	place, r := awstest.S3(t), newRig(t, config.AWS{})
	const prefix = "a b/é+%41#=&/"
	place.Settings.Prefix = prefix
	replay := message(9, "{}")
	replay.DeduplicationID += "-1"
	replay.Header.Set("Content-Type", "text/plain")
	replay.Header.Set("A-Long-Forwarded-Header", strings.Repeat("x", 3000))
	test := message(11, "{}")
	test.Test = true
	r.expect(r.send(place.Settings, message(10, "{}"), message(9, "{}"), message(9, "{}"), replay, test), "", "", "", "", "")
	equal(t, "keys", keys(place.Receive()), []string{
		prefix + "0000000000000009-dlv_9-1", prefix + "0000000000000009-dlv_9.json", prefix + "0000000000000010-dlv_10.json",
		prefix + "0000000000000011-test-dlv_11.json",
	})

	place.Settings.SecretAccessKey += "x"
	r.expect(r.send(place.Settings, replay), "auth")
}

func TestAMissingPlaceIsNotFound(t *testing.T) {
	t.Parallel()
	for kind, newPlace := range places {
		t.Run(kind, func(t *testing.T) {
			d, r := newPlace(t).Settings, newRig(t, config.AWS{})
			d.QueueURL += "x"
			d.Bucket += "x"
			d.Stream += "x"
			d.Bus += "x"
			r.expect(r.send(d, sized(1, 1), sized(2, 1)), "not_found", "not_found")
		})
	}
}
