package aws

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/webhook"
)

// maxCallSize is the most that is put in a call of several messages. All three services take this much
// whatever their settings, so a message that only some streams would take goes alone.
const maxCallSize = 1_000_000

// bulk is a service that takes several entries of type E in a call.
type bulk[E any] struct {
	service
	// maxSize is the largest entry that the service could take.
	maxSize int
	// entry returns a message's entry, and its size as the service counts it.
	entry func(destination.Message) (E, int)
	// call returns an error or nil for each entry, unless it fails as a whole.
	call func(context.Context, awsapi.Client, []E) ([]error, error)
}

// send implements [destination.BulkSender.SendBulk], with one call after another.
func (b bulk[E]) send(ctx context.Context, a *access, t destination.Target, messages []destination.Message) []webhook.Outcome {
	ctx, cancel := context.WithTimeout(ctx, messages[0].Timeout)
	defer cancel()
	series := b.series(ctx, a, t)
	outcomes := make([]webhook.Outcome, len(messages))

	var entries []E
	var indexes []int
	total := 0
	flush := func() {
		for i, outcome := range series.Send(entries) {
			outcomes[indexes[i]] = outcome
		}
		entries, indexes, total = nil, nil, 0
	}
	for i, m := range messages {
		entry, size := b.entry(m)
		if size > b.maxSize {
			outcomes[i] = b.tooLarge()
			outcomes[i].Message += fmt.Sprintf(" (%s bytes with its attributes; %s takes %s)",
				humanize.Comma(int64(size)), b.name, humanize.Comma(int64(b.maxSize)))
			continue
		}
		if total+size > maxCallSize {
			flush()
		}
		entries = append(entries, entry)
		indexes = append(indexes, i)
		total += size
	}
	flush()
	return outcomes
}

// series gets a client for the target, and returns the series of calls that uses it.
func (b bulk[E]) series(ctx context.Context, a *access, t destination.Target) *rest.Series[E] {
	explain := func(err error) webhook.Outcome { return a.outcome(b.service, t.Settings, err) }
	client, clientErr := a.client(ctx, t)
	return &rest.Series[E]{Call: func(entries []E) (webhook.Outcome, []webhook.Outcome) {
		if clientErr != nil {
			return explain(clientErr), nil
		}
		results, err := b.call(ctx, client, entries)
		if err == nil && len(results) != len(entries) {
			err = awsapi.ErrUnexpected
		}
		if err != nil {
			return explain(err), nil
		}
		return webhook.Outcome{}, webhook.Map(results, explain)
	}}
}

// entryResult is what Kinesis or EventBridge says of one entry.
type entryResult struct {
	SequenceNumber, EventID string
	ErrorCode, ErrorMessage string
}

// entryErrors counts an entry as taken only if the service has named it.
func entryErrors(c awsapi.Client, results []entryResult) []error {
	errs := make([]error, len(results))
	for i, result := range results {
		switch {
		case result.ErrorCode != "":
			errs[i] = c.NewError(result.ErrorCode, result.ErrorMessage)
		case result.SequenceNumber == "" && result.EventID == "":
			errs[i] = awsapi.ErrUnexpected
		}
	}
	return errs
}
