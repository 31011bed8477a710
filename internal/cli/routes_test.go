package cli_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// hostile would clear a terminal and reverse its text. Fields that refuse control characters take only the latter.
const hostile, reversing = "\x1b[2J\u202e", "\u202e"

// everyCommand is a session, with a command line and something that it prints in each pair. A word in capitals
// stands for a value that the test supplies, and a leading word such as KEY= keeps the id that the command prints.
var everyCommand = [][2]string{
	{"workspaces put acme --name=TEXT", `\u202e`},
	{"workspaces", "acme"},
	{"workspaces show acme", "Endpoint limit"},
	{"workspaces callback-secret acme", "none"},
	{"workspaces callback-secret acme --rotate", "only this once"},
	{"guide acme", "signature"},

	{`event-types put order.paid --description=TEXT --group=Orders --example={"n":1.10}`, `{"n":1.10}`},
	{"event-types put order.paid --description= --status=deprecated", "Orders"},
	{"event-types show order.paid", "deprecated"},
	{"event-types", "order.paid"},
	{"event-types apply CATALOG", "1 created"},
	{"event-types delete order.sent", "Deleted"},

	{"members put acme ann --email=ann@example.com --role=owner", "owner"},
	{"members acme", "ann@example.com"},
	{"members show acme ann", "owner"},
	{"members portal-link acme ann", "http://"},
	{"members invite acme --email=bob@example.com --role=viewer", "/invite/"},
	{"members sign-out acme ann", "Ended"},
	{"members reset-authenticator acme ann", "Removed"},
	{"members delete acme ann", "Removed"},
	{"staff put sam --email=sam@example.com", "viewer"},
	{"staff", "sam"},
	{"staff invite sam", "/invite/"},
	{"staff sign-out sam", "Ended"},
	{"staff reset-authenticator sam", "Removed"},
	{"staff show sam", "sam@example.com"},
	{"staff delete sam", "Removed"},
	{"KEY= keys create read --workspace=acme", "read"},
	{"keys", "acme"},
	{"keys revoke KEY", "Revoked"},

	{"SOURCE= sources create acme github --signing-secret=first-secret", "github"},
	{"sources update acme SOURCE --description=TEXT", `\u202e`},
	{"sources rotate-secret acme SOURCE --signing-secret=second-secret --grace=1h", "Previous secret ends"},
	{"sources acme", "github"},
	{"sources show acme SOURCE", "/in/"},
	{"sources refusals acme SOURCE", "None."},
	{"OTHER= endpoints create acme --destination=feed --sources=SOURCE", `"sources":["src_`},
	{"endpoints delete acme OTHER", "Deleted"},
	{"sources delete acme SOURCE", "Deleted"},

	{"endpoints kinds acme", "sqs"},
	{"endpoints test-url acme RECEIVER", `\u001b[2J`},
	{"endpoints put acme main RECEIVER --profile=like-svix", "only this once"},
	{"endpoints put acme open RECEIVER --profile=simple --unsigned --auth= -t none", "none"},
	{"endpoints rotate-secret acme open", "only this once"},
	{"endpoints remove-secret acme open", "no longer signed"},
	{"endpoints secret acme main", "whsec_"},
	{"endpoints test acme main", "200"},
	{"endpoints update acme main --description=TEXT", `\u202e`},
	{"endpoints show acme main", "like-svix"},
	{"endpoints acme", "main"},

	{"pause", "is paused"},
	{"pause --show", "is paused"},
	{"EVENT= send acme order.paid DATA --subject=ada", `"deliveries":1`},
	{"send acme order.paid --lines=LINES", "1 event"},
	{"events acme", "ada"},
	{"events show acme EVENT", `\u202e`},
	{"endpoints preview-filter acme data.missing==1", "Warning"},
	{"endpoints preview-transform acme data.text", `\u202e`},
	{"endpoints feed acme main -n 2", "--after=2"},
	{"DELIVERY= deliveries acme --event=EVENT", "pending"},
	{"deliveries show acme DELIVERY", `\u202e`},
	{"deliveries cancel acme DELIVERY", "cancelled"},
	{"cancel acme main --all", "Cancelled 1"},
	{"deliveries resend acme DELIVERY", "Queued"},
	{"status", "1 pending"},
	{"resume", "not paused"},
	{"deliveries", "acme"},
	{"deliveries export acme", "dlv_"},
	{"deliveries export", "dlv_"},
	{"events erase acme --event=EVENT", "Erased 1"},
	{"events erase acme --subject=ada", "Erased"},

	{"endpoints blockers down ordered", "retrying"},
	{"status failing", "ordered"},
	{"status stats down", "0 of 1"},
	{"status stats down ordered", "0 of 1"},
	{"status metrics", "hookline_"},
	{"pause", "is paused"},
	{"deliveries give-up down BLOCKER", "Gave up"},
	{"deliveries retry down BLOCKER", "Queued"},
	{"retry down ordered", "Queued"},
	{"retry --all", "Queued"},
	{"replay down ordered", "Queued"},
	{"replay --all --since=1h", "Queued"},
	{"NOTE= notifications gone --unread", "endpoint.disabled"},
	{"notifications mark gone --all", "as read"},
	{"notifications gone --unread", "None."},
	{"notifications mark gone NOTE --unread", "as unread"},

	{"BROADCAST= broadcasts send terms.changed {}", "terms.changed"},
	{"broadcasts", "terms.changed"},
	{"broadcasts show BROADCAST", "terms.changed"},
	{"broadcasts refusals BROADCAST", "None."},
	{"broadcasts cancel BROADCAST", "was published in"},

	{"outbox", `\u202e`},
	{"outbox discard 1", "Discarded"},
	{"outbox retry 2", "Queued"},
	{"import IMPORT --paused", "1"},
	{"import --release", "1"},
	{"reencrypt", "No secret needs an old key"},
	{"audit acme -n 0", "member.created"},
	{"audit -n 0", "staff.created"},
	{"audit export acme", "member.created"},
	{"audit export", "staff.created"},
	{"workspaces delete acme --yes", "Deleted"},
}

