package cli_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

// timeless puts all that is known of a delivery in its headers, and signs no time, so two senders' requests can be equal.
const timeless = `
profiles:
  timeless:
    extends: simple
    headers:
      static: {X-All: "{id} {event_id} {type} {subject} {workspace} {sequence} {time} {attempt} {url}"}
    signature: {signs: "{url}{body}"}
`

func forward(t *testing.T, server, endpoint, to, state string, flags ...string) *result {
	return run(t, "", append([]string{"listen", "acme", endpoint, "--forward=" + to, "--state=" + state,
		"--server=" + server, "--key=" + testkit.AdminKey}, flags...)...)
}

func TestForwardSendsWhatTheServerDoes(t *testing.T) {
	t.Parallel()
	s := newRig(t, testkit.SQLite(t), testkit.YAML(timeless))
	s.Workspace("acme", "timeless")
	source := testkit.Must(s.Client.CreateSource(t.Context(), "acme", resource.SourceInput{Provider: "github", SigningSecret: "a-token"}))(t)
	mac := hmac.New(sha256.New, []byte("a-token"))
	mac.Write([]byte("a=caf\xe9"))
	cases := map[string]resource.EndpointInput{
		"plain":       {},
		"batch":       {Batch: &resource.EndpointBatch{MaxEvents: 5}},
		"transformed": {Transform: new("{'n': data.a}")},
		"inbound":     {Sources: []string{source.ID}},
	}
	for name, in := range cases {
		pushed, local := testkit.NewReceiver(t), testkit.NewReceiver(t)
		in.URL = &pushed.URL
		in.EventTypes = []string{"*"}
		e := s.EndpointWith("acme", in)
		if in.Sources == nil {
			s.run("send", "acme", "order.paid", `{"z":9007199254740993, "a":1.10,"h":"<&>"}`, "--subject=ada").wants(0)
		} else {
			s.Call(http.MethodPost, testkit.Must(url.Parse(source.URL))(t).Path, "a=caf\xe9",
				"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)),
				"X-GitHub-Event", "push", "Content-Type", "application/x-www-form-urlencoded")
		}
		want := pushed.Wait(1)[0]
		forward(t, s.URL, e.ID, local.URL, filepath.Join(t.TempDir(), "state"), "--after=0", "-n1", "--url="+pushed.URL,
			"--secret="+e.SigningSecret, "--config="+testkit.WriteFile(t, "hookline.yaml", timeless)).wants(0, "  200")
		got := local.Wait(1)[0]
		for _, transport := range []string{"Connection", "Accept", "Accept-Encoding"} {
			got.Header.Del(transport)
			want.Header.Del(transport)
		}
		testkit.Equal(t, name+": the headers", got.Header, want.Header)
		testkit.Equal(t, name+": the body", string(got.Body), string(want.Body))
	}
}

func TestForwardResumesAndOutlastsOutages(t *testing.T) {
	t.Parallel()
	s, local := newRig(t, testkit.SQLite(t)), testkit.NewReceiver(t)
	s.Workspace("acme", "standard")
	s.run("endpoints", "put", "acme", "dev", "--destination=feed").wants(0)
	s.Publish("acme", "before", "{}")

	hangsUp := testkit.NewReceiver(t)
	hangsUp.Handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	// A restart takes a new port, so the command is given one that stays.
	var backend atomic.Value
	backend.Store(s.URL)
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(testkit.Must(url.Parse(backend.Load().(string)))(t)) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(front.Close)
	state := filepath.Join(t.TempDir(), "new", "state")
	await := func(log *testkit.Log, text string) {
		t.Helper()
		testkit.Eventually(t, text, func() bool { return log.Contains(text) })
	}

	first := forward(t, front.URL, "dev", local.URL, state)
	await(&first.err, "after number 1")
	secret := regexp.MustCompile(`whsec_\S+`).FindString(first.err.String())
	local.Handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.Publish("acme", "one", "{}")
	await(&first.err, "Waiting for the receiver")
	first.stop()
	first.wants(0)

	erased := s.Publish("acme", "erased", "{}")
	testkit.Check(t, s.Client.EraseEvent(t.Context(), "acme", erased.ID))
	s.Publish("acme", "two", "{}")
	local.Respond(http.StatusBadGateway)
	second := forward(t, front.URL, "dev", local.URL, state, "--json", "-n3")
	await(&second.err, "responded with 502")
	local.Handle(func(w http.ResponseWriter, _ *http.Request) {
		if strings.Contains(string(local.Requests()[local.Count()-1].Body), `"two"`) {
			http.Error(w, hostile, http.StatusInternalServerError)
		}
	})
	await(&second.out, `"two"`)
	backend.Store(hangsUp.URL)
	s.Stop()
	await(&second.err, "Waiting for the server")
	s.Restart()
	backend.Store(s.URL)
	s.Publish("acme", "three", "{}")

	type line struct {
		Type      string `json:"event_type"`
		Delivered bool
	}
	second.wants(0, secret, "delivery 3 has no body", `\u001b[2J\u202e`)
	testkit.Equal(t, "what was forwarded", objects[line](second), []line{{"one", true}, {"two", false}, {"three", true}})
	last := local.Requests()[local.Count()-1]
	verifier := signature.Verifier{Scheme: signature.Standard, Secrets: []string{secret}}
	testkit.Check(t, verifier.Verify(last.Header, last.Body))

	saved := testkit.Must(os.ReadFile(state))(t)
	forward(t, s.URL, "dev", local.URL, state, "--after=99").wants(3, "--after")
	forward(t, s.URL, "dev", local.URL, state, "--after=-1").wants(3, "--after")
	testkit.Equal(t, "the position after a wrong --after", string(testkit.Must(os.ReadFile(state))(t)), string(saved))
	run(t, "", "listen", "--after=1").wants(2, "to forward, write")
	forward(t, s.URL, "missing", local.URL, state).wants(5)
	forward(t, s.URL, "dev", "localhost", state).wants(2, "--forward")
	other := testkit.WriteFile(t, "package.json", `{"name":"mine"}`)
	forward(t, s.URL, "dev", local.URL, other).wants(1, "does not hold a position")
	testkit.Equal(t, "someone else's file", string(testkit.Must(os.ReadFile(other))(t)), `{"name":"mine"}`)
}
