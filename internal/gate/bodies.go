package gate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// smallBody is the size up to which a body is paid for by its request's slot.
	smallBody = 32 << 10
	// A large body whose request may not stay open for long has hurriedWait to get room, and hurriedRead to arrive.
	hurriedWait = time.Second / 5
	hurriedRead = 2 * time.Second
)

// Bodies shares out the memory for large request bodies. It is safe for concurrent use.
type Bodies struct {
	shares   *share.Shares
	resource share.Resource
	pool     *share.Pool
	long     *share.Pool // the gate's long requests; nil if no body is to be hurried
}

// newBodies takes a small part of the server's memory, since storing a body copies it more than once.
func newBodies(shares *share.Shares, resource share.Resource, memory, largest int64) *Bodies {
	capacity := min(memory/64*11, max(192<<20, 3*largest))
	return &Bodies{shares: shares, resource: resource, pool: shares.Pool(resource, capacity, largest)}
}

// Reserve waits until the tenant that ctx names has room for a body of up to limit bytes. The caller must read the body
// from the request that is returned, and call release before its handler returns.
func (b *Bodies) Reserve(
	ctx context.Context, w http.ResponseWriter, r *http.Request, limit int64,
) (_ *http.Request, release func(), _ error) {
	r = measured(r)
	size := r.ContentLength
	switch {
	case size > limit:
		return r, nil, tooLarge(limit)
	case size < 0:
		size = limit
	}
	if size <= smallBody {
		return r, func() {}, nil
	}

	body := &countedBody{ReadCloser: r.Body}
	r = new(*r)
	r.Body = body
	tenant := share.TenantOf(ctx)
	patience, leave := b.linger(w, tenant)
	// An upload that is only announced gets neither room nor a place in the queue.
	if err := body.awaitFirstByte(); err != nil {
		leave()
		return r, nil, incomplete(err)
	}
	if err := b.pool.Wait(ctx, tenant, size, patience); err != nil {
		leave()
		return r, nil, err
	}
	stopWatching := b.cutOffIfStalled(w, body, tenant)
	return r, func() {
		stopWatching()
		b.pool.Release(tenant, size)
		leave()
	}, nil
}

// linger counts an upload as a long request, and returns how long it may wait for room. Most uploads are quick, so one
// that finds no place is not refused, but must be quick too.
func (b *Bodies) linger(w http.ResponseWriter, tenant share.Tenant) (patience time.Duration, leave func()) {
	switch {
	case b.long == nil:
		return maxWait, func() {}
	case b.long.TryTake(tenant, 1):
		return maxWait, func() { b.long.Release(tenant, 1) }
	}
	SetReadTimeout(w, hurriedRead)
	return hurriedWait, func() {}
}

// Read reserves room for a body of up to limit bytes, and reads it. Call release when done with it.
func (b *Bodies) Read(
	ctx context.Context, w http.ResponseWriter, r *http.Request, limit int64,
) (body []byte, release func(), err error) {
	if r, release, err = b.Reserve(ctx, w, r, limit); err != nil {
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
		err = incomplete(err)
	case int64(len(body)) > limit:
		err = tooLarge(limit)
	default:
		// Files saved on Windows may begin with a byte order mark.
		return bytes.TrimPrefix(body, []byte("\uFEFF")), release, nil
	}
	release()
	return nil, nil, err
}

func incomplete(cause error) error {
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		return webhook.Refuse(http.StatusRequestTimeout, "INCOMPLETE_BODY", "the request's body arrived too slowly")
	}
	return webhook.Refuse(http.StatusBadRequest, "INCOMPLETE_BODY", "the request's body did not arrive whole")
}

// measured finds the length of a small body that did not state one, which would otherwise take the room of the largest.
func measured(r *http.Request) *http.Request {
	if r.ContentLength >= 0 {
		return r
	}
	head, err := io.ReadAll(io.LimitReader(r.Body, smallBody+1))
	r = new(*r)
	// If the read failed, the original body returns the same error again.
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(head), r.Body))
	if err == nil && len(head) <= smallBody {
		r.ContentLength = int64(len(head))
	}
	return r
}

func tooLarge(limit int64) error {
	return webhook.TooLarge("the request must be at most %d bytes", limit)
}

// LeaveUnread has the response sent at once, and the connection closed soon after.
// Otherwise net/http would first wait for the rest of the request's body.
func LeaveUnread(w http.ResponseWriter, r *http.Request) {
	if r.ProtoMajor > 1 {
		return // HTTP/2 ends the one stream. Its connection carries others' requests too.
	}
	w.Header().Set("Connection", "close")
	SetReadTimeout(w, time.Second)
}

// SetReadTimeout limits the time left to read a request's body. Where it cannot, the server's own timeout applies.
func SetReadTimeout(w http.ResponseWriter, timeout time.Duration) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(timeout))
}
