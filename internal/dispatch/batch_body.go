package dispatch

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"hash"
	"strconv"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	batchStart = `{"events":[`
	batchEnd   = `]}`
)

// batchBody writes a batch. It does so by hand, because an encoder would compact the bodies within.
type batchBody struct {
	text    []byte
	members hash.Hash
}

func newBatchBody(expected int64) *batchBody {
	return &batchBody{text: append(make([]byte, 0, expected), batchStart...), members: sha256.New()}
}

// add appends a delivery, unless it would take the batch over its limit. The first is added whatever its size.
func (b *batchBody) add(a *attempt) bool {
	text := b.text
	first := len(text) == len(batchStart)
	if !first {
		text = append(text, ',')
	}
	text = appendBatchEntry(text, a)
	if !first && len(text)+len(batchEnd) > webhook.MaxBatchBytes {
		return false
	}
	b.text = text
	b.members.Write([]byte(a.deduplicationID + " "))
	return true
}

func (b *batchBody) close() []byte { return append(b.text, batchEnd...) }

// request closes the batch, and returns its first member's attempt made into one for all of it.
func (b *batchBody) request(whole attempt) attempt {
	whole.body = b.close()
	whole.deduplicationID = b.id()
	whole.forwarded = ""
	whole.message.ID = whole.deduplicationID
	whole.message.EventID = whole.deduplicationID
	whole.message.Type = webhook.BatchType
	whole.message.Subject = ""
	whole.message.Data = nil
	whole.message.ContentType = "application/json"
	return whole
}

// id is the same only for the same deliveries, so a receiver that drops repeated requests loses no event.
func (b *batchBody) id() string {
	return webhook.BatchIDPrefix + hex.EncodeToString(b.members.Sum(nil)[:16])
}

func appendBatchEntry(text []byte, a *attempt) []byte {
	field := func(lead string, value any) { text = append(append(text, lead...), jsonenc.Must(value)...) }
	m := &a.message
	field(`{"id":`, m.ID)
	field(`,"type":`, m.Type)
	text = strconv.AppendInt(append(text, `,"sequence":`...), m.Sequence, 10)
	if a.forwarded != "" {
		field(`,"headers":`, a.forwarded.Map())
	}
	// Only an inbound event, or one that was made under a profile of forms, can be anything but JSON.
	switch {
	case m.ContentType != "":
		field(`,"content_type":`, m.ContentType)
	case a.profile.Form:
		field(`,"content_type":`, a.profile.ContentType)
	}
	if m.ContentType == "" && !a.profile.Form || json.Valid(a.body) && utf8.Valid(a.body) {
		return append(append(append(text, `,"body":`...), a.body...), '}')
	}
	text = append(text, `,"encoding":"base64","body":"`...)
	return append(base64.StdEncoding.AppendEncode(text, a.body), `"}`...)
}
