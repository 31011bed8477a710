package dashboard_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/dashboard"
	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

const hostile = `"'></textarea></pre></title></svg><injected onfocus=x>{{.}}%s&amp;`

func checkInert(t *testing.T, p page) {
	t.Helper()
	if p.Status >= http.StatusInternalServerError || strings.Contains(p.Body, "<injected") || len(p.values("onfocus")) > 0 {
		t.Errorf("%s: got %d, or text became markup\n%s", p.what, p.Status, p.Body)
	}
}

func TestStoredTextStaysText(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), hostile)
	operator := signIn(t, shop, "operator")
	for _, path := range shop.Pages() {
		got := operator.get(path).want(http.StatusOK)
		checkInert(t, got)
		if strings.HasPrefix(path, base) {
			got.want(http.StatusOK, "Acme Outfitters"+hostile)
		}
	}
	operator.get(base+"/deliveries/"+shop.Blocking).want(http.StatusOK, "handled by /warehouse"+hostile, "order_1040"+hostile)
	checkInert(t, operator.post(base+"/endpoints/"+shop.Healthy+"/test").want(http.StatusOK, "handled by /orders"+hostile))
}

func TestTypedTextStaysText(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		shop := dashboardtest.Fill(t, db.Start(), "")
		operator, owner := signIn(t, shop, "operator"), signIn(t, shop, "owner")
		routes, _ := dashboard.Guarded()
		names := strings.Fields("cursor period done began from through queued cause host next challenge setup admin_key password code")
		for _, path := range shop.Pages() {
			names = append(names, operator.get(path).values("name")...)
		}
		routes = append(routes, dashboard.Route{Method: http.MethodPost, Path: "/sign-in"}, dashboard.Route{Method: http.MethodPost, Path: "/sign-in/code"})
		for _, text := range []string{hostile, "a\x00b", "\xff"} {
			form := url.Values{}
			for _, name := range names {
				form.Set(name, text)
			}
			form.Del("etag") // A stale one would have most forms refused before their fields are read.
			for _, route := range routes {
				p := operator
				if strings.Contains(route.Path, "/account") {
					p = owner
				}
				if strings.Contains(route.Path, "{") {
					checkInert(t, p.call(route.Method, regexp.MustCompile(`\{\w+\}`).ReplaceAllLiteralString(route.Path, url.PathEscape(text)), ""))
					checkInert(t, p.call(route.Method, strings.NewReplacer("{workspace}", acme, "{id}", url.PathEscape(text)).Replace(route.Path), ""))
				}
				if route.Method == http.MethodGet {
					checkInert(t, p.get(address(shop, route, acme)+"?"+form.Encode()))
				} else if !regexp.MustCompile(`\}/(delete|erase|revoke)$`).MatchString(route.Path) { // these take no field
					checkInert(t, p.call(route.Method, address(shop, route, acme), form.Encode()))
				}
			}
		}
	})
}

func TestRefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	operator, edit := signIn(t, shop, "operator"), base+"/endpoints/"+shop.Healthy+"/edit"
	for _, c := range []struct{ path, field, value string }{
		{edit, "url", ""},
		{edit, "url", "mailto:a@example.com"},
		{edit, "rate_limit", "many"},
		{edit, "rate_limit", "-1"},
		{edit, "max_in_flight", "0"},
		{edit, "max_in_flight", "1001"},
		{edit, "batch.max_wait", "301"},
		{edit, "filter", "data.total >"},
		{edit, "headers", "no colon"},
		{edit, "headers", "Host: other"},
		{base + "/endpoints/" + shop.Healthy + "/secret", "signing_secret", "short"},
		{base + "/new-event?type=order.shipped", "data", `{"a":`},
		{base + "/new-event?type=order.shipped", "data", strings.Repeat("[", 600) + strings.Repeat("]", 600)},
		{base + "/new-event?type=order.created", "data", "{}"},
		{base + "/new-event", "type", "order.returned"},
		{base + "/settings", "endpoint_limit", "10001"},
		{base + "/settings", "allowed_networks", "10.0.0.0/33"},
		{base + "/new-member", "id", "owner"},
		{"/new-workspace", "id", acme},
		{"/new-event-type", "name", "order.created"},
		{"/event-types/order.created", "schema", `{"type":7}`},
		{"/event-types/order.created", "example", "{"},
		{"/replay", "since", "yesterday"},
	} {
		got := operator.submit(c.path, c.field, c.value).want(http.StatusUnprocessableEntity)
		testkit.Equal(t, got.what+": the marked field and its text", []string{got.marked(), got.fields().Get(c.field)}, []string{c.field, c.value})
	}
	operator.submit(edit, "ordering", "random").want(http.StatusUnprocessableEntity, "“Order” must be one of")
	testkit.Equal(t, "the marked filter", operator.get("/deliveries?status=lost").want(http.StatusUnprocessableEntity).marked(), "status")
	testkit.Equal(t, "a URL slipped into a link", operator.get(base+"/new-endpoint?url=https://other.example").fields().Get("url"), "")
}

