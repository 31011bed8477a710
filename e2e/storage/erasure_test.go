package storage

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// schemaColumn is a column of a table, as the database describes it.
type schemaColumn struct{ name, kind string }

func schemaOf(t *testing.T, db *testkit.Storage) map[string][]schemaColumn {
	query := `SELECT t.name, c.name, lower(c.type) FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`
	if db.IsPostgres() {
		query = `SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = '` + db.Schema + `'`
	}
	rows := testkit.Must(db.DB().QueryContext(t.Context(), query))(t)
	defer rows.Close()
	tables := map[string][]schemaColumn{}
	for rows.Next() {
		var table string
		var c schemaColumn
		testkit.Check(t, rows.Scan(&table, &c.name, &c.kind))
		tables[table] = append(tables[table], c)
	}
	testkit.Check(t, rows.Err())
	return tables
}

// insertMadeUpRow gives every column a value made from n, apart from those in set.
func insertMadeUpRow(db *testkit.Storage, table string, columns []schemaColumn, n int64, set map[string]int64) {
	var names, values []string
	for _, c := range columns {
		value := fmt.Sprintf("'%d'", n)
		if given, ok := set[c.name]; ok {
			value = fmt.Sprint(given)
		} else if c.kind == "boolean" {
			value = "TRUE"
		} else if c.name == "labels" { // They are read as their event is deleted.
			value = "'{}'"
		}
		names, values = append(names, c.name), append(values, value)
	}
	db.Exec(fmt.Sprintf(`INSERT INTO hookline.%s (%s) VALUES (%s)`, table, strings.Join(names, ", "), strings.Join(values, ", ")))
}

// A new table fails this test until it has a workspace column, or is listed here.
var tablesOfNoWorkspace = []string{
	"changes", "event_types", "migrations", "nodes", "profiles", "settings", "staff", "staff_removals", "totals", "unfiled",
	"idempotency_keys", "throttles", // hashes and counts, which expire
	"event_uids",                                           // hashes, which go with their events
	"broadcasts", "broadcast_events", "broadcast_payloads", // the operator's, which go with the last of their events
}

func TestPurgeMissesNoTable(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := db.Start(testkit.Flags("--retention=0", "--start-paused"))
		tables, keys := schemaOf(t, db), map[int64]int64{}
		const gone, kept = 7001, 7002
		var owned []string
		for _, n := range []int64{gone, kept} {
			s.Workspace(fmt.Sprint(n), "")
			keys[n] = db.Int(`SELECT id FROM hookline.workspaces WHERE public_id = $1`, fmt.Sprint(n))
		}
		testkit.Check(t, s.Client.DeleteWorkspace(t.Context(), fmt.Sprint(gone)))
		testkit.AwaitRows(t, db, "workspaces WHERE profile = ''", 1)

		// Rows that arrive after the first purge, as those of a slow request would.
		far := s.Clock.Now().Add(1000 * time.Hour).UnixMicro()
		for table, columns := range tables {
			if table == "workspaces" || slices.Contains(tablesOfNoWorkspace, table) {
				continue
			}
			owned = append(owned, table)
			for n, id := range keys {
				insertMadeUpRow(db, table, columns, n, map[string]int64{"workspace": id, "deleted_at": 0, "alert_at": 0,
					"expires_at": far, "hour": far, "touched_at": far, "due_at": far, "ended_at": far, "erase_at": far})
			}
		}
		s.Clock.Advance(time.Hour)
		testkit.AwaitRows(t, db, "workspaces", 1)
		for _, table := range owned {
			rows := table
			if slices.ContainsFunc(tables[table], func(c schemaColumn) bool { return c.name == "id" }) {
				rows += fmt.Sprintf(" WHERE CAST(id AS TEXT) IN ('%d', '%d')", gone, kept)
			} else if table == "downtime" {
				rows += " WHERE lane <> 0" // the others are the whole server's
			}
			if table == "audit" { // The deleted workspace's entry moves to a log of its own, without its values.
				testkit.Equal(t, "masked entries", db.Count(rows+" AND workspace < 0 AND target = '****' AND changes = '[]'"), 1)
				rows += " AND workspace > 0"
			}
			if table == "catch_ups" { // The kept workspace's may have been carried out by now.
				testkit.Equal(t, "the deleted workspace's catch-ups", db.Count(fmt.Sprint("catch_ups WHERE id = ", gone)), 0)
				continue
			}
			testkit.Equal(t, "rows left of two in "+table, db.Count(rows), 1)
		}
	})
}

