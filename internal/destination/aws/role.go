package aws

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// sessionName is what the role's owner sees in CloudTrail.
	sessionName = "hookline"
	// sessionUse leaves a session ten minutes, so that none expires during an attempt.
	sessionUse = awsapi.SessionLength - 10*time.Minute
	// sessionRetry keeps a broken role from using up the operator's quota at STS, which every workspace shares.
	sessionRetry = 2 * time.Second
)

// role is what a session is for. Each workspace has its own external id, so no two share a session.
type role struct{ arn, externalID, region string }

func roleOf(d resource.Destination) role { return role{d.RoleARN, d.ExternalID, d.Region} }

// session returns credentials for the settings' role. This is the only use of the operator's.
func (a *access) session(ctx context.Context, d resource.Destination) (awsapi.Credentials, error) {
	// The settings were checked when they were saved, but perhaps under another configuration.
	if a.checkRole(d) != nil || !awsapi.IsRegion(d.Region) || d.ExternalID == "" {
		return awsapi.Credentials{}, ownFault("the endpoint's role cannot be assumed under the server's present --aws settings")
	}
	sts := awsapi.Client{
		Transport:   a.egress.RoundTripper(egress.Policy{}),
		Credentials: awsapi.Credentials{AccessKeyID: a.operator.AccessKeyID, SecretAccessKey: a.operator.SecretAccessKey},
		Region:      d.Region,
	}
	return a.sessions.get(ctx, roleOf(d), func() (awsapi.Credentials, time.Duration, error) {
		credentials, err := sts.AssumeRole(ctx, d.RoleARN, d.ExternalID, sessionName)
		if err != nil {
			return credentials, sessionRetry, a.roleFailure(d, err)
		}
		return credentials, sessionUse, nil
	})
}

// roleFailure blames the customer only for what the customer can mend.
func (a *access) roleFailure(d resource.Destination, err error) *failure {
	refusal, responded := errors.AsType[*awsapi.Error](err)
	switch {
	case !responded:
		outcome := egress.Failed(err)
		outcome.Message = "STS in " + d.Region + " could not be asked for the role: " + outcome.Message
		outcome.Local = outcome.Local || outcome.Cause == webhook.CauseBlocked // Only the operator can allow a private STS.
		return &failure{outcome}
	case refusal.Code == "AccessDenied":
		return newFailure(webhook.CauseAuth, "the role could not be assumed: check that it exists, and that its trust policy allows "+
			a.operator.Principal+" with the external id "+d.ExternalID)
	case refusal.Status >= http.StatusInternalServerError:
		return newFailure(webhook.CauseUnavailable, "STS in "+d.Region+" failed, and may recover")
	}
	// The message is left out, since it is about the operator's account.
	return ownFault("STS in " + d.Region + " refused this server's own request (" + refusal.Code +
		"): its operator should check the --aws settings, the clock, and that the region is enabled")
}
