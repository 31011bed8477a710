package publishing

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/provider"
	"github.com/hookline/hookline/resource"
)

const acmeEvents = "/v1/workspaces/acme/events"

func TestTooLargeIsRefusedBeforeTheBodyComes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags                 []string
		event, batch, inbound int
	}{
		"defaults":     {nil, 1<<20 + 16<<10, 16 << 20, 25 << 20},
		"small limits": {[]string{"--max-event-size=1KiB", "--max-batch-size=2KiB", "--max-inbound-size=3KiB"}, 17 << 10, 2 << 10, 3 << 10},
	} {
		s := testkit.SQLite(t).Start(testkit.Flags(c.flags...))
		source := provider.NewSource(t, s, "github")
		for path, limit := range map[string]int{acmeEvents: c.event, "/v1/events/batch": c.batch, source.URL: c.inbound, "/v1/workspaces/acme/endpoints": 1 << 20} {
			at, _ := testkit.FirstStatus(t, s, path, limit, testkit.ExpectContinue)
			past, _ := testkit.FirstStatus(t, s, path, limit+1)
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
	s := testkit.SQLite(t).Start(testkit.Memory(room * 256 << 10))
	s.Workspace("acme", "")
	s.Workspace("other", "")
	var open []net.Conn
	for range room * 3 / 4 {
		status, conn := testkit.FirstStatus(t, s, acmeEvents, 10, testkit.ExpectContinue)
		testkit.Equal(t, "a request within the limit", status, http.StatusContinue)
		open = append(open, conn)
	}

	for workspace, code := range map[string]string{"acme": "RATE_LIMITED", "other": "OVERLOADED"} {
		response := s.Call(http.MethodPost, "/v1/workspaces/"+workspace+"/events", `{"type":"a","data":1}`)
		testkit.Equal(t, workspace, []string{response.Problem().Code, response.Header.Get("Retry-After")}, []string{code, "1"})
	}
	status, _ := testkit.FirstStatus(t, s, acmeEvents, 10)
	testkit.Equal(t, "one whose body is slow", status, http.StatusTooManyRequests)
	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/v1/keys"} {
		testkit.Equal(t, path, s.Call(http.MethodGet, path, "").Status, http.StatusOK)
	}

	testkit.Check(t, open[0].Close())
	testkit.Eventually(t, "there is room again", func() bool {
		return s.Call(http.MethodPost, acmeEvents, `{"type":"a","data":1}`).Status == http.StatusAccepted
	})
}

func TestIdleConnectionsShutNobodyOut(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start(testkit.Memory(1 << 20)) // which allows 16 connections
	for range 30 {
		status, _ := testkit.FirstStatus(t, s, "/v1/nothing", 0)
		testkit.Equal(t, "the response", status, http.StatusNotFound)
	}
}

func TestAbandonedPublishKeepsItsRoomUntilItIsStored(t *testing.T) {
	t.Parallel()
	db := testkit.SQLite(t)
	s := db.Start(testkit.Memory(8<<20), testkit.Flags("--max-batch-size=1MiB"))
	s.Workspace("acme", "")
	body := `{"type":"a","data":` + jsonString(600<<10) + `}`
	mend := db.Stall()
	_, conn := testkit.FirstStatus(t, s, acmeEvents, len(body), testkit.ExpectContinue)
	testkit.Must(io.WriteString(conn, body))(t)
	testkit.Check(t, conn.Close())
	held := func() bool { return s.Running.Service.Shares().Fullness()["body_memory"] > 0 }
	testkit.Eventually(t, "the body has its room", held)
	for range 10 { // The server needs a moment to notice that the caller has gone.
		testkit.Equal(t, "whether it is still held", held(), true)
		time.Sleep(10 * time.Millisecond)
	}
	mend()
	testkit.Eventually(t, "the room is given back", func() bool { return !held() })
}

func TestPagesOfLargeEventsFitInMemoryAndMissNothing(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := db.Start(testkit.Memory(64 << 20)) // which leaves 1 MiB for a workspace's payloads
		s.Workspace("acme", "")
		endpoint := s.Endpoint("acme", testkit.NewReceiver(t).URL)
		const count = 5
		for range count {
			s.Publish("acme", "a", jsonString(500<<10))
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

func TestRequestHeadersPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start()
	for size, want := range map[int]int{31 << 10: http.StatusContinue, 44 << 10: http.StatusRequestHeaderFieldsTooLarge} {
		status, _ := testkit.FirstStatus(t, s, "/v1/events/batch", 100, testkit.ExpectContinue, "X-Ballast: "+strings.Repeat("x", size))
		testkit.Equal(t, "the status", status, want)
	}
}