func TestEveryRouteIsReachedByACommand(t *testing.T) {
	t.Parallel()
	s := newRig(t, testkit.SQLite(t))
	values := prepareSession(s)

	var reached sync.Map
	routes := http.NewServeMux()
	proxy := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(s.URL))(t))
	for _, route := range s.Running.API.Routes() {
		routes.HandleFunc(route.Method+" "+route.Path, func(w http.ResponseWriter, r *http.Request) {
			reached.Store(route.Name, true)
			proxy.ServeHTTP(w, r)
		})
	}
	front := httptest.NewServer(routes)
	defer front.Close()

	for _, step := range everyCommand {
		args := strings.Fields(step[0])
		name, keep := strings.CutSuffix(args[0], "=")
		if keep {
			args = append(args[1:], "--json")
		}
		for i, arg := range args {
			word := arg[strings.LastIndex(arg, "=")+1:]
			if value, ok := values[word]; ok {
				args[i] = strings.TrimSuffix(arg, word) + value
			}
		}
		t.Log(step[0])
		result := run(t, "", append(args, "--url="+front.URL, "--key="+testkit.AdminKey)...).wants(0, step[1])
		if keep {
			values[name] = objects[struct{ ID string }](result)[0].ID
		}
		if !slices.Contains(args, "export") && strings.ContainsAny(result.out.String()+result.err.String(), "\x1b\u202e") {
			t.Errorf("%s printed a control character", step[0])
		}
	}
	for _, route := range s.Running.API.Routes() {
		if _, ok := reached.Load(route.Name); !ok && route.Right != "" { // One with no right is for providers to call.
			t.Errorf("no command reaches %s %s", route.Method, route.Path)
		}
	}
}

// prepareSession makes what no command can, and returns the values of the session's words.
func prepareSession(s rig) map[string]string {
	t := s.t
	good, down, gone := testkit.NewReceiver(t), testkit.NewReceiver(t), testkit.NewReceiver(t)
	good.Handle(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(hostile)) })
	down.Respond(http.StatusInternalServerError)
	gone.Respond(http.StatusGone)

	s.Restart(testkit.YAML("profiles: {slow: {extends: standard, disable_on: [410], retry: {schedule: [1h]}}}"))
	s.Workspace("down", "slow")
	s.Workspace("gone", "slow")
	s.run("endpoints", "put", "down", "ordered", down.URL, "--ordering=endpoint").wants(0)
	s.Endpoint("gone", gone.URL)
	s.Publish("down", "order.paid", "{}")
	s.Publish("gone", "order.paid", "{}")
	testkit.AwaitRows(t, s.Storage, "notifications", 2) // One endpoint is failing, and the other disabled.
	for id := range 2 {
		s.Storage.Exec(`INSERT INTO hookline.outbox
			(id, workspace_id, type, subject, idempotency_key, callback_url, data, created_at, refused_at, code, cause)
			VALUES ($1, 'none', 'a', '', '', '', $2, 1, 1, 'NOT_FOUND', $3)`, id+1, []byte("{}"), hostile)
	}
	return map[string]string{
		"TEXT":     "a" + reversing + "b",
		"DATA":     `{"text":"` + reversing + `"}`,
		"RECEIVER": good.URL,
		"BLOCKER":  s.WaitDeliveries("down", resource.Retrying, 1)[0].ID,
		"CATALOG":  testkit.WriteFile(t, "catalog.json", `{"event_types":[{"name":"order.sent"}]}`),
		"LINES":    testkit.WriteFile(t, "lines.jsonl", "{}\n"),
		"IMPORT": testkit.WriteFile(t, "import.jsonl", `{"workspace":"globex","endpoints":[{"id":"a","url":"`+good.URL+
			`","signing_secret":"whsec_dGhlIG9sZCBzZW5kZXIncyBzZWNyZXQh"}]}`),
	}
}
