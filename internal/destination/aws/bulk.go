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

// bulkAttempt is the state of one [bulk.send].
type bulkAttempt[E any] struct {
	bulk[E]
	client   awsapi.Client
	explain  func(error) webhook.Outcome
	outcomes []webhook.Outcome
	// accepted is set once the service has taken a message.
	accepted bool
	// stopped is the outcome of a call whose failure would befall the later ones too.
	stopped webhook.Outcome
}

// send implements [destination.BulkSender.SendBulk], with one call after another.
func (b bulk[E]) send(ctx context.Context, a *access, t destination.Target, messages []destination.Message) []webhook.Outcome {
	ctx, cancel := context.WithTimeout(ctx, messages[0].Timeout)
	defer cancel()
	attempt := bulkAttempt[E]{
		bulk:     b,
		explain:  func(err error) webhook.Outcome { return a.outcome(b.service, t.Settings, err) },
		outcomes: make([]webhook.Outcome, len(messages)),
	}
	client, err := a.client(ctx, t)
	attempt.client = client
	attempt.stopped = attempt.explain(err)

	var entries []E
	var indexes []int
	total := 0
	for i, m := range messages {
		entry, size := b.entry(m)
		if size > b.maxSize {
			attempt.outcomes[i] = b.tooLarge()
			attempt.outcomes[i].Message += fmt.Sprintf(" (%s bytes with its attributes; %s takes %s)",
				humanize.Comma(int64(size)), b.name, humanize.Comma(int64(b.maxSize)))
			continue
		}
		if total+size > maxCallSize {
			attempt.flush(ctx, entries, indexes)
			entries, indexes, total = nil, nil, 0
		}
		entries = append(entries, entry)
		indexes = append(indexes, i)
		total += size
	}
	attempt.flush(ctx, entries, indexes)
	return attempt.outcomes
}

// flush sends entries, and sets the outcomes at their indexes.
func (b *bulkAttempt[E]) flush(ctx context.Context, entries []E, indexes []int) {
	if len(entries) == 0 {
		return
	}
	if !b.stopped.Succeeded() {
		b.fail(indexes, b.stopped)
		return
	}
	results, err := b.call(ctx, b.client, entries)
	if err == nil && len(results) != len(entries) {
		err = awsapi.ErrUnexpected
	}
	switch whole := b.explain(err); {
	case err == nil:
		for i, result := range results {
			b.outcomes[indexes[i]] = b.explain(result)
			b.accepted = b.accepted || result == nil
		}
	case !whole.Refusal:
		if b.accepted {
			whole = rest.AfterAccepted(whole)
		}
		b.stopped = whole
		b.fail(indexes, whole)
	case len(entries) == 1:
		b.fail(indexes, whole)
	default: // None was taken. One of them, or their sum, is at fault, and must not fail the rest.
		half := len(entries) / 2
		b.flush(ctx, entries[:half], indexes[:half])
		b.flush(ctx, entries[half:], indexes[half:])
	}
}

func (b *bulkAttempt[E]) fail(indexes []int, outcome webhook.Outcome) {
	for _, i := range indexes {
		b.outcomes[i] = outcome
	}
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
