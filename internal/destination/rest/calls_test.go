package rest

import (
	"net/http"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hookline/hookline/internal/webhook"
)

func TestEachItemIsSentOnceInOrderOrFailsAlone(t *testing.T) {
	const maxBytes, good, bad = 20, 0, 1
	rapid.Check(t, func(t *rapid.T) {
		outcomes := make([]webhook.Outcome, rapid.IntRange(0, BulkSize).Draw(t, "count"))
		var items []Item
		want, got := map[string][]byte{}, map[string][]byte{}
		for i := range outcomes {
			item := Item{Key: rapid.StringMatching("[abc]").Draw(t, "key"), Outcome: &outcomes[i],
				Encoded: make([]byte, rapid.IntRange(2, maxBytes+5).Draw(t, "size")),
				Header:  rapid.SampledFrom([]http.Header{nil, nil, nil, {}}).Draw(t, "header")}
			item.Encoded[0] = byte(i)
			if item.Encoded[1] = rapid.SampledFrom([]byte{good, good, good, bad}).Draw(t, "kind"); item.Encoded[1] == good {
				want[item.Key] = append(want[item.Key], byte(i))
			}
			items = append(items, item)
		}
		SendAll(items, maxBytes, func(call []Item) webhook.Outcome {
			misfit := func(item Item) bool { return item.Header != nil || item.Key != call[0].Key }
			if len(call) > 1 && (len(AppendArray(nil, call)) > maxBytes+1 || slices.ContainsFunc(call, misfit)) {
				t.Errorf("these cannot share a call: %v", call)
			}
			if slices.ContainsFunc(call, func(item Item) bool { return item.Encoded[1] == bad }) {
				return webhook.Outcome{Cause: webhook.CauseRejected, Refusal: true}
			}
			for _, item := range call {
				got[item.Key] = append(got[item.Key], item.Encoded[0])
			}
			return webhook.Outcome{}
		})
		for i, item := range items {
			if outcomes[i].Succeeded() != (item.Encoded[1] == good) || !slices.Equal(got[item.Key], want[item.Key]) {
				t.Fatalf("item %d has the outcome %+v; its key got %v, want %v", i, outcomes[i], got[item.Key], want[item.Key])
			}
		}
	})
}

func TestADeadServiceCostsOneCall(t *testing.T) {
	outcomes := make([]webhook.Outcome, 3)
	items := []Item{{Key: "a", Outcome: &outcomes[0]}, {Key: "b", Outcome: &outcomes[1]}, {Key: "a", Outcome: &outcomes[2]}}
	calls := 0
	SendAll(items, 1, func([]Item) webhook.Outcome {
		calls++
		return webhook.Outcome{Cause: webhook.CauseRefused}
	})
	if calls != 1 || slices.ContainsFunc(outcomes, webhook.Outcome.Succeeded) {
		t.Errorf("%d calls gave %+v", calls, outcomes)
	}
}

func TestItemsThatABulkHadNoTimeForSpendNoRetry(t *testing.T) {
	for inTime, want := range [][]webhook.Verdict{
		{webhook.ReceiverTrouble, webhook.ReceiverTrouble, webhook.ReceiverTrouble},
		{webhook.Accepted, webhook.OwnFault, webhook.OwnFault},
	} {
		outcomes := make([]webhook.Outcome, 3)
		items := []Item{{Key: "a", Outcome: &outcomes[0]}, {Key: "b", Outcome: &outcomes[1]}, {Key: "c", Outcome: &outcomes[2]}}
		calls := 0
		SendAll(items, 1, func([]Item) webhook.Outcome {
			if calls++; calls > inTime {
				return webhook.Outcome{Cause: webhook.CauseTimeout}
			}
			return webhook.Outcome{}
		})
		if got := webhook.Map(outcomes, webhook.Outcome.Verdict); calls != inTime+1 || !slices.Equal(got, want) {
			t.Errorf("with time for %d calls, %d were made and gave %v, want %v", inTime, calls, got, want)
		}
	}
}
