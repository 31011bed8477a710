package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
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
	owner.post(path, "transform", `["<b>" + "made", data.totl]`).want(http.StatusOK, "<b>made", "No recent event has data.totl")
	owner.post(path, "transform", `"#" + data.totl`).want(http.StatusOK, "It gave null")
	owner.post(path, "transform", `{`).want(http.StatusUnprocessableEntity, "ends too soon")
}
