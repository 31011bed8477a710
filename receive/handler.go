package receive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/hookline/hookline/signature"
)

// The limits of a [Handler] that sets none.
const (
	DefaultMaxBodyBytes  = 25 << 20
	DefaultReadTimeout   = 30 * time.Second
	DefaultHandleTimeout = 30 * time.Second
)

// ErrInProgress means that another request is handling the same event.
var ErrInProgress = errors.New("the same event is still being handled")

// A Deduplicator keeps an event from being handled twice. [SQL] is one.
type Deduplicator interface {
	// Once calls handle and returns its error, with two exceptions. If a call
	// for this id has succeeded, it returns nil; if one is under way, it
	// returns [ErrInProgress]. It remembers the id only after handle has
	// returned nil, so that a failure or a crash leaves room for the retry.
	// A [Handler] gives the event's RepeatKey as the id.
	Once(ctx context.Context, id string, handle func(context.Context) error) error
}

// A Handler receives one provider's webhooks. Provider and Handle are
// required. It holds no state, so it may be shared, or made for one request.
type Handler struct {
	// Provider says who sends, and with which secrets.
	Provider Provider
	// Handle is called with each verified event. Return nil once the event is
	// safe, or is of no interest; an error or a panic asks for it again.
	//
	// The context has the request's values but outlives its connection: some
	// senders hang up after seconds, and never retry.
	Handle func(context.Context, Event) error
	// Deduplicator drops repeats. Without one, Handle gets them too.
	Deduplicator Deduplicator
	// Batches is for a Hookline endpoint that has batches turned on, or soon will. Handle then gets
	// each event of a batch in order, until one fails. Other requests are handled as usual.
	Batches bool
	// OnRefusal is told of each refusal, just before it is
	// written. Anyone can cause a refusal, so keep it cheap. By default, those
	// that are the receiver's own fault go to [slog.Default].
	OnRefusal func(*http.Request, Refusal)

	// MaxBodyBytes defaults to [DefaultMaxBodyBytes].
	MaxBodyBytes int64
	// ReadTimeout is the time for the whole body to arrive, by default
	// [DefaultReadTimeout]. Middleware that wraps the [http.ResponseWriter]
	// must give it an Unwrap method for this to work.
	ReadTimeout time.Duration
	// HandleTimeout ends Handle's context, by default after
	// [DefaultHandleTimeout].
	HandleTimeout time.Duration
	// Now, if set, is the clock that signed timestamps are checked against.
	Now func() time.Time
}

// ServeHTTP reads, verifies and handles one request. Unless the provider expects
// something else, success is a 200 with an empty body.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if refusal := h.serve(w, r); refusal != nil {
		h.report(r, *refusal)
		refusal.ServeHTTP(w, r)
	}
}

// serve writes the response, unless it returns a refusal.
func (h *Handler) serve(w http.ResponseWriter, r *http.Request) *Refusal {
	sender := cmp.Or(h.Provider.sender, &Sender{})
	if r.Method != http.MethodPost && sender.greetsUnsigned(w, r.Method, Event{Header: r.Header}) {
		return nil
	}
	body, refusal := readBody(w, r, cmp.Or(h.MaxBodyBytes, DefaultMaxBodyBytes), cmp.Or(h.ReadTimeout, DefaultReadTimeout))
	if refusal != nil {
		return refusal
	}
	event := Event{Body: body, ContentType: r.Header.Get("Content-Type"), Header: r.Header}

	provider := h.Provider
	if h.Now != nil {
		provider.Verifier.Now = h.Now
	}
	if sender.greetsUnsigned(w, r.Method, event) {
		return nil
	}
	verifier, err := verify(provider.Verifier, r, body)
	if err != nil {
		return sender.unverified(err)
	}
	request := newReading(event)
	if handshake := request.choose(sender.handshakes); handshake != nil {
		request.key = matchingKey(verifier, event)
		handshake.write(w, request)
		return nil
	}

	var id, eventType string
	if provider.Identify != nil {
		id, eventType = provider.Identify(event)
	}
	event.label(id, eventType)
	request.Type = event.Type
	event.RepeatKey = repeatKey(event.ID, request.first(sender.variant))
	event.Metadata = sender.metadata(r.Header)
	for _, e := range h.eventsOf(event) {
		if err := h.handleOnce(r.Context(), e); err != nil {
			return unhandled(e, err)
		}
	}
	cmp.Or(request.choose(sender.responses), &response{status: http.StatusOK}).write(w, request)
	return nil
}

func (h *Handler) eventsOf(request Event) []Event {
	if h.Batches {
		if events := splitBatch(request); events != nil {
			return events
		}
	}
	return []Event{request}
}

// verify returns the verifier as it was completed for the request.
func verify(v signature.Verifier, r *http.Request, body []byte) (signature.Verifier, error) {
	u, unparsable := url.Parse(v.URL)
	if v.URL == "" || unparsable != nil {
		return v, v.Verify(r.Header, body)
	}
	if u.RawQuery == "" && r.URL.RawQuery != "" {
		v.URL += "?" + r.URL.RawQuery
	}
	err := v.Verify(r.Header, body)
	// Twilio leaves the port out of what it signs for some of its products.
	if errors.Is(err, signature.ErrMismatch) && u.Port() != "" && v.Contract != nil && v.Contract.Signs(signature.URL) {
		v.URL = strings.Replace(v.URL, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
		err = v.Verify(r.Header, body)
	}
	return v, err
}

// matchingKey returns the HMAC key that signed a verified request, which during a rotation may be either.
func matchingKey(v signature.Verifier, e Event) []byte {
	for _, secret := range v.Secrets {
		one := v
		one.Secrets = []string{secret}
		if v.Contract != nil && one.Verify(e.Header, e.Body) == nil {
			key, _ := v.Contract.Key(secret) // It has just been used.
			return key
		}
	}
	return nil
}

func (h *Handler) handleOnce(ctx context.Context, e Event) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(h.HandleTimeout, DefaultHandleTimeout))
	defer cancel()
	if h.Deduplicator == nil {
		return h.handle(ctx, e)
	}
	return h.Deduplicator.Once(ctx, e.RepeatKey, func(ctx context.Context) error { return h.handle(ctx, e) })
}

// handle turns a panic into an error, so that no Deduplicator has to.
func (h *Handler) handle(ctx context.Context, e Event) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return h.Handle(ctx, e)
}

func (h *Handler) report(r *http.Request, f Refusal) {
	switch {
	case h.OnRefusal != nil:
		h.OnRefusal(r, f)
	case f.Err != nil && !errors.Is(f.Err, ErrInProgress):
		slog.ErrorContext(r.Context(), "webhook not handled", "id", f.EventID, "type", f.EventType, "error", f.Err)
	}
}
