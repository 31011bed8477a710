package aws

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// failure is an error whose outcome is already decided.
type failure struct{ webhook.Outcome }

func (f *failure) Error() string { return f.Message }

func newFailure(cause webhook.Cause, message string) *failure {
	return &failure{webhook.Outcome{Cause: cause, Message: message}}
}

func ownFault(message string) *failure {
	return &failure{webhook.Outcome{Cause: webhook.CauseAuth, Message: message, Local: true}}
}

// service is what a failure's message says about a kind.
type service struct {
	name     string
	resource string   // such as "queue"
	actions  []string // what IAM must allow
}

// trouble is a class of errors that have the same remedy.
type trouble int

const (
	unknown trouble = iota
	badKey
	expiredSession
	clockSkew
	wrongRegion
	denied
	unusableKMSKey
	missing
	throttled
	unavailable
	tooLarge
	invalid
)

// troubles classifies the codes of all four services, each without any "Exception" at its end.
var troubles = map[string]trouble{
	"IncompleteSignature":   badKey,
	"InvalidAccessKeyId":    badKey,
	"InvalidClientTokenId":  badKey,
	"InvalidSecurity":       badKey,
	"InvalidSignature":      badKey,
	"SignatureDoesNotMatch": badKey,
	"UnrecognizedClient":    badKey,

	"ExpiredToken":         expiredSession,
	"InvalidToken":         expiredSession,
	"TokenRefreshRequired": expiredSession,

	"RequestExpired":       clockSkew,
	"RequestTimeTooSkewed": clockSkew,

	"AuthorizationHeaderMalformed": wrongRegion,
	"IllegalLocationConstraint":    wrongRegion,
	"InvalidRegion":                wrongRegion,
	"PermanentRedirect":            wrongRegion,

	"AccessDenied":               denied,
	"NotAuthorizedForDetailType": denied,
	"NotAuthorizedForSource":     denied,

	"AWS.SimpleQueueService.NonExistentQueue": missing,
	"InvalidAccountId":                        missing,
	"InvalidAddress":                          missing,
	"NoSuchBucket":                            missing,
	"QueueDoesNotExist":                       missing,
	"ResourceNotFound":                        missing,

	"LimitExceeded":                 throttled,
	"ProvisionedThroughputExceeded": throttled,
	"RequestLimitExceeded":          throttled,
	"SlowDown":                      throttled,
	"SlowDownWrite":                 throttled,

	"Internal":           unavailable,
	"InternalError":      unavailable,
	"InternalFailure":    unavailable,
	"OperationAborted":   unavailable,
	"RequestTimeout":     unavailable,
	"ServiceUnavailable": unavailable,

	"AWS.SimpleQueueService.BatchRequestTooLong": tooLarge,
	"BatchRequestTooLong":                        tooLarge,
	"EntityTooLarge":                             tooLarge,
	"MetadataTooLarge":                           tooLarge,

	"InvalidArgument":        invalid,
	"InvalidMessageContents": invalid,
	"InvalidParameterValue":  invalid,
	"MalformedDetail":        invalid,
	"Validation":             invalid,
}

// Some errors share their code with others, and differ only in their words.
var (
	aboutSize  = regexp.MustCompile(`(?i)must be shorter than \d+ bytes|size.* (exceeds|is over)|\.data' failed.*length less than`)
	aboutClock = regexp.MustCompile(`^Signature (expired|not yet current)`)
)

func classify(e *awsapi.Error) trouble {
	code := strings.TrimSuffix(e.Code, "Exception")
	known := troubles[code]
	switch {
	case known == invalid && aboutSize.MatchString(e.Message):
		return tooLarge
	case known == badKey && aboutClock.MatchString(e.Message):
		return clockSkew
	case known != unknown:
		return known
	case strings.Contains(code, "Throttl"), e.Status == http.StatusTooManyRequests:
		return throttled
	case strings.HasPrefix(strings.ToUpper(code), "KMS"):
		return unusableKMSKey
	case e.Status/100 == 3:
		return wrongRegion
	case e.Status == http.StatusUnauthorized:
		return badKey
	case e.Status == http.StatusForbidden:
		return denied
	case e.Status == http.StatusNotFound:
		return missing
	case e.Status == http.StatusRequestEntityTooLarge:
		return tooLarge
	case e.Status >= http.StatusInternalServerError:
		return unavailable
	}
	return unknown
}

// explain says what to do about an error, and then quotes it. The outcome has no status code,
// since a profile's rules about statuses are for webhooks, and a 200 may carry a refusal.
func (s service) explain(e *awsapi.Error, d resource.Destination) webhook.Outcome {
	o := webhook.Outcome{RetryAfter: e.RetryAfter}
	switch classify(e) {
	case badKey:
		o.Cause = webhook.CauseAuth
		o.Message = s.name + " did not accept the credentials: check the key's id and secret, that it is active, and the region"
	case expiredSession:
		o.Cause = webhook.CauseAuth
		o.Message = "the credentials have expired: give a key that is not temporary"
		if d.RoleARN != "" {
			o.Message = "the role's session ended early, and is being renewed"
			o.Local = true
		}
	case clockSkew:
		o.Cause = webhook.CauseAuth
		o.Message = "the sender's clock and that of " + s.name + " are minutes apart: set the one that is wrong"
		o.Local = d.Endpoint == "" // AWS's is right.
	case wrongRegion:
		o.Cause = webhook.CauseNotFound
		o.Message = "the " + s.resource + " is somewhere else: check the region, and any endpoint"
	case denied:
		o.Cause = webhook.CauseDenied
		o.Message = s.name + " denied access: allow " + strings.Join(s.actions, " and ") + " on the " + s.resource
	case unusableKMSKey:
		o.Cause = webhook.CauseDenied
		o.Message = "the " + s.resource + "'s KMS key cannot be used: enable it, and allow " + kmsRights + " on it"
	case missing:
		o.Cause = webhook.CauseNotFound
		o.Message = s.name + " has no such " + s.resource + ": check its name, its account and the region"
	case throttled:
		o.Cause = webhook.CauseThrottled
		o.Message = s.name + " is throttling: raise the " + s.resource + "'s capacity or quota, or set a rate limit on the endpoint"
	case unavailable:
		o.Cause = webhook.CauseUnavailable
		o.Message = s.name + " failed, and may recover"
	case tooLarge:
		o = s.tooLarge()
	case invalid:
		o.Cause = webhook.CauseRejected
		o.Message = s.name + " refused the message"
		o.Refusal = true
	case unknown:
		o.Cause = webhook.CauseRejected
		o.Message = s.name + " did not accept the request: check the " + s.resource + "'s settings, and any endpoint"
	}
	o.Message += " (" + e.Error() + ")"
	return o
}

func (s service) tooLarge() webhook.Outcome {
	return webhook.Outcome{
		Cause:   webhook.CauseTooLarge,
		Message: "the message is too large for the " + s.resource + ": make it smaller with a transform, or read it from the feed",
		Refusal: true,
		Final:   true,
	}
}
