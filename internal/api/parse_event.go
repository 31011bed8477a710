package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// document is a request body. Events' data is sliced from it, so nothing may change it afterwards.
type document []byte

func (d document) root() gjson.Result {
	// A copy would double the cost of a large event.
	return gjson.Parse(unsafe.String(unsafe.SliceData(d), len(d)))
}

var errNotObject = webhook.Invalid("", "the body must be a JSON object")

// object checks the document with [webhook.CheckJSON], and returns its root, which must be an object.
func (d document) object(maxDepth, outerLevels int) (root gjson.Result, err error) {
	if err := webhook.CheckJSON(d, maxDepth, outerLevels); err != nil {
		return root, err
	}
	if root = d.root(); !root.IsObject() {
		return root, errNotObject
	}
	return root, nil
}

// isTooDeep tells the refusal of deep nesting from the others that object returns.
func isTooDeep(err error) bool {
	return webhook.HasStatus(err, http.StatusUnprocessableEntity) && !errors.Is(err, errNotObject)
}

func parseEvent(body document, maxDepth int) (resource.EventInput, error) {
	root, err := body.object(maxDepth, 1)
	if err != nil {
		return resource.EventInput{}, err
	}
	event, err := body.event(root, false)
	return event.EventInput, err
}

func parseBroadcast(body document, maxDepth int) (none resource.BroadcastInput, _ error) {
	event, err := parseEvent(body, maxDepth)
	const problem = "is not a field of a broadcast"
	switch {
	case err != nil:
		return none, err
	case event.CallbackURL != "":
		return none, webhook.Invalid("callback_url", problem)
	case event.UID != "":
		return none, webhook.Invalid("uid", problem)
	case !event.DeliverAt.IsZero():
		return none, webhook.Invalid("deliver_at", problem)
	}
	return resource.BroadcastInput{Type: event.Type, Data: event.Data, Subject: event.Subject,
		Tags: event.Tags, Channels: event.Channels}, nil
}

func parseBatch(body document, maxDepth, maxEvents int) (events []resource.BatchEvent, err error) {
	root, err := body.object(maxDepth, 3)
	if err != nil {
		return nil, blameItem(body, maxDepth, err)
	}
	var list gjson.Result
	for name, value := range root.ForEach {
		switch {
		case name.Str != "events":
			return nil, unknownField(clip(name.Str), misspelled)
		case list.Exists():
			return nil, webhook.Invalid("events", "is given twice")
		}
		list = value
	}
	if !list.IsArray() {
		return nil, webhook.Invalid("events", "must be an array")
	}
	for _, item := range list.ForEach {
		if len(events) == maxEvents {
			// One too many is enough for the service to refuse the batch, so the rest is not worth parsing.
			return append(events, resource.BatchEvent{}), nil
		}
		event, err := body.event(item, true)
		if err != nil {
			return nil, webhook.Within(fmt.Sprintf("events[%d]", len(events)), err)
		}
		events = append(events, event)
	}
	return events, nil
}

// ParseBatchEvent reads one item of a batch that has come by itself. The event's data is a part of text.
// With an error, the event has as much of its workspace, type and subject as could be made out.
func ParseBatchEvent(text []byte, maxDepth int) (event resource.BatchEvent, err error) {
	body := document(text)
	root, err := body.object(maxDepth, 1)
	if err == nil {
		event, err = body.event(root, true)
	}
	if err != nil {
		root = body.root() // Looking up a field does not recurse, and bears any text.
		names := resource.EventInput{Type: root.Get("type").Str, Subject: root.Get("subject").Str}
		event = resource.BatchEvent{Workspace: root.Get("workspace").Str, EventInput: names}
	}
	return event, err
}

// blameItem names the event that made a batch too deep. Walking the items does
// not recurse, so it is safe on such a body.
func blameItem(body document, maxDepth int, err error) error {
	if !isTooDeep(err) {
		return err
	}
	for i, item := range body.root().Get("events").ForEach {
		if isTooDeep(webhook.CheckJSON([]byte(item.Raw), maxDepth, 1)) {
			return webhook.Within(fmt.Sprintf("events[%d]", i.Int()), err)
		}
	}
	return err
}

func (d document) event(object gjson.Result, inBatch bool) (event resource.BatchEvent, err error) {
	if !object.IsObject() {
		return event, webhook.Invalid("", "must be an object")
	}
	seen := make([]string, 0, 6)
	for key, value := range object.ForEach {
		var text *string
		switch name := key.Str; {
		case slices.Contains(seen, name):
			return event, webhook.Invalid(name, "is given twice")
		case name == "data":
			event.Data = []byte(d[value.Index:][:len(value.Raw):len(value.Raw)])
		case name == "type":
			text = &event.Type
		case name == "subject":
			text = &event.Subject
		case name == "callback_url":
			text = &event.CallbackURL
		case name == "uid":
			text = &event.UID
		case name == "tags":
			err = decodeField(name, value, &event.Tags, "an array of strings")
		case name == "channels":
			err = decodeField(name, value, &event.Channels, "an array of strings")
		case name == "deliver_at":
			err = decodeField(name, value, &event.DeliverAt, "a time such as 2030-01-31T09:00:00Z")
		case name == "workspace" && inBatch:
			text = &event.Workspace
		case name == "idempotency_key" && inBatch:
			text = &event.IdempotencyKey
		case name == "idempotency_key":
			return event, webhook.Invalid(name, "is a field only in a batch; send it as the Idempotency-Key header")
		default:
			return event, unknownField(clip(name), misspelled)
		}
		if err != nil {
			return event, err
		}
		seen = append(seen, key.Str)
		if text != nil {
			if value.Type != gjson.String && value.Type != gjson.Null {
				return event, webhook.Invalid(key.Str, "must be a string")
			}
			// Without a copy, a cache that holds this text would keep the whole body alive.
			*text = strings.Clone(value.Str)
		}
	}
	return event, nil
}

// maxFieldSize bounds what is decoded of a field other than data. It leaves room for the most labels, all in escapes.
const maxFieldSize = 16 << 10

func decodeField(name string, value gjson.Result, into any, form string) error {
	if len(value.Raw) > maxFieldSize {
		return webhook.Invalid(name, "is too long")
	}
	if json.Unmarshal([]byte(value.Raw), into) != nil {
		return webhook.Invalid(name, "must be %s", form)
	}
	return nil
}
