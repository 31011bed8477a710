package destinations

import (
	"testing"

	"github.com/hookline/hookline/internal/testkit/chattest"
	"github.com/hookline/hookline/resource"
)

func chatCase(kind string, newChannel func(testing.TB) *chattest.Channel) func(*testing.T) place {
	return func(t *testing.T) place {
		channel := newChannel(t)
		var seen int
		return place{
			endpoint: resource.EndpointInput{
				Destination: &resource.Destination{Type: kind, URL: channel.URL},
				RateLimit:   new(1000), // A channel's own pace would make the suite slow.
			},
			secrets: []string{channel.Token},
			wrong:   &resource.Destination{Type: kind, URL: channel.WrongURL},
			receive: func() (messages []message) {
				for _, post := range channel.Posts()[seen:] {
					messages = append(messages, message{body: []byte(post.Text)})
				}
				seen += len(messages)
				return messages
			},
		}
	}
}
