package dispatch

import (
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
)

// An Imitation is a delivery that has been read from a feed, to be sent from elsewhere as the server would send it.
type Imitation struct {
	Profile *profile.Profile
	Message profile.Message
	Body    []byte
	// Provided is the describing headers of an inbound event.
	Provided webhook.Headers
	// Batched makes it a batch of one.
	Batched bool
}

// Request returns the headers and the body of an attempt. With no keys it is unsigned.
func (i Imitation) Request(now time.Time, keys [][]byte) (http.Header, []byte) {
	a := attempt{profile: i.Profile, message: i.Message, body: i.Body, forwarded: i.Provided, deduplicationID: i.Message.ID}
	if i.Batched {
		batch := newBatchBody(int64(len(i.Body)))
		batch.add(&a)
		a = batch.request(a)
	}
	header := i.Profile.Header(a.message, a.body, now, keys)
	forward(header, a.forwarded, i.Profile, webhook.Credentials{})
	return header, a.body
}
