package controls

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

func feedBodies(t *testing.T, n *testkit.Node, endpoint string) (bodies []string) {
	t.Helper()
	for _, item := range testkit.Must(n.Client.Feed(t.Context(), "acme", endpoint, resource.FeedQuery{}))(t).Data {
		switch {
		case item.Body != nil:
			bodies = append(bodies, *item.Body)
		case item.HeldBack:
			bodies = append(bodies, "held back")
		default:
			bodies = append(bodies, "none")
		}
	}
	return bodies
}

func TestATransformsBodyIsSignedAndNeverChanges(t *testing.T) {
	const first = `{"id":123456789012345678901234567890,"kind":"order.paid","rest":{"a":1.10, "h":"<&>"}}`
	secret := signature.NewSecret()
	in := resource.EndpointInput{Transform: new(`{"kind": event_type, "id": data.id, "rest": data.rest}`), SigningSecret: &secret}
	run(t, "patient", in, func(t *testing.T, r rig) {
		r.receiver.Respond(http.StatusInternalServerError)
		r.Publish("acme", "order.paid", `{"id":123456789012345678901234567890,"rest":{"a":1.10, "h":"<&>"}}`)
		waiting := r.WaitDeliveries("acme", resource.Retrying, 1)[0]

		r.patch(resource.EndpointInput{Transform: new(`[event_type]`)})
		r.Restart()
		r.receiver.Respond(http.StatusOK)
		testkit.Must(r.Client.Retry(t.Context(), "acme", waiting.ID))(t)
		r.receiver.Wait(2)
		testkit.Must(r.Client.Resend(t.Context(), "acme", waiting.ID))(t)
		r.receiver.Wait(3)
		r.Publish("acme", "order.lost", `{}`)
		r.receiver.Wait(4)
		testkit.Must(r.Client.TestEndpoint(t.Context(), "acme", r.endpoint))(t)

		verifier := testkit.Must(r.Running.Service.Profile("patient"))(t).Verifier(secret)
		var bodies []string
		for _, request := range r.receiver.Wait(5) {
			testkit.Check(t, verifier.Verify(request.Header, request.Body))
			testkit.Equal(t, "the content type", request.Header.Get("Content-Type"), "application/json")
			bodies = append(bodies, string(request.Body))
		}
		testkit.Equal(t, "the bodies", bodies[:4], []string{first, first, first, `["order.lost"]`})
		if !strings.HasPrefix(bodies[4], `["`) {
			t.Errorf("the test's body is %s", bodies[4])
		}
		testkit.Equal(t, "the feed", feedBodies(t, r.Node, r.endpoint), []string{first, bodies[3], bodies[4]})

		_, err := r.Client.PutEndpoint(t.Context(), "acme", r.endpoint,
			resource.EndpointInput{URL: &r.receiver.URL, EventTypes: []string{"*"}})
		testkit.Equal(t, "what a replacement lacks", testkit.Refused(t, err, http.StatusUnprocessableEntity).Member, "transform")
		_, err = r.Client.PatchEndpoint(t.Context(), "acme", r.endpoint, resource.EndpointInput{Transform: new(`{"a":`)})
		testkit.Equal(t, "the field at fault", testkit.Refused(t, err, http.StatusUnprocessableEntity).Member, "transform")

		testkit.Check(t, r.Client.DeleteEndpoint(t.Context(), "acme", r.endpoint))
		testkit.Equal(t, "the log", *testkit.Must(r.Client.Delivery(t.Context(), "acme", waiting.ID))(t).Body, first)
	})
}

