package disk

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

var oldDeliveries = flag.Int("deliveries", 2_000_000, "the size of the log that is upgraded, in whole thousands")

// BenchmarkUpgrade follows the manual's steps on a long log that has the last release's schema, while events are
// published and delivered. On PostgreSQL, two of three old nodes are still running when the first new one migrates.
// It fails if anything is lost, if the log shows no progress, or if the upgrade needs more spare disk than the data takes.
func BenchmarkUpgrade(b *testing.B) {
	const originals = 1000
	testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
		first := db.StartRelease()
		newLoad(b, first, randomPayloads(b)).run(b, times(originals))
		first.Call(http.MethodGet, "/v1/deliveries", "") // Reading the log completes its indexes.
		terminate(b, first)
		multiplyLog(db, *oldDeliveries/originals)
		first.Restart()
		nodes := []*testkit.Process{first}
		if db.IsPostgres() {
			nodes = append(nodes, db.StartRelease(), db.StartRelease())
		}

		traffic := startTraffic(b, nodes)
		time.Sleep(3 * time.Second)
		size := diskUsed(b, db)
		stopWatching := watchDisk(b, db)
		terminate(b, first)
		began := time.Now()
		first.Upgrade()
		firstStart := time.Since(began)
		for _, old := range nodes[1:] {
			old.Signal(syscall.SIGTERM)
		}
		for _, old := range nodes[1:] {
			old.Wait()
			old.Upgrade()
		}
		traffic.ledger.AwaitProgress()
		time.Sleep(3 * time.Second)
		spare := stopWatching() - size
		tally := traffic.finish()

		testkit.Equal(b, "events", db.Count("events"), *oldDeliveries+tally.Acknowledged)
		testkit.Equal(b, "deliveries", db.Count("deliveries"), *oldDeliveries+tally.Acknowledged)
		failed := testkit.All(b, first.Client.Deliveries(b.Context(), "0", resource.DeliveryQuery{Status: resource.Failed}))
		testkit.Equal(b, "the failed deliveries that the API lists for a workspace",
			len(failed)*workspaces, db.Count("deliveries WHERE status = 'failed'"))
		testkit.Equal(b, "steps in the log",
			strings.Count(first.Log.String(), `"migrating the database"`), db.Count("migrations WHERE version > 6"))
		if spare > size {
			b.Errorf("the upgrade of %d MiB took %d MiB more", size>>20, spare>>20)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(size>>20), "MiB")
		b.ReportMetric(float64(spare>>20), "spare-MiB")
		b.ReportMetric(firstStart.Seconds(), "first-start-s")
		b.ReportMetric(traffic.publishes.longestGap().Seconds(), "publishing-stop-s")
		b.ReportMetric(traffic.longestSilence().Seconds(), "sending-stop-s")
		b.ReportMetric(float64(tally.Acknowledged), "events")
		b.ReportMetric(float64(tally.Repeats), "repeats")
		if testing.Verbose() {
			b.Log(first.Log)
		}
	})
}

func terminate(b *testing.B, p *testkit.Process) {
	p.Signal(syscall.SIGTERM)
	testkit.Equal(b, "the exit code", p.Wait(), 0)
}

// multiplyLog adds older copies of the log's rows, which is many times quicker than publishing them.
// One copy in 50 has failed, so that the indexes of failures are not empty.
func multiplyLog(db *testkit.Storage, times int) {
	words := strings.NewReplacer("{age}", fmt.Sprintf("(%d - n) * %d", times, 60*webhook.IDSecond), "{failed}", "n % 50 = 0")
	for table, columns := range map[string]string{
		"events": `id - {age}, workspace, type, subject, source, content_type, callback_url, trace, is_test, deliveries, data`,
		"deliveries": `id - {age}, workspace, lane, event - {age}, position, sequence, original, profile, due_at, updated_at,
			attempts, step, filed, CASE WHEN {failed} THEN 'failed' ELSE status END, kind, type, subject, cause, message`,
		"attempts": `delivery - {age}, number, CASE WHEN {failed} THEN 500 ELSE status_code END, started_at, duration_ns,
			CASE WHEN {failed} THEN 'status' ELSE cause END, message, response`,
		"workspace_events": `workspace, id - {age}`,
	} {
		db.Exec(fmt.Sprintf(`CREATE TEMPORARY TABLE originals AS SELECT * FROM hookline.%[1]s;
			WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %[2]d)
			INSERT INTO hookline.%[1]s SELECT %[3]s FROM copies CROSS JOIN originals;
			DROP TABLE originals`, table, times-1, words.Replace(columns)))
	}
	if db.IsPostgres() { // An installation of this age would have been vacuumed.
		db.Exec(`VACUUM ANALYZE hookline.events, hookline.deliveries, hookline.attempts, hookline.workspace_events`)
	} else {
		db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	}
}

// diskUsed counts SQLite's whole folder, and PostgreSQL's database without its WAL, which max_wal_size bounds.
func diskUsed(b *testing.B, db *testkit.Storage) (bytes int64) {
	if db.IsPostgres() {
		return db.Int(`SELECT pg_database_size(current_database())`)
	}
	for _, file := range testkit.Must(os.ReadDir(db.Dir))(b) {
		if info, err := file.Info(); err == nil { // A server that stops removes its WAL.
			bytes += info.Size()
		}
	}
	return bytes
}

// watchDisk looks ten times a second, until stop returns the most that it saw.
func watchDisk(b *testing.B, db *testkit.Storage) (stop func() int64) {
	watching, cancel := context.WithCancel(b.Context())
	var watcher sync.WaitGroup
	var peak int64
	watcher.Go(func() {
		for ; watching.Err() == nil; time.Sleep(100 * time.Millisecond) {
			peak = max(peak, diskUsed(b, db))
		}
	})
	return func() int64 {
		cancel()
		watcher.Wait()
		return peak
	}
}
