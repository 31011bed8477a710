package aws

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// sessionName is what the role's owner sees in CloudTrail.
	sessionName = "hookline"
	// wrongExternalID is no workspace's, and says in CloudTrail why a refused request was made.
	wrongExternalID = "hookline-checks-that-this-is-refused"
	// sessionUse leaves a session ten minutes, so that none expires during an attempt.
	sessionUse = awsapi.SessionLength - 10*time.Minute
	// sessionRetry keeps a broken role from using up the operator's quota at STS, which every workspace shares.
	sessionRetry = 2 * time.Second

	accessDenied = "AccessDenied"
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
	return a.sessions.Get(ctx, roleOf(d), func() (awsapi.Credentials, time.Duration, error) {
		credentials, err := sts.AssumeRole(ctx, d.RoleARN, d.ExternalID, sessionName)
		if err != nil {
			return credentials, sessionRetry, a.roleFailure(d, err)
		}
		if err := a.checkExclusive(ctx, sts, d); err != nil {
			return awsapi.Credentials{}, sessionRetry, err
		}
		return credentials, sessionUse, nil
	})
}

// checkExclusive fails unless the role refuses an external id other than the workspace's. A role that takes any may be
// another customer's, or the operator's own. Its trust policy can change, so this is asked for every session.
func (a *access) checkExclusive(ctx context.Context, sts awsapi.Client, d resource.Destination) error {
	_, err := sts.AssumeRole(ctx, d.RoleARN, wrongExternalID, sessionName)
	if err == nil {
		return newFailure(webhook.CauseAuth, "the role is not used, since any customer could send through it: "+
			"make its trust policy require the external id "+d.ExternalID)
	}
	if refusal, responded := errors.AsType[*awsapi.Error](err); responded && refusal.Code == accessDenied {
		return nil
	}
	return a.roleFailure(d, err)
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
	case refusal.Code == accessDenied:
		return newFailure(webhook.CauseAuth, "the role could not be assumed: check that it exists, and that its trust policy allows "+
			a.operator.Principal+" with the external id "+d.ExternalID)
	case strings.HasPrefix(refusal.Code, "RegionDisabled"):
		return newFailure(webhook.CauseAuth, "the role's account has turned STS off in "+d.Region+": activate it in IAM's account settings")
	case refusal.Status >= http.StatusInternalServerError:
		return newFailure(webhook.CauseUnavailable, "STS in "+d.Region+" failed, and may recover")
	}
	// The message is left out, since it is about the operator's account.
	return ownFault("STS in " + d.Region + " refused this server's own request (" + refusal.Code +
		"): its operator should check the --aws settings, the clock, and that the region is enabled")
}
