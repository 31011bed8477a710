package storage

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/cli"
	"github.com/hookline/hookline/internal/keyring"
	"github.com/hookline/hookline/internal/server"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func migrateData(t *testing.T, from, to *testkit.Storage, flags ...string) (code int, output string) {
	t.Helper()
	var out testkit.Log
	args := []string{"migrate-data", "--data", from.Dir, "--database-url", to.URL, "--database-schema", to.Schema}
	return cli.Run(t.Context(), append(args, flags...), cli.Terminal{Out: &out, Err: &out}), out.String()
}

func TestMigrateDataCarriesOn(t *testing.T) {
	t.Parallel()
	ctx, from, to := t.Context(), testkit.SQLite(t), testkit.Postgres(t)
	old, receiver := from.Start(), testkit.NewReceiver(t)
	old.Workspace("acme", "flat") // whose signature is the same for every attempt
	endpoint := old.EndpointWith("acme", resource.EndpointInput{URL: &receiver.URL, EventTypes: []string{"*"},
		Headers: map[string]string{"X-Token": "sealed"}})
	event := resource.EventInput{Type: "order.paid", Subject: "ü", Data: []byte(`{"z":9007199254740993,  "a":"\u0000"}`)}
	receipt := testkit.Must(old.Client.PublishOnce(ctx, "acme", "once", event))(t)
	testkit.Must(old.Client.PublishBatch(ctx, slices.Repeat([]resource.BatchEvent{{Workspace: "acme", EventInput: event}}, 40)))(t)
	testkit.Check(t, old.Client.EraseEvent(ctx, "acme", old.WaitDeliveries("acme", resource.Delivered, 41)[0].EventID))

	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "\xff\x00", http.StatusBadGateway) })
	old.Publish("acme", "order.late", testkit.OrderData(4<<10))
	old.WaitDeliveries("acme", resource.Retrying, 1)
	later := resource.EventInput{Type: "order.due", Data: []byte("{}"), UID: "u", Tags: []string{"t"}, DeliverAt: time.Now().Add(48 * time.Hour)}
	testkit.Must(old.Client.Publish(ctx, "acme", later))(t)
	testkit.Check(t, old.Client.SetPause(ctx, true))
	failed := receiver.Requests()[41]
	log, events := old.Deliveries("acme"), testkit.All(t, old.Client.Events(ctx, "acme"))
	old.Stop()

	code, output := migrateData(t, from, to)
	keyFile := filepath.Join(from.Dir, server.KeyFile)
	to.Key = strings.TrimSpace(string(testkit.Must(os.ReadFile(keyFile))(t)))
	if code != 0 || !strings.Contains(output, keyFile) || strings.Contains(output, to.Key) {
		t.Fatalf("exit code %d; want 0, and the key's file named but not the key:\n%s", code, output)
	}
	fresh := testkit.Postgres(t)
	fresh.Start()
	const indexes = `SELECT count(*) FROM pg_indexes WHERE schemaname = $1`
	testkit.Equal(t, "indexes", to.Int(indexes, to.Schema), fresh.Int(indexes, fresh.Schema))

	s := to.Start()
	testkit.Equal(t, "deliveries", s.Deliveries("acme"), log)
	testkit.Equal(t, "events", testkit.All(t, s.Client.Events(ctx, "acme")), events)
	testkit.Equal(t, "the repeat's receipt", testkit.Must(s.Client.PublishOnce(ctx, "acme", "once", event))(t), receipt)
	testkit.Refused(t, testkit.ErrorOf(s.Client.Publish(ctx, "acme", later)), http.StatusConflict)
	testkit.Equal(t, "tagged events", len(testkit.All(t, s.Client.SearchEvents(ctx, "acme", resource.EventQuery{Tag: "t"}))), 1)
	testkit.Equal(t, "scheduled events", to.Count("scheduled_events WHERE waiting"), 1)

	receiver.Respond(http.StatusOK)
	testkit.Check(t, s.Client.SetPause(ctx, false))
	s.Clock.Advance(time.Hour)
	s.WaitDeliveries("acme", resource.Delivered, 42)
	retry := receiver.Requests()[receiver.Count()-1]
	testkit.Equal(t, "the retry's body", string(retry.Body), string(failed.Body))
	testkit.Equal(t, "its id, signature and token", retry.Header, failed.Header)

	s.Publish("acme", "order.next", `{}`)
	next := s.WaitDeliveries("acme", resource.Delivered, 43)[0]
	testkit.Equal(t, "the next number", next.Sequence, 43)
	testkit.Equal(t, "its endpoint", next.EndpointID, &endpoint.ID)
}

