package wide

import (
	"fmt"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// BenchmarkEndpoints times one workspace with many endpoints. The largest count is the most that one may have.
func BenchmarkEndpoints(b *testing.B) {
	atEachSize(b, []int{1000, 10_000}, func(r *rig, size int) {
		file := r.importFile(1, size)
		once("import", func() { r.run("import", file) })
		median("an event, until delivered to all", 3, func(int) {
			r.Publish("w0", "order.paid", `{}`)
			r.awaitRequests(size)
		})
		r.reads(`/v1/workspaces/w0/endpoints /v1/workspaces/w0/endpoints/e7 /w/w0/endpoints /w/w0/endpoints/e7 /w/w0/insights`)
		median("GET /w/w0/deliveries", 3, func(int) { r.call("GET", "/w/w0/deliveries", "") })
		median("GET /w/w0/notifications", 3, func(int) { r.call("GET", "/w/w0/notifications", "") })
		once("endpoints list", func() { r.run("endpoints", "list", "w0") })
		r.idle()
		median("edit an endpoint", 5, func(i int) { r.call("PATCH", fmt.Sprint("/v1/workspaces/w0/endpoints/e", i), `{"rate_limit":9}`) })
		r.peak("of all that")
	})
}

// BenchmarkOutage times the warnings when all of a workspace's endpoints begin to fail at once.
func BenchmarkOutage(b *testing.B) {
	atEachSize(b, []int{1000, 10_000}, func(r *rig, size int) {
		r.stop()
		r.Restart(testkit.YAML(`{default_profile: patient, profiles: {patient: {extends: standard, retry: {schedule: [1h]}}}}`))
		r.run("import", r.importFile(1, size))
		r.refusing.Store(true)
		once("an event, until each endpoint has its warning", func() {
			r.Publish("w0", "order.paid", `{}`)
			testkit.Eventually(r.b, "all are warned", func() bool { return r.Storage.Count("notifications") == size })
		})
	})
}

// BenchmarkCatalog times a catalog whose types each have an example and a schema.
func BenchmarkCatalog(b *testing.B) {
	atEachSize(b, []int{200, 2000}, func(r *rig, size int) {
		r.run("import", r.importFile(1, 1))
		once("fill it", func() {
			r.concurrently(size, 4, func(i int) error {
				_, err := r.Client.PutEventType(r.b.Context(), fmt.Sprint("order.step", i), resource.EventTypeInput{
					Description: "An order has moved on.", Example: order(500), Schema: fmt.Appendf(nil, orderSchema, i)})
				return err
			})
		})
		data := string(order(1 << 10))
		median("publish", samples, func(i int) { r.Publish("w0", fmt.Sprint("order.step", i), data) })
		median("edit a type, then publish", samples, func(int) {
			r.call("PUT", "/v1/event-types/order.edited", `{}`)
			r.Publish("w0", "order.step0", data)
		})
		r.reads(`/v1/event-types /w/w0/deliveries /w/w0/new-endpoint /w/w0/catalog /w/w0/guide`)
		r.peak("of all that")
	})
}
