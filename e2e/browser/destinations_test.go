package browser

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/dashboard/dashboardtest"
	"github.com/hookline/hookline/internal/testkit"
)

func TestACustomerAddsABucket(t *testing.T) {
	t.Parallel()
	const secret = "marker-of-the-secret-key"
	b := newTab(t)
	shop := dashboardtest.Empty(t, testkit.SQLite(t).Start(testkit.Flags("--portal-destinations=s3,kafka")))
	service := testkit.NewReceiver(t)
	b.enter(shop.Link("owner"))
	b.open(shop.URL + dashboardtest.Base + "/new-endpoint")
	b.see("Kafka")
	b.seeNo("RabbitMQ", "s3:PutObject")

	b.click("Pace and order")
	b.click("Kafka")
	b.seeNo("Events in a batch")
	b.click("Amazon S3")
	b.fill("Events in a batch", "10")
	b.seeNo("Role ARN", "external id") // This server has no identity at AWS.
	b.fill("Bucket", "orders")
	b.fill("Access key ID", "key")
	b.fill("Secret access key", secret)
	b.fill("Endpoint (optional)", service.URL)
	b.press("Test before saving")
	b.see("“Region” is required.", "s3:PutObject", "arn:aws:s3:::orders/")
	b.fill("Region", "us-east-1")
	service.Respond(http.StatusServiceUnavailable)
	b.press("Test before saving")
	b.see("The test failed.")
	service.ActAsBucket()
	b.press("Test before saving")
	b.see("The test was delivered.")
	b.inspect("story/destination-form")
	b.press("Add endpoint")
	b.see("Copy the signing secret now", "What arrives in Amazon S3")
	b.seeNo(secret, "Read from the feed")

	shop.Publish(acme, "order.paid", `{}`)
	b.see("Delivered")
	b.inspect("story/destination")

	b.press("Edit")
	b.press("Save changes")
	b.see("You had changed nothing")
	b.press("Edit")
	b.fill("Region", "eu-west-1")
	b.press("Save changes")
	b.see("Secret access key: give its value")
	b.fill("Region", "us-east-1")
	b.fill("Bucket", "invoices")
	b.press("Test before saving")
	b.see("The test was delivered.")
	b.press("Save changes")
	b.see("Your changes are saved.", "invoices")

	b.press("Edit") // The batch size is then out of sight, and must not stand in the way.
	b.click("Kafka")
	b.fill("Brokers", strings.TrimPrefix(service.URL, "http://"))
	b.fill("Topic", "orders")
	b.press("Save changes")
	b.see("Turning batches on or off")
	b.press("Save anyway")
	b.see("Your changes are saved.", "What arrives in Kafka")
}
