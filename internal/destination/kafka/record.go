package kafka

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookline/hookline/internal/destination"
)

// record is a message, and why its last write failed.
type record struct {
	kmsg.Record
	err error
}

func newRecord(m destination.Message) *record {
	r := &record{Record: kmsg.Record{Value: m.Body}}
	if m.Subject != "" {
		r.Key = []byte(m.Subject)
	}
	for _, a := range m.Attributes() {
		r.Headers = append(r.Headers, kmsg.Header{Key: a.Name, Value: []byte(a.Value)})
	}
	return r
}

func settle(records []*record, err error) {
	for _, r := range records {
		r.err = err
	}
}

// These are places in an encoded batch. Its length and its checksum each cover all that follows them.
const (
	lengthAt   = 8
	checksumAt = 17
)

// encodeBatch stamps the records with the present time. A replayed event's own could be past the topic's retention.
func encodeBatch(records []*record) []byte {
	const none = -1
	now := time.Now().UnixMilli()
	head := kmsg.RecordBatch{
		Magic:                2,
		NumRecords:           int32(len(records)),
		LastOffsetDelta:      int32(len(records) - 1),
		FirstTimestamp:       now,
		MaxTimestamp:         now,
		PartitionLeaderEpoch: none,
		ProducerID:           none,
		ProducerEpoch:        none,
		FirstSequence:        none,
	}
	batch := head.AppendTo(nil)
	var scratch []byte
	for i, r := range records {
		r.OffsetDelta = int32(i)
		scratch = r.AppendTo(scratch[:0])
		fields := scratch[1:] // They follow a length of zero, which takes one byte.
		batch = append(binary.AppendVarint(batch, int64(len(fields))), fields...)
	}
	binary.BigEndian.PutUint32(batch[lengthAt:], uint32(len(batch[lengthAt+4:])))
	binary.BigEndian.PutUint32(batch[checksumAt:], crc32.Checksum(batch[checksumAt+4:], crc32.MakeTable(crc32.Castagnoli)))
	return batch
}