func TestADestinationOutlivesAMoveAndItsKey(t *testing.T) {
	t.Parallel()
	const secret = "marker-of-the-secret-key"
	ctx, from, to := t.Context(), testkit.SQLite(t), testkit.Postgres(t)
	old, bucket := from.Start(), testkit.NewReceiver(t)
	bucket.ActAsBucket()
	old.Workspace("acme", "")
	old.EndpointWith("acme", resource.EndpointInput{EventTypes: []string{"*"}, Destination: &resource.Destination{
		Type: resource.DestinationS3, Bucket: "orders", Region: "us-east-1", Endpoint: bucket.URL, AccessKeyID: "key", SecretAccessKey: secret}})
	externalID := testkit.Must(old.Client.DestinationKinds(ctx, "acme"))(t).ExternalID
	testkit.Check(t, old.Client.SetPause(ctx, true))
	old.Publish("acme", "order.erased", `{}`)
	testkit.Check(t, old.Client.EraseEvent(ctx, "acme", old.Deliveries("acme")[0].EventID))
	old.Publish("acme", "order.paid", `{}`)
	old.Stop()
	if code, output := migrateData(t, from, to); code != 0 {
		t.Fatalf("exit code %d:\n%s", code, output)
	}

	oldKey, newKey := strings.TrimSpace(string(testkit.Must(os.ReadFile(filepath.Join(from.Dir, server.KeyFile)))(t))), keyring.NewKey()
	s := to.Start(testkit.Flags("--encryption-keys=" + newKey + "," + oldKey))
	testkit.Equal(t, "left under the old key", testkit.Must(s.Client.Reencrypt(ctx, resource.ReencryptInput{}))(t).Remaining, 0)
	s.Restart(testkit.Flags("--encryption-keys=" + newKey))
	testkit.Equal(t, "the external id", testkit.Must(s.Client.DestinationKinds(ctx, "acme"))(t).ExternalID, externalID)
	testkit.Check(t, s.Client.SetPause(ctx, false))
	s.WaitDeliveries("acme", resource.Delivered, 1)
	testkit.Equal(t, "objects", bucket.Count(), 1)
	testkit.Equal(t, "the object's type", bucket.Requests()[0].Header.Get("X-Amz-Meta-Hookline-Type"), "order.paid")

	export := s.Call(http.MethodGet, "/v1/workspaces/acme/deliveries/export", "").Body
	if !strings.Contains(export, "order.paid") || strings.Contains(export, secret) {
		t.Errorf("the export should have the delivery and no secret: %s", export)
	}
	testkit.Equal(t, "secrets in the clear", to.Count("endpoints e WHERE e::text LIKE '%"+secret+"%'"), 0)
}

func TestMigrateDataCarriesBroadcasts(t *testing.T) {
	t.Parallel()
	ctx, from, to := t.Context(), testkit.SQLite(t), testkit.Postgres(t)
	old, receiver := from.Start(), testkit.NewReceiver(t)
	old.Workspace("acme", "standard")
	endpoint := old.EndpointWith("acme", resource.EndpointInput{URL: &receiver.URL, EventTypes: []string{"*"}, Paused: new(true)})
	event := resource.BroadcastInput{Type: "terms.changed", Data: []byte(testkit.FragileData)}
	spread := testkit.Must(old.Client.Broadcast(ctx, "spread", event))(t)
	testkit.AwaitRows(t, from, "deliveries", 1)
	testkit.Check(t, old.Client.SetPause(ctx, true))
	testkit.Must(old.Client.Broadcast(ctx, "waiting", event))(t)
	old.Stop()
	if code, output := migrateData(t, from, to); code != 0 {
		t.Fatal(output)
	}

	to.Key = strings.TrimSpace(string(testkit.Must(os.ReadFile(filepath.Join(from.Dir, server.KeyFile)))(t)))
	s := to.Start()
	testkit.Equal(t, "the repeat's id", testkit.Must(s.Client.Broadcast(ctx, "spread", event))(t).ID, spread.ID)
	testkit.Check(t, s.Client.SetPause(ctx, false))
	testkit.Must(s.Client.PatchEndpoint(ctx, "acme", endpoint.ID, resource.EndpointInput{Paused: new(false)}))(t)
	for _, r := range receiver.Wait(2) {
		testkit.Equal(t, "whether the data is intact", strings.Contains(string(r.Body), testkit.FragileData), true)
	}
}

