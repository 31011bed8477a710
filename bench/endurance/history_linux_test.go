package endurance

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/hookline/hookline/internal/measure"
	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/testkit"
)

// gauge is something that must stay flat. It may rise by a tenth, and by its slack.
type gauge struct {
	name  string
	slack float64
}

var gauges = []gauge{
	{"RSS MiB", 4}, {"live heap MiB", 2}, {"goroutines", 20}, {"descriptors", 10}, {"WAL MiB", 4},
	{"events kept", 200}, {"deliveries waiting", 200},
}

// sample holds a value for each gauge.
type sample []float64

// takeSample adds up the nodes' values, since endpoints may move between them.
func takeSample(b *testing.B, nodes cluster) sample {
	var pages []string
	for _, node := range nodes {
		pages = append(pages, node.Call(http.MethodGet, "/metrics", "").Body)
	}
	metric := func(name string) (sum float64) {
		for _, page := range pages {
			var value float64
			_, rest, _ := strings.Cut(page, "\n"+name+" ")
			testkit.Must(fmt.Sscan(rest, &value))(b)
			sum += value
		}
		return sum
	}
	db := nodes[0].Storage
	var wal int64 // PostgreSQL's belongs to its whole cluster, and is bounded by max_wal_size
	if !db.IsPostgres() {
		wal = testkit.Must(os.Stat(filepath.Join(db.Dir, sqldb.SQLiteFile+"-wal")))(b).Size()
	}
	const mib = 1 << 20
	return sample{metric("process_resident_memory_bytes") / mib, metric("go_gc_heap_live_bytes") / mib,
		metric("go_goroutines"), metric("process_open_fds"), float64(wal) / mib, float64(db.Count("events")),
		float64(db.Int(`SELECT count(*) FROM hookline.deliveries WHERE status IN ('pending', 'sending', 'retrying')`))}
}

// history is samples at even intervals.
type history []sample

// median returns the middle value of a gauge in one of some equal parts of the history.
func (h history) median(gauge, part, parts int) float64 {
	var values []float64
	for _, s := range h[part*len(h)/parts : (part+1)*len(h)/parts] {
		values = append(values, s[gauge])
	}
	return measure.Median(values)
}

func (h history) print(to io.Writer, length time.Duration) {
	const rows = 10
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprint(table, "median until\t")
	for _, g := range gauges {
		fmt.Fprint(table, g.name, "\t")
	}
	for row := range rows {
		fmt.Fprint(table, "\n", length*time.Duration(row+1)/rows, "\t")
		for i := range gauges {
			fmt.Fprintf(table, "%.0f\t", h.median(i, row, rows))
		}
	}
	fmt.Fprintln(table)
}

// expectFlat compares the last quarter with the second. In the first, caches fill.
func (h history) expectFlat(b *testing.B) {
	for i, g := range gauges {
		if before, after := h.median(i, 1, 4), h.median(i, 3, 4); after > 1.1*before+g.slack {
			b.Errorf("%s grew from %.1f to %.1f", g.name, before, after)
		}
	}
}
