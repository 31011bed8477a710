package browser

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/pquerna/otp/totp"

	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

const acme = dashboardtest.Workspace

func TestOutageToCatchUp(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start(testkit.YAML(
		"default_profile: brief\nprofiles: {brief: {extends: standard, retry: {schedule: [2h]}, disable_after: 1h}}")))
	receiver := testkit.NewReceiver(t)

	b.enter(shop.Link("owner"))
	b.press("Add your first endpoint")
	b.fill("Description", "Billing")
	b.fill("URL", "ftp://example.com")
	b.press("Add endpoint")
	testkit.Equal(t, "the field with the focus", must[string](b, `document.querySelector(":focus[aria-invalid]").value`), "ftp://example.com")
	b.inspect("story/refused-form")
	b.fill("URL", receiver.URL)
	b.leave(func() { b.do("press Enter", chromedp.KeyEvent(kb.Enter)) })
	b.see("Billing", "Copy the signing secret now", "whsec_")
	b.inspect("story/secret")
	b.click("Copy")
	b.until(`/Copied|Selected/.test(document.querySelector("#secret button").innerText)`)
	b.leave(func() { must[bool](b, "location.reload() ?? true") })
	b.seeNo("whsec_")

	// The receiver goes down, and the log shows it without being asked.
	b.press("Deliveries")
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the database is down", http.StatusBadGateway)
	})
	shop.Publish(acme, "invoice.paid", `{"z":9007199254740993, "a":1.10,"h":"<&>"}`)
	b.until(`document.querySelector("#log").innerText.includes("Retrying")`)
	b.press("invoice.paid")
	b.see(`{"z":9007199254740993, "a":1.10,"h":"<&>"}`, "502", "the database is down", "The next try is in")

	shop.Clock.Advance(3 * time.Hour)
	shop.WaitDeliveries(acme, resource.Failed, 1)
	testkit.Eventually(t, "the endpoint is disabled", func() bool {
		return strings.Contains(shop.Call(http.MethodGet, "/v1/workspaces/acme/endpoints", "").Body, resource.DisabledByFailure)
	})
	shop.Publish(acme, "invoice.paid", "2")
	shop.Publish(acme, "invoice.paid", "3")
	b.press("Notifications")
	b.see("Disabled", "Unread")
	b.inspect("story/notifications")

	receiver.Respond(http.StatusOK)
	b.press("Endpoints")
	b.press("Billing")
	b.inspect("story/disabled")
	b.press("Catch up")
	b.see("0 waiting, 1 failed and 2 dropped")
	b.inspect("story/missed")
	// The test gets through, and the deliveries are held.
	before, released := receiver.Count(), make(chan struct{})
	receiver.Handle(func(_ http.ResponseWriter, r *http.Request) {
		if receiver.Count() > before+1 {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
	})
	b.pressIn("#missed", "Catch up")
	b.see("0 of 3 delivered. 3 still queued.")
	close(released)
	b.see("3 of 3 delivered.", "0 waiting, 0 failed and 0 dropped")
	b.inspect("story/caught-up")
	testkit.Equal(t, "the test and the deliveries", receiver.Count()-before, 4)

	b.press("Billing")
	b.click("Delete")
	b.inspect("story/dialog")
	b.click("Cancel")
	b.click("Delete")
	b.press("Delete")
	b.see("No endpoints yet")
}

func TestEachRole(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	shop.AddHistory()
	for _, role := range []string{"owner", "admin"} {
		b.enter(shop.Link(role))
		b.see("Add endpoint", "Disabled", "/warehouse", "Audit log", "Your account")
		b.seeNo("All workspaces")
		b.inspect("role/" + role)
		b.press("Sign out")
	}

	b.enter(shop.Link("member"))
	b.see("Warehouse", "hooks.acme.example", "Disabled")
	b.seeNo("Add endpoint", "/warehouse", "Deliveries", "Audit log", "%")
	b.inspect("role/member")
	b.open(shop.URL + dashboardtest.Base + "/deliveries")
	b.see("You do not have access")
	b.press("Go to the first page")

	b.look(phone, "light")
	b.click("Menu")
	b.press("Sign out")
	b.see("You are signed out.")

	b.look(desktop, "light")
	b.enter(shop.Link("operator"))
	b.press("Acme Outfitters: Warehouse")
	b.see("Delivery 1 holds up those behind it", "The filter failed on an event")
	b.press("Edit the filter")
	b.fill("CEL expression", "data.total > 52")
	b.press("Preview on recent events")
	b.see("Skipped", "Delivered")
	b.inspect("role/preview")
	b.click("Transform")
	b.fill("Body, as a CEL expression", `{"kind": event_type, "sum": data.total}`)
	b.press("Preview the bodies")
	b.see(`{"kind":"order.`)
	b.inspect("role/transform-preview")
	b.press("Cancel")
	b.click("Give up")
	b.press("Give up")
	b.see("Stopped by hand")
}

