package svix_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

// mailbox is an application whose endpoint, "main", has a receiver.
type mailbox struct {
	t        *testing.T
	s        *testkit.Server
	id, path string
	receiver *testkit.Receiver
}

func newMailbox(t *testing.T, s *testkit.Server) *mailbox {
	m := &mailbox{t: t, s: s, id: call(t, s, "POST", "/app", `{"name":"mailbox"}`, 201).Get("id").Str}
	m.path = "/app/" + m.id
	m.receiver = m.addEndpoint("main", "")
	return m
}

func (m *mailbox) addEndpoint(uid, fields string) *testkit.Receiver {
	receiver := testkit.NewReceiver(m.t)
	m.call("POST", "/endpoint", fmt.Sprintf(`{"url":%q,"uid":%q%s}`, receiver.URL, uid, fields), 201)
	return receiver
}

func (m *mailbox) call(method, path, body string, status int, header ...string) gjson.Result {
	m.t.Helper()
	return call(m.t, m.s, method, m.path+path, body, status, header...)
}

// send creates a message, and returns its id.
func (m *mailbox) send(eventType, fields string) string {
	m.t.Helper()
	return m.call("POST", "/msg", fmt.Sprintf(`{"eventType":%q,"payload":{"n":1}%s}`, eventType, fields), 202).Get("id").Str
}

// expect checks one field of each row of a list.
func (m *mailbox) expect(path, field string, want ...string) {
	m.t.Helper()
	testkit.Equal(m.t, path, strings.Join(column(m.call("GET", path, "", 200), field), " "), strings.Join(want, " "))
}

func column(page gjson.Result, field string) (values []string) {
	for _, row := range page.Get("data").Array() {
		values = append(values, row.Get(field).String())
	}
	return values
}

// expectPaging walks a list two rows at a time, to its end and then back.
func (m *mailbox) expectPaging(path, field string, want []string) {
	m.t.Helper()
	page := m.call("GET", path+"limit=2", "", 200)
	got := column(page, field)
	for !page.Get("done").Bool() {
		page = m.call("GET", path+"limit=2&iterator="+page.Get("iterator").Str, "", 200)
		got = append(got, column(page, field)...)
	}
	testkit.Equal(m.t, path+" forwards", strings.Join(got, " "), strings.Join(want, " "))
	got = column(page, field)
	for done := false; !done; done = page.Get("done").Bool() {
		page = m.call("GET", path+"limit=2&iterator="+page.Get("prevIterator").Str, "", 200)
		got = append(column(page, field), got...)
	}
	testkit.Equal(m.t, path+" backwards", strings.Join(got, " "), strings.Join(want, " "))
}

func TestTheServersOwnEventsAreNotMessages(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		m := newMailbox(t, db.Start())
		call(t, m.s, "POST", "/event-type", `{"name":"fails","description":""}`, 201)
		m.addEndpoint("broken", `,"eventTypes":["fails"]`).Respond(http.StatusInternalServerError)
		sent := []string{m.send("fails", "")}
		var warning gjson.Result
		testkit.Eventually(t, "the warning is published", func() bool {
			warning = m.call("GET", "/msg?event_types=delivery.failing", "", 200).Get("data.0.id")
			return warning.Exists()
		})
		m.expect("/msg/"+warning.Str+"/endpoint", "id")
		for range 2 {
			sent = slices.Insert(sent, 0, m.send("works", ""))
		}
		m.expectPaging("/msg?", "id", sent)
		m.expect("/msg?after=2020-01-01T00:00:00Z", "id", sent...)
	})
}

func TestMessages(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s := db.Start()
		for name, test := range map[string]func(*testing.T, *mailbox){
			"arrive as they were sent":    messagesArriveAsSent,
			"are made once":               messagesAreMadeOnce,
			"are refused with a reason":   badMessagesAreRefused,
			"are listed both ways":        messagesAreListedBothWays,
			"come due in their thousand":  manyMessagesComeDue,
			"have attempts":               messagesHaveAttempts,
			"are replayed in turns":       replaysOutliveTheirRequests,
			"expire":                      payloadsExpire,
			"are sent again":              messagesAreSentAgain,
			"are kept from other callers": messagesAreKeptFromOthers,
		} {
			t.Run(name, func(t *testing.T) { test(t, newMailbox(t, s)) })
		}
	})
}

