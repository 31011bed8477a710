package intake

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestInvalidMessagesJoinTheRefusedEvents(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		ctx := t.Context()
		b := newKafka(t)
		receiver := testkit.NewReceiver(t)
		s := db.Start(b.config)
		s.Workspace("acme", "")
		s.Endpoint("acme", receiver.URL)
		const data = `{"z":9007199254740993, "a":1.10,"h":"<&>"}`
		callback := strings.Replace(receiver.URL, "//", "//user:hunter2@", 1)
		due := db.Clock.Now().Add(time.Hour).UTC().Truncate(time.Second)
		b.send("one",
			``,
			`{"workspace":"acme","subject":"ann","type":"a","data":1,"callback":"`+callback+`"}`,
			`{"workspace":"acme","type":"a","data":1,"subject":"nul\u0000"}`,
			`{"workspace":"acme","type":"a"}`,
			fmt.Sprintf(`{"workspace":"later","type":"a","data":2,"uid":"u","tags":["t"],"channels":["c"],"deliver_at":%q,"callback_url":%q}`,
				due.Format(time.RFC3339), callback),
			`{"workspace":"acme","type":"a","idempotency_key":"k","data":`+data+`}`,
			`{"workspace":"acme","type":"a","idempotency_key":"k","data":`+data+`}`,
			`{"workspace":"acme","type":"a","idempotency_key":"k","data":"another"}`)
		testkit.Eventually(t, "all are acknowledged", b.acknowledged)
		testkit.Equal(t, "the data is intact", strings.Contains(string(receiver.Wait(1)[0].Body), data), true)
		testkit.Equal(t, "events", db.Count("events"), 1)

		list := func() (refused []resource.RefusedEvent, codes []string) {
			testkit.AwaitRows(t, db, "outbox WHERE refused_at = 0", 0)
			refused = testkit.All(t, s.Client.RefusedEvents(ctx))
			for _, e := range refused {
				testkit.Equal(t, "the intake", *e.Intake, "orders")
				codes = append(codes, e.Code)
			}
			slices.Sort(codes)
			return refused, codes
		}
		refused, codes := list()
		testkit.Equal(t, "the codes", codes,
			[]string{"IDEMPOTENCY_CONFLICT", "INVALID_VALUE", "INVALID_VALUE", "MALFORMED_JSON", "NOT_FOUND", "UNKNOWN_MEMBER"})
		shown := s.Call(http.MethodGet, "/v1/outbox/refused", "").Body + s.Log.String()
		testkit.Equal(t, "the password is shown", strings.Contains(shown, "hunter2"), false)

		// A retry publishes what has become valid, whole, and refuses the rest as before.
		s.Workspace("later", "")
		for _, e := range refused {
			testkit.Check(t, s.Client.RetryRefusedEvent(ctx, e.ID))
		}
		_, again := list()
		testkit.Equal(t, "the codes after a retry", again, slices.Delete(codes, 4, 5))
		event := testkit.All(t, s.Client.Events(ctx, "later"))[0]
		testkit.Equal(t, "the labels", fmt.Sprint(event.UID, event.Tags, event.Channels), "u[t] [c]")
		testkit.Equal(t, "the time is kept", event.DeliverAt.Equal(due), true)
		db.Clock.Advance(time.Hour)
		testkit.Equal(t, "the callback's password", receiver.Wait(2)[1].Header.Get("Authorization"), "Basic dXNlcjpodW50ZXIy")

		testkit.Must(s.Client.EraseSubject(ctx, "acme", "ann"))(t)
		testkit.Equal(t, "refused events after an erasure", db.Count("outbox"), 4)
	})
}

func TestThrottledWorkspaceHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		b := newKafka(t)
		receiver := testkit.NewReceiver(t)
		s := db.Start(b.config)
		limit := func(perSecond int) {
			testkit.Must(s.Client.PutWorkspace(t.Context(), "slow", resource.WorkspaceInput{PublishLimit: &perSecond}))(t)
		}
		limit(1)
		s.Workspace("acme", "")
		s.Endpoint("slow", receiver.URL)
		s.Endpoint("acme", receiver.URL)

		b.send("one", slices.Concat(numbered("slow", 0, 200), numbered("acme", 0, 50))...)
		testkit.Eventually(t, "all are acknowledged", b.acknowledged)
		testkit.Eventually(t, "the other's are published", func() bool { return slices.Equal(inSequence(t, db, "acme"), upTo(50)) })
		testkit.Equal(t, "most of the throttled ones wait", db.Count("outbox WHERE refused_at = 0") > 100, true)

		// Newer messages do not overtake them when the limit goes.
		limit(0)
		b.send("one", numbered("slow", 200, 50)...)
		testkit.AwaitRows(t, db, "events", 300)
		testkit.Equal(t, "the throttled workspace's events", inSequence(t, db, "slow"), upTo(250))

		// Those that wait go with their workspace.
		limit(1)
		b.send("one", numbered("slow", 250, 50)...)
		testkit.Eventually(t, "some wait again", func() bool { return db.Count("outbox") > 0 })
		testkit.Eventually(t, "all are acknowledged", b.acknowledged)
		testkit.Check(t, s.Client.DeleteWorkspace(t.Context(), "slow"))
		testkit.AwaitRows(t, db, "outbox", 0)
	})
}

func TestCommitsFitTheLimitOnDeliveries(t *testing.T) {
	t.Parallel()
	db := testkit.SQLite(t)
	b := newKafka(t)
	s := db.Start(b.config, testkit.Flags("--max-batch-deliveries=7", "--start-paused"))
	s.Workspace("acme", "")
	s.Endpoint("acme", testkit.NewReceiver(t).URL)
	b.send("one", numbered("acme", 0, 50)...)
	testkit.AwaitRows(t, db, "events", 50)
	// The rows of one transaction have one time.
	if most := db.Int(`SELECT max(n) FROM (SELECT count(*) n FROM hookline.deliveries GROUP BY updated_at) counted`); most > 7 {
		t.Errorf("one transaction made %d deliveries", most)
	}
}
