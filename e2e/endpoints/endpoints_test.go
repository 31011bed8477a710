package endpoints

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// send publishes to the workspace acme, and returns the request that its one receiver got.
func send(s *testkit.Server, receiver *testkit.Receiver) testkit.Request {
	n := receiver.Count()
	s.Publish("acme", "a", `{}`)
	return receiver.Wait(n + 1)[n]
}

// signedBy checks that a standard request has exactly these secrets' signatures, in order.
func signedBy(t *testing.T, r testkit.Request, secrets ...string) {
	t.Helper()
	seconds := testkit.Must(time.ParseDuration(r.Header.Get("webhook-timestamp") + "s"))(t)
	var want []string
	for _, secret := range secrets {
		library := testkit.Must(standardwebhooks.NewWebhook(secret))(t)
		want = append(want, testkit.Must(library.Sign(r.Header.Get("webhook-id"), time.Unix(0, 0).Add(seconds), r.Body))(t))
	}
	testkit.Equal(t, "the signatures", r.Header.Get("webhook-signature"), strings.Join(want, " "))
}

func TestSecretRotation(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver := db.Start(), testkit.NewReceiver(t)
		s.Workspace("acme", "")
		endpoint := s.Endpoint("acme", receiver.URL, "a")
		rotate := func(in resource.SecretInput) string {
			return testkit.Must(s.Client.RotateSecret(t.Context(), "acme", endpoint.ID, in))(t).SigningSecret
		}
		first := endpoint.SigningSecret
		if !regexp.MustCompile(`^whsec_[A-Za-z0-9+/]{43}=$`).MatchString(first) {
			t.Errorf("the generated secret is %q", first)
		}

		receiver.Respond(http.StatusInternalServerError)
		signedBy(t, send(s, receiver), first)
		s.WaitDeliveries("acme", resource.Retrying, 1)
		second := rotate(resource.SecretInput{})
		receiver.Respond(http.StatusOK)
		s.Clock.Advance(23 * time.Hour)
		s.WaitDeliveries("acme", resource.Delivered, 1)
		signedBy(t, receiver.Requests()[receiver.Count()-1], second, first)
		s.Clock.Advance(time.Hour)
		signedBy(t, send(s, receiver), second)

		third := rotate(resource.SecretInput{GraceSeconds: new(0)})
		signedBy(t, send(s, receiver), third)
		padded := "whsec_" + base64.StdEncoding.EncodeToString([]byte("a key that is 25 bytes..."))
		for range 2 { // a repeat keeps the overlap
			testkit.Equal(t, "a supplied secret in the response", rotate(resource.SecretInput{SigningSecret: new(strings.TrimRight(padded, "="))}), "")
			signedBy(t, send(s, receiver), padded, third)
		}

		// A profile without overlap ends it.
		s.Restart(testkit.Flags("--brand=Acme"))
		testkit.Must(s.Client.PatchEndpoint(t.Context(), "acme", endpoint.ID, resource.EndpointInput{Profile: new("flat")}))(t)
		got := send(s, receiver)
		testkit.Check(t, bySHA256Header(strings.TrimRight(padded, "="), got.Header, got.Body))
	})
}

func TestPutKeepsSequenceAndSigning(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver, ctx := db.Start(testkit.Flags("--brand=Acme")), testkit.NewReceiver(t), t.Context()
		s.Workspace("acme", "flat")
		put := func(members string, status int) resource.Endpoint {
			response := s.Call(http.MethodPut, "/v1/workspaces/acme/endpoints/main", `{"url":"`+receiver.URL+`"`+members+`}`)
			testkit.Equal(t, "the status of a put with "+members, response.Status, status)
			return testkit.Decode[resource.Endpoint](t, response)
		}
		signedBy := func(secret string) {
			t.Helper()
			got := send(s, receiver)
			testkit.Check(t, bySHA256Header(secret, got.Header, got.Body))
		}
		unsigned := func() { testkit.Equal(t, "a signature", send(s, receiver).Header["X-Acme-Signature"], nil) }

		testkit.Equal(t, "configured", put(`,"description":"first","generate_signing_secret":false`, 201).SigningSecretConfigured, false)
		unsigned()
		secret := put(`,"generate_signing_secret":true`, 200).SigningSecret
		signedBy(secret)
		replaced := put(`,"generate_signing_secret":false`, 200)
		testkit.Equal(t, "after a replacement", []any{replaced.Description, replaced.SigningSecret, replaced.LastSequence}, []any{"", "", int64(2)})
		signedBy(secret)
		testkit.Check(t, s.Client.RemoveSecret(ctx, "acme", "main"))
		unsigned()
		testkit.Must(s.Client.PatchEndpoint(ctx, "acme", "main", resource.EndpointInput{SigningSecret: new("sixteen letters!")}))(t)
		signedBy("sixteen letters!")
		s.WaitDeliveries("acme", resource.Delivered, 5)

		receiver.Respond(http.StatusInternalServerError)
		send(s, receiver)
		s.WaitDeliveries("acme", resource.Retrying, 1)
		testkit.Check(t, s.Client.DeleteEndpoint(ctx, "acme", "main"))
		testkit.Equal(t, "the dropped delivery's number", s.WaitDeliveries("acme", resource.Dropped, 1)[0].Sequence, 6)
		testkit.Equal(t, "secrets kept", db.Int(`SELECT count(*) FROM hookline.secrets WHERE workspace <> 0`), 0)
		testkit.Equal(t, "the number of an endpoint made anew", put("", 201).LastSequence, 0)
	})
}

