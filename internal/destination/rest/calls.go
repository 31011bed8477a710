package rest

import (
	"net/http"

	"github.com/hookline/hookline/internal/webhook"
)

// BulkSize keeps a bulk short even if each message has a key, and so a call, of its own.
const BulkSize = 32

// Item is a message in the form in which a call carries it.
type Item struct {
	// Key must be the same for all the items of a call.
	Key     string
	Encoded []byte
	// Header, if it is set, gives the item a call of its own.
	Header http.Header
	// Outcome is where its result goes.
	Outcome *webhook.Outcome
}

// Call sends some items, which the service accepts or refuses together.
type Call func([]Item) webhook.Outcome

// SendAll sends items in as few calls as their keys and maxBytes allow. Those that share a key go in order.
// It makes one call at a time, because a bulk counts as one request in its endpoint's limit and its workspace's share.
// It stops at a failure that is no item's fault, so a dead service or wrong credentials cost only one call.
func SendAll(items []Item, maxBytes int, call Call) {
	accepted := false
	var trouble *webhook.Outcome
	for _, group := range groupByKey(items) {
		if trouble != nil {
			record(group, *trouble)
			continue
		}
		trouble = sendGroup(group, maxBytes, func(items []Item) webhook.Outcome {
			outcome := call(items)
			if accepted {
				outcome = AfterAccepted(outcome)
			}
			accepted = accepted || outcome.Succeeded()
			return outcome
		})
	}
}

// AfterAccepted judges a call that shares its deadline with earlier ones, of which the service accepted some.
// If they used up the time, the fault is ours for having taken on so much, and spends no retry.
func AfterAccepted(o webhook.Outcome) webhook.Outcome {
	o.Local = o.Local || o.Cause == webhook.CauseTimeout
	return o
}

func groupByKey(items []Item) (groups [][]Item) {
	places := map[string]int{}
	for _, item := range items {
		place, known := places[item.Key]
		if !known {
			place = len(groups)
			places[item.Key] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}

// sendGroup halves a call that is refused, until the items at fault fail alone.
// It stops at a failure that is no item's fault, which it gives to those that remain and returns.
func sendGroup(items []Item, maxBytes int, call Call) (trouble *webhook.Outcome) {
	most := len(items)
	for len(items) > 0 {
		count := fitting(items[:min(most, len(items))], maxBytes)
		outcome := call(items[:count])
		switch verdict := outcome.Verdict(); {
		case verdict == webhook.Refused && count > 1:
			most = count / 2
		case verdict == webhook.Refused, verdict == webhook.Accepted:
			record(items[:count], outcome)
			items = items[count:]
		default:
			record(items, outcome)
			return &outcome
		}
	}
	return nil
}

// fitting returns how many of the first items go in one call, which is at least one.
func fitting(items []Item, maxBytes int) int {
	size := 0
	for i, item := range items {
		size += len(item.Encoded) + len(",")
		if item.Header != nil || size > maxBytes {
			return max(i, 1)
		}
	}
	return len(items)
}

func record(items []Item, outcome webhook.Outcome) {
	for _, item := range items {
		*item.Outcome = outcome
	}
}

// AppendArray appends the JSON array of items that are each encoded as JSON.
func AppendArray(body []byte, items []Item) []byte {
	body = append(body, '[')
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, item.Encoded...)
	}
	return append(body, ']')
}