func messagesArriveAsSent(t *testing.T, m *mailbox) {
	red := m.addEndpoint("red", `,"channels":["red"]`)
	const payload = `{ "big": 12345678901234567890, "text":"<\u00e9>" }`
	made := m.call("POST", "/msg", `{"eventType":"a","channels":["red","blue"],"tags":["t"],"payload":`+payload+`}`, 202)
	testkit.Equal(t, "the response's payload", made.Get("payload").Raw, payload)
	for _, request := range []testkit.Request{m.receiver.Wait(1)[0], red.Wait(1)[0]} {
		testkit.Equal(t, "the body", string(request.Body), payload)
		testkit.Equal(t, "svix-id", request.Header.Get("Svix-Id"), made.Get("id").Str)
	}
	const fields = `[id,eventType,channels,tags,timestamp]`
	testkit.Equal(t, "read again", m.call("GET", "/msg/"+made.Get("id").Str, "", 200).Get(fields).Raw, made.Get(fields).Raw)

	raw := m.send("a", `,"transformationsParams":{"rawPayload":"a,b\n","headers":{"content-type":"text/csv"}}`)
	request := m.receiver.Wait(2)[1]
	testkit.Equal(t, "a raw body", request.Header.Get("Content-Type")+" "+string(request.Body), "text/csv a,b\n")
	testkit.Equal(t, "its payload", m.call("GET", "/msg/"+raw, "", 200).Get("payload.data").Str, "a,b\n")
	m.expect("/msg/"+raw+"/endpoint", "uid", "main")

	later := m.s.Clock.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	scheduled := m.send("a", `,"deliverAt":"`+later+`"`)
	testkit.Equal(t, "deliverAt", m.call("GET", "/msg/"+scheduled, "", 200).Get("deliverAt").Str, later)
	m.call("POST", "/msg/"+scheduled+"/endpoint/main/resend", "", 409)
	m.expect("/msg/"+scheduled+"/endpoint", "uid")

	example := m.call("POST", "/endpoint/red/send-example", `{"eventType":"svix.ping"}`, 200)
	testkit.Equal(t, "an example's id", red.Wait(2)[1].Header.Get("Svix-Id"), example.Get("id").Str)
	testkit.Equal(t, "its body", string(red.Wait(2)[1].Body), `{"success":true}`)
	m.call("POST", "/endpoint/red/send-example", `{"eventType":"absent"}`, 404)

	const withApp = `{"eventType":"a","payload":{},"application":{"name":"New","uid":"made-by-a-message"}}`
	call(t, m.s, "POST", "/app/absent/msg", `{"eventType":"a","payload":{}}`, 404)
	call(t, m.s, "POST", "/app/made-by-a-message/msg", withApp, 202)
	testkit.Equal(t, "the new application's messages", call(t, m.s, "GET", "/app/made-by-a-message/msg", "", 200).Get("data.#").Int(), 1)
}

func messagesAreMadeOnce(t *testing.T, m *mailbox) {
	const body = `{"eventType":"a","eventId":"evt_1","payload":{"n":1}}`
	first := m.call("POST", "/msg", body, 202, "Idempotency-Key", "k")
	testkit.Equal(t, "a repeat", m.call("POST", "/msg", body, 202, "Idempotency-Key", "k").Raw, first.Raw)
	testkit.Equal(t, "the code", m.call("POST", "/msg", body, 409, "Idempotency-Key", "other").Get("code").Str, "conflict")
	testkit.Equal(t, "by eventId", m.call("GET", "/msg/evt_1", "", 200).Get("id").Str, first.Get("id").Str)

	m.call("DELETE", "/msg/evt_1/content", "", 204)
	m.call("DELETE", "/msg/evt_1/content", "", 204)
	m.expect("/msg", "payload", `{"expired":true}`)
	m.expect("/msg?with_content=false", "payload", `{}`)
	m.call("POST", "/msg", body, 409)
	testkit.Equal(t, "a resend", m.call("POST", "/msg/evt_1/endpoint/main/resend", "", 400).Get("code").Str, "missing_payload")
}

func badMessagesAreRefused(t *testing.T, m *mailbox) {
	for body, field := range map[string]string{
		`{"payload":{}}`:                                                     "eventType",
		`{"eventType":"a"}`:                                                  "payload",
		`{"eventType":"a","payload":[]}`:                                     "payload",
		`{"eventType":"a","payload":{},"channels":[]}`:                       "channels",
		`{"eventType":"a","payload":{},"tags":[""]}`:                         "tags",
		`{"eventType":"a","payload":{},"eventId":"\n"}`:                      "eventId",
		`{"eventType":"a","payload":{},"deliverAt":"2999-01-01T00:00:00Z"}`:  "deliverAt",
		`{"eventType":"a","payload":{},"payloadRetentionHours":0}`:           "payloadRetentionHours",
		`{"eventType":"a","payload":{},"payloadRetentionHours":721}`:         "payloadRetentionHours",
		`{"eventType":"a","payload":{},"payloadRetentionPeriod":31}`:         "payloadRetentionPeriod",
		`{"eventType":"a","payload":{},"transformationsParams":{"other":1}}`: "transformationsParams",
		`{"eventType":"a","payload":{},"priority":1}`:                        "priority",
	} {
		testkit.Equal(t, body, m.call("POST", "/msg", body, 422).Get("detail.0.loc.1").Str, field)
	}
	for _, path := range []string{"/msg?iterator=x", "/attempt/endpoint/main?iterator=x", "/endpoint/main/msg?status=9",
		"/attempt/endpoint/main?status_code_class=404"} {
		m.call("GET", path, "", 422)
	}
	m.expect("/msg", "id")
	m.send("a", `,"payloadRetentionPeriod":90,"channels":null,"tags":[]`)
}

