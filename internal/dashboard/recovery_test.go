package dashboard_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// incident is an owner with one endpoint, whose deliveries fail for good on a 400, and otherwise wait a day for a retry.
// A 410 disables it.
type incident struct {
	*dashboardtest.Shop
	t        *testing.T
	owner    *person
	receiver *testkit.Receiver
	id, path string
}

func newIncident(t *testing.T, db *testkit.Storage) *incident {
	shop := dashboardtest.Empty(t, db.Start(testkit.YAML(
		`default_profile: slow
profiles: {slow: {extends: standard, disable_after: never, disable_on: [410], retry: {schedule: [24h], when: [5xx]}}}`)))
	i := &incident{Shop: shop, t: t, owner: signIn(t, shop, "owner"), receiver: testkit.NewReceiver(t)}
	i.id = shop.Endpoint(acme, i.receiver.URL).ID
	i.path = base + "/endpoints/" + i.id
	return i
}

// withIncident runs a test on each engine.
func withIncident(t *testing.T, test func(t *testing.T, i *incident)) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) { test(t, newIncident(t, db)) })
}

// deliver publishes an event that the receiver gives a status, and returns its delivery's id once that is on record.
func (i *incident) deliver(eventType string, status int) string {
	i.receiver.Respond(status)
	i.Publish(acme, eventType, "{}")
	return i.WaitAttempts(acme, i.Deliveries(acme)[0].ID, 1).ID
}

func (i *incident) patch(in resource.EndpointInput) {
	testkit.Must(i.Client.PatchEndpoint(i.t.Context(), acme, i.id, in))(i.t)
}

// await returns a page once it says a text, with its white space evened out.
func (p *person) await(path, text string) (got page) {
	p.t.Helper()
	testkit.Eventually(p.t, path+" says "+text, func() bool {
		got = p.get(path).want(http.StatusOK)
		return got.says(text)
	})
	return got
}

func (p page) says(text string) bool {
	return strings.Contains(strings.Join(strings.Fields(p.text()), " "), text)
}

func (p page) isGreen() bool { return slices.Contains(p.values("class"), "banner good") }

// act sends a form, and returns the page that it leads to once that says a text.
func (p *person) act(path, text string, fields ...string) page {
	p.t.Helper()
	return p.await(p.post(path, fields...).want(http.StatusSeeOther).location(), text)
}

func TestCatchUpTakesTheLatestOutageAndMoreOnlyIfAsked(t *testing.T) {
	withIncident(t, func(t *testing.T, i *incident) {
		i.deliver("long.ago", http.StatusBadRequest)
		i.Clock.Advance(time.Hour)
		i.deliver("well", http.StatusOK)
		i.Clock.Advance(2 * time.Hour)
		i.deliver("failed", http.StatusBadRequest)
		i.deliver("lucky", http.StatusOK)
		i.deliver("retrying", http.StatusBadGateway)
		testkit.Check(t, i.Client.GiveUp(t.Context(), acme, i.deliver("given.up", http.StatusBadGateway)))
		testkit.Must(i.Client.Cancel(t.Context(), acme, i.deliver("cancelled", http.StatusBadGateway)))(t)
		i.owner = signIn(t, i.Shop, "owner")
		i.owner.await(i.path+"/recovery", "1 waiting, 3 failed and 0 dropped").
			want(http.StatusOK, "Also send the 1 from before this outage", "Also send the 1 that someone gave up on")

		undelivered := func() (types []string) {
			for _, d := range i.Deliveries(acme) {
				if d.Status != resource.Delivered {
					types = append(types, d.EventType)
				}
			}
			return types
		}
		i.receiver.Respond(http.StatusOK)
		got := i.owner.act(i.path+"/recovery", "2 of 2 delivered. Others have still not arrived.")
		testkit.Equal(t, "green, and what is left", []any{got.isGreen(), undelivered()}, []any{false, []string{"cancelled", "given.up", "long.ago"}})
		got = i.owner.act(i.path+"/recovery", "2 of 2 delivered.", "earlier", "on", "given_up", "on")
		testkit.Equal(t, "green, and what is left", []any{got.isGreen(), undelivered()}, []any{true, []string{"cancelled"}})
	})
}

func TestCatchUpIsNotStoppedByATransformThatFailsOnItsTest(t *testing.T) {
	t.Parallel()
	i := newIncident(t, testkit.SQLite(t))
	i.deliver("a", http.StatusBadGateway)
	i.receiver.Respond(http.StatusOK)
	i.patch(resource.EndpointInput{Transform: new(`"Order " + data.only_in_real_events`)})
	i.owner.act(i.path+"/recovery", "1 of 1 delivered.")
}

