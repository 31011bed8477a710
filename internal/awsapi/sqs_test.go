package awsapi_test

import (
	"errors"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/testkit/awstest"
)

func TestAMessageComesBackUntilItIsDeleted(t *testing.T) {
	queue := awstest.Moto(t).NewQueue(t, nil)
	succeed := func(results []error, err error) {
		t.Helper()
		if err := errors.Join(append(results, err)...); err != nil {
			t.Fatal(err)
		}
	}
	receive := func(want int) (handles []string) {
		t.Helper()
		messages, err := queue.Receive(t.Context(), 0, time.Hour)
		if err != nil || len(messages) != want {
			t.Fatalf("received %+v, %v; want %d messages", messages, err, want)
		}
		for _, m := range messages {
			handles = append(handles, m.ReceiptHandle)
		}
		return handles
	}

	succeed(queue.Send(t.Context(), []awsapi.OutgoingMessage{{Body: "one"}, {Body: "two"}}))
	handles := receive(2)
	receive(0)
	succeed(queue.ChangeVisibility(t.Context(), handles, 0))
	handles = receive(2)
	results, err := queue.Delete(t.Context(), []string{"no such handle", handles[0]})
	if err != nil || results[0] == nil || results[1] != nil {
		t.Fatalf("deleting gave %v, %v; want only the first to fail", results, err)
	}
	succeed(queue.ChangeVisibility(t.Context(), handles[1:], 0))
	receive(1)
}