func messagesAreListedBothWays(_ *testing.T, m *mailbox) {
	var all, tagged, ofTypes []string
	for i := range 21 {
		id := m.send(fmt.Sprint("type", i%3), fmt.Sprintf(`,"tags":["tag%d"],"channels":["c"]`, i%2))
		all = slices.Insert(all, 0, id)
		if i%2 == 1 {
			tagged = slices.Insert(tagged, 0, id)
		}
		if i%3 > 0 {
			ofTypes = slices.Insert(ofTypes, 0, id)
		}
	}
	m.s.WaitDeliveries(m.id, resource.Delivered, len(all))
	for path, field := range map[string]string{"/msg?": "id", "/endpoint/main/msg?": "id", "/attempt/endpoint/main?": "msgId"} {
		m.expectPaging(path, field, all)
		m.expectPaging(path+"tag=tag1&", field, tagged)
		m.expectPaging(path+"tag=tag1&channel=c&", field, tagged)
		m.expectPaging(path+"event_types=type1,type2&", field, ofTypes)
		m.expect(path+"tag=tag1&channel=other", field)
		m.expect(path+"before=2001-01-01T00:00:00Z", field)
		m.expect(path+"limit=3&after=2001-01-01T00:00:00Z", field, all[len(all)-3:]...)
	}
}

// manyMessagesComeDue has more messages than one turn of the scheduler, or one stride of any search.
func manyMessagesComeDue(t *testing.T, m *mailbox) {
	id := m.call("GET", "/endpoint/main", "", 200).Get("id").Str
	testkit.Must(m.s.Client.PatchEndpoint(t.Context(), m.id, id, resource.EndpointInput{Paused: new(true)}))(t)
	common := resource.BatchEvent{Workspace: m.id, EventInput: resource.EventInput{Type: "common", Data: []byte("{}"),
		Channels: []string{"c"}, DeliverAt: m.s.Clock.Now().Add(time.Minute)}}
	var receipts []resource.Receipt
	for range 2 {
		batch := slices.Repeat([]resource.BatchEvent{common}, 600)
		batch[0].Type = "rare"
		receipts = append(receipts, testkit.Must(m.s.Client.PublishBatch(t.Context(), batch))(t)...)
	}
	m.s.Clock.Advance(time.Minute)
	testkit.Eventually(t, "each has one delivery", func() bool {
		return testkit.Must(m.s.Client.Endpoint(t.Context(), m.id, id))(t).LastSequence == int64(len(receipts))
	})
	for _, path := range []string{"/msg?", "/endpoint/main/msg?", "/endpoint/main/msg?status=1&"} {
		m.expect(path+"channel=c&limit=2", "id", receipts[1199].ID, receipts[1198].ID)
		m.expect(path+"event_types=rare", "id", receipts[600].ID, receipts[0].ID)
		m.expect(path+"event_types=rare&limit=1&after=2001-01-01T00:00:00Z", "id", receipts[0].ID)
		m.expect(path+"event_types=common&channel=c&limit=2&after=2001-01-01T00:00:00Z", "id", receipts[2].ID, receipts[1].ID)
	}
}