func TestMigrateDataRefusals(t *testing.T) {
	t.Parallel()
	from, to := testkit.SQLite(t), testkit.Postgres(t)
	refused := func(cause string, flags ...string) {
		t.Helper()
		if code, output := migrateData(t, from, to, flags...); code != 1 || !strings.Contains(output, cause) {
			t.Errorf("exit code %d; want 1 and %q:\n%s", code, cause, output)
		}
	}
	refused("no database in")
	old := from.Start()
	old.Workspace("acme", "")
	old.Endpoint("acme", testkit.NewReceiver(t).URL)
	old.Publish("acme", "order.paid", `{}`)
	refused("stop it first")
	old.Stop()
	refused("none of the encryption keys fits", "--encryption-keys", keyring.NewKey())

	// A late table fails, when most of the others have been copied.
	from.Exec(`ALTER TABLE workspaces ADD note TEXT; ALTER TABLE workspaces ADD bytes BLOB`)
	from.Exec(`UPDATE workspaces SET note = 'kept', bytes = x''`)
	refused("copy the table workspaces")
	to.Exec(`ALTER TABLE hookline.workspaces ADD note CHAR(8), ADD bytes BYTEA`) // which pads its text
	refused("check the table workspaces: the copy's contents differ")
	testkit.Equal(t, "endpoints after a failure", to.Count("endpoints"), 0)
	to.Exec(`ALTER TABLE hookline.workspaces ALTER note TYPE TEXT`)

	// The commit fails, when the folder has been marked already.
	to.Exec(`CREATE FUNCTION hookline.refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''no commit''; END'`)
	to.Exec(`CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON hookline.workspace_events INITIALLY DEFERRED
		FOR EACH ROW EXECUTE FUNCTION hookline.refuse()`)
	refused("no commit")
	to.Exec(`DROP FUNCTION hookline.refuse CASCADE`)
	old.Restart()
	old.Stop()

	if code, output := migrateData(t, from, to); code != 0 {
		t.Fatalf("exit code %d after a failure was mended:\n%s", code, output)
	}
	testkit.Equal(t, "rows with later columns", to.Count("workspaces WHERE note = 'kept' AND bytes = ''"), 1)
	from = testkit.SQLite(t)
	from.Start().Stop()
	refused("is not empty")
	testkit.Equal(t, "workspaces", to.Count("workspaces"), 1)
}

func TestAFolderThatWasMigratedIsRefused(t *testing.T) {
	t.Parallel()
	from, to := testkit.SQLite(t), testkit.Postgres(t)
	old := from.Start()
	old.Workspace("acme", "")
	old.Stop()
	if code, output := migrateData(t, from, to); code != 0 {
		t.Fatal(output)
	}
	mark, other := filepath.Join(from.Dir, "moved-to-postgresql"), testkit.Postgres(t)
	expectMoved := func(what, output string) {
		t.Helper()
		if !strings.Contains(output, "schema "+to.Schema) || !strings.Contains(output, "delete "+mark) {
			t.Errorf("%s does not say where the data went and how to go back:\n%s", what, output)
		}
	}
	for _, args := range [][]string{
		{"backup", filepath.Join(t.TempDir(), "backup")},
		{"admin-key", "reset"},
		{"config", "check"},
		{"migrate-data", "--database-url", other.URL, "--database-schema", other.Schema},
	} {
		var out testkit.Log
		if cli.Run(t.Context(), append(args, "--data", from.Dir), cli.Terminal{Out: &out, Err: &out}) == 0 {
			t.Errorf("%s succeeded", args[0])
		}
		expectMoved(args[0], out.String())
	}
	_, err := from.TryStart()
	expectMoved("serve", fmt.Sprint(err))

	testkit.Check(t, os.Remove(mark))
	back := from.Start()
	testkit.Must(back.Client.Workspace(t.Context(), "acme"))(t)
	expectRestored(t, back.Node, true)
	to.Key = strings.TrimSpace(string(testkit.Must(os.ReadFile(filepath.Join(from.Dir, server.KeyFile)))(t)))
	expectRestored(t, to.Start().Node, false)
}

func TestMigrateDataLeavesOtherTablesAlone(t *testing.T) {
	t.Parallel()
	from, to := testkit.SQLite(t), testkit.Postgres(t)
	old := from.Start()
	old.Workspace("acme", "")
	old.Stop()
	from.Exec(`CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('an operator''s')`)
	to.Exec(`CREATE SCHEMA IF NOT EXISTS ` + to.Schema)
	to.Exec(`CREATE TABLE hookline.orders AS SELECT 1::bigint AS id`)

	// An application's table under one of Hookline's names stops the copy, even if it is empty.
	to.Exec(`CREATE TABLE hookline.migrations (version BIGINT PRIMARY KEY)`)
	if code, output := migrateData(t, from, to); code != 1 || !strings.Contains(output, "migrations that is not Hookline's") {
		t.Fatalf("exit code %d beside another program's migrations:\n%s", code, output)
	}
	testkit.Equal(t, "the application's migrations", to.Count("migrations"), 0)
	to.Exec(`DROP TABLE hookline.migrations`)

	// The application holds its table throughout, so the copy would hang if it locked or read it.
	busy := testkit.Must(to.DB().BeginTx(t.Context(), nil))(t)
	testkit.Must(busy.ExecContext(t.Context(), to.SQL(`LOCK hookline.orders`)))(t)
	code, output := migrateData(t, from, to)
	testkit.Check(t, busy.Rollback())
	if code != 0 {
		t.Fatal(output)
	}
	testkit.Equal(t, "workspaces and orders", []int{to.Count("workspaces"), to.Count("orders")}, []int{1, 1})
	testkit.Equal(t, "copies of notes", to.Int(`SELECT count(*) FROM pg_tables WHERE schemaname = $1 AND tablename = 'notes'`, to.Schema), 0)
}
