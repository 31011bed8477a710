package servicebus

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest/resttest"
	"github.com/hookline/hookline/internal/testkit/servicebustest"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func start(t *testing.T) (Sender, *servicebustest.Server, destination.Target) {
	server := servicebustest.Start()
	t.Cleanup(server.Close)
	return Sender{resttest.Client(t)}, server, resttest.Target(server.Queue("Shop/orders"))
}

func TestBodiesArriveIntactInABatchOrByThemselves(t *testing.T) {
	s, server, target := start(t)
	const subject = "bücher 📚"
	messages := []destination.Message{
		resttest.Message(subject, "{\"z\":9007199254740993,\n\t\"h\":\"<&>\\ud800 \u2028é\"}"), resttest.Message(subject, "2"),
		resttest.Message(subject, "\xff\x00"),
		resttest.Message(subject, strings.Repeat(`"`, 150<<10)), // It would be too large as a JSON string.
		resttest.Message(subject, strings.Repeat("x", 300<<10)), resttest.Message(subject, strings.Repeat("x", maxMessageBytes+1)),
		resttest.Message(subject, "3"),
	}
	causes := map[int]webhook.Cause{4: webhook.CauseTooLarge, 5: webhook.CauseTooLarge}
	for range 2 { // The queue drops the repeats.
		for i, outcome := range s.SendBulk(t.Context(), target, messages) {
			resttest.Expect(t, fmt.Sprint("message ", i), outcome, causes[i])
		}
	}
	got := server.Messages("Shop/orders")
	if server.Calls() != 2*5 || len(got) != 5 {
		t.Fatalf("%d calls brought %d messages; want 10 and 5", server.Calls(), len(got))
	}
	for n, i := range []int{0, 1, 2, 3, 6} {
		m, p := messages[i], got[n].BrokerProperties
		if got[n].Body != string(m.Body) || p.SessionID != subject || p.MessageID != m.DeduplicationID || p.Label != m.Type ||
			!maps.Equal(got[n].UserProperties, resttest.Attributes(m)) {
			t.Errorf("message %d arrived as %.80q with %+v and %v", i, got[n].Body, p, got[n].UserProperties)
		}
	}
}

func TestEverySubjectHasASessionAndNoHeaderSteersTheRequest(t *testing.T) {
	s, server, target := start(t)
	long := strings.Repeat("x", webhook.MaxName-1)
	posing, signed := resttest.Message("a", "[{\"Body\":\"\xff\"}]"), resttest.Message("a", "\xff")
	posing.Header.Set("Content-Type", batchType)
	signed.Header.Set("Authorization", "Bearer signature")
	messages := []destination.Message{
		resttest.Message("", "1"), resttest.Message(long+"a", "2"), resttest.Message(long+"b", "3"), posing, signed,
	}
	for i, outcome := range s.SendBulk(t.Context(), target, messages) {
		resttest.Expect(t, fmt.Sprint("message ", i), outcome, map[int]webhook.Cause{4: webhook.CauseRejected}[i])
	}
	bodies := map[string]string{}
	for _, m := range server.Messages("Shop/orders") {
		bodies[m.BrokerProperties.SessionID] = m.Body
	}
	if len(bodies) != 4 || bodies["a"] != string(posing.Body) {
		t.Errorf("the bodies by session are %q", bodies)
	}
}

func TestConnectionStrings(t *testing.T) {
	s, server, good := start(t)
	plain := good.Settings.ConnectionString
	e, err := parseEntity(good.Settings)
	if err != nil {
		t.Fatal(err)
	}
	presigned := func(at time.Time) string {
		return "Endpoint=" + server.URL + ";SharedAccessSignature=" + e.authorization(at)
	}
	for _, c := range []struct {
		connection, queue, topic, refusal string
		cause                             webhook.Cause
	}{
		{connection: plain, topic: "Shop/orders"},
		{connection: `"` + strings.ReplaceAll(plain, ";Shared", "; shared") + `;EntityPath=Shop/orders;"`},
		{connection: presigned(time.Now()), queue: "Shop/orders"},
		{connection: plain + "x", queue: "Shop/orders", cause: webhook.CauseAuth},
		{connection: plain, queue: "missing", cause: webhook.CauseNotFound},
		{connection: presigned(time.Now().Add(-2 * time.Hour)), queue: "Shop/orders", refusal: "has expired"},
		{connection: plain, refusal: "is required"},
		{connection: plain, queue: "a", topic: "b", refusal: "together"},
		{connection: plain, queue: "a/../b", refusal: "must be a name"},
		{connection: plain + ";EntityPath=a", queue: "b", refusal: "differs"},
		{connection: servicebustest.Key, queue: "a", refusal: "must hold Endpoint"},
		{connection: "Endpoint=sb://internal.example/", queue: "a", refusal: "must hold SharedAccessKeyName"},
	} {
		target := resttest.Target(resource.Destination{ConnectionString: c.connection, Queue: c.queue, Topic: c.topic})
		switch err := s.Check(target); {
		case err == nil && c.refusal == "":
			resttest.Expect(t, c.connection, s.Send(t.Context(), target, resttest.Message("", "{}")), c.cause)
		case err == nil, c.refusal == "", !strings.Contains(err.Error(), c.refusal), strings.Contains(err.Error(), servicebustest.Key):
			t.Errorf("%+v: got %v", c, err)
		}
	}

	internal := good
	internal.Settings.ConnectionString = strings.Replace(plain, server.URL, "sb://internal.example", 1)
	if s.Guard(t.Context(), internal) == nil || s.Guard(t.Context(), good) != nil {
		t.Error("the guard must refuse the internal namespace, and only that")
	}
	resttest.Expect(t, "an internal namespace", s.Send(t.Context(), internal, resttest.Message("", "{}")), webhook.CauseBlocked)
}

func TestEachFailureHasItsCause(t *testing.T) {
	s, server, good := start(t)
	for _, c := range []struct {
		status int
		detail string
		cause  webhook.Cause
	}{
		{http.StatusOK, "<html>", webhook.CauseNetwork},
		{http.StatusBadRequest, "", webhook.CauseRejected},
		{http.StatusBadRequest, "Messaging entity 'orders' is currently disabled.", webhook.CauseDenied},
		{http.StatusUnauthorized, "'Send' claim(s) are required to perform this operation.", webhook.CauseDenied},
		{http.StatusUnauthorized, "Ip has been prevented to connect to the endpoint.", webhook.CauseDenied},
		{http.StatusForbidden, "The maximum entity size has been reached or exceeded for Queue", webhook.CauseThrottled},
		{http.StatusForbidden, "The received message exceeds the limit (262144 bytes)", webhook.CauseTooLarge},
		{http.StatusServiceUnavailable, "The request was terminated because the namespace is being throttled.", webhook.CauseThrottled},
		{http.StatusInternalServerError, "", webhook.CauseUnavailable},
	} {
		target := good
		target.Settings.ConnectionString = strings.Replace(good.Settings.ConnectionString, server.URL, resttest.Responding(t, c.status, c.detail), 1)
		outcome := s.Send(t.Context(), target, resttest.Message("", "{}"))
		resttest.Expect(t, fmt.Sprint(c.status, " ", c.detail), outcome, c.cause)
		if body := string(outcome.Body); !strings.HasPrefix(body, c.detail) || strings.Contains(body, "sig=") {
			t.Errorf("the response must be kept without the signature: %s", body)
		}
	}
}
