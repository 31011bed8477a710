package svix_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// replaysOutliveTheirRequests has more messages than one turn of any task, and restarts the server after each request.
func replaysOutliveTheirRequests(t *testing.T, m *mailbox) {
	const messages = 620
	db := m.s.Storage
	since := fmt.Sprintf(`{"since":%q}`, m.s.Clock.Now().Add(-time.Minute).Format(time.RFC3339))
	pause := func(uid string) {
		id := m.call("GET", "/endpoint/"+uid, "", 200).Get("id").Str
		testkit.Must(m.s.Client.PatchEndpoint(t.Context(), m.id, id, resource.EndpointInput{Paused: new(true)}))(t)
	}
	pause("main")
	m.call("PATCH", "/endpoint/main", `{"disabled":true}`, 200)
	event := resource.BatchEvent{Workspace: m.id, EventInput: resource.EventInput{Type: "a", Data: []byte("{}")}}
	testkit.Must(m.s.Client.PublishBatch(t.Context(), slices.Repeat([]resource.BatchEvent{event}, messages)))(t)
	m.call("POST", "/endpoint/main/recover", since, 409)
	m.call("PATCH", "/endpoint/main", `{"disabled":false}`, 200)
	m.addEndpoint("late", "")
	pause("late")

	replay := func(uid, operation string, wantPending int64) {
		t.Helper()
		m.call("POST", "/endpoint/"+uid+"/"+operation, since, 202)
		m.s.Restart()
		testkit.AwaitRows(t, db, "replay_tasks", 0)
		testkit.Equal(t, "pending after "+operation, m.call("GET", "/endpoint/"+uid+"/stats", "", 200).Get("pending").Int(), wantPending)
	}
	replay("main", "recover", messages)
	replay("late", "replay-missing", messages)
	replay("late", "bulk-replay", 2*messages)

	m.call("POST", "/endpoint/late/bulk-replay", since, 202)
	m.call("DELETE", "/endpoint/late", "", 204)
	testkit.AwaitRows(t, db, "replay_tasks", 0)
}

func payloadsExpire(t *testing.T, m *mailbox) {
	const oneHour = `,"payloadRetentionHours":1`
	m.send("a", oneHour)
	m.send("a", `,"payloadRetentionPeriod":30`) // as long as the server's own
	m.s.WaitDeliveries(m.id, resource.Delivered, 2)
	id := m.call("GET", "/endpoint/main", "", 200).Get("id").Str
	testkit.Must(m.s.Client.PatchEndpoint(t.Context(), m.id, id, resource.EndpointInput{Paused: new(true)}))(t)
	m.send("a", oneHour)
	m.send("a", oneHour+fmt.Sprintf(`,"deliverAt":%q`, m.s.Clock.Now().Add(24*time.Hour).Format(time.RFC3339)))

	m.s.Clock.Advance(time.Hour + time.Minute)
	testkit.AwaitRows(t, m.s.Storage, "payload_expiries", 2)
	m.expect("/msg", "payload", `{"n":1}`, `{"expired":true}`, `{"n":1}`, `{"expired":true}`)
	m.expect("/endpoint/main/msg", "statusText", "fail", "success", "success")
}
