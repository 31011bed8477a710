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

// SendAll sends items in a [Series] of as few calls as their keys and maxBytes allow. Those that share a key go in order.
func SendAll(items []Item, maxBytes int, call Call) {
	series := Series[Item]{Call: func(items []Item) (webhook.Outcome, []webhook.Outcome) { return call(items), nil }}
	for _, group := range groupByKey(items) {
		for len(group) > 0 {
			count := fitting(group, maxBytes)
			for i, outcome := range series.Send(group[:count]) {
				*group[i].Outcome = outcome
			}
			group = group[count:]
		}
	}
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
