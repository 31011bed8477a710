package inbound

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/provider"
)

// smallServer gives Go the share that it has of 256 MiB, where sources have room for 25 MiB of bodies.
var smallServer = testkit.Memory(128 << 20)

func largePush(id string, size int) provider.Request {
	return provider.Request{Secret: provider.Secret, ID: id, Type: "push", Body: strings.Repeat("x", size)}
}

// Only one of the bodies fits at a time. They are small enough that a slow machine serves each within the others' wait.
func TestInboundLargeBodiesWaitTheirTurn(t *testing.T) {
	run(t, func(t *testing.T, s *testkit.Server) {
		src := provider.NewSource(t, s, "github")
		var senders sync.WaitGroup
		for i := range 3 {
			senders.Go(func() { src.Accepts(largePush(fmt.Sprint(i), 3_500_000)) })
		}
		senders.Wait()
		testkit.Equal(t, "the events", s.Storage.Count("events"), 3)
	}, testkit.Memory(32<<20), testkit.Flags("--max-inbound-size=6MiB"))
}

func TestInboundAnnouncedUploadsHoldNoRoom(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start(smallServer)
	src := provider.NewSource(t, s, "github")
	for range 10 {
		status, _ := testkit.FirstStatus(t, s, src.URL, 25<<20, testkit.ExpectContinue)
		testkit.Equal(t, "the response", status, http.StatusContinue)
	}
	src.Accepts(largePush("1", 1<<20))
	for _, r := range []provider.Request{largePush("2", 100), largePush("3", 1<<20)} {
		unknownLength := io.MultiReader(strings.NewReader(r.Body))
		src.Expect(testkit.Must(s.TryCall("POST", src.URL, unknownLength, provider.Signers["github"](r)...))(t), 200, "")
	}
	testkit.Equal(t, "the refusals", len(src.Refusals()), 0)
}

func TestInboundStalledUploadGivesUpItsRoom(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start(smallServer)
	src := provider.NewSource(t, s, "github")
	_, stalled := testkit.FirstStatus(t, s, src.URL, 25<<20, testkit.ExpectContinue)
	// This is more than sockets buffer, so the upload has its room when the write returns.
	testkit.Must(stalled.Write(make([]byte, 24<<20)))(t)

	testkit.Equal(t, "a large request to the API, whose room is apart",
		s.Call("PUT", "/v1/workspaces/other", "{}"+strings.Repeat(" ", 512<<10)).Status, http.StatusOK)
	src.Accepts(src.Event("1", "small"))
	testkit.Equal(t, "the refusals while nothing waits", len(src.Refusals()), 0)

	src.Accepts(largePush("2", 1<<20))
	response, err := http.ReadResponse(bufio.NewReader(stalled), nil)
	testkit.Check(t, err)
	defer response.Body.Close()
	testkit.Equal(t, "the stalled upload's status", response.StatusCode, http.StatusRequestTimeout)
}
