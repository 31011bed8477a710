package dispatch

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/hookline/hookline/internal/clock"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

func responded(code int) *webhook.Attempt {
	a := &webhook.Attempt{Outcome: webhook.Outcome{StatusCode: code}}
	if code/100 != 2 {
		a.Cause = webhook.CauseStatus
		a.Refusal = code == 400
	}
	return a
}

func TestWhatAnAttemptShows(t *testing.T) {
	for name, c := range map[string]struct {
		attempt *webhook.Attempt
		want    reputation
	}{
		"success":      {responded(204), reputation{quick, 9, 32}},
		"refusal":      {responded(400), reputation{quick, 9, 32}},
		"slow success": {&webhook.Attempt{Duration: 2 * slowResponse}, reputation{slow, 9, 32}},
		"throttled":    {responded(429), reputation{failing, 4, 32}},
		"server error": {responded(503), reputation{failing, 4, 32}},
		"timeout":      {&webhook.Attempt{Duration: 2 * slowResponse, Outcome: webhook.Outcome{Cause: webhook.CauseTimeout}}, reputation{hanging, 4, 32}},
		"endless 2xx":  {&webhook.Attempt{Outcome: webhook.Outcome{StatusCode: 200, BodyTimedOut: true}}, reputation{failing, 4, 32}},
	} {
		r := reputation{untried, 8, 32}
		if r.learn(c.attempt); r != c.want {
			t.Errorf("%s gave %+v, want %+v", name, r, c.want)
		}
	}
}

func TestWidthStaysWithinItsBounds(t *testing.T) {
	for _, most := range []int{1, 2, 32} {
		var p pace
		p.set(&webhook.Endpoint{Settings: webhook.Settings{MaxInFlight: most}}, 0)
		for _, phase := range []struct{ code, want int }{{500, min(probes, most)}, {200, most}} {
			for range 100 {
				p.learn(responded(phase.code))
			}
			if p.width != phase.want {
				t.Errorf("max_in_flight %d: the width after many a %d is %d, want %d", most, phase.code, p.width, phase.want)
			}
		}
	}
}

func TestNoSecondExceedsTheRate(t *testing.T) {
	for _, perSecond := range []int{1, 2, 7, 20, 99, 100, 101, 1000, 5000} {
		limiter, start := newLimiter(float64(perSecond), false), time.Now()
		var sent []time.Duration
		for at := time.Duration(0); at < 10*time.Second; at += time.Millisecond {
			for limiter.AllowN(start.Add(at), 1) {
				sent = append(sent, at)
			}
		}
		for i := perSecond; i < len(sent); i++ {
			if span := sent[i] - sent[i-perSecond]; span <= time.Second {
				t.Fatalf("rate_limit %d allowed one more within %s", perSecond, span)
			}
		}
		if len(sent) < 9*perSecond {
			t.Errorf("rate_limit %d allowed only %d in 10 seconds", perSecond, len(sent))
		}
	}
}

func TestALimiterThatFollowsAnotherStartsSpent(t *testing.T) {
	limited := func(perSecond int) *webhook.Endpoint {
		return &webhook.Endpoint{Settings: webhook.Settings{MaxInFlight: 1, RateLimit: perSecond}}
	}
	fresh, inherited := pace{}, pace{inherited: true}
	fresh.set(limited(2), 0)
	inherited.set(limited(1), 0)
	if fresh.wait() > 0 || inherited.wait() <= 0 {
		t.Errorf("a fresh lane waits %s, and one taken over %s", fresh.wait(), inherited.wait())
	}
	if fresh.set(limited(1), 0); fresh.wait() <= 0 || fresh.rested() {
		t.Error("changing the rate gave a new burst")
	}
}

func testBudget(maxOpen int) *budget {
	return newBudget(share.New(&clock.Clock{}), Limits{Memory: maxMemory}, maxOpen)
}

func (b *budget) opens(tenant share.Tenant, s standing, first bool) bool {
	return b.acquire(room{tenant: tenant, request: b.leastCost}, 0, s.part(first)) == ""
}

func fill(b *budget, tenant share.Tenant, s standing) {
	for b.opens(tenant, s, false) {
	}
	for b.opens(tenant, s, true) {
	}
}

