package wide

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// orderSchema takes a number for its title.
const orderSchema = `{"title":"Order %d","type":"object","required":["total","lines"],"properties":{"total":{"type":"integer"},
	"lines":{"type":"array","items":{"type":"object","required":["sku"],"properties":{
		"sku":{"type":"string","pattern":"^sku-"},"name":{"type":"string"},"count":{"type":"integer","minimum":1}}}}}}`

// order returns nearly size bytes of small values, which cost far more to decode than one long text.
func order(size int) []byte {
	data := []byte(`{"lines":[`)
	for i := 0; len(data) < size-100; i++ {
		data = fmt.Appendf(data, `{"sku":"sku-%d","name":"A thing on sale","count":%d},`, i, 1+i%9)
	}
	return append(data[:len(data)-1], `],"total":120}`...)
}

// BenchmarkPayloads sends one event at a time by each way in, until it is delivered, and reads it by each way out.
func BenchmarkPayloads(b *testing.B) {
	atEachSize(b, []int{1 << 10, 100 << 10, 1 << 20}, func(r *rig, size int) {
		b, db, data := r.b, r.Storage, string(order(size))
		r.run("import", r.importFile(3, 3))
		deliver := func(step string, send func(i int)) {
			median(step, samples, func(i int) {
				send(i)
				r.awaitRequests(1)
			})
		}
		post := func(workspace, eventType string) func(int) {
			body := fmt.Sprintf(`{"type":%q,"data":%s}`, eventType, data)
			return func(int) { r.call("POST", "/v1/workspaces/"+workspace+"/events", body) }
		}
		deliver("publish", post("w0", "order.paid"))
		r.call("PUT", "/v1/event-types/order.checked", `{"schema":`+fmt.Sprintf(orderSchema, 0)+`}`)
		deliver("publish, with a schema", post("w0", "order.checked"))
		for _, filter := range []string{`data.total > 100`, `data.lines[0].count == 1`} {
			r.call("PATCH", "/v1/workspaces/w1/endpoints/e0", fmt.Sprintf(`{"filter":%q}`, filter))
			deliver("publish, with the filter "+filter, post("w1", "order.paid"))
		}
		file := testkit.WriteFile(b, "order.json", data)
		deliver("send --file", func(int) { r.run("send", "w0", "order.paid", "--file", file) })
		if db.IsPostgres() {
			deliver("the SQL function", func(int) { db.Exec(`SELECT hookline.publish('w0', 'order.paid', $1::text)`, data) })
		}

		const secret = "a-secret-for-the-source"
		source := testkit.Decode[resource.Source](b, r.call("POST", "/v1/workspaces/w2/sources", `{"provider":"github","signing_secret":"`+secret+`"}`))
		r.call("PATCH", "/v1/workspaces/w2/endpoints/e0", `{"event_types":["push"],"sources":["`+source.ID+`"]}`)
		deliver("inbound, from GitHub", func(i int) {
			mac := hmac.New(sha256.New, []byte(secret))
			mac.Write([]byte(data))
			r.call("POST", source.URL, data, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Event", "push", "X-GitHub-Delivery", fmt.Sprint(i))
		})

		delivery := r.Deliveries("w0")[0].ID
		median("a delivery", samples, func(int) { r.call("GET", "/v1/workspaces/w0/deliveries/"+delivery, "") })
		median("a delivery's page", samples, func(int) { r.call("GET", "/w/w0/deliveries/"+delivery, "") })
		r.reads(`/v1/workspaces/w0/endpoints/e0/feed?limit=5 /v1/workspaces/w0/events?limit=5 /w/w0/events /w/w0/deliveries`)
		r.peak("of all that")
	})
}
