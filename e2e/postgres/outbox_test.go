package postgres

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// hostTx is a transaction of the host's.
type hostTx struct {
	*sql.Tx
	t  *testing.T
	db *testkit.Storage
}

func beginHost(t *testing.T, db *testkit.Storage) hostTx {
	t.Helper()
	return hostTx{testkit.Must(db.DB().BeginTx(t.Context(), nil))(t), t, db}
}

func (tx hostTx) try(statement string, args ...any) error {
	_, err := tx.ExecContext(tx.t.Context(), tx.db.SQL(statement), args...)
	return err
}

func (tx hostTx) run(statement string, args ...any) {
	tx.t.Helper()
	testkit.Check(tx.t, tx.try(statement, args...))
}

// outboxServer has the workspace acme, with one endpoint.
func outboxServer(t *testing.T, options ...testkit.Option) (*testkit.Storage, *testkit.Server, *testkit.Receiver) {
	t.Helper()
	db, receiver := testkit.Postgres(t), testkit.NewReceiver(t)
	s := db.Start(options...)
	s.Workspace("acme", "")
	s.Endpoint("acme", receiver.URL)
	return db, s, receiver
}

// dataInSequence returns the data of one endpoint's requests, whose numbers must be 1, 2, 3…
func dataInSequence(t *testing.T, requests []testkit.Request) []string {
	t.Helper()
	data := make([]string, len(requests))
	for _, request := range requests {
		var body struct {
			Sequence int
			Data     json.RawMessage
		}
		testkit.Check(t, json.Unmarshal(request.Body, &body))
		if body.Sequence < 1 || body.Sequence > len(data) || data[body.Sequence-1] != "" {
			t.Fatalf("the number %d is repeated or out of place among %d requests", body.Sequence, len(data))
		}
		data[body.Sequence-1] = string(body.Data)
	}
	return data
}

func awaitOutbox(t *testing.T, db *testkit.Storage) {
	t.Helper()
	testkit.Eventually(t, "no row waits", func() bool { return db.Int(`SELECT count(*) FROM hookline.outbox WHERE refused_at = 0`) == 0 })
}

func TestOutboxFollowsTheHostsTransaction(t *testing.T) {
	t.Parallel()
	db, s, receiver := outboxServer(t)

	slow, undone := beginHost(t, db), beginHost(t, db)
	slow.run(`SELECT hookline.publish('acme', 'order.paid', '"lowest id, last commit"')`)
	undone.run(`SELECT hookline.publish('acme', 'order.paid', '"rolled back"')`)
	testkit.Check(t, undone.Rollback())
	db.Exec(`SELECT hookline.publish('acme', 'order.paid', '"first commit"', subject => 'order-1')`)
	testkit.Equal(t, "subject", s.WaitDeliveries("acme", resource.Delivered, 1)[0].Subject, new("order-1"))

	testkit.Check(t, slow.Commit())
	testkit.Equal(t, "data", dataInSequence(t, receiver.Wait(2)), []string{`"first commit"`, `"lowest id, last commit"`})
	testkit.Equal(t, "events", db.Count("events"), 2)
	testkit.Equal(t, "rows left", db.Count("outbox"), 0)
}

func TestOutboxKeepsDataAsGiven(t *testing.T) {
	t.Parallel()
	db, _, receiver := outboxServer(t)
	const data = `{"z":9007199254740993,  "a":1.10,"h":"<&>é\u0000\ud800\\"}`

	tx := beginHost(t, db)
	tx.run(`SELECT hookline.publish('acme', 'e', '` + data + `')`)
	tx.run(`SELECT hookline.publish('acme', 'e', $1)`, "\n "+data+"\n")
	tx.run(`SELECT hookline.publish('acme'::varchar, 'e'::varchar, $1::varchar)`, data)
	tx.run(`SELECT hookline.publish('acme', 'e', $1::text::json)`, data)
	tx.run(`SELECT hookline.publish(workspace => 'acme', type => 'e', data => jsonb_build_object('n', 1.10))`)
	tx.run(`SELECT hookline.publish('acme', 'e', 'null', NULL, NULL, NULL)`)
	testkit.Check(t, tx.Commit())
	testkit.Equal(t, "data", dataInSequence(t, receiver.Wait(6)), []string{data, data, data, data, `{"n": 1.10}`, `null`})
}