func TestOthersLeaveConnectionsForAQuickReceiver(t *testing.T) {
	b := testBudget(100)
	fill(b, "acme", failing)
	fill(b, "acme", slow)
	if !b.opens("acme", untried, true) || !b.opens("acme", quick, false) {
		t.Error("slow and failing receivers left no room for a new one and a busy one")
	}
	if fill(b, "acme", untried); !b.opens("acme", quick, true) {
		t.Error("untried receivers left no room")
	}
	if fill(b, "acme", quick); b.open.Load() != 75 {
		t.Errorf("%d requests are open, want 75", b.open.Load())
	}
	if !b.opens("other", hanging, true) || !b.opens("other", untried, false) {
		t.Error("one workspace left no room for another's poorest receivers")
	}
}

func TestManyWorkspacesThatHangLeaveConnectionsForAQuickReceiver(t *testing.T) {
	b := testBudget(1000)
	for workspace := range webhook.WorkspaceID(2000) {
		b.opens(share.Account(workspace), hanging, true)
	}
	if !b.opens("other", untried, true) || !b.opens("other", quick, false) {
		t.Error("there is no room")
	}
}

func TestOnlyLikelyHangsTakeTurns(t *testing.T) {
	b := testBudget(6000)
	if b.mustTakeTurns(hanging, true) {
		t.Error("a hanging receiver takes turns on an idle server")
	}
	b.open.Store(congestion)
	for s, want := range map[standing][2]bool{untried: {false, true}, quick: {}, slow: {}, failing: {}, hanging: {true, true}} {
		if got := [2]bool{b.mustTakeTurns(s, true), b.mustTakeTurns(s, false)}; got != want {
			t.Errorf("standing %d takes turns for its first and further requests: %v, want %v", s, got, want)
		}
	}
}

// hangingLane returns a lane with one delivery queued, whose connection has had its turn.
func hangingLane(b *budget, a *account) *lane {
	l := &lane{Dispatcher: &Dispatcher{budget: b}, account: a, mostOpen: 1}
	l.pace.reputation = reputation{hanging, probes, probes}
	l.queue.push(&holding{waiting: store.Queued{Delivery: &webhook.Delivery{Event: &webhook.Event{}}}})
	return l
}

func TestOneWorkspacesHangsDoNotTakeAnothersTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := testBudget(6000)
		b.open.Store(congestion)
		busy := newAccount(1)
		var wait time.Duration
		for range turnsPerSecond + 1 {
			wait = hangingLane(b, busy).awaitTurn()
		}
		if wait < time.Second {
			t.Errorf("more than a second's turns fit in %s", wait)
		}
		if wait := hangingLane(b, newAccount(2)).awaitTurn(); wait != time.Second/turnsPerSecond {
			t.Errorf("another workspace waits %s, want one turn", wait)
		}
	})
}

func TestATurnThatFindsNoRoomIsLost(t *testing.T) {
	b := testBudget(6000)
	l := hangingLane(b, newAccount(1))
	l.turnStage = throughAll
	fill(b, l.account.tenant, quick)
	if l.startAttempts(); l.open != 0 || l.turnStage != inWorkspace {
		t.Errorf("%d requests are open, and the lane's turn is at stage %d", l.open, l.turnStage)
	}
}

func TestAPayloadAboveThePresentLimitStillGoes(t *testing.T) {
	b := newBudget(share.New(&clock.Clock{}), smallServer, 100)
	d := store.Queued{Delivery: &webhook.Delivery{Event: &webhook.Event{}}, Size: 100 * mib}
	if lacking := b.acquire(b.roomFor("acme", d), 1, hanging.part(true)); lacking != "" {
		t.Errorf("it lacks %s on an idle server", lacking)
	}
}

func TestAFullMailboxLeavesWorkToTheDatabase(t *testing.T) {
	var m mailbox
	due := time.Now()
	for range maxQueue + 1 {
		m.assign(parcel{Assignment: store.Assignment{Delivery: &webhook.Delivery{DueAt: due}}})
	}
	if mail := m.take(); len(mail.assignments) != maxQueue || !mail.dueAt.Equal(due) {
		t.Errorf("the mail has %d deliveries and is due at %v", len(mail.assignments), mail.dueAt)
	}
}