func endpointOf(t *testing.T, shop *dashboardtest.Shop, id string) resource.Endpoint {
	t.Helper()
	return testkit.Decode[resource.Endpoint](t, shop.Call(http.MethodGet, "/v1/workspaces/acme/endpoints/"+id, ""))
}

func TestSavingAnEndpointUntouchedChangesNothing(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	owner, receiver, tokens := signIn(t, shop, "owner"), testkit.NewReceiver(t), testkit.NewReceiver(t)
	tokens.Handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"granted","token_type":"bearer"}`)
	})
	created := owner.submit(base+"/new-endpoint", "url", receiver.URL, "headers", "X-Key: a: b\r\n\r\nX-Other: c", "sources", shop.Source,
		"subscribe", "some", "event_types", "charge.*\r\norder.created", "auth", "oauth2", "token_url", tokens.URL, "client_id", "id", "client_secret", "s3cret",
		"signing", "own", "signing_secret", signature.NewSecret(), "rate_limit", "7", "max_in_flight", "3", "ordering", "subject",
		"accept_statuses", "302, 409", "batch.max_events", "50", "batch.max_wait", "2")
	id := strings.TrimSuffix(strings.TrimPrefix(created.want(http.StatusSeeOther).location(), base+"/endpoints/"), "?done=saved")
	e := endpointOf(t, shop, id)
	testkit.Equal(t, "the new endpoint", fmt.Sprintln(e.EventTypes, e.Sources, e.AuthKind, e.RateLimit, e.MaxInFlight, e.Ordering, e.AcceptStatuses, e.Batch),
		"[charge.* order.created] ["+shop.Source+"] oauth2 7 3 subject [302 409] &{50 2}\n")
	testkit.Check(t, shop.Service.DeleteSource(t.Context(), shop.Scope, shop.Source))

	for _, id := range []string{id, shop.Healthy, shop.Ordered, shop.Disabled, shop.Feed} {
		before := endpointOf(t, shop, id)
		owner.submit(base + "/endpoints/" + id + "/edit").want(http.StatusSeeOther)
		after := endpointOf(t, shop, id)
		for _, e := range []resource.Endpoint{before, after} {
			slices.Sort(e.EventTypes)
			e.UpdatedAt, e.FilterError, e.LastSequence = before.CreatedAt, "", 0
		}
		testkit.Equal(t, before.Description, *after.EndpointDetail, *before.EndpointDetail)
	}
	owner.post(base+"/endpoints/"+id+"/test").want(http.StatusOK, "The test was delivered.")
	sent := receiver.Wait(1)[0].Header
	testkit.Equal(t, "the write-only values", []string{sent.Get("X-Key"), sent.Get("Authorization")}, []string{"a: b", "Bearer granted"})

	certificate := testkit.ClientCertificate(t, "shop")
	owner.submit(base+"/endpoints/"+id+"/edit", "auth", "oauth2", "token_url", tokens.URL, "client_id", "id", "resource", "urn:orders",
		"oauth2_cert_pem", certificate.CertPEM, "oauth2_key_pem", certificate.KeyPEM).want(http.StatusSeeOther)
	owner.post(base+"/endpoints/"+id+"/test").want(http.StatusOK, "The test was delivered.")
	testkit.Equal(t, "OAuth2 with a resource and a certificate", []string{endpointOf(t, shop, id).AuthKind, string(tokens.Wait(2)[1].Body)},
		[]string{"oauth2_certificate", "client_id=id&grant_type=client_credentials&resource=urn%3Aorders"})

	// Dropping the deleted source unasked would give the endpoint every other event.
	owner.submit(base+"/endpoints/"+id+"/edit", "delivery", "feed").want(http.StatusSeeOther)
	testkit.Equal(t, "the sources of a feed", endpointOf(t, shop, id).Sources, []string{shop.Source})
	edit := base + "/endpoints/" + shop.Ordered + "/edit"
	owner.formOn(owner.submit(edit, "delivery", "feed").want(http.StatusOK, "will be dropped"), edit).send().want(http.StatusSeeOther)
	e = endpointOf(t, shop, shop.Ordered)
	testkit.Equal(t, "the URL and types of a feed", fmt.Sprint(e.URL, e.EventTypes), "[order.created]")
}

func TestEventDataKeepsItsBytes(t *testing.T) {
	t.Parallel()
	const data = "{\"z\":9007199254740993,\n \"a\":1.10,\"h\":\"<&>\"}"
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start())
	owner, receiver := signIn(t, shop, "owner"), testkit.NewReceiver(t)
	shop.Endpoint(acme, receiver.URL)
	sent := owner.submit(base+"/new-event", "type", "odd.data", "data", strings.ReplaceAll(data, "\n", "\r\n")).want(http.StatusSeeOther)
	owner.get(sent.location()).want(http.StatusOK, data)
	body, page := string(receiver.Wait(1)[0].Body), base+"/deliveries/"+shop.Deliveries(acme)[0].ID
	owner.get(page).want(http.StatusOK, body, data)
	testkit.Equal(t, "the download", owner.get(page+"/body").Body, body)
}

func TestLogFiltersAndPages(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start())
	owner := signIn(t, shop, "owner")
	shop.EndpointWith(acme, resource.EndpointInput{})
	for n := range 30 {
		owner.post(base+"/new-event", "type", "counted", "data", "1", "subject", fmt.Sprint("evt_", n+1)).want(http.StatusSeeOther)
	}
	rows := func(p page) int { return strings.Count(p.want(http.StatusOK).Body, "row-link") }
	newest := shop.Deliveries(acme)[0]
	for query, want := range map[string]int{"q=" + newest.ID: 1, "q=" + newest.EventID: 1, "q=evt_7": 1, "q=none": 0,
		"status=failed": 0, "event_type=counted": 25, "until=2001-01-01T00:00": 0, "q=evt_7&workspace=other": 1} {
		testkit.Equal(t, query, rows(owner.get(base+"/deliveries?"+query)), want)
	}
	links := owner.get(base + "/deliveries?event_type=counted").values("href")
	older := owner.get(links[len(links)-1])
	testkit.Equal(t, "the second page, and its filter", fmt.Sprint(rows(older), older.fields().Get("event_type")), "5counted")
}

func TestActions(t *testing.T) {
	t.Parallel()
	// No retry comes due by itself, so the blocking delivery stays as it is.
	patient := testkit.YAML("default_profile: patient\nprofiles: {patient: {extends: standard, retry: {schedule: [1h, 1h]}}}")
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(patient), "")
	operator := signIn(t, shop, "operator")
	endpoint, source := base+"/endpoints/"+shop.Healthy, base+"/sources/"+shop.Source
	for _, step := range []struct {
		path   string
		fields []string
		says   string // on the page that it leads to
	}{
		{endpoint + "/secret", []string{"grace_seconds", "3600"}, "whsec_"},
		{endpoint + "/pause", nil, "Resume"},
		{endpoint + "/resume", nil, "Pause"},
		{base + "/deliveries/" + shop.Delivered + "/resend", nil, "Resend of"},
		{base + "/deliveries/" + shop.Blocking + "/retry", nil, "Attempt 1"},
		{endpoint + "/disable", nil, "This endpoint is disabled."},
		{endpoint + "/enable", nil, "Catch up"},
		{base + "/new-endpoint/test", []string{"url", testkit.NewReceiver(t).URL}, "The test was delivered."},
		{base + "/events/" + shop.Event + "/erase", nil, "erased"},
		{base + "/callbacks", nil, "It signs every callback"},
		{base + "/new-source", []string{"provider", "github", "signing_secret", "a secret of some length"}, shop.URL + "/in/src_"},
		{source, []string{"description", "Cards"}, "Cards"},
		{source + "/secret", []string{"signing_secret", signature.NewSecret(), "grace_seconds", "3600"}, "The previous secret is accepted too"},
		{source + "/delete", nil, "deleted"},
		{base + "/keys", []string{"scope", "publish", "expires_at", "7"}, "Copy the key now"},
		{"/keys", []string{"scope", "metrics"}, "Copy the key now"},
		{"/keys/" + shop.Key + "/revoke", nil, "revoked"},
		{base + "/new-member", []string{"id", "new", "email", "new@acme.example", "role", "admin"}, "new@acme.example"},
		{base + "/members/new/portal-link", nil, shop.URL + "/portal/"},
		{base + "/members/new/invite", nil, shop.URL + "/invite/"},
		{base + "/members/new/delete", nil, "removed"},
		{"/new-event-type", []string{"name", "cart.emptied", "status", "planned", "example", `{"n":1}`}, "cart.emptied"},
		{"/overview/pause", nil, "All deliveries are paused."},
		{"/overview/resume", nil, "Pause all"},
		{"/replay", []string{"since", "2001-01-01T00:00"}, "queued again"},
		{"/new-workspace", []string{"id", "second", "name", "Second shop"}, "Second shop"},
		{"/w/second/settings/delete", []string{"confirm", "second"}, "deleted"},
	} {
		got := operator.post(step.path, step.fields...)
		if got.Status == http.StatusSeeOther {
			got = operator.get(got.location())
		}
		got.want(http.StatusOK, step.says)
	}
	operator.post(base+"/settings/delete", "confirm", "yes").want(http.StatusUnprocessableEntity)
}

func TestRefusedEvents(t *testing.T) {
	t.Parallel()
	db := testkit.Postgres(t)
	shop := dashboardtest.Empty(t, db.Start())
	operator := signIn(t, shop, "operator")
	for _, workspace := range []string{"later", hostile} {
		db.Exec(`SELECT hookline.publish($1, 'order.created', '{}')`, workspace)
	}
	listed := func(want int) (forms []string) {
		testkit.Eventually(t, "the refused events are listed", func() bool {
			forms = slices.DeleteFunc(operator.get("/refused-events").values("action"), func(to string) bool { return !strings.HasSuffix(to, "/retry") })
			return len(forms) == want
		})
		return forms
	}
	forms := listed(2)
	checkInert(t, operator.get("/refused-events").want(http.StatusOK, hostile))
	operator.post(strings.Replace(forms[0], "/retry", "/discard", 1)).want(http.StatusSeeOther)
	shop.Workspace("later", "")
	operator.post(forms[1]).want(http.StatusSeeOther)
	testkit.Eventually(t, "the retried event is published", func() bool { return db.Count("events") == 1 })
	listed(0)
}

func TestFullWorkspaceOffersNoNewEndpoint(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start(testkit.Flags("--default-profile=flat")))
	owner := signIn(t, shop, "owner")
	offered := func() bool { return slices.Contains(owner.get(base+"/endpoints").values("href"), base+"/new-endpoint") }
	testkit.Equal(t, "the offer with room", offered(), true)
	shop.Endpoint(acme, testkit.NewReceiver(t).URL)
	testkit.Equal(t, "the offer at the limit", offered(), false)
}

func TestNotificationsNameTheirEndpoint(t *testing.T) {
	t.Parallel()
	shop := dashboardtest.Fill(t, testkit.SQLite(t).Start(), "")
	owner := signIn(t, shop, "owner")
	owner.get(base+"/notifications").want(http.StatusOK, "Warehouse", "See the endpoint")
	owner.post(base + "/endpoints/" + shop.Ordered + "/delete").want(http.StatusSeeOther)
	links := owner.get(base+"/notifications").want(http.StatusOK, "A deleted endpoint").values("href")
	testkit.Equal(t, "a link to what has gone", slices.Contains(links, base+"/endpoints/"+shop.Ordered), false)
}
