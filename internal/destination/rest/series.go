package rest

import (
	"slices"

	"github.com/hookline/hookline/internal/webhook"
)

// Series makes the calls of one bulk, which share a deadline. It makes one at a time, because a bulk counts as one
// request in its endpoint's limit and its workspace's share.
type Series[E any] struct {
	// Call sends some entries, and returns the outcome of the whole call.
	// If that is a success and the service judges entries one by one, it also returns the outcome of each.
	Call func([]E) (whole webhook.Outcome, each []webhook.Outcome)

	// accepted is set once the service has taken an entry.
	accepted bool
	// trouble is a failure that was no entry's fault.
	trouble *webhook.Outcome
}

// Send returns the outcome of each entry. It halves a call that is refused, until the entries at fault fail alone.
// Any other failure befalls the rest of the series too, so a dead service or wrong credentials cost only one call.
func (s *Series[E]) Send(entries []E) []webhook.Outcome {
	if len(entries) == 0 {
		return nil
	}
	if s.trouble != nil {
		return slices.Repeat([]webhook.Outcome{*s.trouble}, len(entries))
	}
	whole, each := s.Call(entries)
	if s.accepted && whole.Cause == webhook.CauseTimeout {
		whole.Local = true // Earlier calls used up the time. That is our fault for taking on so much, and spends no retry.
	}
	switch verdict := whole.Verdict(); {
	case verdict == webhook.Refused && len(entries) > 1:
		half := len(entries) / 2
		return slices.Concat(s.Send(entries[:half]), s.Send(entries[half:]))
	case verdict != webhook.Refused && verdict != webhook.Accepted:
		s.trouble = &whole
	}
	if each == nil {
		each = slices.Repeat([]webhook.Outcome{whole}, len(entries))
	}
	s.accepted = s.accepted || slices.ContainsFunc(each, webhook.Outcome.Succeeded)
	return each
}
