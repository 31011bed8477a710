package endpoints

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/resource"
)

const bucketSecret = "marker-of-the-secret-key"

// bucketAt returns a destination whose service is a receiver.
func bucketAt(receiver *testkit.Receiver) *resource.Destination {
	return &resource.Destination{Type: resource.DestinationS3, Bucket: "orders", Region: "us-east-1", Endpoint: receiver.URL,
		AccessKeyID: "key", SecretAccessKey: bucketSecret}
}

func TestADestinationIsEditedWithoutItsSecret(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := db.Start(), t.Context()
		s.Workspace("acme", "")
		service, elsewhere := testkit.NewReceiver(t), testkit.NewReceiver(t)
		service.ActAsBucket()
		put := func(in resource.EndpointInput) (resource.Endpoint, error) {
			return s.Client.PutEndpoint(ctx, "acme", "orders", in)
		}
		testkit.Must(put(resource.EndpointInput{URL: &elsewhere.URL, Headers: map[string]string{"X-Key": "value"}}))(t)
		testkit.Must(put(resource.EndpointInput{Destination: bucketAt(service)}))(t)
		s.Restart()

		shown := testkit.Must(s.Client.Endpoint(ctx, "acme", "orders"))(t)
		testkit.Equal(t, "the secret", shown.Destination.SecretAccessKey, "****")
		testkit.Equal(t, "what is left of the URL", fmt.Sprint(shown.URL, shown.Headers), "map[]")
		testkit.Equal(t, "the host names the bucket", strings.Contains(shown.Host, "orders"), true)
		again := testkit.Must(put(resource.EndpointInput{URL: &shown.URL, Headers: shown.Headers, Destination: shown.Destination}))(t)
		testkit.Equal(t, "the tag after sending back what was shown", again.ETag, shown.ETag)

		edited := func(edit func(*resource.Destination)) *resource.Destination {
			settings := *shown.Destination
			edit(&settings)
			return &settings
		}
		moved := edited(func(d *resource.Destination) { d.Endpoint = elsewhere.URL })
		for _, c := range []struct {
			field string
			in    resource.EndpointInput
		}{
			{"destination", resource.EndpointInput{}},
			{"destination", resource.EndpointInput{URL: &elsewhere.URL, Destination: shown.Destination}},
			{"destination.type", resource.EndpointInput{Destination: &resource.Destination{}}},
			{"destination.type", resource.EndpointInput{Destination: &resource.Destination{Type: "http"}}},
			{"destination.bucket", resource.EndpointInput{Destination: &resource.Destination{Type: "feed", Bucket: "orders"}}},
			{"destination.secret_access_key", resource.EndpointInput{Destination: moved}},
			{"destination.region", resource.EndpointInput{Destination: edited(func(d *resource.Destination) {
				d.Region, d.SecretAccessKey = "no region", bucketSecret
			})}},
			{"destination.external_id", resource.EndpointInput{Destination: edited(func(d *resource.Destination) { d.ExternalID = "mine" })}},
			{"headers", resource.EndpointInput{Destination: shown.Destination, Headers: map[string]string{"X-Key": "value"}}},
		} {
			problem := testkit.Refused(t, testkit.ErrorOf(put(c.in)), http.StatusUnprocessableEntity)
			testkit.Equal(t, "the field in "+problem.Detail, problem.Member, c.field)
		}

		_, err := s.Client.TestURL(ctx, "acme", resource.URLTestInput{Destination: moved, EndpointID: "orders"})
		testkit.Refused(t, err, http.StatusUnprocessableEntity)
		testkit.Equal(t, "requests to the other address", elsewhere.Count(), 0)
		trial := resource.URLTestInput{Destination: edited(func(d *resource.Destination) { d.Prefix = "new/" }), EndpointID: "orders"}
		testkit.Equal(t, "a test with the stored secret", testkit.Must(s.Client.TestURL(ctx, "acme", trial))(t).Delivered, true)

		testkit.Must(put(resource.EndpointInput{URL: &elsewhere.URL}))(t)
		testkit.Equal(t, "sealed credentials after a change to a URL",
			db.Int(`SELECT count(*) FROM hookline.secrets WHERE kind = 'credentials'`), 0)
	})
}

func TestAFailingDestinationIsShownByItsPlace(t *testing.T) {
	t.Parallel()
	testkit.Run(t, func(t *testing.T, db *testkit.Storage) {
		s, ctx := db.Start(), t.Context()
		service := testkit.NewReceiver(t)
		service.Handle(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
			escaped := strings.ReplaceAll(bucketSecret, "-", "%2D")
			fmt.Fprintf(w, "<Error><Code>AccessDenied</Code><Message>not for %s</Message></Error>", escaped)
		})
		imported := resource.ImportedEndpoint{ID: "orders",
			EndpointInput: resource.EndpointInput{Destination: bucketAt(service), SigningSecret: new("whsec_c2VjcmV0IG9mIHRoZSBvbGQgc2VuZGVy")}}
		testkit.Must(s.Client.Import(ctx, resource.Import{Workspaces: []resource.ImportedWorkspace{
			{Workspace: "acme", Endpoints: []resource.ImportedEndpoint{imported}}}}))(t)
		s.Publish("acme", "order.paid", `{}`)
		delivery := s.WaitDeliveries("acme", resource.Retrying, 1)[0]
		testkit.Equal(t, "the cause", delivery.LastResult.Cause, "denied")

		place := testkit.Must(s.Client.Endpoint(ctx, "acme", "orders"))(t).Host
		for path, want := range map[string]string{
			"/v1/workspaces/acme/guide?endpoint_id=orders": "What arrives in Amazon S3",
			"/v1/overview":                                  place,
			"/v1/workspaces/acme/audit":                     place,
			"/api/v1/app/acme/endpoint/orders":              place,
			"/api/v1/app/acme/attempt/endpoint/orders":      place,
			"/v1/workspaces/acme/deliveries/" + delivery.ID: "not for ****",
		} {
			if body := s.Call(http.MethodGet, path, "").Body; !strings.Contains(body, want) || strings.Contains(body, "marker") {
				t.Errorf("%s should show %q and no secret: %s", path, want, body)
			}
		}
		sentBack := s.Call(http.MethodPut, "/api/v1/app/acme/endpoint/orders", fmt.Sprintf(`{"url":%q,"description":"Orders"}`, place))
		testkit.Equal(t, "Svix's PUT of what it was shown", sentBack.Status, http.StatusOK)

		s.Workspace("globex", "")
		s.Workspace("initech", "")
		ids := map[string]bool{"": true}
		for _, workspace := range []string{"acme", "globex", "initech"} {
			ids[testkit.Must(s.Client.DestinationKinds(ctx, workspace))(t).ExternalID] = true
		}
		testkit.Equal(t, "distinct external ids", len(ids)-1, 3)
	})
}
