package intake

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
)

// busyQueue gives ten messages of some size to every call, after a delay.
type busyQueue struct {
	size  int
	delay time.Duration
}

func (q busyQueue) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(q.delay)
	w := httptest.NewRecorder()
	messages := slices.Repeat([]awsapi.Message{{Body: strings.Repeat("x", q.size)}}, awsapi.MaxQueueBatch)
	err := json.NewEncoder(w).Encode(map[string]any{"Messages": messages})
	return w.Result(), err
}

func TestABusyQueueIsReadUntilABatchIsFullOrLate(t *testing.T) {
	for queue, want := range map[busyQueue]int{
		{size: 10, delay: time.Millisecond}:        batchMessages,
		{size: 10, delay: sqsGatherTime * 2 / 3}:   2 * sqsCalls * awsapi.MaxQueueBatch,
		{size: 256 << 10, delay: time.Millisecond}: (sqsCalls + 1) * awsapi.MaxQueueBatch,
	} {
		synctest.Test(t, func(t *testing.T) {
			client := awsapi.Client{Region: "us-east-1", Endpoint: "http://127.0.0.1", Transport: queue,
				Credentials: awsapi.Credentials{AccessKeyID: "id", SecretAccessKey: "secret"}}
			batch, err := sqsQueue{awsapi.Queue{Client: client}}.gather(t.Context())
			if err != nil || len(batch) != want {
				t.Errorf("%+v gave a batch of %d, want %d (%v)", queue, len(batch), want, err)
			}
		})
	}
}
