package client

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/hookline/hookline/signature"
)

const defaultMaxPushBytes = 32 << 20

// ServeHTTP verifies a pushed delivery and passes it to [Consumer.Run]. It
// answers without waiting for it to be handled, since the feed keeps it anyway.
func (c *Consumer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if c.options.Verifier == nil {
		http.Error(w, "this consumer has no verifier, so it takes no pushes", http.StatusInternalServerError)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "deliveries are posted", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, c.options.MaxBodyBytes))
	if err == nil {
		err = c.options.Verifier.Verify(r.Header, body)
	}
	if err != nil {
		http.Error(w, err.Error(), refusalStatus(err))
		return
	}
	if !c.offer(body) {
		select {
		case c.behind <- struct{}{}:
		default:
		}
	}
	w.WriteHeader(http.StatusNoContent)
}

func refusalStatus(err error) int {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge
	}
	if errors.Is(err, signature.ErrUnknownScheme) || errors.Is(err, signature.ErrNoSecret) || errors.Is(err, signature.ErrMalformedSecret) {
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

// offer queues a body for Run, if it has a number and there is room.
func (c *Consumer) offer(body []byte) bool {
	var members map[string]json.RawMessage
	m := Message{Body: body}
	if c.options.SequenceMember == "" || json.Unmarshal(body, &members) != nil ||
		json.Unmarshal(members[c.options.SequenceMember], &m.Sequence) != nil {
		return false
	}
	select {
	case c.pushes <- m:
		return true
	default:
		return false
	}
}