func TestOutboxTakesLabelsAndATime(t *testing.T) {
	t.Parallel()
	db, s, all := outboxServer(t)
	europe := testkit.NewReceiver(t)
	s.EndpointWith("acme", resource.EndpointInput{URL: &europe.URL, Channels: []string{"eu"}})
	due := s.Clock.Now().Add(time.Hour).UTC().Truncate(time.Second)

	tx := beginHost(t, db)
	tx.run(`SELECT hookline.publish_with('acme', 'e', '"later"', uid => 'u', tags => $1, channels => '{eu}', deliver_at => $2)`,
		[]string{`"é\`, "gold"}, due)
	tx.run(`SELECT hookline.publish_with('acme', 'e', '"elsewhere"'::jsonb, channels => '{us}')`)
	tx.run(`SELECT hookline.publish_with('acme', 'e', '"now"'::json, channels => '{eu,us}')`)
	testkit.Check(t, tx.Commit())
	s.WaitDeliveries("acme", resource.Delivered, 3)
	event := testkit.All(t, s.Client.SearchEvents(t.Context(), "acme", resource.EventQuery{Tag: "gold"}))[0]
	testkit.Equal(t, "what was stored", []any{event.UID, event.Tags, event.DeliverAt.UTC()}, []any{"u", []string{`"é\`, "gold"}, due})

	s.Clock.Advance(time.Hour)
	testkit.Equal(t, "with a channel", dataInSequence(t, europe.Wait(2)), []string{`"now"`, `"later"`})
	testkit.Equal(t, "with none", dataInSequence(t, all.Wait(3)), []string{`"elsewhere"`, `"now"`, `"later"`})
}

func TestOutboxRole(t *testing.T) {
	t.Parallel()
	db, _, receiver := outboxServer(t)
	role := db.Schema + "_host"
	db.Exec(`CREATE ROLE ` + role + ` ROLE current_user; GRANT USAGE ON SCHEMA ` + db.Schema + ` TO ` + role)
	t.Cleanup(func() { db.Exec(`DROP OWNED BY ` + role + `; DROP ROLE ` + role) })
	asHost := func(statement string) (denied bool) {
		t.Helper()
		tx := beginHost(t, db)
		tx.run(`SET LOCAL ROLE ` + role)
		err := tx.try(statement)
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "42501" {
			testkit.Check(t, tx.Rollback())
			return true
		}
		testkit.Check(t, errors.Join(err, tx.Commit()))
		return false
	}

	kinds := []string{"text", "json", "jsonb"}
	for _, kind := range kinds {
		testkit.Equal(t, kind+" is denied before the grant", asHost(`SELECT hookline.publish('acme', 'e', '1'::`+kind+`)`), true)
	}
	db.Exec(`GRANT EXECUTE ON FUNCTION hookline.publish(text, text, text, text, text, text),
		hookline.publish(text, text, json, text, text, text), hookline.publish(text, text, jsonb, text, text, text) TO ` + role)
	for _, kind := range kinds {
		testkit.Equal(t, kind+" is denied after it", asHost(`SET LOCAL search_path = ''; SELECT hookline.publish('acme', 'e', '1'::`+kind+`)`), false)
	}
	for _, kind := range kinds {
		call := `SET LOCAL search_path = ''; SELECT hookline.publish_with('acme', 'e', '1'::` + kind + `, tags => '{a}')`
		testkit.Equal(t, kind+" with labels is denied before its own grant", asHost(call), true)
		db.Exec(`GRANT EXECUTE ON FUNCTION hookline.publish_with(text, text, ` + kind +
			`, text, text, text, text, text[], text[], timestamptz) TO ` + role)
		testkit.Equal(t, kind+" with labels is denied after it", asHost(call), false)
	}
	for _, statement := range []string{`SELECT FROM hookline.outbox`, `DELETE FROM hookline.outbox`, `SELECT FROM hookline.secrets`} {
		testkit.Equal(t, statement+" is denied", asHost(statement), true)
	}
	receiver.Wait(2 * len(kinds))
	testkit.Equal(t, "functions with their owner's rights and the caller's search_path", db.Int(`SELECT count(*) FROM pg_proc
		WHERE pronamespace = $1::text::regnamespace AND prosecdef AND proconfig IS DISTINCT FROM '{"search_path=pg_catalog, pg_temp"}'`, db.Schema), 0)
}

func TestOutboxRefusesBadRowsAlone(t *testing.T) {
	t.Parallel()
	db, s, receiver := outboxServer(t, testkit.Flags("--max-event-size=8KiB", "--max-event-depth=4"))
	testkit.Must(s.Client.PublishOnce(t.Context(), "acme", "taken", resource.EventInput{Type: "e", Data: []byte(`"api"`)}))(t)
	db.Exec(`SELECT hookline.publish_with('acme', 'e', '"sql"', uid => 'taken', deliver_at => '-infinity')`)
	bad := []struct{ arguments, code, cause string }{
		{`NULL, NULL, NULL`, "INVALID_VALUE", "workspace"},
		{`'nobody', 'e', '1'`, "NOT_FOUND", "workspace"},
		{`repeat('w', 100000), 'e', '1'`, "NOT_FOUND", "workspace"},
		{`'acme', '', '1'`, "INVALID_VALUE", "type"},
		{`'acme', 'endpoint.disabled', '1'`, "INVALID_VALUE", "type"},
		{`'acme', 'e', NULL`, "INVALID_VALUE", "data"},
		{`'acme', 'e', '{"a":'`, "MALFORMED_JSON", "malformed"},
		{`'acme', 'e', '1,"type":"other"'`, "MALFORMED_JSON", "malformed"},
		{`'acme', 'e', '[[[[[1]]]]]'`, "INVALID_VALUE", "nested"},
		{`'acme', 'e', to_json(repeat('é', 5000000))`, "TOO_LARGE", "data"},
		{`'acme', 'e', '1', repeat('s', 100000)`, "INVALID_VALUE", "subject"},
		{`'acme', 'e', '1', E'line\nbreak'`, "INVALID_VALUE", "subject"},
		{`'acme', 'e', '1', idempotency_key => 'taken'`, "IDEMPOTENCY_CONFLICT", "key"},
		{`'acme', 'e', '1', callback_url => 'https://10.0.0.1/'`, "INVALID_VALUE", "callback_url"},
		{`'acme', 'e', '1', uid => 'taken'`, "UID_TAKEN", "has this id"},
		{`'acme', 'e', '1', uid => repeat('u', 100000)`, "INVALID_VALUE", "too long"},
		{`'acme', 'e', '1', tags => ARRAY['a', NULL]`, "INVALID_VALUE", "tags[1]"},
		{`'acme', 'e', '1', channels => '{{a},{b}}'`, "INVALID_VALUE", "dimension"},
		{`'acme', 'e', '1', deliver_at => 'infinity'`, "INVALID_VALUE", "deliver_at"},
	}
	labelled := regexp.MustCompile(`(uid|tags|channels|deliver_at) =>`)
	tx, want := beginHost(t, db), []string{`"api"`, `"sql"`}
	for i, row := range bad {
		function := "publish"
		if labelled.MatchString(row.arguments) {
			function = "publish_with"
		}
		tx.run(`SELECT hookline.` + function + `(` + row.arguments + `)`)
		for range 2 { // the second is a repeat
			tx.run(`SELECT hookline.publish('acme', 'e', $1, idempotency_key => $1)`, fmt.Sprint(i))
		}
		want = append(want, fmt.Sprint(i))
	}
	tx.run(`SELECT hookline.publish('acme', 'e', '"api"', idempotency_key => 'taken')`)
	testkit.Check(t, tx.Commit())

	awaitOutbox(t, db)
	testkit.Equal(t, "events", db.Count("events"), len(want))
	testkit.Equal(t, "data", dataInSequence(t, receiver.Wait(len(want))), want)
	refused := testkit.All(t, s.Client.RefusedEvents(t.Context()))
	slices.Reverse(refused)
	testkit.Equal(t, "refused rows", len(refused), len(bad))
	for i, got := range refused {
		if got.Code != bad[i].code || !strings.Contains(got.Cause, bad[i].cause) {
			t.Errorf("publish(%s): got %s %q, want %s about %s", bad[i].arguments, got.Code, got.Cause, bad[i].code, bad[i].cause)
		}
	}
}

func TestOutboxRetryAndDiscard(t *testing.T) {
	t.Parallel()
	db, s, _ := outboxServer(t)
	ctx, callback := t.Context(), testkit.NewReceiver(t)
	publish := func(workspace, data string) string {
		return fmt.Sprint(db.Int(`SELECT hookline.publish($1, 'e', $2, callback_url => $3)`,
			workspace, data, strings.Replace(callback.URL, "//", "//user:hunter2@", 1)))
	}
	early, unwanted := publish("late", "{}"), publish("nobody", "{}")
	publish("acme", "not JSON")
	awaitOutbox(t, db)
	testkit.Equal(t, "passwords in the clear", db.Int(`SELECT count(*) FROM hookline.outbox WHERE callback_url LIKE '%hunter2%'`), 0)

	testkit.Check(t, s.Client.RetryRefusedEvent(ctx, early))
	awaitOutbox(t, db)
	testkit.Equal(t, "rows refused after a retry in vain", len(testkit.All(t, s.Client.RefusedEvents(ctx))), 3)

	s.Workspace("late", "")
	testkit.Check(t, s.Client.RetryRefusedEvent(ctx, early))
	_, password, _ := (&http.Request{Header: callback.Wait(1)[0].Header}).BasicAuth()
	testkit.Equal(t, "the callback's password", password, "hunter2")

	testkit.Check(t, s.Client.DiscardRefusedEvent(ctx, unwanted))
	for _, id := range []string{early, unwanted, "nonsense"} {
		testkit.Refused(t, s.Client.RetryRefusedEvent(ctx, id), http.StatusNotFound)
		testkit.Refused(t, s.Client.DiscardRefusedEvent(ctx, id), http.StatusNotFound)
	}
	testkit.Check(t, s.Client.DeleteWorkspace(ctx, "acme"))
	testkit.Eventually(t, "the workspace's refused row is purged", func() bool { return db.Count("outbox") == 0 })
	testkit.Equal(t, "sealed URLs left", db.Int(`SELECT count(*) FROM hookline.secrets WHERE kind = 'outbox_url'`), 0)
}

func TestOutboxGoesAroundAWorkspaceThatMustWait(t *testing.T) {
	t.Parallel()
	db, s, receiver := outboxServer(t)
	newer := db.Start(testkit.YAML("profiles: {ours: {extends: standard}}"))
	newer.Workspace("new", "ours")
	newer.Stop() // The node that is left relays both workspaces, and lacks the profile.
	db.Exec(`SELECT hookline.publish('new', 'e', '1') FROM generate_series(1, 1100); SELECT hookline.publish('acme', 'e', '1')`)
	receiver.Wait(1)
	testkit.Equal(t, "rows that wait", db.Int(`SELECT count(*) FROM hookline.outbox WHERE refused_at = 0`), 1100)

	newer.Restart()
	s.Stop()
	awaitOutbox(t, db)
	testkit.Equal(t, "events", db.Count("events"), 1101)
}

func TestOutboxKeepsOrderAsNodesChange(t *testing.T) {
	t.Parallel()
	const hosts, rows = 3, 450 // together, more than one batch
	db, first, receiver := outboxServer(t)
	db.Start()
	var publishing sync.WaitGroup
	for host := range hosts {
		publishing.Go(func() {
			_, err := db.DB().ExecContext(t.Context(),
				db.SQL(`SELECT hookline.publish('acme', 'e', json_build_array($1::int, n)) FROM generate_series(0, $2) n`), host, rows-1)
			if err != nil {
				t.Error(err)
			}
		})
	}
	publishing.Wait()
	first.Restart()

	awaitOutbox(t, db)
	testkit.Equal(t, "events", db.Count("events"), hosts*rows)
	var next [hosts]int
	for _, data := range dataInSequence(t, receiver.Wait(hosts*rows)) {
		var row [2]int
		testkit.Check(t, json.Unmarshal([]byte(data), &row))
		if row[1] != next[row[0]] {
			t.Fatalf("host %d's row %d is numbered where its row %d belongs", row[0], row[1], next[row[0]])
		}
		next[row[0]]++
	}
}

func TestOutboxIsEmptyOnSQLite(t *testing.T) {
	t.Parallel()
	s := testkit.SQLite(t).Start()
	testkit.Equal(t, "refused events", len(testkit.All(t, s.Client.RefusedEvents(t.Context()))), 0)
	testkit.Refused(t, s.Client.DiscardRefusedEvent(t.Context(), "1"), http.StatusNotFound)
}
