package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"
)

func TestStatusOfANewAccount(t *testing.T) {
	const want = `{"subscription_until":0,"year_until":0,"code_until":0,"credits":0,` +
		`"refunded":false,"auto":false,"suspended":false,"downloads_paused":false}` + "\n"
	if got := newShop(t).call(http.StatusOK, http.MethodGet, "/status"); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestStrangersAreRefused(t *testing.T) {
	s := newShop(t)
	s.serve(http.StatusBadRequest, signed("whsec_wrong", bought("ch_1", "year", "")))
	s.serve(http.StatusUnauthorized, httptest.NewRequest(http.MethodPut, "/app/api/billing/accounts/acme/codes/FREE", nil))
	s.wantStatus(status{})
}

func TestOtherBusinessIsIgnoredButMistakesAreNot(t *testing.T) {
	s := newShop(t)
	s.deliver(
		event(0, "customer.created", object{"id": "cus_1"}),
		event(0, "charge.succeeded", object{"id": "ch_1"}),
		event(0, "refund.updated", object{"id": "re_1", "charge": nil}),
	)
	s.serve(http.StatusServiceUnavailable, signed(secret, bought("ch_2", "decade", "")))
	s.serve(http.StatusServiceUnavailable, signed(secret, bought("ch_3", "year", "-5")))
	s.wantStatus(status{})
}

func TestCreditsAreSpentOnlyWithoutAPlan(t *testing.T) {
	s := newShop(t)
	s.deliver(bought("ch_1", "subscription", "1"))
	s.call(http.StatusOK, http.MethodPost, "/downloads")
	s.wantStatus(status{SubscriptionUntil: monthLater, Credits: 1})

	s.now = func() time.Time { return time.Unix(monthLater, 0) }
	s.call(http.StatusOK, http.MethodPost, "/downloads")
	s.deliver(bought("ch_1", "subscription", "1")) // a second event refills nothing
	s.call(http.StatusConflict, http.MethodPost, "/downloads")
}

func TestOnlyARefundThatSucceededTakesAway(t *testing.T) {
	s := newShop(t)
	s.fakeStripe(t, func(r *http.Request) (int, object) {
		return http.StatusOK, object{"object": "list", "data": []object{refund(r.FormValue("charge"), "pending", false)}}
	})
	s.deliver(bought("ch_1", "year", "10"), bought("ch_2", "subscription", "3"),
		event(1, "charge.refunded", object{"id": "ch_1", "refunded": true}))
	s.wantStatus(status{SubscriptionUntil: monthLater, YearUntil: yearLater, Credits: 13})
	var id, saved string
	if err := s.ledger.db.QueryRow(`SELECT id, status FROM refunds`).Scan(&id, &saved); err != nil || id != "re_ch_1" || saved != "pending" {
		t.Errorf("saved %q as %q: %v", id, saved, err)
	}

	s.deliver(event(2, "refund.updated", refund("ch_1", "succeeded", false)))
	s.wantStatus(status{SubscriptionUntil: monthLater, Credits: 3, Refunded: true})
}

func TestARefundedChargeWaitsForStripesAPI(t *testing.T) {
	s := newShop(t)
	s.fakeStripe(t, func(*http.Request) (int, object) {
		return http.StatusInternalServerError, object{"error": object{"type": "api_error"}}
	})
	s.serve(http.StatusServiceUnavailable, signed(secret, event(1, "charge.refunded", object{"id": "ch_1"})))
}

// refunding returns a shop that has asked for an automatic refund of its year.
func refunding(t *testing.T) *shop {
	s := newShop(t)
	s.fakeStripe(t, func(r *http.Request) (int, object) {
		if key := r.Header.Get("Idempotency-Key"); key != "auto-refund-ch_1" {
			t.Errorf("the idempotency key is %q", key)
		}
		return http.StatusOK, refund(r.FormValue("charge"), "pending", r.FormValue("metadata[auto]") == "true")
	})
	s.deliver(bought("ch_1", "year", "10"))
	s.call(http.StatusConflict, http.MethodPost, "/charges/ch_of_another/refund")
	s.call(http.StatusOK, http.MethodPost, "/charges/ch_1/refund")
	s.wantStatus(status{YearUntil: yearLater, Credits: 10, Auto: true, DownloadsPaused: true})
	s.call(http.StatusConflict, http.MethodPost, "/downloads")
	s.call(http.StatusConflict, http.MethodPost, "/charges/ch_1/refund")
	return s
}

func TestAnAutomaticRefundSucceeds(t *testing.T) {
	s := refunding(t)
	s.deliver(event(1, "refund.updated", refund("ch_1", "succeeded", true)))
	s.wantStatus(status{Refunded: true, Auto: true})
}

func TestAnAutomaticRefundFails(t *testing.T) {
	for end, eventType := range map[string]string{"failed": "refund.failed", "canceled": "refund.updated"} {
		t.Run(end, func(t *testing.T) {
			s := refunding(t)
			news := event(1, eventType, refund("ch_1", end, true))

			working := s.alert
			s.alert = func(context.Context, string, string) error { return errors.New("the pager is down") }
			s.serve(http.StatusServiceUnavailable, signed(secret, news))
			s.alert = working
			s.deliver(news, event(1, "refund.updated", refund("ch_1", end, true)))
			if !slices.Equal(s.alerts, []string{"re_ch_1"}) {
				t.Errorf("alerts: %v", s.alerts)
			}
			s.wantStatus(status{YearUntil: yearLater, Credits: 10, Message: manualCheck})
			s.call(http.StatusOK, http.MethodPost, "/downloads")
			s.call(http.StatusConflict, http.MethodPost, "/charges/ch_1/refund")

			s.deliver(event(2, "refund.created", object{"id": "re_by_hand", "charge": "ch_1", "status": "succeeded"}))
			s.wantStatus(status{Refunded: true})
		})
	}
}

func TestADisputeSuspendsOneCharge(t *testing.T) {
	suspended := status{SubscriptionUntil: monthLater, CodeUntil: codeExpiry, Suspended: true}
	for name, c := range map[string]struct {
		events [][]byte
		want   status
	}{
		"lost": {[][]byte{event(9, "charge.dispute.closed", dispute("ch_1", "lost"))}, suspended},
		"won": {
			[][]byte{event(9e6, "charge.dispute.closed", dispute("ch_1", "won"))},
			status{SubscriptionUntil: monthLater, CodeUntil: codeExpiry, YearUntil: yearLater, Credits: 10},
		},
		"won, but refunded": {
			[][]byte{event(2, "refund.updated", refund("ch_1", "succeeded", false)), event(9, "charge.dispute.closed", dispute("ch_1", "won"))},
			status{SubscriptionUntil: monthLater, CodeUntil: codeExpiry, Refunded: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.call(http.StatusOK, http.MethodPut, "/codes/WELCOME")
			s.deliver(bought("ch_1", "year", "10"), bought("ch_2", "subscription", ""),
				event(1, "charge.dispute.created", dispute("ch_1", "needs_response")))
			s.wantStatus(suspended)
			s.deliver(c.events...)
			s.wantStatus(c.want)
		})
	}
}
