package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestFilterPreviewShowsItsWarnings(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	owner := signIn(t, shop, "owner")
	owner.post(base+"/new-endpoint/preview", "filter", "data.totl > 1").want(http.StatusOK, "No recent event has data.totl")
}

func TestTransformPreviewShowsBodiesAsText(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	owner := signIn(t, shop, "owner")
	const path = base + "/new-endpoint/transform/preview"
	owner.post(path, "transform", `["<b>" + "made", has(data.totl)]`).want(http.StatusOK, "<b>made", "No recent event has data.totl")
	owner.post(path, "transform", `[data.totl]`).want(http.StatusOK, "none of the fields that it reads (data.totl)")
	owner.post(path, "transform", `"#" + data.totl`).want(http.StatusOK, "It gave null")
	owner.post(path, "transform", `data`, "event_id", "evt_none").want(http.StatusUnprocessableEntity, "no event that this workspace")
	owner.post(path, "transform", `{`).want(http.StatusUnprocessableEntity, "ends too soon")
}

func TestTransformPreviewReachesTheEventsThatFailed(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	owner := signIn(t, shop, "owner")
	e := shop.EndpointWith("acme", resource.EndpointInput{EventTypes: []string{"notice"}, Transform: new(`[data.n]`)})
	shop.Publish("acme", "notice", `{"at":"noon"}`)
	testkit.Eventually(t, "the failure", func() bool {
		return testkit.Must(shop.Client.Endpoint(t.Context(), "acme", e.ID))(t).TransformError != ""
	})
	owner.post(base+"/endpoints/"+e.ID+"/edit/transform/preview", "transform", `"at " + data.at`, "filter", "false", "preview", "failed").
		want(http.StatusOK, "at noon", "Try the events that it failed on")
}
