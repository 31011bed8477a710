package awstest

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/awsapi"
)

// NewQueue makes an empty queue, with attributes such as "VisibilityTimeout" or "FifoQueue". They may be nil.
func (s *Server) NewQueue(t testing.TB, attributes map[string]string) awsapi.Queue {
	t.Helper()
	input := map[string]any{"QueueName": newName()}
	if attributes["FifoQueue"] == "true" {
		input["QueueName"] = newName() + ".fifo"
	}
	if attributes != nil {
		input["Attributes"] = attributes
	}
	var output struct{ QueueURL string }
	s.Call(t, awsapi.SQS, "CreateQueue", input, &output)
	return awsapi.Queue{Client: s.Client, URL: output.QueueURL}
}

// Call performs an action, and stops the test if it fails.
func (s *Server) Call(t testing.TB, service awsapi.Service, action string, input map[string]any, output any) {
	t.Helper()
	if err := s.Client.Call(t.Context(), service, action, input, output); err != nil {
		t.Fatalf("%s: %v", action, err)
	}
}

func newName() string { return "test-" + strings.ToLower(rand.Text()) }