func messagesHaveAttempts(t *testing.T, m *mailbox) {
	m.send("a", `,"eventId":"fine"`)
	m.s.WaitDeliveries(m.id, resource.Delivered, 1)
	m.receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		_, _ = io.WriteString(w, "no")
	})
	id := m.send("a", "")
	delivery := m.s.WaitDeliveries(m.id, resource.Retrying, 1)[0]
	for attempts := 2; attempts <= 3; attempts++ {
		testkit.Must(m.s.Client.Retry(t.Context(), m.id, delivery.ID))(t)
		m.s.WaitAttempts(m.id, delivery.ID, attempts)
	}
	m.expect("/endpoint/main/msg?status=3", "id", id)
	m.expect("/attempt/endpoint/main?status=2", "response", "no", "no", "no")
	m.receiver.Respond(http.StatusOK)
	testkit.Must(m.s.Client.Retry(t.Context(), m.id, delivery.ID))(t)
	m.s.WaitDeliveries(m.id, resource.Delivered, 2)

	m.expectPaging("/attempt/endpoint/main?", "responseStatusCode", []string{"200", "418", "418", "418", "200"})
	m.expectPaging("/attempt/endpoint/main?status_code_class=400&", "statusText", []string{"fail", "fail", "fail"})
	m.expectPaging("/attempt/msg/"+id+"?endpoint_id=main&", "status", []string{"0", "2", "2", "2"})
	m.expect("/msg/"+id+"/endpoint/main/attempt", "status", "0", "2", "2", "2")
	m.expect("/msg/"+id+"/attempt?endpoint_id=main", "status", "0", "2", "2", "2")
	m.expect("/attempt/endpoint/main?status=0&with_msg=true", "msg.eventId", "", "fine")
	m.expect("/attempt/endpoint/main?status_code_class=500", "id")
	m.expect("/attempt/endpoint/main?status=1", "id")
	m.expect("/attempt/msg/"+id+"?event_types=b", "id")
	m.expect("/endpoint/main/msg?status=0", "statusText", "success", "success")

	for _, message := range []string{id, "fine"} {
		attempt := "/attempt/" + m.call("GET", "/attempt/msg/"+message, "", 200).Get("data.0.id").Str
		m.call("DELETE", "/msg/"+message+attempt+"/content", "", 204)
		testkit.Equal(t, "the response", m.call("GET", "/msg/"+message+attempt, "", 200).Get("response").Str, "EXPUNGED")
		if message == id {
			m.call("GET", "/msg/fine"+attempt, "", 404)
		}
	}
}

func messagesAreSentAgain(t *testing.T, m *mailbox) {
	since := fmt.Sprintf(`{"since":%q`, m.s.Clock.Now().Add(-time.Minute).Format(time.RFC3339))
	m.receiver.Respond(http.StatusBadGateway)
	ids := []string{m.send("a", `,"channels":["red"]`), m.send("b", ""), m.send("b", `,"tags":["t"]`)}
	for _, d := range m.s.WaitDeliveries(m.id, resource.Retrying, 3) {
		if d.EventID != ids[2] {
			testkit.Check(t, m.s.Client.GiveUp(t.Context(), m.id, d.ID))
		}
	}
	m.expect("/endpoint/main/msg?status=2", "id", ids[1], ids[0])
	m.receiver.Respond(http.StatusOK)

	m.call("POST", "/msg/"+ids[0]+"/endpoint/main/resend", "", 202)
	m.s.WaitDeliveries(m.id, resource.Delivered, 1)
	testkit.Equal(t, "a resend's svix-id", m.receiver.Wait(4)[3].Header.Get("Svix-Id"), ids[0])
	m.expect("/attempt/msg/"+ids[0], "triggerType", "1", "0")
	m.expect("/endpoint/main/msg?status=2", "id", ids[1])

	m.call("POST", "/endpoint/main/recover", since+"}", 202)
	m.s.WaitDeliveries(m.id, resource.Delivered, 3)
	m.expect("/endpoint/main/msg", "status", "0", "0", "0")
	m.expect("/attempt/msg/"+ids[0], "triggerType", "1", "0")

	m.call("POST", "/endpoint/main/bulk-replay", since+`,"eventTypes":["b"],"tag":"t","statusCodeClass":500}`, 202)
	m.s.WaitDeliveries(m.id, resource.Delivered, 4)
	m.expect("/attempt/msg/"+ids[2], "triggerType", "1", "0", "0")

	m.addEndpoint("red", `,"channels":["red"]`)
	m.call("POST", "/endpoint/red/replay-missing", since+"}", 202)
	m.call("POST", "/msg/"+ids[1]+"/endpoint/red/resend", "", 409)
	m.expect("/endpoint/red/msg", "id", ids[0])
	m.addEndpoint("late", "")
	m.call("POST", "/msg/"+ids[1]+"/endpoint/late/resend", "", 202)
	m.expect("/endpoint/late/msg", "id", ids[1])
	m.call("POST", "/endpoint/late/recover", "{}", 422)
}

func messagesAreKeptFromOthers(t *testing.T, m *mailbox) {
	id := m.send("a", `,"eventId":"mine"`)
	m.s.WaitDeliveries(m.id, resource.Delivered, 1)
	page := m.call("GET", "/attempt/msg/"+id, "", 200)

	other := newMailbox(t, m.s)
	other.call("GET", "/msg/"+id, "", 404)
	other.call("GET", "/msg/mine", "", 404)
	other.send("a", `,"eventId":"mine","tags":["other"]`)
	other.call("GET", "/msg/mine/attempt/"+page.Get("data.0.id").Str, "", 404)
	laterAttempt := strings.TrimSuffix(page.Get("iterator").Str, "1") + "9"
	other.expect("/attempt/endpoint/main?iterator="+url.QueryEscape(laterAttempt), "id")
}
