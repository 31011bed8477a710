// Package chattest has stand-ins for the webhooks of Slack, Microsoft Teams and Discord, written from their
// documentation. Each checks a request as its service does, and keeps what the channel would show.
package chattest

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Post is a message in a channel.
type Post struct {
	// Text is what a reader sees.
	Text string
	// Mentions and Markup are what the service would act on in it.
	Mentions, Markup []string
	Body             []byte
	At               time.Time
}

// Reply is a response of a service.
type Reply struct {
	Status     int
	Body       string
	RetryAfter string
}

// Channel is a loopback server with one webhook.
type Channel struct {
	URL string
	// Token is the secret part of URL. WrongURL has another, which is refused.
	Token, WrongURL string

	mu    sync.Mutex
	posts []Post
	next  []Reply
}

// service is the rules of one service.
type service struct {
	// address is a webhook's path and query, with TOKEN for its secret.
	address    string
	wrongToken Reply
	// accept returns a nil post for a request that it refuses.
	accept func(r *http.Request, body []byte) (*Post, Reply)
}

func newChannel(t testing.TB, s service) *Channel {
	c := &Channel{Token: rand.Text()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil { // The sender died part way.
			return
		}
		reply := c.serve(s, r, body)
		if reply.RetryAfter != "" {
			w.Header().Set("Retry-After", reply.RetryAfter)
		}
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
	}))
	t.Cleanup(server.Close)
	c.URL = server.URL + strings.Replace(s.address, "TOKEN", c.Token, 1)
	c.WrongURL = server.URL + strings.Replace(s.address, "TOKEN", rand.Text(), 1)
	return c
}

func (c *Channel) serve(s service, r *http.Request, body []byte) Reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case len(c.next) > 0:
		reply := c.next[0]
		c.next = c.next[1:]
		return reply
	case r.Method != http.MethodPost:
		return Reply{Status: http.StatusMethodNotAllowed}
	case !strings.Contains(r.RequestURI, c.Token):
		return s.wrongToken
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return Reply{Status: http.StatusUnsupportedMediaType}
	}
	post, reply := s.accept(r, body)
	if post != nil {
		post.Text = strings.ReplaceAll(post.Text, "\u2060", "") // It is invisible.
		post.Body = body
		post.At = time.Now()
		c.posts = append(c.posts, *post)
	}
	return reply
}

// ReplyOnce has the next request get a reply, and post nothing.
func (c *Channel) ReplyOnce(reply Reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next = append(c.next, reply)
}

// Posts returns the channel's messages, oldest first.
func (c *Channel) Posts() []Post {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.posts)
}
