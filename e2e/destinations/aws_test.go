package destinations

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/testkit"
	"github.com/hookline/hookline/internal/testkit/awstest"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
	"github.com/hookline/hookline/signature"
)

func atAWS(p awstest.Place) place {
	return place{
		endpoint: resource.EndpointInput{Destination: &p.Settings},
		receive: func() []message {
			return webhook.Map(p.Receive(), func(m awstest.Message) message { return message{m.Header, m.Body} })
		},
	}
}

func newSQSQueue(t *testing.T) place { return atAWS(awstest.SQS(t, nil)) }

func newFIFOQueue(t *testing.T) place {
	return atAWS(awstest.SQS(t, map[string]string{"FifoQueue": "true"}))
}

func newKinesisStream(t *testing.T) place { return atAWS(awstest.Kinesis(t)) }

func newEventBus(t *testing.T) place { return atAWS(awstest.EventBridge(t)) }

// Only this one has wrong credentials, since moto takes any.
func newS3Bucket(t *testing.T) place {
	p := atAWS(awstest.S3(t))
	p.wrong = new(*p.endpoint.Destination)
	p.wrong.SecretAccessKey = "wrong-aws-secret"
	return p
}

func TestARoleNeedsTheOperatorsKeyAndTheWorkspacesID(t *testing.T) {
	t.Parallel()
	const secret, principal = "the-operators-aws-secret", "arn:aws:iam::999999999999:user/hookline"
	s := testkit.SQLite(t).Start()
	s.Workspace("acme", "standard")
	in := resource.EndpointInput{EventTypes: []string{"*"}, Destination: &resource.Destination{
		Type: resource.DestinationS3, Bucket: "orders", Region: "eu-west-1", RoleARN: "arn:aws:iam::123456789012:role/events",
	}}
	_, err := s.Client.CreateEndpoint(t.Context(), "acme", in)
	testkit.Equal(t, "the field at fault", testkit.Refused(t, err, http.StatusUnprocessableEntity).Member, "destination.role_arn")

	s.Restart(testkit.Flags("--aws-access-key-id=OPERATORKEY", "--aws-secret-access-key="+secret, "--aws-principal="+principal))
	created := s.EndpointWith("acme", in)
	kinds := testkit.Must(s.Client.DestinationKinds(t.Context(), "acme"))(t)
	testkit.Equal(t, "the external id", created.Destination.ExternalID, kinds.ExternalID)
	for _, kind := range kinds.Data {
		if kind.Type == resource.DestinationS3 {
			testkit.Equal(t, "the rights name the operator", strings.Contains(kind.Rights, principal), true)
			testkit.Equal(t, "the rights name the external id", strings.Contains(kind.Rights, kinds.ExternalID), true)
		}
	}

	// This network knows none of AWS's names, so the attempt gets as far as looking for STS.
	tested := testkit.Must(s.Client.TestEndpoint(t.Context(), "acme", created.ID))(t)
	if !strings.Contains(tested.Message, "STS in eu-west-1 could not be asked") {
		t.Errorf("the test gave %+v", tested)
	}
	testkit.Equal(t, "connections", len(s.Network.Dialed()), 0)
	testkit.Equal(t, "the log shows the operator's secret", s.Log.Contains(secret), false)
}

func TestABatchIsOneObject(t *testing.T) {
	t.Parallel()
	objects := awstest.S3(t)
	bucket := atAWS(objects)
	bucket.endpoint.Batch = &resource.EndpointBatch{MaxEvents: 3, MaxWait: 60}
	r := newRig(t, testkit.SQLite(t).Start().Node, "acme", bucket)
	numbers := r.publish(6)
	r.awaitAllDelivered()

	verifier := signature.Verifier{Scheme: signature.Standard, Secrets: []string{r.created.SigningSecret}}
	var batches [][]int
	for _, object := range r.receive() {
		testkit.Check(t, verifier.Verify(object.header, object.body))
		var batch struct{ Events []struct{ Sequence int } }
		testkit.Check(t, json.Unmarshal(object.body, &batch))
		batches = append(batches, webhook.Map(batch.Events, func(e struct{ Sequence int }) int { return e.Sequence }))
	}
	testkit.Equal(t, "the objects, in order of key", batches, [][]int{numbers[:3], numbers[3:]})

	testkit.Must(r.node.Client.TestEndpoint(t.Context(), "acme", r.created.ID))(t)
	const marked = "0000000000000007-test-batch_"
	if found := objects.Receive(); len(found) == 0 || !strings.Contains(found[len(found)-1].Key, marked) {
		t.Errorf("the test's key lacks %s: %v", marked, found)
	}
}
