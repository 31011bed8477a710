package aws

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/webhook"
)

func TestCheckSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	kinds := Kinds(nil, operator)
	const role = `"access_key_id":"","role_arn":"` + testRole + `"`
	for _, c := range []struct{ kind, changes, says string }{
		{"sqs", `"queue_url":"` + testQueue + `.fifo",` + role, ""},
		{"sqs", `"queue_url":"http://localhost:9324/queue/a","endpoint":"http://localhost:9324"`, ""},
		{"s3", `"prefix":"a b/.é/","endpoint":"https://compatible.test/s3/","region":"auto"`, ""},
		{"kinesis", `"stream":"arn:aws:kinesis:eu-west-1:123456789012:stream/a"`, ""},
		{"eventbridge", `"bus":"arn:aws-cn:events:cn-north-1:123456789012:event-bus/a","region":"cn-north-1"`, ""},

		{"sqs", `"queue_url":"https://compatible.test/123456789012/orders"`, "give endpoint too"},
		{"sqs", `"region":"us-east-1"`, "must be eu-west-1"},
		{"kinesis", `"stream":"arn:aws:kinesis:us-east-2:123456789012:stream/a"`, "must be us-east-2"},
		{"eventbridge", `"bus":"a b"`, "name or its ARN"},
		{"s3", `"bucket":"s3://orders"`, "name alone"},
		{"s3", `"bucket":"compatible.test/x"`, "name alone"},
		{"s3", `"prefix":"/a"`, "begin with a slash"},
		{"s3", `"prefix":"a/../"`, "a folder named"},
		{"s3", `"region":"s3-eu-west-1"`, "a region's code"},
		{"s3", `"region":"compatible.test/"`, "a region's code"},
		{"s3", `"endpoint":"https://user:password@compatible.test"`, "no user"},
		{"s3", `"access_key_id":""`, "unless role_arn"},
		{"s3", `"secret_access_key":""`, "required with"},
		{"s3", `"access_key_id":"ASIAAAAAAAAAAAAAAAAA"`, "temporary"},
		{"s3", `"role_arn":"` + testRole + `"`, "together with"},
		{"s3", role + `,"endpoint":"https://compatible.test"`, "only with AWS itself"},
		{"s3", role + `,"region":"cn-north-1"`, "must begin arn:aws-cn:"},
		{"s3", role + `,"region":"cn-north-1","role_arn":"arn:aws-cn:iam::123456789012:role/a"`, "has no identity"},
	} {
		d := atAWS(c.kind)
		check(t, json.Unmarshal([]byte("{"+c.changes+"}"), &d))
		err := kinds[c.kind].Check(destination.Target{Settings: d})
		if (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s with %s: got %v, want %q", c.kind, c.changes, err, c.says)
		}
	}
	if Kinds(nil, config.AWS{})["s3"].Check(destination.Target{Settings: withRole(atAWS("s3"))}) == nil {
		t.Error("a role was accepted, though the operator has no key to assume it with")
	}
}

func TestRightsNameOneResourceAndTheExternalID(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]statement{
		"sqs":     {Action: []string{"sqs:SendMessage"}, Resource: "arn:aws:sqs:eu-west-1:123456789012:orders"},
		"s3":      {Action: []string{"s3:PutObject"}, Resource: "arn:aws:s3:::orders/in/*"},
		"kinesis": {Action: []string{"kinesis:PutRecords"}, Resource: "arn:aws:kinesis:eu-west-1:123456789012:stream/orders"},
		"eventbridge": {Action: []string{"events:PutEvents", "events:DescribeEventBus"},
			Resource: "arn:aws:events:eu-west-1:123456789012:event-bus/orders"},
	} {
		d := withRole(atAWS(kind))
		d.Prefix = "in/"
		rights := Kinds(nil, operator)[kind].Describe().Rights(d)
		var got policy
		check(t, json.Unmarshal([]byte(rights.Policy), &got))
		equal(t, kind+"'s policy", got, allow(want))
		if !strings.Contains(rights.Explanation, operator.Principal) || !strings.Contains(rights.Explanation, `"sts:ExternalId":"external-1"`) {
			t.Errorf("%s gives no trust policy: %s", kind, rights.Explanation)
		}
	}
}

func TestABucketIsAddressedAsItsCertificateAllows(t *testing.T) {
	t.Parallel()
	r, d := newRig(t, config.AWS{}), atAWS("s3")
	r.always(503, "")
	r.send(d, sized(1, 1))
	d.Bucket = "my.orders"
	r.send(d, sized(1, 1))
	equal(t, "URLs", webhook.Map(r.seen(), func(req request) string { return req.Host + req.RequestURI }), []string{
		"orders.s3.eu-west-1.amazonaws.com/0000000000000001-dlv_1.json",
		"s3.eu-west-1.amazonaws.com/my.orders/0000000000000001-dlv_1.json",
	})
}
