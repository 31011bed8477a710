package aws

import (
	"cmp"
	"context"
	"strings"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// maxRecord is the most that a stream can be set to take. Its default is a tenth of this.
	maxRecord = 10 << 20
	// recordsPerCall is below the 500 that Kinesis allows, which would be half of a shard's second at once.
	recordsPerCall = 100
)

var (
	kinesisService = service{name: "Kinesis", resource: "stream", actions: []string{"kinesis:PutRecords"}}

	streamName   = pattern.Lazy(`^(?:arn:aws[a-z-]*:kinesis:([\w-]+):\d{12}:stream/)?[\w.-]{1,128}$`)
	partitionKey = pattern.Lazy(`^[\x{20}-\x{FFFF}]{1,256}$`) // Other characters might count as two.
)

type kinesis struct{ *access }

type record struct {
	Data         []byte
	PartitionKey string
}

func (k kinesis) Describe() destination.Description {
	return destination.Description{
		Title:   "Amazon Kinesis",
		Summary: "Each event becomes a record in your data stream.",
		Fields: k.fields(destination.Field{Name: "stream", Label: "Stream", Required: true, Example: "events",
			Help: "The data stream's name, or its ARN if it is in another account. " + destination.OrderHelp}),
		Guide: []string{
			"Kinesis has no attributes, so a record's data is an envelope. " + envelopeGuide,
			"The partition key is the event's subject, or its SHA-256 in hex if it is over 256 characters or has one beyond " +
				"U+FFFF. Events with no subject share the key hookline, and so one shard. Records enter a shard in order only " +
				"if the endpoint is ordered. Kinesis keeps repeats, so skip a hookline-id that you have seen.",
			"A record may be as large as the stream allows, which is 1 MiB unless you raise it. A larger one fails at once, alone.",
		},
		Rights: func(d resource.Destination) destination.Rights {
			return k.rights(kinesisService, arnOf("kinesis", "stream/", cmp.Or(d.Stream, "STREAM"), d), d)
		},
		Place: func(d resource.Destination) string { return place(lastPart(d.Stream), d) },
	}
}

func (k kinesis) Check(t destination.Target) error {
	match := streamName().FindStringSubmatch(t.Settings.Stream)
	if match == nil {
		return webhook.Invalid("stream", "must be a data stream's name or its ARN")
	}
	return cmp.Or(checkRegion("stream", match[1], t.Settings), k.check(t.Settings))
}

func (kinesis) BulkSize() int { return recordsPerCall }

func (k kinesis) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	return k.SendBulk(ctx, t, []destination.Message{m})[0]
}

func (k kinesis) SendBulk(ctx context.Context, t destination.Target, messages []destination.Message) []webhook.Outcome {
	streamField := "StreamName"
	if strings.HasPrefix(t.Settings.Stream, "arn:") {
		streamField = "StreamARN"
	}
	return bulk[record]{
		service: kinesisService,
		maxSize: maxRecord,
		entry: func(m destination.Message) (record, int) {
			r := record{Data: envelope(m), PartitionKey: groupKey(m.Subject, partitionKey())}
			return r, len(r.Data) + len(r.PartitionKey)
		},
		call: func(ctx context.Context, c awsapi.Client, records []record) ([]error, error) {
			var output struct{ Records []entryResult }
			err := c.Call(ctx, awsapi.Kinesis, "PutRecords", map[string]any{streamField: t.Settings.Stream, "Records": records}, &output)
			return entryErrors(c, output.Records), err
		},
	}.send(ctx, k.access, t, messages)
}
