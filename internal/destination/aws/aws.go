// Package aws is the destinations at Amazon Web Services: SQS, S3, Kinesis and EventBridge.
// They share their credentials, their errors and their way of sending several messages, and so share a folder.
package aws

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/memo"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Kinds returns the four kinds. They keep no connections but the client's, and start no goroutine.
func Kinds(client *egress.Client, operator config.AWS) destination.Kinds {
	return newKinds(client, operator, time.Now)
}

func newKinds(client *egress.Client, operator config.AWS, now func() time.Time) destination.Kinds {
	shared := &access{egress: client, operator: operator, sessions: memo.New[role, awsapi.Credentials](now)}
	return destination.Kinds{
		resource.DestinationSQS:         sqs{shared},
		resource.DestinationS3:          s3{shared},
		resource.DestinationKinesis:     kinesis{shared},
		resource.DestinationEventBridge: eventBridge{shared, memo.New[busKey, struct{}](now)},
	}
}

// access is how every kind reaches AWS.
type access struct {
	egress   *egress.Client
	operator config.AWS
	sessions *memo.Cache[role, awsapi.Credentials]
}

// Guard checks a compatible service's address. AWS's own are checked as they are dialled, like any other.
func (a *access) Guard(ctx context.Context, t destination.Target) error {
	if t.Settings.Endpoint == "" {
		return nil
	}
	u, err := rest.ParseURL(t.Settings.Endpoint)
	if err == nil {
		err = a.egress.Check(ctx, u, t.Policy)
	}
	if err != nil {
		return webhook.Invalid("endpoint", "%v", err)
	}
	return nil
}

// Close has nothing to release.
func (*access) Close() {}

// client returns a client that acts with the target's access key, or in its role.
func (a *access) client(ctx context.Context, t destination.Target) (c awsapi.Client, err error) {
	d := t.Settings
	c = awsapi.Client{Transport: a.egress.RoundTripper(t.Policy), Region: d.Region}
	if d.RoleARN != "" {
		c.Credentials, err = a.session(ctx, d)
		return c, err
	}
	c.Credentials = awsapi.Credentials{AccessKeyID: d.AccessKeyID, SecretAccessKey: d.SecretAccessKey}
	if d.Endpoint != "" {
		u, err := rest.ParseURL(d.Endpoint)
		if err != nil {
			return c, ownFault("the endpoint's stored address is not valid")
		}
		c.Endpoint = u.String()
	}
	return c, nil
}

// outcome explains the result of a call to a service.
func (a *access) outcome(s service, d resource.Destination, err error) webhook.Outcome {
	if err == nil {
		return webhook.Outcome{}
	}
	if known, ok := errors.AsType[*failure](err); ok {
		return known.Outcome
	}
	refusal, responded := errors.AsType[*awsapi.Error](err)
	if !responded {
		return egress.Failed(err)
	}
	outcome := s.explain(refusal, d)
	if d.RoleARN != "" && (outcome.Cause == webhook.CauseAuth || outcome.Cause == webhook.CauseDenied) {
		a.sessions.Doubt(roleOf(d)) // The session may have expired or been revoked.
	}
	return outcome
}
