package operations

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestOverviewGroupsFailingEndpointsByCauseAndHost(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := db.Start(testkit.YAML(`profiles:
  slow: {extends: standard, disable_after: never, retry: {schedule: [24h]}, endpoints: {limit: 30}}
  strict: {extends: standard, disable_after: 1h, retry: {schedule: [2h]}}`))
		receiver := func(status int) (url, host string) {
			r := testkit.NewReceiver(t)
			r.Respond(status)
			return r.URL, strings.TrimPrefix(r.URL, "http://")
		}
		big, bigHost := receiver(http.StatusInternalServerError)
		small, smallHost := receiver(http.StatusBadGateway)
		moved, movedHost := receiver(http.StatusFound)

		testkit.Must(s.Client.PutWorkspace(t.Context(), "old", resource.WorkspaceInput{Name: new("Old Ltd"), Profile: new("strict")}))(t)
		old := s.EndpointWith("old", resource.EndpointInput{URL: &small, Description: new("CRM")})
		s.Publish("old", "a", "1")
		s.WaitDeliveries("old", resource.Retrying, 1)
		testkit.AwaitRows(t, db, "notifications", 1)
		s.Clock.Advance(3 * time.Hour)
		testkit.AwaitRows(t, db, "notifications", 2)

		s.Workspace("acme", "slow")
		for range 22 {
			s.Endpoint("acme", big)
		}
		s.Endpoint("acme", moved)
		s.EndpointWith("acme", resource.EndpointInput{URL: &big, Enabled: new(false)})
		s.Publish("acme", "a", "1")
		s.Publish("acme", "a", "2")
		s.WaitDeliveries("acme", resource.Retrying, 46)

		overview := testkit.Must(s.Client.Overview(t.Context()))(t)
		sum := func(name string, f resource.Failures) string {
			return fmt.Sprintf("%s: %d, %d disabled, %d waiting", name, f.Endpoints, f.Disabled, f.Waiting)
		}
		groups := []string{sum("all", overview.Failing)}
		for _, cause := range overview.FailureCauses {
			groups = append(groups, sum(cause.Cause, cause.Failures))
			for _, host := range cause.Hosts {
				groups = append(groups, sum(host.Host, host.Failures))
			}
		}
		testkit.Equal(t, "the groups", groups, []string{"all: 24, 1 disabled, 46 waiting",
			"status: 23, 1 disabled, 44 waiting", bigHost + ": 22, 0 disabled, 44 waiting", smallHost + ": 1, 1 disabled, 0 waiting",
			"redirect: 1, 0 disabled, 2 waiting", movedHost + ": 1, 0 disabled, 2 waiting"})

		first := overview.DisabledEndpoints[0]
		testkit.Equal(t, "the disabled one",
			[]any{first.WorkspaceName, first.EndpointID, first.Description, first.Status, strings.Contains(first.Message, "502"), first.Undelivered},
			[]any{"Old Ltd", old.ID, "CRM", resource.EndpointDisabled, true, resource.Undelivered{Failed: 1}})
		testkit.Equal(t, "it is dated from its first failure", s.Clock.Now().Sub(first.FailingSince) >= 3*time.Hour, true)

		listed := func(query resource.FailingQuery) int {
			query.Limit = 5
			ids := map[string]int{}
			for _, e := range testkit.All(t, s.Client.FailingEndpoints(t.Context(), query)) {
				ids[e.EndpointID]++
				testkit.Equal(t, "how often an endpoint is listed", ids[e.EndpointID], 1)
			}
			return len(ids)
		}
		testkit.Equal(t, "those in the overview, in the whole list, of a cause, and on a host",
			[]int{len(overview.FailingEndpoints), listed(resource.FailingQuery{}), listed(resource.FailingQuery{Cause: "redirect"}), listed(resource.FailingQuery{Host: bigHost})},
			[]int{20, 24, 1, 22})
	})
}

func TestADisabledEndpointIsDatedFromItsFirstFailure(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := db.Start(testkit.YAML(`profiles: {strict: {extends: simple, disable_on: [410], retry: {schedule: [2h]}}}`)), t.Context()
		receiver := testkit.NewReceiver(t)
		receiver.Respond(http.StatusInternalServerError)
		s.Workspace("acme", "strict")
		id := s.Endpoint("acme", receiver.URL, "a").ID
		s.Publish("acme", "a", "{}")
		s.WaitDeliveries("acme", resource.Retrying, 1)
		since := *testkit.Must(s.Client.Endpoint(ctx, "acme", id))(t).FailingSince

		receiver.Respond(http.StatusGone)
		s.Clock.Advance(3 * time.Hour)
		testkit.AwaitRows(t, db, "notifications", 1)
		testkit.Must(s.Client.PatchEndpoint(ctx, "acme", id, resource.EndpointInput{Description: new("Edited since")}))(t)
		testkit.Equal(t, "failing since", testkit.Must(s.Client.Overview(ctx))(t).DisabledEndpoints[0].FailingSince, since)
	})
}

func TestCancellingABacklogKeepsTheCauseOfFailure(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := db.Start(), t.Context()
		receiver := testkit.NewReceiver(t)
		receiver.Respond(http.StatusInternalServerError)
		s.Workspace("acme", "")
		id := s.Endpoint("acme", receiver.URL, "a").ID
		s.Publish("acme", "a", "{}")
		cause := s.WaitDeliveries("acme", resource.Retrying, 1)[0].LastResult.Cause

		testkit.Must(s.Client.CancelDeliveries(ctx, "acme", id, resource.CancelInput{All: true}))(t)
		testkit.Equal(t, "the cause", testkit.Must(s.Client.Overview(ctx))(t).FailingEndpoints[0].Cause, cause)
	})
}
