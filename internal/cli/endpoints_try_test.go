package cli_test

import (
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestTestsAndPreviewsObeyOrRefuseEachFlag(t *testing.T) {
	t.Parallel()
	s, receiver := newRig(t, testkit.SQLite(t)), testkit.NewReceiver(t)
	s.Workspace("acme", "")
	for _, flag := range []string{"--filter=false", "--event-types=a", "--paused", "--unsigned", "--batch-wait=1"} {
		s.run("endpoints", "test-url", "acme", receiver.URL, flag).wants(2, "unknown flag")
	}
	s.run("endpoints", "test-url", "acme", receiver.URL, "-H", "X-Team: a", "--transform={'n': 1}").wants(0)
	sent := receiver.Wait(1)[0]
	testkit.Equal(t, "the test", []string{sent.Header.Get("X-Team"), string(sent.Body)}, []string{"a", `{"n":1}`})

	s.run("endpoints", "put", "acme", "orders", receiver.URL, "--transform={'n': data.n}").wants(0)
	failed := s.Publish("acme", "order.paid", "{}")
	passed := s.Publish("acme", "order.paid", `{"n":1}`)
	s.WaitDeliveries("acme", resource.Failed, 1)
	type output struct {
		EventID string `json:"event_id"`
	}
	for flag, want := range map[string]string{"--failed-on=orders": failed.ID, "--event=" + passed.ID: passed.ID} {
		preview := s.run("endpoints", "preview-transform", "acme", "data", flag, "--json").wants(0)
		testkit.Equal(t, flag, objects[output](preview), []output{{want}})
		s.run("endpoints", "preview-transform", "acme", "data", flag, "--filter=false").wants(2, "cannot be given with")
	}
}