func TestCatchUpUndoesNoDecision(t *testing.T) {
	t.Parallel()
	i := newIncident(t, testkit.SQLite(t))
	i.deliver("a", http.StatusBadGateway)
	i.receiver.Respond(http.StatusOK)
	i.patch(resource.EndpointInput{Enabled: new(false), Paused: new(true)})
	i.owner.post(i.path+"/recovery").want(http.StatusConflict, "disabled by hand")
	testkit.Equal(t, "requests, and enabled", []any{i.receiver.Count(), endpointOf(t, i.Shop, i.id).Enabled}, []any{1, false})

	testkit.Equal(t, "green on enabling", i.owner.act(i.path+"/enable", "This endpoint is paused.").isGreen(), false)
	progress := i.owner.post(i.path + "/recovery").want(http.StatusSeeOther).location()
	i.owner.await(progress, "0 of 1 delivered. 1 still queued. Nothing is being sent, because the endpoint is paused.")
	i.owner.post(i.path + "/recovery/resume")
	testkit.Equal(t, "green at the end", i.owner.await(progress, "1 of 1 delivered.").isGreen(), true)
}

func TestCatchUpEnablesAnEndpointThatItsReceiverDisabled(t *testing.T) {
	withIncident(t, func(t *testing.T, i *incident) {
		i.deliver("retrying", http.StatusBadGateway)
		i.deliver("gone", http.StatusGone)
		i.owner.await(i.path+"/recovery", "enables the endpoint") // The cached endpoint can be a moment behind the counts.
		i.owner.await(i.path+"/recovery", "0 waiting, 1 failed and 1 dropped").want(http.StatusOK, "enables the endpoint")
		i.owner.post(i.path+"/recovery").want(http.StatusOK, "Catching up has stopped at its test.")
		testkit.Equal(t, "enabled too soon", endpointOf(t, i.Shop, i.id).Enabled, false)
		i.receiver.Respond(http.StatusOK)
		testkit.Equal(t, "green", i.owner.act(i.path+"/recovery", "2 of 2 delivered.").isGreen(), true)
	})
}

func TestCatchUpTakesWhatAnUnfinishedReplayHasPassed(t *testing.T) {
	withIncident(t, func(t *testing.T, i *incident) {
		first := i.deliver("a", http.StatusBadRequest)
		i.deliver("b", http.StatusBadRequest)
		testkit.Must(i.Client.Replay(t.Context(), acme, i.id, resource.ReplayInput{Limit: 1}))(t)
		i.WaitAttempts(acme, first, 2)
		i.receiver.Respond(http.StatusOK)
		i.owner.act(i.path+"/recovery", "2 of 2 delivered.", "earlier", "on")
	})
}

func TestALongCatchUpGoesOnWithoutItsPageOrItsNode(t *testing.T) {
	withIncident(t, func(t *testing.T, i *incident) {
		i.patch(resource.EndpointInput{Enabled: new(false), Paused: new(true)})
		for range 3 {
			testkit.PublishBatchOf(t, i.Node, 867, func(int) (string, string) { return acme, "{}" })
		}
		i.patch(resource.EndpointInput{Enabled: new(true)})
		progress := i.owner.post(i.path + "/recovery").want(http.StatusSeeOther).location()
		// One that fails again meanwhile is not taken a second time.
		i.Storage.Exec(`UPDATE hookline.deliveries SET status = 'failed' WHERE position = 1`)
		i.Restart()
		testkit.AwaitRows(t, i.Storage, "catch_ups", 0)
		testkit.Equal(t, "it is finished",
			i.owner.get(progress).says("0 of 2,601 delivered. 2,600 still queued. 1 failed again"), true)
	})
}

func TestCancellingAllOrDisablingStopsACatchUp(t *testing.T) {
	t.Parallel()
	i := newIncident(t, testkit.SQLite(t))
	for _, stop := range []string{"/cancel?all=true", "/disable"} {
		// With a cursor that cannot be read, it stays underway for as long as the test needs.
		i.Storage.Exec(`INSERT INTO hookline.catch_ups SELECT 1, workspace, id, 2, 0, '?' FROM hookline.lanes`)
		i.owner.get(i.path+"/recovery").want(http.StatusOK, "More are being queued.")
		i.owner.post(i.path + stop)
		testkit.Equal(t, "catch-ups after "+stop, i.Storage.Count("catch_ups"), 0)
	}
}

