package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

const (
	acmeEvents = "/v1/workspaces/acme/events"
	// awaitLeave has the server answer 100 once it has made room for the body.
	awaitLeave = "Expect: 100-continue"
)

// announce sends a request's head and none of its body, and returns the first status that comes.
func announce(t *testing.T, s *testkit.Server, path string, length int, headers ...string) (status int, conn net.Conn) {
	t.Helper()
	conn = testkit.Must(s.Announce(path, length, headers...))(t)
	t.Cleanup(func() { conn.Close() })
	testkit.Check(t, conn.SetReadDeadline(time.Now().Add(testkit.Patience/2))) // before the server would give up on the body
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	testkit.Check(t, err)
	defer response.Body.Close()
	return response.StatusCode, conn
}

func withMemory(bytes int64) testkit.Option {
	return testkit.With(func(o *server.Options) { o.Memory = bytes })
}

func TestTooLargeIsRefusedBeforeTheBodyComes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags                 []string
		event, batch, inbound int
	}{
		"defaults":     {nil, 1<<20 + 12<<10, 16 << 20, 25 << 20},
		"small limits": {[]string{"--max-event-size=1KiB", "--max-batch-size=2KiB", "--max-inbound-size=3KiB"}, 13 << 10, 2 << 10, 3 << 10},
	} {
		s := testkit.SQLite(t).Start(testkit.Flags(c.flags...))
		source := newTestSource(t, s, "github")
		for path, limit := range map[string]int{acmeEvents: c.event, "/v1/events/batch": c.batch, source.URL: c.inbound, "/v1/workspaces/acme/endpoints": 1 << 20} {
			at, _ := announce(t, s, path, limit, awaitLeave)
			past, _ := announce(t, s, path, limit+1)
			testkit.Equal(t, name+": "+path, []int{at, past}, []int{http.StatusContinue, http.StatusRequestEntityTooLarge})
		}
	}
}

func TestResponseHeadersPastTheLimitFailTheAttempt(t *testing.T) {
	t.Parallel()
	s, receiver := testkit.SQLite(t).Start(testkit.Flags("--max-response-header-size=8KiB")), testkit.NewReceiver(t)
	s.Workspace("acme", "")
	for size, delivered := range map[int]bool{7 << 10: true, 9 << 10: false} {
		receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X", strings.Repeat("x", size)) })
		result := testkit.Must(s.Client.TestURL(t.Context(), "acme", resource.URLTestInput{URL: receiver.URL}))(t)
		testkit.Equal(t, fmt.Sprint(size, ": ", result.Message), []bool{result.Delivered, strings.Contains(result.Message, "too large")}, []bool{delivered, !delivered})
	}
}

func TestRequestsPastWhatMemoryAllowsAreRefused(t *testing.T) {
	t.Parallel()
	const room = 4
	s := testkit.SQLite(t).Start(withMemory(room * 256 << 10))
	source := newTestSource(t, s, "github")
	var open []net.Conn
	for range room {
		status, conn := announce(t, s, acmeEvents, 10, awaitLeave)
		testkit.Equal(t, "a request within the limit", status, http.StatusContinue)
		open = append(open, conn)
	}

	answer := s.Call(http.MethodPost, acmeEvents, `{"type":"a","data":1}`)
	testkit.Equal(t, "the next", []string{answer.Problem().Code, answer.Header.Get("Retry-After")}, []string{"OVERLOADED", "1"})
	source.expect(source.post(source.event("1", "a")), http.StatusServiceUnavailable, "WEBHOOK_BUSY")
	status, _ := announce(t, s, acmeEvents, 10)
	testkit.Equal(t, "one whose body is slow", status, http.StatusServiceUnavailable)
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		testkit.Equal(t, path, s.Call(http.MethodGet, path, "").Status, http.StatusOK)
	}

	testkit.Check(t, open[0].Close())
	testkit.Eventually(t, "there is room again", func() bool {
		return s.Call(http.MethodPost, acmeEvents, `{"type":"a","data":1}`).Status == http.StatusAccepted
	})
}

func TestIdleConnectionsShutNobodyOut(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start(withMemory(1 << 20)) // which allows 12 connections
	for range 30 {
		status, _ := announce(t, s, "/v1/nothing", 0)
		testkit.Equal(t, "the answer", status, http.StatusNotFound)
	}
}

func TestLargeBodiesGetAShareOfMemory(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start(withMemory(160 << 20))
	s.Workspace("acme", "")
	var got []int
	for _, mib := range []int{16, 5, 4, 1} {
		status, _ := announce(t, s, "/v1/events/batch", mib<<20, awaitLeave)
		got = append(got, status)
	}
	testkit.Equal(t, "the answers", got, []int{100, 503, 100, 503})
	s.Publish("acme", "small", `1`)
}

func TestAbandonedPublishKeepsItsRoomUntilItIsStored(t *testing.T) {
	t.Parallel()
	db := testkit.SQLite(t)
	s := db.Start(withMemory(8<<20), testkit.Flags("--max-batch-size=1MiB"))
	s.Workspace("acme", "")
	body := `{"type":"a","data":` + coreString(600<<10) + `}`
	mend := db.Stall()
	_, conn := announce(t, s, acmeEvents, len(body), awaitLeave)
	testkit.Must(io.WriteString(conn, body))(t)
	testkit.Check(t, conn.Close())
	for range 10 { // the server needs a moment to notice
		status, _ := announce(t, s, acmeEvents, len(body), awaitLeave)
		testkit.Equal(t, "another as large", status, http.StatusServiceUnavailable)
		time.Sleep(10 * time.Millisecond)
	}
	mend()
	testkit.Eventually(t, "there is room again", func() bool { return s.Call(http.MethodPost, acmeEvents, body).Status == http.StatusAccepted })
}

func TestPagesOfLargeEventsFitInMemoryAndMissNothing(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := db.Start(withMemory(64 << 20)) // which leaves 1 MiB for a workspace's payloads
		s.Workspace("acme", "")
		endpoint := s.Endpoint("acme", testkit.NewReceiver(t).URL)
		const count = 5
		for range count {
			s.Publish("acme", "a", coreString(500<<10))
		}

		var sequences []int64
		for page := (resource.Feed{HasMore: true}); page.HasMore; {
			page = testkit.Must(s.Client.Feed(t.Context(), "acme", endpoint.ID, resource.FeedQuery{After: page.NextAfter}))(t)
			testkit.Equal(t, "a page holds at most two, and skips none", []bool{len(page.Data) <= 2, page.Expired == 0}, []bool{true, true})
			for _, item := range page.Data {
				sequences = append(sequences, item.Sequence)
			}
		}
		testkit.Equal(t, "the feed", sequences, []int64{1, 2, 3, 4, 5})

		ids := map[string]bool{}
		for event, err := range s.Client.Events(t.Context(), "acme") {
			testkit.Check(t, err)
			ids[event.ID] = true
		}
		testkit.Equal(t, "the events", len(ids), count)
		preview := testkit.Must(s.Client.PreviewFilter(t.Context(), "acme", resource.FilterPreviewInput{Filter: "true"}))(t)
		testkit.Equal(t, "a filter's verdicts", len(preview.Data), count)
	})
}
