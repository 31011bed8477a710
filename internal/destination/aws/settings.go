package aws

import (
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/destination/rest"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// fields returns a kind's own fields, and then those of every kind.
func (a *access) fields(own ...destination.Field) []destination.Field {
	return append(own,
		destination.Field{Name: "region", Label: "Region", Example: "us-east-1", Required: true, Routes: true,
			Help: "The AWS region. Most compatible services take us-east-1."},
		destination.Field{Name: "access_key_id", Label: "Access key ID",
			Help: "The access key of an IAM user."},
		destination.Field{Name: "secret_access_key", Label: "Secret access key", Secret: true,
			Help: "That key's secret."},
		destination.Field{Name: "role_arn", Label: "Role ARN", Example: "arn:aws:iam::123456789012:role/events",
			Help: "An IAM role to assume in place of a key, if this server offers roles.", Unavailable: !a.operator.OffersRoles()},
		destination.Field{Name: destination.ExternalIDField, Label: "External ID",
			Help: "What the role's trust policy must require. The server sets it."},
		destination.Field{Name: "endpoint", Label: "Endpoint", Routes: true,
			Help: "The URL of a compatible service. Leave it empty for AWS."},
	)
}

var (
	anyRegion   = pattern.Lazy(`^[\w-]{1,64}$`)
	accessKeyID = pattern.Lazy(`^[\w.:@+$-]{1,256}$`)
	// temporaryKeyID matches a key from STS, which works only with a session token and expires within hours.
	temporaryKeyID = regexp.MustCompile(`^ASIA[A-Z0-9]{16}$`)
	roleARN        = pattern.Lazy(`^arn:([a-z-]+):iam::\d{12}:role/[\w+=,.@/-]{1,576}$`)
)

// check reports what is wrong with the fields that every kind has.
func (a *access) check(d resource.Destination) error {
	if d.Endpoint != "" {
		if _, err := rest.ParseURL(d.Endpoint); err != nil {
			return webhook.Invalid("endpoint", "%v", err)
		}
	}
	if !anyRegion().MatchString(d.Region) || d.Endpoint == "" && !awsapi.IsRegion(d.Region) {
		return webhook.Invalid("region", "must be a region's code, such as us-east-1")
	}
	if d.RoleARN != "" {
		return a.checkRole(d)
	}
	switch {
	case d.AccessKeyID == "":
		return webhook.Invalid("access_key_id", "is required, unless role_arn is given")
	case !accessKeyID().MatchString(d.AccessKeyID):
		return webhook.Invalid("access_key_id", "is not the id of an access key; check that it is not the secret")
	case temporaryKeyID.MatchString(d.AccessKeyID):
		return webhook.Invalid("access_key_id", "is a temporary key, which would expire; give an IAM user's key, which begins AKIA")
	case d.SecretAccessKey == "":
		return webhook.Invalid("secret_access_key", "is required with access_key_id")
	}
	return nil
}

func (a *access) checkRole(d resource.Destination) error {
	partition := awsapi.PartitionOf(d.Region).Name
	switch match := roleARN().FindStringSubmatch(d.RoleARN); {
	case !a.operator.OffersRoles():
		return webhook.Invalid("role_arn", "cannot be used, since this server's operator has not set up roles; give an access key")
	case d.Endpoint != "":
		return webhook.Invalid("role_arn", "works only with AWS itself; with endpoint, give an access key")
	case d.AccessKeyID != "":
		return webhook.Invalid("role_arn", "cannot be given together with access_key_id")
	case match == nil:
		return webhook.Invalid("role_arn", "must look like arn:aws:iam::123456789012:role/NAME")
	case match[1] != partition:
		return webhook.Invalid("role_arn", "must begin arn:%s: for the region %s", partition, d.Region)
	case !strings.HasPrefix(a.operator.Principal, "arn:"+partition+":"):
		return webhook.Invalid("role_arn", "cannot be used in %s, where this server has no identity; give an access key", d.Region)
	}
	return nil
}

// checkRegion refuses a resource that is in a region other than the one given. found is empty if its name has none.
func checkRegion(field, found string, d resource.Destination) error {
	if found != "" && found != d.Region {
		return webhook.Invalid("region", "must be %s, as in %s", found, field)
	}
	return nil
}

// place names a resource, and its region or the compatible service's host.
func place(name string, d resource.Destination) string {
	if u, err := rest.ParseURL(d.Endpoint); err == nil {
		return name + " at " + u.Host
	}
	return name + " in " + d.Region
}

// lastPart returns the name at the end of a URL or an ARN.
func lastPart(path string) string { return path[strings.LastIndex(path, "/")+1:] }
