package isolation

import (
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
)

// BenchmarkBacklogMemory watches the server's peak memory while a million
// deliveries of 1 KiB pile up for 20 endpoints, wait through a kill, and drain.
// The aim is to stay under 200 MiB.
func BenchmarkBacklogMemory(b *testing.B) {
	const deliveries = 1_000_000
	testkit.Bench(b, func(b *testing.B, db *testkit.Storage) {
		receiver := newTarpit(b)
		// With the standard schedule, the drain would end in a long wait for the few that timed out.
		p := db.StartProcess(testkit.Flags("--default-profile=soon", "--lease=3s"), testkit.YAML(
			`profiles: {soon: {extends: standard, retry: {schedule: [9s, 9s, 9s, 9s, 9s, 9s, 9s, 9s, 9s, 9s, 9s, 9s], floor: 0s}}}`))
		b.ReportMetric(0, "ns/op")
		began := time.Now()
		report := func(phase string) {
			b.ReportMetric(p.PeakMiB(), phase+"-MiB")
			b.Logf("%s: %.0f MiB, after %.0f s", phase, p.PeakMiB(), time.Since(began).Seconds())
		}
		pileUp(b, p, receiver.url, 20, deliveries)
		report("build")

		p.Restart()
		time.Sleep(5 * time.Second)
		report("hold")

		receiver.mend()
		for answered := int64(0); answered < deliveries; answered = receiver.answered.Load() {
			testkit.Eventually(b, "the backlog shrinks", func() bool { return receiver.answered.Load() > answered })
			time.Sleep(100 * time.Millisecond)
		}
		report("drain")
	})
}
