package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

func TestFilters(t *testing.T) {
	const large = `data.total > 100`
	controlsRun(t, "once", resource.EndpointInput{Filter: new(large), Ordering: new(resource.OrderEndpoint)}, func(t *testing.T, r controlsRig) {
		flag := func() string { return testkit.Must(r.Client.Endpoint(t.Context(), "acme", r.endpoint))(t).FilterError }
		testkit.Equal(t, "deliveries of a rejected event", r.Publish("acme", "order.paid", `{"total":5}`).Deliveries, 0)
		r.Publish("acme", "order.paid", `{"total":500}`)
		r.expect(1) // the rejected one took no number
		testkit.Equal(t, "the flag", flag(), "")

		r.Publish("acme", "order.lost", `{}`)
		r.expect(1, 2)
		testkit.Equal(t, "the flag after an error", flag(), "no such key: total")

		preview := func(eventTypes ...string) (verdicts []string) {
			in := resource.FilterPreviewInput{Filter: large, EventTypes: eventTypes}
			for _, v := range testkit.Must(r.Client.PreviewFilter(t.Context(), "acme", in))(t).Data {
				verdicts = append(verdicts, fmt.Sprint(v.Delivered, " ", v.Error))
			}
			return verdicts
		}
		testkit.Equal(t, "the preview", preview(), []string{"true no such key: total", "true ", "false "})
		testkit.Equal(t, "the preview of one type", preview("order.paid"), []string{"true ", "false "})

		costly := r.patch(resource.EndpointInput{Filter: new(`!data.all(a, data.all(b, a == b))`)})
		testkit.Equal(t, "the flag of a new filter", costly.FilterError, "")
		r.Publish("acme", "order.paid", "["+strings.Repeat("1,", 300)+"1]")
		r.expect(1, 2, 3)
		if !strings.Contains(flag(), "cost limit") {
			t.Errorf("a costly filter is flagged %q", flag())
		}

		for _, bad := range []string{`data.total >`, `colour == "red"`, `subject`} {
			_, err := r.Client.PatchEndpoint(t.Context(), "acme", r.endpoint, resource.EndpointInput{Filter: &bad})
			testkit.Refused(t, err, http.StatusUnprocessableEntity)
			_, err = r.Client.PreviewFilter(t.Context(), "acme", resource.FilterPreviewInput{Filter: bad})
			testkit.Refused(t, err, http.StatusUnprocessableEntity)
		}
		r.patch(resource.EndpointInput{Filter: new("")})
		testkit.Equal(t, "deliveries with no filter", r.Publish("acme", "order.paid", `{"total":5}`).Deliveries, 1)
	})
}
