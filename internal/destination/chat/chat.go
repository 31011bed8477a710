// Package chat is the destinations that post a message for people to read: Slack, Microsoft Teams and Discord.
package chat

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// service is what sets one chat service apart.
type service struct {
	title string
	// setUp says where a customer gets the URL.
	setUp      string
	exampleURL string
	// limits and ownPayload are the guide's words on its size and rate, and on a transform that gives an object.
	limits, ownPayload string
	// rate is how many messages a second one channel takes.
	rate float64

	// address returns the URL to post to, or an error if it cannot be one of the service's. It may be nil.
	address func(*url.URL) (*url.URL, error)
	// payload returns the request that shows a text as it is, and its size as a part of what the service allows.
	payload func(text) (body []byte, fullness float64)
	// maxRequest is set if the service would accept a larger request, and then lose it.
	maxRequest int
	// disarm keeps the text in a transform's own payload from mentioning anyone. It may be nil.
	disarm func(payload map[string]any)
	// read returns the status that a response stands for, and the service's code for an error if it gave one.
	// The status is 0 for a success that is not this service's.
	read     func(status int, body []byte) (meant int, code string)
	refusals map[string]refusal
}

// Sender implements [destination.Sender] for one service.
type Sender struct {
	client  *egress.Client
	service *service
}

// Describe returns the one field, and the guide.
func (s Sender) Describe() destination.Description {
	return destination.Description{
		Title:   s.service.title,
		Summary: "Each event is posted to a channel, as a message that people can read.",
		Fields: []destination.Field{{
			Name: "url", Label: "Webhook URL", Example: s.service.exampleURL, Required: true, Secret: true, Routes: true,
			Help: "Anyone who has it can post to the channel, so it is never shown again.",
		}},
		Guide: []string{
			"A message has the event's type and subject, the first of its fields, and the delivery's id. " +
				"To write your own, give the endpoint a transform whose value is a string. " +
				"Either is shown as plain text, which mentions nobody.",
			s.service.limits,
			s.service.ownPayload,
		},
		Rights: func(resource.Destination) destination.Rights {
			return destination.Rights{Explanation: s.service.setUp}
		},
		Place: func(settings resource.Destination) string {
			if u, err := egress.ParseURL(settings.URL); err == nil {
				return u.Host
			}
			return ""
		},
		Unsigned: true,
	}
}

// DefaultRate implements [destination.Paced].
func (s Sender) DefaultRate() float64 { return s.service.rate }

// Check reports why the URL cannot be a webhook of the service.
func (s Sender) Check(t destination.Target) error {
	_, err := s.address(t)
	return err
}

func (s Sender) address(t destination.Target) (*url.URL, error) {
	u, err := egress.ParseURL(t.Settings.URL)
	if err == nil && s.service.address != nil {
		u, err = s.service.address(u)
	}
	switch {
	case err != nil:
		return nil, webhook.Invalid("url", "%v", err)
	case u.User != nil:
		return nil, webhook.Invalid("url", "must have no user name or password: paste it as %s gave it", s.service.title)
	}
	return u, nil
}

// Guard checks the URL against the address guard.
func (s Sender) Guard(ctx context.Context, t destination.Target) error {
	if t.Settings.URL == "" {
		return nil
	}
	u, err := s.address(t)
	if err != nil {
		return err
	}
	if err := s.client.Check(ctx, u, t.Policy); err != nil {
		return webhook.Invalid("url", "%v", err)
	}
	return nil
}

// Send posts one message. Nobody could verify its signature, so the message's headers stay here.
func (s Sender) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	u, err := s.address(t)
	if err != nil {
		return webhook.Outcome{Cause: webhook.CauseRejected, Message: err.Error()}
	}
	body := s.service.compose(m)
	if limit := s.service.maxRequest; limit > 0 && len(body) > limit {
		return webhook.Outcome{Cause: webhook.CauseTooLarge, Final: true,
			Message: fmt.Sprintf("the message has %d bytes, and %s takes %d: have the transform make a smaller one",
				len(body), s.service.title, limit)}
	}
	// Without the charset, Teams counts two bytes for each character.
	header := http.Header{"Content-Type": {"application/json; charset=utf-8"}}
	if agent := m.Header.Get("User-Agent"); agent != "" {
		header.Set("User-Agent", agent)
	}
	request := egress.Request{URL: u, Header: header, Body: body, Timeout: m.Timeout, Policy: t.Policy}
	return s.service.explain(s.client.Send(ctx, request))
}

// Close does nothing, since the connections are the client's.
func (Sender) Close() {}
