package controls

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/chattest"
	"github.com/hookline/hookline/resource"
)

func TestAChannelGetsMessagesAtItsServicesPace(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start(profiles)
	s.Workspace("acme", "eager")
	await := func(channel *chattest.Channel, count int) []chattest.Post {
		testkit.Eventually(t, "the messages are posted", func() bool { return len(channel.Posts()) >= count })
		return channel.Posts()
	}
	add := func(channel *chattest.Channel, in resource.EndpointInput) {
		in.Destination = &resource.Destination{Type: resource.DestinationSlack, URL: channel.URL}
		in.EventTypes = []string{"order.paid"}
		s.EndpointWith("acme", in)
	}
	plain, throttled := chattest.Slack(t), chattest.Slack(t)
	add(plain, resource.EndpointInput{})
	add(throttled, resource.EndpointInput{Transform: new(`"Paid by " + data`), RateLimit: new(1000), MaxInFlight: new(1)})
	throttled.ReplyOnce(chattest.Reply{Status: http.StatusTooManyRequests, RetryAfter: "1"})

	began := time.Now()
	publish(t, s.Node, "acme", "<!channel>", "<!channel>")
	posts := await(plain, 2)
	if wait := posts[1].At.Sub(began); wait < time.Second || !strings.HasPrefix(posts[0].Text, "order.paid · <!channel>\n") {
		t.Errorf("the second message came after %s, and the first is %q", wait, posts[0].Text)
	}
	for _, post := range await(throttled, 2) {
		if wait := post.At.Sub(began); wait < time.Second || post.Text != "Paid by <!channel>" || len(post.Mentions) > 0 {
			t.Errorf("%s came %s after a request to wait a second", post.Body, wait)
		}
	}
}
