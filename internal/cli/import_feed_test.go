package cli_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestFeedStartsAtTheImportedNumber(t *testing.T) {
	eachEngine(t, func(t *testing.T, s rig, receiver *testkit.Receiver) {
		s.pipe(oldEndpoint("17", receiver.URL, `,"next_sequence":42`), "import", "-").wants(0)
		s.Publish("acme", "a", `{}`)
		for after, expired := range map[int64]int64{0: 0, 41: 0, 39: 2} {
			feed := testkit.Must(s.Client.Feed(t.Context(), "acme", "17", resource.FeedQuery{After: after}))(t)
			testkit.Equal(t, fmt.Sprint("the feed after ", after), []int64{int64(len(feed.Data)), feed.NextAfter, feed.Expired}, []int64{1, 42, expired})
		}
		err := s.Client.NewConsumer(client.ConsumerOptions{Workspace: "acme", Endpoint: "17"}).Run(t.Context(), 0,
			func(context.Context, client.Message) error { return errors.New("enough") })
		testkit.Equal(t, "a new consumer's first", err.Error(), "handle delivery 42: enough")
	})
}
