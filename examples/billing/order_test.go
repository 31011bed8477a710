package main

import (
	"flag"
	"net/http"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed. Try others with -rapid.seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// The statuses that a refund or a dispute can pass through, up to any point.
var (
	refundHistories = [][]string{
		{"pending", "succeeded", "failed"},
		{"pending", "failed"},
		{"succeeded"},
		{"requires_action", "canceled"},
		{"requires_action", "pending", "succeeded", "requires_action", "pending", "succeeded"},
	}
	disputeHistories = [][]string{
		{"needs_response", "under_review", "won"},
		{"needs_response", "lost", "won"},
		{"warning_needs_response", "warning_under_review", "warning_closed"},
		{"warning_needs_response", "needs_response", "lost"},
		{"prevented"},
	}
)

// play passes through the start of one history, and returns the last status.
// Steps share a second at times, except for one that goes back: nothing in
// Stripe's events could put that in order.
func play(t *rapid.T, histories [][]string, step func(second int, status string)) (last string) {
	history := rapid.SampledFrom(histories).Draw(t, "history")
	second := 0
	for _, last = range history[:rapid.IntRange(0, len(history)).Draw(t, "steps")] {
		if last == "requires_action" || rapid.Bool().Draw(t, "later") {
			second++
		}
		step(second, last)
	}
	return last
}

// A story is a set of events, and what must come of them.
type story struct {
	events [][]byte
	want   status
	alerts []string
}

func (s *story) addCharge(t *rapid.T, charge string) {
	plan := rapid.SampledFrom([]string{"subscription", "year", ""}).Draw(t, "plan")
	auto := rapid.Bool().Draw(t, "auto")
	s.events = append(s.events, bought(charge, plan, "10"))

	refundEnd := play(t, refundHistories, func(second int, status string) {
		r := refund(charge, status, auto)
		s.events = append(s.events, event(second, "refund.updated", r))
		if status == "failed" {
			s.events = append(s.events, event(second, "refund.failed", r))
		} else if rapid.Bool().Draw(t, "told by the charge too") {
			s.events = append(s.events, event(second, "charge.refunded", object{"id": charge, "refunds": object{"data": []object{r}}}))
		}
	})
	disputeEnd := play(t, disputeHistories, func(second int, status string) {
		s.events = append(s.events, event(second, "charge.dispute.updated", dispute(charge, status)))
	})

	switch refundEnd {
	case "succeeded":
		s.want.Refunded = true
		s.want.Auto = s.want.Auto || auto
	case "pending", "requires_action":
		if auto {
			s.want.Auto, s.want.DownloadsPaused = true, true
		}
	case "failed", "canceled":
		if auto {
			s.want.Message, s.alerts = manualCheck, append(s.alerts, "re_"+charge)
		}
	}
	switch disputeEnd {
	case "needs_response", "under_review", "warning_needs_response", "warning_under_review", "lost":
		s.want.Suspended = true
		return
	}
	if refundEnd == "succeeded" {
		return
	}
	s.want.Credits += 10
	switch plan {
	case "subscription":
		s.want.SubscriptionUntil = monthLater
	case "year":
		s.want.YearUntil = yearLater
	}
}

func TestAnyOrderAndRepetitionGiveTheSameResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		story := story{want: status{CodeUntil: codeExpiry}}
		for _, charge := range []string{"ch_1", "ch_2", "ch_3"}[:rapid.IntRange(1, 3).Draw(t, "charges")] {
			story.addCharge(t, charge)
		}
		repeats := rapid.SliceOfN(rapid.SampledFrom(story.events), 0, 10).Draw(t, "repeats")

		s := newShop(t)
		s.call(http.StatusOK, http.MethodPut, "/codes/WELCOME")
		for _, body := range rapid.Permutation(slices.Concat(story.events, repeats)).Draw(t, "order") {
			// As if the process had died before it could note the last ids.
			if rapid.Bool().Draw(t, "forget") {
				if _, err := s.ledger.db.Exec(`DELETE FROM received_webhooks`); err != nil {
					t.Fatal(err)
				}
			}
			s.deliver(body)
		}
		s.wantStatus(story.want)
		if slices.Sort(s.alerts); !slices.Equal(s.alerts, story.alerts) {
			t.Fatalf("alerts: got %v, want %v", s.alerts, story.alerts)
		}
	})
}
