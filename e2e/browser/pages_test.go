package browser

import (
	"fmt"
	"testing"

	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
)

func TestEveryPageWhenFull(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	shop.AddHistory()
	b.enter(shop.Link("operator"))
	for i, page := range shop.Pages() {
		b.open(shop.URL + page)
		b.seeNo("Go to the first page")
		b.inspect(fmt.Sprintf("full%02d%s", i, page))
	}
}

// The brand's colour here is one on which white text would be unreadable.
func TestEveryListWhenEmpty(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	server := testkit.SQLite(t).Start(testkit.Flags("--brand=Lemon", "--brand-color=#ffe000"))
	b.open(server.URL)
	b.inspect("door/sign-in")
	b.press("Sign in with the admin key")
	b.inspect("door/operator")
	b.fill("Admin key", testkit.AdminKey)
	b.press("Sign in")
	b.see("curl -X PUT " + server.URL + "/v1/workspaces/acme")
	b.inspect("empty/first-steps")
	b.press("Workspaces")
	b.inspect("empty/workspaces")

	dashboardtest.Empty(t, server)
	for _, page := range []string{"endpoints", "deliveries", "events", "insights", "catalog", "sources", "notifications", "keys", "nowhere"} {
		b.open(server.URL + dashboardtest.Base + "/" + page)
		b.inspect("empty/" + page)
	}
}