func TestWriteOnlyValues(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver, elsewhere, ctx := db.Start(), testkit.NewReceiver(t), testkit.NewReceiver(t), t.Context()
		s.Workspace("acme", "")
		const secret = "whsec_hushhushhushhushhushhushhushhush"
		endpoint := s.EndpointWith("acme", resource.EndpointInput{URL: new(strings.Replace(receiver.URL, "//", "//ann:hush%40@", 1)),
			Headers: map[string]string{"X-Key": "hush"}, SigningSecret: new(secret)})
		patch := func(in resource.EndpointInput) error {
			_, err := s.Client.PatchEndpoint(ctx, "acme", endpoint.ID, in)
			return err
		}
		credentials := func(r testkit.Request) string { return r.Header.Get("Authorization") + "|" + r.Header.Get("X-Key") }
		sent := "Basic " + base64.StdEncoding.EncodeToString([]byte("ann:hush@")) + "|hush"
		testkit.Equal(t, "credentials", credentials(send(s, receiver)), sent)

		// What was read can be written back, with a change, while the origin stays.
		testkit.Check(t, patch(resource.EndpointInput{URL: new(endpoint.URL + "/v2"), Headers: endpoint.Headers}))
		testkit.Equal(t, "credentials after an edit", credentials(send(s, receiver)), sent)
		for _, in := range []resource.EndpointInput{
			{URL: &elsewhere.URL},
			{URL: &elsewhere.URL, Headers: endpoint.Headers},
			{URL: new(strings.Replace(elsewhere.URL, "//", "//ann:****@", 1)), Headers: map[string]string{}},
		} {
			testkit.Refused(t, patch(in), http.StatusUnprocessableEntity)
		}

		shown := s.Log.String()
		for _, path := range []string{"endpoints", "endpoints/" + endpoint.ID, "deliveries", "audit"} {
			shown += s.Call(http.MethodGet, "/v1/workspaces/acme/"+path, "").Body
		}
		for _, file := range testkit.Must(filepath.Glob(filepath.Join(db.Dir, "hookline.db*")))(t) {
			shown += string(testkit.Must(os.ReadFile(file))(t))
		}
		testkit.Equal(t, "a secret in a response, the log or a file", strings.Contains(shown, "hush"), false)

		testkit.Check(t, patch(resource.EndpointInput{URL: &elsewhere.URL, Headers: map[string]string{}}))
		testkit.Equal(t, "credentials at another origin", credentials(send(s, elsewhere)), "|")
	})
}

func TestPastedURLs(t *testing.T) {
	t.Parallel()
	s, receiver := testkit.SQLite(t).Start(), testkit.NewReceiver(t)
	s.Network.Resolve("xn--bcher-kva.test", "127.0.0.1")
	s.Network.Resolve("my_host.test", "127.0.0.1")
	s.Workspace("acme", "")
	port := receiver.URL[strings.LastIndex(receiver.URL, ":"):]
	for pasted, uri := range map[string]string{
		"  " + receiver.URL + "/in \n":           "/in",
		"HTTP://LOCALHOST" + port:                "/",
		"http://bücher.test" + port + "?a=b c#d": "/?a=b%20c",
		"http://my_host.test" + port + "/a%2Fb":  "/a%2Fb",
	} {
		testkit.Must(s.Client.PutEndpoint(t.Context(), "acme", "main", resource.EndpointInput{URL: &pasted}))(t)
		testkit.Equal(t, pasted, send(s, receiver).URI, uri)
	}
}