func TestExpiredRowsGoFromEveryTable(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := db.Start()
		tables := schemaOf(t, db)
		maps.DeleteFunc(tables, func(table string, columns []schemaColumn) bool {
			return table == "nodes" || !slices.ContainsFunc(columns, func(c schemaColumn) bool { return c.name == "expires_at" })
		})
		for table, columns := range tables {
			for n, at := range []int64{0, s.Clock.Now().Add(time.Hour).UnixMicro(), s.Clock.Now().Add(3 * time.Hour).UnixMicro()} {
				insertMadeUpRow(db, table, columns, int64(n+1), map[string]int64{"expires_at": at})
			}
		}
		s.Clock.Advance(2 * time.Hour)
		for table := range tables {
			testkit.AwaitRows(t, db, table, 2)
			testkit.Equal(t, "rows that never expire in "+table, db.Count(table+" WHERE expires_at = 0"), 1)
		}
	})
}

// markersOnDisk lists those of the markers that a data folder's files hold. Another process reads
// them, because closing a file would drop the locks that SQLite holds on it here.
func markersOnDisk(t *testing.T, dir string, markers []string) (found []string) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs a shell")
	}
	files, _ := exec.CommandContext(t.Context(), "sh", "-c", `cat "$0"/*`, dir).Output()
	for _, marker := range markers {
		if bytes.Contains(files, []byte(marker)) {
			found = append(found, marker)
		}
	}
	return found
}

// echoMarkers responds with a request's last string, so that a short payload gets a short response.
func echoMarkers(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	parts := bytes.Split(body, []byte(`"`))
	_, _ = w.Write(parts[len(parts)-2])
}

func TestErasedDataLeavesTheFiles(t *testing.T) {
	t.Parallel()
	db, receiver := testkit.SQLite(t), testkit.NewReceiver(t)
	receiver.Handle(echoMarkers)
	s, ctx := db.Start(), t.Context()
	workspaces := []string{"first", "second", "erased", "kept"}
	for _, workspace := range workspaces {
		s.Workspace(workspace, "")
		s.Endpoint(workspace, receiver.URL)
	}
	// Rows of all sizes share pages, and move between them as their neighbours go.
	const count = 1000
	random, owners := rand.New(rand.NewPCG(1, 2)), map[int]string{}
	receipts := testkit.PublishBatchOf(t, s.Node, count, func(i int) (string, string) {
		owners[i] = workspaces[random.IntN(len(workspaces))]
		var data strings.Builder
		for range 1 + random.IntN(2<<random.IntN(10)) {
			data.WriteString("<" + owners[i] + ">" + testkit.RandomText(8+i%2*56)) // Every other one is too random to compress.
		}
		return owners[i], `"` + data.String() + `"`
	})
	testkit.AwaitRows(t, db, "deliveries WHERE status = 'delivered'", count)

	expectGone := func(workspace string, erase func()) {
		t.Helper()
		// Compression hides the marker, so pieces of such payloads are sought as they are stored.
		sought := []string{"<" + workspace + ">"}
		for i, receipt := range receipts {
			if owners[i] != workspace {
				continue
			}
			if stored := storedData(t, db, receipt.ID); stored[0] != '"' {
				sought = append(sought, string(stored[len(stored)/2:][:16]))
			}
		}
		markers := func() []string { return markersOnDisk(t, db.Dir, sought) }
		if found := markers(); len(found) < 20 || found[0] != sought[0] {
			t.Fatalf("the files hold only %d of %d pieces of %s to begin with", len(found), len(sought), workspace)
		}
		erase()
		// The files are read one after another, so while a checkpoint moves pages between them a marker can be missed.
		testkit.AwaitRows(t, db, "workspaces WHERE deleted_at > 0 AND profile <> ''", 0)
		testkit.AwaitRows(t, db, "settings WHERE name = 'erased_at'", 0)
		testkit.Equal(t, "pieces left of "+workspace, markers(), nil)
	}
	for _, workspace := range workspaces[:2] {
		expectGone(workspace, func() { testkit.Check(t, s.Client.DeleteWorkspace(ctx, workspace)) })
	}
	expectGone("erased", func() {
		for i, receipt := range receipts {
			if owners[i] == "erased" {
				testkit.Check(t, s.Client.EraseEvent(ctx, "erased", receipt.ID))
			}
		}
	})
	db.ExpectIntact()
}

