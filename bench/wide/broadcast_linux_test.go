package wide

import (
	"fmt"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/measure"
	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// BenchmarkBroadcast spreads one event to workspaces of one endpoint each, while another workspace publishes.
func BenchmarkBroadcast(b *testing.B) {
	atEachSize(b, []int{20_000}, func(r *rig, size int) {
		b, ctx := r.b, r.b.Context()
		r.run("import", r.importFile(size, size))
		r.Workspace("neighbour", "")
		publishUntil := func(when string, done func() bool) {
			var times []time.Duration
			for ; !done(); time.Sleep(10 * time.Millisecond) {
				began := time.Now()
				r.Publish("neighbour", "unheard", `{}`)
				times = append(times, time.Since(began))
			}
			for _, p := range []int{50, 99} {
				report(fmt.Sprintf("a neighbour's publish %s, p%d", when, p), measure.Percentile(times, p).Seconds()*1000, "ms")
			}
		}
		began := time.Now()
		publishUntil("before", func() bool { return time.Since(began) > 3*time.Second })

		event := resource.BroadcastInput{Type: "order.paid", Data: []byte(`"` + testkit.RandomText(10<<10) + `"`)}
		before := r.Storage.Size()
		once("a broadcast of 10 KiB, until delivered", func() {
			once("until accepted", func() { testkit.Must(r.Client.Broadcast(ctx, "", event))(b) })
			publishUntil("meanwhile", func() bool { return len(r.received) >= size })
		})
		report("stored for each workspace", float64(r.Storage.Size()-before)/float64(size), "bytes")
		testkit.Equal(b, "deliveries", r.Storage.Count("deliveries"), size)
		r.peak("of all that")
	})
}