func TestAttemptsExplainThemselves(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := db.Start(testkit.YAML("default_profile: once\nprofiles: {once: {timeout: 2s, retry: {schedule: []}, disable_after: never, endpoints: {limit: 20}}}"))
		s.Workspace("acme", "")
		answering := func(status int, body string, header ...string) string {
			receiver := testkit.NewReceiver(t)
			receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
				if header != nil {
					w.Header().Set(header[0], header[1])
				}
				w.WriteHeader(status)
				_, _ = w.Write([]byte(body))
				if body == "and never ends" {
					w.(http.Flusher).Flush()
					<-r.Context().Done()
				}
			})
			return receiver.URL
		}
		silent, redirected := testkit.NewReceiver(t), testkit.NewReceiver(t)
		silent.Hold()
		cases := []struct {
			url, cause string
			status     int
			body       string
		}{
			{answering(204, ""), "", 204, ""},
			{answering(200, `<html>{"error":true}`), "", 200, `<html>{"error":true}`},
			{answering(200, "and never ends"), "", 200, "and never ends"},
			{answering(500, strings.Repeat("x", 1<<20)), "status", 500, strings.Repeat("x", 4<<10)},
			{answering(400, "a\x00\xffb"), "status", 400, "a\x00\uFFFDb"},
			{answering(301, "", "Location", redirected.URL), "redirect", 301, ""},
			{answering(200, "", "X-Huge", strings.Repeat("x", 100<<10)), "network", 0, ""},
			{silent.URL, "timeout", 0, ""},
			{strings.Replace(redirected.URL, "http:", "https:", 1), "tls", 0, ""},
			{"https://unknown.test", "dns", 0, ""},
			{"https://turncoat.test", "blocked", 0, ""},
		}
		ids := make([]string, len(cases))
		for i, c := range cases {
			ids[i] = s.Endpoint("acme", c.url+"/hush?token=hush").ID
		}
		s.Network.Resolve("turncoat.test", "10.0.0.1") // only once it has been saved
		s.Publish("acme", "a", `{}`)

		for i, c := range cases {
			id := testkit.All(t, s.Client.Deliveries(t.Context(), "acme", resource.DeliveryQuery{EndpointID: ids[i]}))[0].ID
			d := s.WaitAttempts("acme", id, 1)
			got, status := d.AttemptLog[0], 0
			if got.StatusCode != nil {
				status = *got.StatusCode
			}
			if got.Cause != c.cause || status != c.status || got.ResponseBody != c.body || (d.Status == resource.Delivered) != (c.cause == "") ||
				c.cause != "" && got.Message == "" || strings.Contains(got.Message, "hush") {
				t.Errorf("case %d is %s with %d %q, %q, %.40q; want %d %q", i, d.Status, status, got.Cause, got.Message, got.ResponseBody, c.status, c.cause)
			}
		}
		testkit.Equal(t, "redirects followed", redirected.Count(), 0)
		testkit.Equal(t, "a URL in the log", s.Log.Contains("hush"), false)
		for _, address := range s.Network.Dialed() {
			if !strings.HasPrefix(address, "127.0.0.1:") {
				t.Errorf("dialled %s", address)
			}
		}
	})
}

func TestEditReachesABusyEndpoint(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		const open, waiting = 2, 50
		s, before, after := db.Start(), testkit.NewReceiver(t), testkit.NewReceiver(t)
		release := before.Hold()
		s.Workspace("acme", "")
		endpoint := s.EndpointWith("acme", resource.EndpointInput{URL: &before.URL, MaxInFlight: new(open)})
		event := resource.BatchEvent{Workspace: "acme", EventInput: resource.EventInput{Type: "a", Data: []byte(`1`)}}
		testkit.Must(s.Client.PublishBatch(t.Context(), slices.Repeat([]resource.BatchEvent{event}, open+waiting)))(t)
		before.Wait(open)

		edited := testkit.Must(s.Client.PatchEndpoint(t.Context(), "acme", endpoint.ID, resource.EndpointInput{URL: &after.URL, GenerateSigningSecret: new(true)}))(t)
		release()
		for _, request := range after.Wait(waiting) {
			signedBy(t, request, edited.SigningSecret)
		}
		testkit.Equal(t, "requests to the old URL", before.Count(), open)
	})
}

func TestClosedIdleConnectionSpendsNoRetry(t *testing.T) {
	t.Parallel()
	const events = 20
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s := testkit.SQLite(t).Start()
	s.Workspace("acme", "timestamped")
	s.Endpoint("acme", receiver.URL)
	for n := range events {
		s.Publish("acme", "a", `{}`)
		testkit.Equal(t, "attempts", s.WaitDeliveries("acme", resource.Delivered, n+1)[0].Attempts, 1)
		receiver.CloseClientConnections()
	}
}

func TestUnreadableCredentialsDoNotFollowTheURL(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := db.Start(), t.Context()
		s.Workspace("acme", "")
		endpoint := s.EndpointWith("acme", resource.EndpointInput{URL: new("https://first.test"), Headers: map[string]string{"X-Key": "hush"}})
		s.Stop()
		db.Exec(`UPDATE hookline.secrets SET sealed = $1 WHERE kind = 'credentials'`, []byte("damaged"))
		s.Restart()

		path := "/v1/workspaces/acme/endpoints/" + endpoint.ID
		sentBack := s.Call(http.MethodPut, path, s.Call(http.MethodGet, path, "").Body)
		testkit.Equal(t, "sending it back", sentBack.Status, http.StatusOK)
		testkit.Equal(t, "they are kept", testkit.Decode[resource.Endpoint](t, sentBack).SecretUnreadable, true)

		move := resource.EndpointInput{URL: new("https://second.test")}
		_, err := s.Client.PatchEndpoint(ctx, "acme", endpoint.ID, move)
		testkit.Refused(t, err, http.StatusUnprocessableEntity)
		move.Headers = map[string]string{}
		testkit.Equal(t, "still unreadable", testkit.Must(s.Client.PatchEndpoint(ctx, "acme", endpoint.ID, move))(t).SecretUnreadable, false)
	})
}
