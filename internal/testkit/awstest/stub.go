package awstest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/resource"
)

// Stub responds as SQS and EventBridge do, but checks and keeps nothing. It is for measuring, which moto is too slow for.
type Stub struct {
	server Server
	count  int
	body   func(n int) []byte
	given  atomic.Int64
}

// StartStub starts a stub whose queue gives out some messages, once each.
func StartStub(t testing.TB, count int, body func(n int) []byte) *Stub {
	s := &Stub{count: count, body: body}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.server.URL = server.URL
	return s
}

// Queue returns the settings of its queue.
func (s *Stub) Queue() resource.Destination {
	settings := s.server.settings(resource.DestinationSQS)
	settings.QueueURL = s.server.URL + "/123456789012/events"
	return settings
}

// Bus returns the settings of its event bus.
func (s *Stub) Bus() resource.Destination {
	settings := s.server.settings(resource.DestinationEventBridge)
	settings.Bus = "events"
	return settings
}

func (s *Stub) serve(w http.ResponseWriter, r *http.Request) {
	var input struct {
		Entries         []struct{ ID string }
		WaitTimeSeconds int
	}
	if err := json.NewDecoder(r.Body).Decode(&input); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	output := map[string]any{}
	switch _, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), "."); action {
	case "ReceiveMessage":
		messages := s.take()
		if len(messages) == 0 && input.WaitTimeSeconds > 0 {
			<-r.Context().Done()
		}
		output["Messages"] = messages
	case "SendMessageBatch", "DeleteMessageBatch":
		output["Successful"] = input.Entries
	case "DescribeEventBus":
		output["Arn"] = "arn:aws:events:" + Region + ":123456789012:event-bus/events"
	case "PutEvents":
		results := make([]map[string]string, len(input.Entries))
		for i := range results {
			results[i] = map[string]string{"EventId": strconv.Itoa(i)}
		}
		output["Entries"] = results
	}
	_ = json.NewEncoder(w).Encode(output) // The caller may have gone.
}

func (s *Stub) take() (messages []awsapi.Message) {
	end := int(s.given.Add(awsapi.MaxQueueBatch))
	for n := end - awsapi.MaxQueueBatch; n < min(end, s.count); n++ {
		id := strconv.Itoa(n)
		messages = append(messages, awsapi.Message{ID: id, ReceiptHandle: id, Body: string(s.body(n))})
	}
	return messages
}
