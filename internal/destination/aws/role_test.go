package aws

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/destination/memo"
	"github.com/hookline/hookline/internal/testkit/awstest"
	"github.com/hookline/hookline/internal/webhook"
)

const stsHost = "sts.eu-west-1.amazonaws.com"

// grantRole gives each workspace's external id a session of its own, and leaves the other requests to service.
func grantRole(service func(request) (int, string)) func(request) (int, string) {
	return func(req request) (int, string) {
		if req.Host != stsHost {
			return service(req)
		}
		form, _ := url.ParseQuery(req.body)
		if id := form.Get("ExternalId"); strings.HasPrefix(id, "external-") {
			return http.StatusOK, sessionFor(id)
		}
		return http.StatusForbidden, stsError("AccessDenied")
	}
}

func sessionFor(externalID string) string {
	return "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>SESSIONKEY</AccessKeyId>" +
		"<SecretAccessKey>session-secret</SecretAccessKey><SessionToken>token-for-" + externalID +
		"</SessionToken></Credentials></AssumeRoleResult></AssumeRoleResponse>"
}

func stsError(code string) string { return "<ErrorResponse>" + xmlError(code) + "</ErrorResponse>" }

// signers returns the service, the key and any token of each request since the last call.
func (r *rig) signers() []string {
	return webhook.Map(r.seen(), func(req request) string {
		_, key, _ := strings.Cut(req.Header.Get("Authorization"), "Credential=")
		key, _, _ = strings.Cut(key, "/")
		return strings.TrimSpace(strings.TrimSuffix(req.Host, ".eu-west-1.amazonaws.com") + " " + key + " " + req.Header.Get("X-Amz-Security-Token"))
	})
}

func TestEachWorkspaceHasItsOwnSession(t *testing.T) {
	t.Parallel()
	r, d := newRig(t, operator), withRole(atAWS("kinesis"))
	const assume, probe, put = "sts OPERATORKEY", "sts OPERATORKEY", "kinesis SESSIONKEY token-for-external-1"
	r.responds(grantRole(takeRecords))
	var senders sync.WaitGroup
	for range 3 {
		senders.Go(func() { r.expect(r.send(d, sized(1, 1)), "") })
	}
	senders.Wait()
	equal(t, "at first", r.signers(), []string{assume, probe, put, put, put})

	other := d
	other.ExternalID = "external-2"
	r.send(other, sized(1, 1))
	equal(t, "for another workspace", r.signers(), []string{assume, probe, "kinesis SESSIONKEY token-for-external-2"})

	r.elapsed += 55 * time.Minute
	r.send(d, sized(1, 1))
	equal(t, "near the session's end", r.signers(), []string{assume, probe, put})

	r.responds(grantRole(func(request) (int, string) { return 400, jsonError("ExpiredTokenException", "token-for-external-1") }))
	if o := r.send(d, sized(1, 1))[0]; !o.Local || strings.Contains(o.Message, "token-for") {
		t.Errorf("an expired session gave %+v, want it to cost no retry and show no token", o)
	}
	r.elapsed += memo.DoubtedLife
	r.send(d, sized(1, 1))
	equal(t, "after it has expired", r.signers(), []string{put, assume, probe, put})
}

func TestARefusedRoleBlamesWhoeverCanMendIt(t *testing.T) {
	t.Parallel()
	r, d := newRig(t, operator), withRole(atAWS("sqs"))
	r.always(http.StatusForbidden, stsError("AccessDenied"))
	for range 2 {
		if o := r.send(d, sized(1, 1))[0]; o.Cause != webhook.CauseAuth || o.Local || !strings.Contains(o.Message, d.ExternalID) {
			t.Errorf("a trust policy's refusal gave %+v", o)
		}
	}
	equal(t, "requests", r.signers(), []string{"sts OPERATORKEY"})

	r.elapsed += sessionRetry
	r.always(http.StatusForbidden, stsError("InvalidClientTokenId"))
	equal(t, "the verdict on the operator's key", r.send(d, sized(1, 1))[0].Verdict(), webhook.OwnFault)

	r.elapsed += sessionRetry
	r.always(http.StatusForbidden, stsError("RegionDisabledException"))
	equal(t, "the verdict on the customer's region", r.send(d, sized(1, 1))[0].Verdict(), webhook.ReceiverTrouble)
}

func TestARoleIsUsedOnlyIfItRefusesOtherExternalIDs(t *testing.T) {
	t.Parallel()
	r, d := newRig(t, operator), withRole(atAWS("kinesis"))
	for _, c := range []struct {
		status int
		body   string
		cause  webhook.Cause
	}{
		{http.StatusOK, sessionFor("anyone"), webhook.CauseAuth},
		{http.StatusServiceUnavailable, "", webhook.CauseUnavailable},
	} {
		r.responds(func(req request) (int, string) {
			if strings.Contains(req.body, wrongExternalID) {
				return c.status, c.body
			}
			return grantRole(takeRecords)(req)
		})
		r.expect(r.send(d, sized(1, 1)), c.cause)
		equal(t, "requests", r.signers(), []string{"sts OPERATORKEY", "sts OPERATORKEY"})
		r.elapsed += sessionRetry
	}
	r.responds(grantRole(takeRecords))
	r.expect(r.send(d, sized(1, 1)), "")
}

func TestTheOperatorsKeyIsUsedForNothingElse(t *testing.T) {
	t.Parallel()
	r := newRig(t, operator)
	r.responds(grantRole(takeRecords))
	elsewhere, anonymous, hosted := withRole(atAWS("kinesis")), withRole(atAWS("kinesis")), withRole(atAWS("kinesis"))
	elsewhere.Endpoint = "https://compatible.test"
	anonymous.ExternalID = ""
	hosted.Region = "s3-eu-west-1"
	equal(t, "with an endpoint", r.send(elsewhere, sized(1, 1))[0].Verdict(), webhook.OwnFault)
	equal(t, "with no external id", r.send(anonymous, sized(1, 1))[0].Verdict(), webhook.OwnFault)
	equal(t, "with a region that names a bucket's host", r.send(hosted, sized(1, 1))[0].Verdict(), webhook.OwnFault)
	equal(t, "requests", len(r.seen()), 0)
	equal(t, "once roles are off", newRig(t, config.AWS{}).send(withRole(atAWS("s3")), sized(1, 1))[0].Verdict(), webhook.OwnFault)
}

// MinIO has an STS of its own, and verifies both signatures.
func TestASessionIsGrantedAndAccepted(t *testing.T) {
	t.Parallel()
	place, client := awstest.S3(t), awstest.MinIO(t).Client
	session, err := client.AssumeRole(t.Context(), testRole, "external-1", sessionName)
	check(t, err)
	client.Credentials = session
	check(t, client.PutObject(t.Context(), place.Settings.Bucket, "key", http.Header{}, []byte("{}")))
	equal(t, "keys", keys(place.Receive()), []string{"key"})
}
