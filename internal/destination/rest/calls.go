package rest

import (
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline/internal/webhook"
)

const (
	// BulkSize keeps a bulk within its timeout even if each message has a key, and so a call, of its own.
	BulkSize = 32
	// maxOpenCalls bounds the connections of one bulk.
	maxOpenCalls = 4
)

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
func SendAll(items []Item, maxBytes int, call Call) {
	groups := groupByKey(items)
	if len(groups) == 0 {
		return
	}
	// The first group goes by itself, so that a dead service or wrong credentials cost only one call.
	if trouble := sendGroup(groups[0], maxBytes, call); trouble != nil {
		for _, group := range groups[1:] {
			record(group, *trouble)
		}
		return
	}
	var calls errgroup.Group
	calls.SetLimit(maxOpenCalls)
	for _, group := range groups[1:] {
		calls.Go(func() error {
			sendGroup(group, maxBytes, call)
			return nil
		})
	}
	_ = calls.Wait() // The failures are in the outcomes.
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
