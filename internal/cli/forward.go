package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/hookline/hookline/client"
	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	firstForwardDelay = 100 * time.Millisecond
	maxForwardDelay   = 5 * time.Second
	maxReplyShown     = 1 << 10
)

// notReady is the statuses with which a receiver, or a development proxy in front of it, asks for a later attempt.
// Any other is only reported, so that an event which a developer's code cannot handle yet holds up no other.
var notReady = []int{
	http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// localClient connects directly and follows no redirect, as a server does. It has no address guard,
// since only the person who runs the command chooses where it sends.
var localClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true}, // The receiver is restarted often.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// errEnough ends the reading of the feed when --count is reached.
var errEnough = errors.New("enough deliveries were forwarded")

// A forwarder posts an endpoint's feed to a URL, one delivery at a time.
type forwarder struct {
	workspace, endpoint string
	profile             *profile.Profile
	batched             bool
	acceptStatuses      []int
	keys                [][]byte
	to                  *url.URL
	signedURL           *url.URL
	header              http.Header
	remaining           uint // 0 is no limit

	state  *forwardState
	output output
	notes  io.Writer
}

// forwarded is a delivery as listen --forward prints it.
type forwarded struct {
	Time      time.Time `json:"time"`
	ID        string    `json:"id"`
	Sequence  int64     `json:"sequence"`
	Type      string    `json:"event_type"`
	Status    int       `json:"status"`
	Delivered bool      `json:"delivered"`
	Reply     string    `json:"response_body"`
}

func (f *forwarder) note(format string, args ...any) {
	fmt.Fprintln(f.notes, printable(fmt.Sprintf(format, args...)))
}

// run forwards until ctx ends, enough has been forwarded, or the server refuses the read.
func (f *forwarder) run(ctx context.Context, server *client.Client) error {
	consumer := server.NewConsumer(client.ConsumerOptions{
		Workspace: f.workspace,
		Endpoint:  f.endpoint,
		OnError:   func(err error) { f.note("Waiting for the server: %v", err) },
		OnRewind: func(from, to client.Position) {
			f.note("The feed has gone back from %d to %d, and is read on from there.", from.Sequence, to.Sequence)
		},
	})
	for {
		err := consumer.RunFrom(ctx, f.state.position(), f.handle)
		if expired, ok := errors.AsType[*client.ExpiredError](err); ok {
			f.note("Skipped: %v.", expired)
			err = f.state.advance(client.Position{Sequence: expired.Last})
		} else if held, ok := errors.AsType[*client.HeldBackError](err); ok {
			f.note("Skipped: %v.", held)
			err = f.state.advance(held.Position)
		}
		if err != nil {
			return err
		}
	}
}

// handle saves the position only once the receiver has responded, so an interruption can repeat a delivery but lose none.
func (f *forwarder) handle(ctx context.Context, m client.Message) error {
	position := client.Position{Sequence: m.Sequence, ID: m.ID}
	if m.Body == nil {
		f.note("Skipped: delivery %d has no body, as when it is cancelled or erased.", m.Sequence)
		return f.state.advance(position)
	}
	result, err := f.deliver(ctx, m)
	if err != nil {
		return err
	}
	if err := cmp.Or(f.print(result), f.state.advance(position)); err != nil {
		return err
	}
	if f.remaining == 1 {
		return errEnough
	}
	f.remaining = max(f.remaining, 1) - 1
	return nil
}

func (f *forwarder) print(result forwarded) error {
	line := fmt.Sprintf("%s  %d  %s  %s  %d", when(result.Time), result.Sequence, result.ID, result.Type, result.Status)
	if !result.Delivered {
		line += fmt.Sprintf("  not delivered (--after %d starts again from it)  %s", result.Sequence-1, result.Reply)
	}
	return f.output.say(result, "%s", printable(line))
}

// deliver repeats a delivery, signed afresh each time, until the receiver is there to respond.
func (f *forwarder) deliver(ctx context.Context, m client.Message) (forwarded, error) {
	delay := firstForwardDelay
	for attempt := 1; ; attempt++ {
		result, err := f.post(ctx, m, attempt)
		if err == nil {
			return result, nil
		}
		if attempt == 1 && ctx.Err() == nil {
			f.note("Waiting for the receiver, with delivery %d: %v", m.Sequence, err)
		}
		if !wake.Sleep(ctx, delay) {
			return result, ctx.Err()
		}
		delay = min(2*delay, maxForwardDelay)
	}
}

// post makes one attempt. It returns an error if there should be another.
func (f *forwarder) post(ctx context.Context, m client.Message, attempt int) (forwarded, error) {
	item := m.Item
	result := forwarded{Time: time.Now().UTC(), ID: m.ID, Sequence: m.Sequence, Type: item.EventType}
	header, body := dispatch.Imitation{
		Profile: f.profile,
		Message: profile.Message{
			ID: m.ID, EventID: item.EventID, Type: item.EventType, Workspace: f.workspace, Subject: item.Subject,
			Sequence: m.Sequence, Time: item.PublishedAt, ContentType: item.ContentType, Attempt: attempt, URL: f.signedURL,
		},
		Body:     m.Body,
		Provided: webhook.NewHeaders(item.Headers),
		Batched:  f.batched,
	}.Request(result.Time, f.keys)

	ctx, cancel := context.WithTimeout(ctx, f.profile.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.to.String(), bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	maps.Copy(header, f.header)
	request.Header = header
	response, err := localClient.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyShown)) // The status alone decides.
	result.Status = response.StatusCode
	result.Reply = string(bytes.TrimSpace(reply))
	result.Delivered = f.profile.Successes().Has(result.Status) || slices.Contains(f.acceptStatuses, result.Status)
	if !result.Delivered && slices.Contains(notReady, result.Status) {
		return result, fmt.Errorf("it responded with %d", result.Status)
	}
	return result, nil
}
