package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestRetrySurvivesRestart(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver := db.Start(testkit.YAML("brand: Acme")), testkit.NewReceiver(t)
		receiver.Answer(http.StatusInternalServerError)
		s.Workspace("acme", "timestamped")
		s.Endpoint("acme", receiver.URL)
		s.Publish("acme", "order.paid", `{"n":1}`)
		s.WaitDeliveries("acme", resource.Retrying, 1)

		receiver.Answer(http.StatusOK)
		s.Restart()
		s.Clock.Advance(time.Minute)
		testkit.Equal(t, "attempts", s.WaitDeliveries("acme", resource.Delivered, 1)[0].Attempts, 2)
		requests := receiver.Requests()
		testkit.Equal(t, "the retry's body", string(requests[1].Body), string(requests[0].Body))
		testkit.Equal(t, "User-Agent", requests[1].Header.Get("User-Agent"), "Acme-Webhook/1.0")
		testkit.Equal(t, "attempts on record", db.Count("attempts"), 2)
	})
}

func TestInterruptedDeliveryResumes(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		// Alone on SQLite, a server need not wait for a lease to run out.
		lease := "--lease=1h"
		if db.IsPostgres() {
			lease = "--lease=3s"
		}
		p, receiver := db.StartProcess(testkit.Flags(lease)), testkit.NewReceiver(t)
		receiver.Hold()
		p.Workspace("acme", "timestamped") // whose first retry is a minute away
		p.Endpoint("acme", receiver.URL)
		p.Publish("acme", "order.paid", `{}`)
		receiver.Wait(1)
		p.Kill()

		receiver.Answer(http.StatusOK)
		p.Restart()
		testkit.Equal(t, "attempts spent", p.WaitDeliveries("acme", resource.Delivered, 1)[0].Attempts, 1)
		requests := receiver.Requests()
		testkit.Equal(t, "the repeat's body", string(requests[1].Body), string(requests[0].Body))
	})
}
