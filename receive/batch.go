package receive

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
)

// batchStart is how each of Hookline's batches begins.
const batchStart = `{"events":[{"id":`

// batchEntry is one event of a batch.
type batchEntry struct {
	ID          string            `json:"id"`
	Type        string            `json:"type"`
	Headers     map[string]string `json:"headers"`
	ContentType string            `json:"content_type"`
	Encoding    string            `json:"encoding"`
	Body        json.RawMessage   `json:"body"`
}

// splitBatch returns the events within a request, or nil if it is not a batch.
func splitBatch(request Event) (events []Event) {
	var batch struct {
		Events []batchEntry `json:"events"`
	}
	if !bytes.HasPrefix(request.Body, []byte(batchStart)) || json.Unmarshal(request.Body, &batch) != nil {
		return nil
	}
	for _, entry := range batch.Events {
		body, ok := entry.body()
		if !ok {
			return nil
		}
		e := Event{Body: body, ContentType: request.ContentType, Header: request.Header, Metadata: entry.Headers}
		if entry.ContentType != "" {
			e.ContentType = entry.ContentType
		}
		e.label(entry.ID, entry.Type)
		e.RepeatKey = e.ID
		events = append(events, e)
	}
	return events
}

func (e batchEntry) body() (body []byte, ok bool) {
	if e.Encoding == "" {
		return e.Body, e.Body != nil
	}
	var text string
	if json.Unmarshal(e.Body, &text) != nil {
		return nil, false
	}
	body, err := base64.StdEncoding.DecodeString(text)
	return body, err == nil
}