func TestAFailedTransformSendsNothingAndCanBeMended(t *testing.T) {
	const broken, mended = `"#" + data.n`, `"#" + string(data.n)`
	run(t, "standard", resource.EndpointInput{Transform: new(broken), Ordering: new(resource.OrderEndpoint)}, func(t *testing.T, r rig) {
		feed := r.EndpointWith("acme", resource.EndpointInput{Transform: new(broken)}).ID
		for _, data := range []string{`{"n":1}`, `{"n":2}`, `{"n":"3"}`} {
			r.Publish("acme", "order.paid", data)
		}
		r.WaitDeliveries("acme", resource.Delivered, 2)
		var second string
		for _, d := range r.WaitDeliveries("acme", resource.Failed, 4) {
			testkit.Equal(t, "the cause and attempts", []any{d.LastResult.Cause, d.Attempts}, []any{"transform", 0})
			if *d.EndpointID == r.endpoint && d.Sequence == 2 {
				second = d.ID
			}
		}
		for _, id := range []string{r.endpoint, feed} {
			e := testkit.Must(r.Client.Endpoint(t.Context(), "acme", id))(t)
			testkit.Equal(t, "the status and the flag", []any{e.Status, e.TransformError != ""}, []any{"enabled", true})
			testkit.Equal(t, "the feed", feedBodies(t, r.Node, id), []string{"held back", "held back", `"#3"`})
		}
		unsaved := resource.URLTestInput{URL: r.receiver.URL, Transform: broken}
		if test := testkit.Must(r.Client.TestURL(t.Context(), "acme", unsaved))(t); !strings.Contains(test.Message, "transform failed") {
			t.Errorf("a test gave %+v", test)
		}
		testkit.Equal(t, "requests", r.receiver.Count(), 1)

		preview := testkit.Must(r.Client.PreviewTransform(t.Context(), "acme",
			resource.TransformPreviewInput{Transform: `[` + broken + `, data.typo]`, Filter: `data.n != 1`}))(t)
		testkit.Equal(t, "the preview", []any{len(preview.Data), *preview.Data[0].Body, preview.Data[1].Error != "", preview.Warnings[0].Field},
			[]any{2, `["#3",null]`, true, "data.typo"})

		var last resource.TransformOutput
		chosen := resource.TransformPreviewInput{Transform: mended, FailedOn: r.endpoint}
		var tried []string
		for _, last = range testkit.Must(r.Client.PreviewTransform(t.Context(), "acme", chosen))(t).Data {
			tried = append(tried, *last.Body)
		}
		testkit.Equal(t, "the preview of what failed", tried, []string{`"#2"`, `"#1"`})
		chosen = resource.TransformPreviewInput{Transform: mended, EventID: last.EventID}
		testkit.Equal(t, "the preview of one event", testkit.Must(r.Client.PreviewTransform(t.Context(), "acme", chosen))(t).Data,
			[]resource.TransformOutput{last})
		r.Workspace("globex", "standard")
		_, err := r.Client.PreviewTransform(t.Context(), "globex", chosen)
		testkit.Equal(t, "another workspace's event", testkit.Refused(t, err, http.StatusUnprocessableEntity).Member, "event_id")

		testkit.Equal(t, "the flag once mended", r.patch(resource.EndpointInput{Transform: new(mended)}).TransformError, "")
		testkit.Must(r.Client.Resend(t.Context(), "acme", second))(t)
		r.receiver.Wait(2)
		testkit.Must(r.Client.Retry(t.Context(), "acme", second))(t)
		r.receiver.Wait(3)
		testkit.Must(r.Client.PatchEndpoint(t.Context(), "acme", feed, resource.EndpointInput{Transform: new(mended)}))(t)
		for _, id := range []string{r.endpoint, feed} {
			testkit.Must(r.Client.Replay(t.Context(), "acme", id, resource.ReplayInput{}))(t)
		}
		r.WaitDeliveries("acme", resource.Delivered, 9)
		var sent []string
		for _, request := range r.receiver.Requests() {
			sent = append(sent, string(request.Body))
		}
		testkit.Equal(t, "the requests", sent, []string{`"#3"`, `"#2"`, `"#2"`, `"#1"`})
		testkit.Equal(t, "the feed", feedBodies(t, r.Node, r.endpoint), []string{`"#1"`, `"#2"`, `"#3"`})
		moved := feedBodies(t, r.Node, feed)
		slices.Sort(moved[3:])
		testkit.Equal(t, "the feed without a URL", moved, []string{"none", "none", `"#3"`, `"#1"`, `"#2"`})
	})
}

func TestErasureReachesTheErrorsThatQuoteAnEvent(t *testing.T) {
	const parse = `timestamp(data.name) > timestamp(0)`
	run(t, "standard", resource.EndpointInput{Transform: new(parse)}, func(t *testing.T, r rig) {
		filtered := r.EndpointWith("acme", resource.EndpointInput{URL: &r.receiver.URL, Filter: new(parse)}).ID
		r.Publish("acme", "order.paid", `{"name":"Lovelace"}`)
		failed := r.WaitDeliveries("acme", resource.Failed, 2)[0]
		shown := func() []string {
			return []string{testkit.Must(r.Client.Endpoint(t.Context(), "acme", r.endpoint))(t).TransformError,
				testkit.Must(r.Client.Endpoint(t.Context(), "acme", filtered))(t).FilterError}
		}
		if before := shown(); !strings.Contains(before[0], "Lovelace") || !strings.Contains(before[1], "Lovelace") {
			t.Fatalf("before the erasure, the errors are %q", before)
		}
		testkit.Check(t, r.Client.EraseEvent(t.Context(), "acme", failed.EventID))
		testkit.Equal(t, "the errors", shown(), []string{"the transform failed on an event that has since been erased",
			"the filter failed on an event that has since been erased"})
	})
}