func TestPurgeWaitsForRowsThatAreHeld(t *testing.T) {
	t.Parallel()
	db := testkit.Postgres(t)
	s := db.Start()
	s.Workspace("acme", "")
	testkit.Must(s.Client.PutMember(t.Context(), "acme", "ann", resource.MemberInput{Email: new("ann@example.com")}))(t)
	holder := testkit.Must(db.DB().BeginTx(t.Context(), nil))(t)
	testkit.Must(holder.ExecContext(t.Context(), db.SQL(`SELECT FROM hookline.members FOR UPDATE`)))(t)

	testkit.Check(t, s.Client.DeleteWorkspace(t.Context(), "acme"))
	testkit.AwaitPruning(t, db)
	testkit.Equal(t, "purges that have ended", db.Count("workspaces WHERE profile = ''"), 0)
	testkit.Check(t, holder.Rollback())
	testkit.AwaitRows(t, db, "workspaces WHERE profile = ''", 1)
	testkit.Equal(t, "members left", db.Count("members"), 0)
}

func TestPurgeSparesANewWorkspaceOfTheSameID(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver := db.Start(), testkit.NewReceiver(t)
		release := receiver.Hold()
		s.Workspace("acme", "")
		s.Endpoint("acme", receiver.URL)
		testkit.PublishBatchOf(t, s.Node, 350, func(int) (string, string) { return "acme", `{}` })
		receiver.Wait(1)
		testkit.Check(t, s.Client.DeleteWorkspace(t.Context(), "acme"))
		s.Workspace("acme", "")
		s.Endpoint("acme", receiver.URL)
		s.Publish("acme", "order.paid", `{}`)
		testkit.AwaitRows(t, db, "events", 1)

		release() // attempts that outlived the purge must leave nothing
		s.WaitDeliveries("acme", resource.Delivered, 1)
		s.Stop()
		testkit.Equal(t, "deliveries, attempts and endpoints", []int{db.Count("deliveries"), db.Attempts(), db.Count("endpoints")}, []int{1, 1, 1})
	})
}

func TestResponseThatOutlivesAnErasureIsNotKept(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, receiver, erased := db.Start(), testkit.NewReceiver(t), make(chan struct{})
		receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-erased:
				echoMarkers(w, r)
			case <-t.Context().Done():
			}
		})
		s.Workspace("acme", "")
		s.Endpoint("acme", receiver.URL)
		// The first response is short enough for its delivery's row, and the second is not.
		events := []resource.Receipt{
			s.Publish("acme", "order.paid", `"MARKER"`),
			s.Publish("acme", "order.paid", `"`+strings.Repeat("MARKER", 20)+`"`),
		}
		receiver.Wait(2)
		for _, event := range events {
			testkit.Check(t, s.Client.EraseEvent(t.Context(), "acme", event.ID))
		}
		close(erased)
		for _, d := range s.WaitDeliveries("acme", resource.Delivered, 2) {
			testkit.Equal(t, "the response kept", s.WaitAttempts("acme", d.ID, 1).AttemptLog[0].ResponseBody, "")
		}
		testkit.Equal(t, "attempts with a row", db.Count("attempts"), 1)
	})
}