func TestAReplayIsFollowedToItsTrueEnd(t *testing.T) {
	withIncident(t, func(t *testing.T, i *incident) {
		for _, eventType := range []string{"fails", "retries", "works"} {
			i.deliver(eventType, http.StatusBadRequest)
		}
		i.receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if strings.Contains(string(body), "fails") {
				w.WriteHeader(http.StatusBadRequest)
			} else if strings.Contains(string(body), "retries") {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		progress := i.owner.post(i.path+"/replay", "since", "2001-01-01T00:00").want(http.StatusSeeOther).location()
		got := i.owner.await(progress, "1 of 3 delivered. 1 failed again, and will be retried on schedule. 1 failed again, with no retry left.")
		testkit.Equal(t, "green", got.isGreen(), false)
		got = i.owner.act(i.path+"/replay", "Nothing was sent again.", "until", "2001-01-01T00:00")
		testkit.Equal(t, "green with nothing in the range", got.isGreen(), false)

		i.patch(resource.EndpointInput{Enabled: new(false)})
		i.owner.await(progress, "1 of 3 delivered. 1 failed again, with no retry left. 1 dropped.")
	})
}

func TestRetryCancelAndMissingEvents(t *testing.T) {
	withIncident(t, func(t *testing.T, i *incident) {
		one := i.deliver("one", http.StatusBadGateway)
		i.deliver("stale", http.StatusBadGateway)
		i.deliver("kept", http.StatusBadGateway)
		i.owner.act(base+"/deliveries/"+one+"/cancel", "This was cancelled.").want(http.StatusOK, "Resend as new")
		i.owner.post(i.path + "/cancel").want(http.StatusUnprocessableEntity)
		i.owner.post(i.path+"/cancel", "event_type", "stale").want(http.StatusOK, "1 cancelled.", "1 waiting")
		i.receiver.Respond(http.StatusOK)
		i.owner.act(i.path+"/recovery/retry", "1 of 1 delivered.")
		i.deliver("last", http.StatusBadGateway)
		i.owner.post(i.path+"/cancel?all=true").want(http.StatusOK, "1 cancelled.", "0 waiting")
		testkit.Equal(t, "requests", i.receiver.Count(), 5)

		late := testkit.NewReceiver(t)
		replay := base + "/endpoints/" + i.Endpoint(acme, late.URL).ID + "/replay"
		testkit.Equal(t, "the field at fault", i.owner.post(replay, "which", "missing").want(http.StatusUnprocessableEntity).marked(), "since")
		i.owner.act(replay, "4 of 4 delivered.", "which", "missing", "since", i.Clock.Now().Add(-time.Hour).Format("2006-01-02T15:04"))
		testkit.Equal(t, "requests to the late endpoint", late.Count(), 4)
	})
}

func TestServerWideRecoverySaysWhatItLeaves(t *testing.T) {
	withIncident(t, func(t *testing.T, i *incident) {
		operator := signIn(t, i.Shop, "operator")
		i.EndpointWith(acme, resource.EndpointInput{URL: &i.receiver.URL, Enabled: new(false), EventTypes: []string{"elsewhere"}})
		i.deliver("failed", http.StatusBadRequest)
		i.deliver("retrying", http.StatusBadGateway)
		i.patch(resource.EndpointInput{EventTypes: []string{"failed", "retrying"}})
		i.Publish(acme, "elsewhere", "{}")

		i.receiver.Respond(http.StatusBadRequest)
		got := operator.act("/replay", "1 queued again. So far: 1 failed again, with no retry left.", "since", "2001-01-01T00:00")
		got.want(http.StatusOK, "1 in this range are still retrying", "1 in this range belong to disabled endpoints")
		testkit.Equal(t, "green", got.isGreen(), false)
		i.receiver.Respond(http.StatusOK)
		operator.act("/replay/retry", "1 queued again. None of them is still waiting")
		testkit.Equal(t, "requests", i.receiver.Count(), 4)
	})
}

func TestADeliverysPageSaysWhatIsSo(t *testing.T) {
	t.Parallel()
	i := newIncident(t, testkit.SQLite(t))
	id := i.deliver("a", http.StatusBadGateway)
	delivery := base + "/deliveries/" + id
	i.owner.get(delivery).want(http.StatusOK, "The next try is in")
	i.patch(resource.EndpointInput{Paused: new(true)})
	testkit.Equal(t, "green on a resend", i.owner.act(delivery+"/resend", "This has not been sent, because the endpoint is paused.").isGreen(), false)
	testkit.Equal(t, "green on a retry", i.owner.act(delivery+"/retry", "This has not been sent again, because the endpoint is paused.").isGreen(), false)

	i.owner.post(base + "/events/" + i.Deliveries(acme)[0].EventID + "/erase").want(http.StatusSeeOther)
	testkit.Equal(t, "the endpoint is blamed", i.owner.get(delivery).want(http.StatusOK, "The event was erased.").says("disabled"), false)
}

func TestTheLogNamesAFilterAsTheCause(t *testing.T) {
	t.Parallel()
	i := newIncident(t, testkit.SQLite(t))
	i.patch(resource.EndpointInput{Filter: new(`data.name.startsWith("a")`)})
	i.Publish(acme, "a", `{"name":7}`)
	i.owner.await(base+"/deliveries", "Stopped by the filter")
}

func TestAnEndpointLinksOnlyToListsThatHoldSomething(t *testing.T) {
	t.Parallel()
	i := newIncident(t, testkit.SQLite(t))
	i.deliver("a", http.StatusBadRequest)
	i.receiver.Respond(http.StatusOK)
	got := i.owner.post(i.path+"/test").want(http.StatusOK, "Some deliveries have not arrived.")
	links := slices.DeleteFunc(got.values("href"), func(link string) bool { return !strings.Contains(link, "status=") })
	testkit.Equal(t, "the links to the log", links, []string{base + "/deliveries?endpoint_id=" + i.id + "&status=failed"})
	i.owner.get(base+"/endpoints").want(http.StatusOK, "Behind")
}
