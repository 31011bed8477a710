package pubsub

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest/resttest"
	"github.com/hookline/hookline/internal/testkit/pubsubtest"
	"github.com/hookline/hookline/internal/webhook"
)

func start(t *testing.T) (*Sender, *pubsubtest.Server, destination.Target) {
	server := pubsubtest.Start()
	t.Cleanup(server.Close)
	return New(resttest.Client(t)), server, resttest.Target(server.Topic("a%b+c"))
}

func TestABulkTakesACallForEachSubjectAndWhatIsTooLargeFailsAlone(t *testing.T) {
	s, server, target := start(t)
	reserved := resttest.Message("a", "{}")
	reserved.Header.Set("Goog-Signature", "1")
	messages := []destination.Message{
		resttest.Message("a", `{"z":9007199254740993, "h":"<&>"}`), resttest.Message("", "\xff\x00"), resttest.Message("a", "2"),
		resttest.Message("a", strings.Repeat("x", 8<<20)), // It is too large only in base64.
		resttest.Message("a", strings.Repeat("x", maxData+1)), reserved, resttest.Message("a", "3"),
	}
	causes := map[int]webhook.Cause{3: webhook.CauseTooLarge, 4: webhook.CauseTooLarge, 5: webhook.CauseRejected}
	for i, outcome := range s.SendBulk(t.Context(), target, messages) {
		resttest.Expect(t, fmt.Sprint("message ", i), outcome, causes[i])
	}
	got := server.Messages("a%b+c")
	if _, calls := server.Counts(); calls != 4 || len(got) != 4 {
		t.Fatalf("%d calls brought %d messages; want 4 and 4", calls, len(got))
	}
	for n, i := range []int{0, 2, 6, 1} {
		m := messages[i]
		if string(got[n].Data) != string(m.Body) || got[n].OrderingKey != m.Subject || !maps.Equal(got[n].Attributes, resttest.Attributes(m)) {
			t.Errorf("message %d arrived as %+v", i, got[n])
		}
	}
}

func TestTokensAreSharedAndRenewed(t *testing.T) {
	s, server, target := start(t)
	var elapsed time.Duration
	s.tokens = newTokenCache(s.client, func() time.Time { return time.Now().Add(elapsed) })
	expectTokens := func(when string, want int) {
		t.Helper()
		var senders sync.WaitGroup
		for range 8 {
			senders.Go(func() { resttest.Expect(t, when, s.Send(t.Context(), target, resttest.Message("", "{}")), "") })
		}
		senders.Wait()
		if tokens, _ := server.Counts(); tokens != want {
			t.Errorf("%s: %d tokens, want %d", when, tokens, want)
		}
	}
	expectTokens("at first", 1)
	server.ExpireTokens()
	expectTokens("after they were revoked", 2)
	elapsed = 58 * time.Minute
	expectTokens("shortly before they expire", 3)
}

func TestKeyFilesAsPeopleKeepThem(t *testing.T) {
	s, _, target := start(t)
	file := target.Settings.ServiceAccountKey
	inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for name, kept := range map[string]string{
		"by Notepad":      "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"),
		"from a web page": strings.ReplaceAll(file, "  ", "\u00a0\u00a0"),
		"by echo":         strings.ReplaceAll(file, `\n`, "\n"),
		"escaped twice":   strings.ReplaceAll(file, `\n`, `\\n`),
		"in a variable":   "'" + file + "'",
		"as a string":     strconv.Quote(file),
		"by base64":       inBase64(file)[:76] + "\n" + inBase64(file)[76:],
		"by PowerShell":   inBase64(wide),
	} {
		target.Settings.ServiceAccountKey = kept
		if err := s.Check(target); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		s.Close()
		resttest.Expect(t, name, s.Send(t.Context(), target, resttest.Message("", "{}")), "")
	}
	for kept, cause := range map[string]string{
		file[:len(file)/2]:                           "not valid JSON",
		`{"installed":{"client_id":"1"}}`:            "another kind of credential",
		`{"type":"external_account"}`:                "another kind of credential",
		`{"type":"service_account"}`:                 "lacks its client_email",
		strings.Replace(file, "MII", "AAA", 1):       "damaged",
		pubsubtest.KeyFile("file:///token"):          "token_uri",
		strings.Replace(file, "project_id", "no", 1): "must name its project",
	} {
		target.Settings.ServiceAccountKey = kept
		if err := s.Check(target); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestTheTokenURLAndTheEndpointPassTheGuard(t *testing.T) {
	s, _, target := start(t)
	token, endpoint := target, target
	token.Settings.ServiceAccountKey = pubsubtest.KeyFile("https://internal.example/token")
	endpoint.Settings.Endpoint = "https://internal.example"
	for field, target := range map[string]destination.Target{"token_uri": token, "endpoint": endpoint} {
		if err := s.Guard(t.Context(), target); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
		resttest.Expect(t, field, s.Send(t.Context(), target, resttest.Message("", "{}")), webhook.CauseBlocked)
	}
}

func TestEachFailureHasItsCause(t *testing.T) {
	s, _, good := start(t)
	expect := func(what string, target destination.Target, cause webhook.Cause) {
		t.Helper()
		outcome := s.Send(t.Context(), target, resttest.Message("", "{}"))
		resttest.Expect(t, what, outcome, cause)
		if strings.Contains(outcome.Message+string(outcome.Body), "ya29.") {
			t.Errorf("%s: the outcome shows the token: %s", what, outcome.Body)
		}
	}
	for topic, cause := range map[string]webhook.Cause{
		"missing": webhook.CauseNotFound, "projects/other/topics/events": webhook.CauseDenied,
		"//pubsub.googleapis.com/projects/acme-events/topics/a%b+c": "",
	} {
		target := good
		target.Settings.Topic = topic
		expect(topic, target, cause)
	}
	for _, c := range []struct {
		status             int
		body               string
		service, tokenHost webhook.Cause
	}{
		{http.StatusOK, "<html>", webhook.CauseNetwork, webhook.CauseAuth},
		{http.StatusFound, "", webhook.CauseNetwork, webhook.CauseAuth},
		{http.StatusBadRequest, `{"error":{"status":"INVALID_ARGUMENT"}}`, webhook.CauseRejected, webhook.CauseAuth},
		{http.StatusBadRequest, `{"error":{"status":"FAILED_PRECONDITION"}}`, webhook.CauseDenied, webhook.CauseAuth},
		{http.StatusUnauthorized, "", webhook.CauseAuth, webhook.CauseAuth},
		{http.StatusTooManyRequests, "", webhook.CauseThrottled, webhook.CauseThrottled},
		{http.StatusServiceUnavailable, "", webhook.CauseUnavailable, webhook.CauseUnavailable},
	} {
		address := resttest.Responding(t, c.status, c.body)
		service, tokenHost := good, good
		service.Settings.Endpoint = address
		tokenHost.Settings.ServiceAccountKey = pubsubtest.KeyFile(address)
		expect(fmt.Sprint("the service's ", c.status, c.body), service, c.service)
		expect(fmt.Sprint("the token server's ", c.status), tokenHost, c.tokenHost)
	}
}