func TestSignInWithAuthenticator(t *testing.T) {
	t.Parallel()
	const password = "a long enough password"
	b := newTab(t)
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start())
	receiver := testkit.NewReceiver(t)
	sendWithCallback := func() {
		b.open(shop.URL + dashboardtest.Base + "/new-event")
		b.fill("Type", "job.done")
		b.fill("Callback URL", receiver.URL)
		b.press("Send")
	}

	b.open(shop.Invitation("owner"))
	b.inspect("door/invitation")
	b.fill("Password", password)
	b.press("Set the password")
	sendWithCallback()
	testkit.Equal(t, "the events stored", shop.Storage.Count("events"), 0)
	b.press("Set one up in your account.")
	b.press("Set up an authenticator")
	secret := b.text("#setup-key pre")
	code := func() string { return testkit.Must(totp.GenerateCode(secret, shop.Service.Now()))(t) }
	b.fill("Code", "wrong")
	b.press("Turn it on")
	b.see("This is wrong, or has been used", secret)
	b.inspect("account/authenticator")
	b.fill("Code", code())
	b.press("Turn it on")
	b.see("Save your recovery codes now")
	b.inspect("account/codes")
	b.press("Sign out")

	shop.Clock.Advance(time.Minute) // a code works once
	b.fill("Email", "owner@acme.example")
	b.fill("Password", password)
	b.press("Sign in")
	b.see("Enter your code")
	b.inspect("door/code")
	b.fill("Code", code())
	b.press("Sign in")
	sendWithCallback()
	b.see("The event is published.")
	receiver.Wait(1)
}

// The host is localhost and the portal 127.0.0.1, which are different sites.
func TestEmbeddedPortal(t *testing.T) {
	t.Parallel()
	b := newTab(t)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><title>Host</title><link rel="icon" href="data:,">`)
		_, _ = fmt.Fprintf(w, `<iframe src="%s" width="1100" height="760"></iframe>`, html.EscapeString(r.FormValue("link")))
	}))
	defer host.Close()
	origin := strings.Replace(host.URL, "127.0.0.1", "localhost", 1)
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start(testkit.Flags("--brand=Acme", "--frame-ancestors="+origin)))

	b.open(origin + "?link=" + shop.Link("owner"))
	var id target.ID
	testkit.Eventually(t, "the frame signs in", func() bool {
		for _, info := range testkit.Must(chromedp.Targets(b.ctx))(t) {
			if info.Type == "iframe" && info.URL == shop.URL+dashboardtest.Base+"/endpoints" {
				id = info.TargetID
			}
		}
		return id != ""
	})
	frame := attach(b.ctx, t, chromedp.WithTargetID(id))
	frame.see("No endpoints yet")
	if kept := must[string](frame, `document.cookie = "probe=1; SameSite=None; Secure"; document.cookie`); kept != "" {
		t.Fatalf("third-party cookies are not blocked, so this test would prove nothing: %s", kept)
	}

	frame.press("Add your first endpoint")
	frame.fill("URL", testkit.NewReceiver(t).URL)
	frame.press("Add endpoint")
	frame.see("whsec_")
	frame.press("Send a test")
	frame.see("The test was delivered.")
	frame.audit(allRules)

	// The sign-in belongs to the frame alone.
	b.open(shop.URL + dashboardtest.Base + "/endpoints")
	b.see("Sign in with the admin key")
}
