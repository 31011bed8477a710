package e2e

import (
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
	old.Publish("acme", "order.late", `{}`)
	old.WaitDeliveries("acme", resource.Retrying, 1)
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

	receiver.Answer(http.StatusOK)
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
	refused("stop it first")
	old.Stop()
	refused("none of the encryption keys fits", "--encryption-keys", keyring.NewKey())

	// The last table fails, when all the others have been copied.
	from.Exec(`CREATE TABLE zz_later (id BIGINT, note TEXT, bytes BLOB); INSERT INTO zz_later VALUES (1, 'kept', x''), (2, NULL, NULL)`)
	refused("zz_later")
	to.Exec(`CREATE TABLE hookline.zz_later (id BIGINT, note CHAR(8), bytes BYTEA)`) // which pads its text
	refused("check the table zz_later: the copy's contents differ")
	testkit.Equal(t, "workspaces after a failure", to.Count("workspaces"), 0)

	to.Exec(`ALTER TABLE hookline.zz_later ALTER note TYPE TEXT`)
	if code, output := migrateData(t, from, to); code != 0 {
		t.Fatalf("exit code %d after a failure was mended:\n%s", code, output)
	}
	testkit.Equal(t, "rows of a later table", to.Int(`SELECT count(*) FROM hookline.zz_later
		WHERE note = 'kept' AND bytes = '' OR note IS NULL AND bytes IS NULL`), 2)
	refused("is not empty")
	testkit.Equal(t, "workspaces", to.Count("workspaces"), 1)
}
