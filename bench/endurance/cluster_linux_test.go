package endurance

import (
	"strings"

	"github.com/hookline/hookline/internal/testkit"
)

// sequenceHeader numbers a transformed body, which has no envelope.
const sequenceHeader = "X-Sequence"

// The impatient profile's retries are quick and many, so that every delivery succeeds in the end.
var profiles = testkit.YAML(`
default_profile: numbered
profiles:
  numbered: {extends: standard, headers: {sequence: ` + sequenceHeader + `}}
  impatient: {extends: numbered, timeout: 1s, retry: {schedule: [` + strings.Repeat("1s, ", 29) + `1s], floor: 0s}}
`)

// cluster is the nodes of one installation.
type cluster []*testkit.Process

// startCluster starts so many nodes on PostgreSQL, and one on SQLite.
func startCluster(db *testkit.Storage, size int, options ...testkit.Option) (nodes cluster) {
	if !db.IsPostgres() {
		size = 1
	}
	for range size {
		nodes = append(nodes, db.StartProcess(append(options, profiles)...))
	}
	return nodes
}

func (c cluster) newLedger() *testkit.Ledger {
	var others []*testkit.Node
	for _, p := range c[1:] {
		others = append(others, p.Node)
	}
	return c[0].NewLedger(others...)
}

// peakMiB is the most memory that any one node has had.
func (c cluster) peakMiB() (peak float64) {
	for _, node := range c {
		peak = max(peak, node.PeakMiB())
	}
	return peak
}
