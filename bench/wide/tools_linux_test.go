package wide

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// jobs times each line, which is a path to get or a command's arguments.
func (r *rig) jobs(lines string) {
	for line := range strings.Lines(lines) {
		if line = strings.TrimSpace(line); line[0] == '/' {
			r.job("GET "+line, func() { r.call("GET", line, "") })
		} else {
			r.job("hookline "+line, func() { r.run(strings.Fields(line)...) })
		}
	}
}

// analyze gathers PostgreSQL's statistics, as autovacuum would within a minute.
func (r *rig) analyze(tables ...string) {
	if r.Storage.IsPostgres() {
		r.Storage.Exec("ANALYZE hookline." + strings.Join(tables, ", hookline."))
	}
}

// BenchmarkLogTools searches and exports a log of labelled events through each interface.
func BenchmarkLogTools(b *testing.B) {
	atEachSize(b, []int{5000, 50_000}, func(r *rig, size int) {
		r.run("import", r.importFile(1, 1))
		rare, common := paid(), paid()
		rare.Type, rare.Tags, common.Tags, common.Channels = "order.lost", []string{"rare"}, []string{"common"}, []string{"eu"}
		r.fill("w0", 100, rare)
		r.fill("w0", size-100, common)
		r.awaitRequests(size)
		r.analyze("deliveries", "events", "workspace_events", "event_terms")
		r.reads(`/v1/workspaces/w0/events?tag=rare /v1/workspaces/w0/events?tag=common&type=order.lost
			/v1/workspaces/w0/events?tag=rare&channel=eu /v1/workspaces/w0/events?channel=eu&subject=order_7
			/v1/workspaces/w0/events?type=*.lost /w/w0/events?type=*.lost /w/w0/events?tag=rare /w/w0/deliveries?subject=order_7
			/api/v1/app/w0/msg?tag=rare /api/v1/app/w0/msg?channel=eu&event_types=order.lost
			/api/v1/app/w0/endpoint/e0/stats /w/w0/endpoints/e0/recovery`)
		r.jobs(`/v1/workspaces/w0/deliveries/export?format=csv
			/v1/deliveries/export?format=jsonl
			/w/w0/deliveries/export?format=csv
			deliveries export w0 -o log.csv
			deliveries w0 -n 0
			events w0 -n 0`)
	})
}

// BenchmarkForward has the command listen post a feed of 1 KiB events to a receiver.
func BenchmarkForward(b *testing.B) {
	atEachSize(b, backlogSizes, func(r *rig, size int) {
		r.Workspace("w0", "standard")
		feed := r.EndpointWith("w0", resource.EndpointInput{EventTypes: []string{"*"}})
		r.fill("w0", size, paid())
		r.job("hookline listen --forward", func() {
			r.run("listen", "w0", feed.ID, "--forward", r.receiver, "--after", "0", "--state", "position", "-n", fmt.Sprint(size))
			r.awaitRequests(size)
		})
	})
}

// BenchmarkPreview tries a transform on a workspace's last 50 events, of each size in bytes.
func BenchmarkPreview(b *testing.B) {
	atEachSize(b, []int{1 << 10, 10 << 10, 100 << 10}, func(r *rig, size int) {
		r.run("import", r.importFile(1, 1))
		r.fill("w0", 100, resource.EventInput{Type: "order.paid", Data: order(size)})
		r.awaitRequests(100)
		for _, c := range [][2]string{{"two fields", pickTwo}, {"each line", reshapeLines}} {
			median(c[0]+", API", 3, func(int) {
				r.call("POST", "/v1/workspaces/w0/transform-preview", fmt.Sprintf(`{"transform":%q}`, c[1]))
			})
			median(c[0]+", portal", 3, func(int) {
				r.submit("/w/w0/endpoints/e0/edit/transform/preview", "transform="+url.QueryEscape(c[1]))
			})
		}
	})
}

// BenchmarkStaff times the list of staff, and the audit log that adding them leaves.
func BenchmarkStaff(b *testing.B) {
	atEachSize(b, []int{500, 5000}, func(r *rig, size int) {
		r.job("add them", func() {
			r.concurrently(size, 8, func(i int) error {
				_, err := r.Client.PutStaff(r.b.Context(), fmt.Sprint("s", i), resource.StaffInput{Email: new(fmt.Sprintf("s%d@example.com", i))})
				return err
			})
		})
		r.analyze("members", "audit")
		r.reads(`/v1/staff /staff /staff/s7 /v1/audit /audit /v1/audit?workspace=*&actor=staff:s7
			/v1/audit?action=staff.created&actor=staff:s7 /audit?action=key.revoked`)
		r.jobs(`/v1/audit/export?format=csv
			/audit/export?format=csv
			audit export -o audit.csv
			audit -n 0
			staff list`)
	})
}

// BenchmarkCatalogFiles applies event types with a schema each, in each format and through each interface.
func BenchmarkCatalogFiles(b *testing.B) {
	atEachSize(b, []int{400, 4000}, func(r *rig, size int) {
		// Each text differs in every schema, so that none finds its work done.
		entries := func(version int, format string) string {
			list := make([]string, size)
			for i := range list {
				list[i] = fmt.Sprintf(format, i, strings.Join(strings.Fields(fmt.Sprintf(orderSchema, version*size+i)), " "))
			}
			return strings.Join(list, ",\n")
		}
		catalog := func(version int) string {
			return `{"event_types":[` + entries(version, `{"name":"order.step%d","schema":%s}`) + `]}`
		}
		description := func(version int) string {
			return `{"openapi":"3.1.0","webhooks":{` +
				entries(version, `"order.step%d":{"post":{"requestBody":{"content":{"application/json":{"schema":%s}}}}}`) + `}}`
		}
		apply := func(step, text string) {
			file := testkit.WriteFile(r.b, "catalog.json", text)
			r.job(step, func() { r.run("event-types", "apply", file) })
		}
		r.job("create, API", func() { r.call("POST", "/v1/event-types/apply", catalog(0)) })
		r.job("update, API", func() { r.call("POST", "/v1/event-types/apply", catalog(1)) })
		apply("update, command", catalog(2))
		apply("change nothing, command", catalog(2))
		apply("update from OpenAPI, command", description(3))
		r.job("update from OpenAPI, Svix's API", func() {
			r.call("POST", "/api/v1/event-type/import/openapi", `{"spec":`+description(4)+`}`)
		})
		r.jobs(`event-types export
			event-types list
			/event-types`)
		r.peak("of all that")
	})
}
