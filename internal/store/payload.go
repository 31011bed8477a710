package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
)

// An event's payload is stored compressed if that is worth the time. This file is the only place that knows how.
// A broadcast's event has its size negated, and holds only a reference to the payload that it shares.
const (
	// PayloadSize is the bytes of memory that the payload of an event, e, takes once it is read. It is 0 if erased.
	PayloadSize = `coalesce(nullif(abs(e.full_size), 0), length(e.data), 0)`
	// PayloadColumns selects the payload of an event, e, for [StoredPayload.Columns].
	PayloadColumns = `e.full_size, ` + payloadData
	payloadData    = `CASE WHEN e.full_size < 0
		THEN (SELECT shared.data FROM hookline.broadcast_payloads shared WHERE shared.reference = e.data) ELSE e.data END`
	// SharesPayload is true of an event that needs a broadcast's payload.
	SharesPayload = `full_size < 0`
	// NoPayloadColumns takes the place of PayloadColumns where the payload is not wanted.
	NoPayloadColumns = `0, CAST(NULL AS bytea)`
	// erasePayload is the assignment that removes an event's payload, and the headers that came with it.
	erasePayload = `full_size = 0, data = NULL, headers = ''`
)

// SmallPayload is the most data that is read along with its delivery. More is
// read when the delivery's turn comes, so that waiting ones cost little memory.
const SmallPayload = 16 << 10

// smallPayloadColumns is PayloadColumns, with no data if the payload is larger than SmallPayload.
var smallPayloadColumns = `e.full_size, CASE WHEN ` + PayloadSize + ` <= ` + strconv.Itoa(SmallPayload) +
	` THEN ` + payloadData + ` END`

const (
	// minCompressed is the size below which compression saves too little beside the rest of an event's rows.
	minCompressed = 512
	// sampleSize is how much of a payload is looked at to guess whether it will compress.
	sampleSize = 4 << 10
	// largePayload is the size past which compressing takes more than about a tenth of a millisecond.
	largePayload = 64 << 10
)

// codec is safe for concurrent use. Each call waits for one of a few sets of buffers, which bounds their memory.
type codec struct {
	*zstd.Encoder
	*zstd.Decoder
}

// Small payloads have a codec of their own, so that they never wait behind large ones.
var smallCodec, largeCodec = newCodec(), newCodec()

// newCodec allocates little until it is used. The constructors fail only for bad options.
func newCodec() (c codec) {
	c.Encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10),
		zstd.WithEncoderConcurrency(min(share.Processors(), 8)), zstd.WithLowerEncoderMem(true))
	c.Decoder, _ = zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
	return c
}

func codecFor(size int) codec {
	if size > largePayload {
		return largeCodec
	}
	return smallCodec
}

// StoredPayload is an event's data as its row holds it.
type StoredPayload struct {
	fullSize int // 0 unless data is compressed or shared
	data     []byte
}

// compress returns the stored form of a payload.
func compress(data []byte) StoredPayload {
	if len(data) >= minCompressed && repetitive(data) {
		if smaller := codecFor(len(data)).EncodeAll(data, make([]byte, 0, len(data)/4)); len(smaller) < len(data) {
			return StoredPayload{fullSize: len(data), data: smaller}
		}
	}
	return StoredPayload{data: data}
}

// repetitive reports whether at least a fifth of a sample repeats itself. Mostly random
// text, such as base64, would take longer to compress than it does to store.
func repetitive(data []byte) bool {
	sample := data[max(len(data)-sampleSize, 0)/2:]
	sample = sample[:min(len(sample), sampleSize)]
	estimate := s2.EstimateBlockSize(sample) // This is negative if nothing repeats.
	return estimate > 0 && estimate <= len(sample)*4/5
}

// Columns returns the destinations for [PayloadColumns].
func (p *StoredPayload) Columns() []any { return []any{&p.fullSize, &p.data} }

// Bytes returns the payload as it was published, or nil if it is erased.
func (p StoredPayload) Bytes() ([]byte, error) {
	// Data is compressed only if that makes it smaller, so a shared payload of the full size is not.
	if p.fullSize == 0 || p.data == nil || -p.fullSize == len(p.data) {
		return p.data, nil
	}
	p.fullSize = max(p.fullSize, -p.fullSize)
	data, err := codecFor(p.fullSize).DecodeAll(p.data, make([]byte, 0, p.fullSize))
	if err == nil && len(data) != p.fullSize {
		err = fmt.Errorf("it has %d bytes of %d", len(data), p.fullSize)
	}
	if err != nil {
		return nil, fault.Mark(fmt.Errorf("a stored payload is damaged: %w", err))
	}
	return data, nil
}

// compress prepares a payload for storing. Callers do so before they join a transaction, which others wait for.
// A workspace's large payloads take turns, so that another's waits behind at most one of them.
func (s *Store) compress(ctx context.Context, p *Publication) {
	if p.payload.data != nil || p.due {
		return
	}
	if len(p.Event.Data) > largePayload {
		end, err := s.compressing.Take(ctx, share.Account(p.Workspace.ID))
		if err != nil { // It is then stored as it is.
			return
		}
		defer end()
	}
	p.payload = compress(p.Event.Data)
}

// stored returns the payload to write. That of a test or of the server's own event is left as it is.
func (p *Publication) stored() StoredPayload {
	if p.payload.data == nil {
		return StoredPayload{data: p.Event.Data}
	}
	return p.payload
}

// Payload reads an event's data if it is not in memory. It stays nil if the event is erased.
func (s *Store) Payload(ctx context.Context, event *webhook.Event) error {
	if event.Data != nil {
		return nil
	}
	var stored StoredPayload
	query := s.db.ReadIndexed(ctx).Query(`SELECT `+PayloadColumns+` FROM hookline.events e WHERE id = $1`, event.ID)
	err := sqldb.Optional(query.Scan(stored.Columns()...))
	if err == nil {
		event.Data, err = stored.Bytes()
	}
	return err
}
