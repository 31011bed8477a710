package api

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookline/hookline/internal/webhook"
)

// smallBody is the size up to which a body costs no more than its connection does.
const smallBody = 64 << 10

// newBodyBudget returns how many bytes of large bodies may be in memory at once.
// The share is small, since storing a body copies it more than once; but the
// largest that is allowed always fits.
func newBodyBudget(memory, largest int64) *semaphore.Weighted {
	return semaphore.NewWeighted(max(min(memory/8, max(128<<20, 2*largest)), largest))
}

// leaveUnread has the answer sent at once, and the connection closed soon after.
// Otherwise net/http would first wait for the rest of the request's body.
func leaveUnread(w http.ResponseWriter) {
	w.Header().Set("Connection", "close")
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second)) // or else the server's own applies
}

// measured returns r with the length of a small body that did not state one,
// which would otherwise take the room of the largest.
func measured(r *http.Request) *http.Request {
	if r.ContentLength >= 0 {
		return r
	}
	head, err := io.ReadAll(io.LimitReader(r.Body, smallBody+1))
	r = new(*r)
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(head), r.Body)) // which repeats any error
	if err == nil && len(head) <= smallBody {
		r.ContentLength = int64(len(head))
	}
	return r
}

// reserve takes room for a request's body, which may be up to limit bytes.
func reserve(budget *semaphore.Weighted, r *http.Request, limit int64) (release func(), err error) {
	size := r.ContentLength
	switch {
	case size > limit:
		return nil, tooLarge(limit)
	case size < 0:
		size = limit
	}
	if size <= smallBody {
		return func() {}, nil
	}
	if !budget.TryAcquire(size) {
		return nil, webhook.ErrOverloaded
	}
	return func() { budget.Release(size) }, nil
}

func tooLarge(limit int64) error {
	return webhook.TooLarge("the request must be at most %d bytes", limit)
}

// readBody reads a body of up to limit bytes. Call release when done with it.
func (a *API) readBody(r *http.Request, limit int64) (body []byte, release func(), err error) {
	r = measured(r)
	if release, err = reserve(a.bodies, r, limit); err != nil {
		return nil, nil, err
	}
	if r.ContentLength >= 0 {
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
	} else {
		body, err = io.ReadAll(io.LimitReader(r.Body, limit+1))
	}
	switch {
	case err != nil:
		err = webhook.Refuse(http.StatusBadRequest, "INCOMPLETE_BODY", "the request's body did not arrive whole")
	case int64(len(body)) > limit:
		err = tooLarge(limit)
	default:
		return bytes.TrimPrefix(body, []byte("\uFEFF")), release, nil // as files saved on Windows begin
	}
	release()
	return nil, nil, err
}
