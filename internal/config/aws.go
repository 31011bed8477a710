package config

import (
	"errors"
	"regexp"
	"strings"
)

// AWS is the identity with which the server assumes customers' IAM roles.
type AWS struct {
	AccessKeyID     string `placeholder:"ID" secret:"" help:"An IAM user's access key, with which to assume customers' roles. It goes to AWS's STS alone."`
	SecretAccessKey string `placeholder:"SECRET" secret:"" help:"That key's secret."`
	Principal       string `placeholder:"ARN" help:"That user's ARN, which customers are shown for their roles' trust policies."`
}

// OffersRoles reports whether a destination may have a role in place of an access key.
func (a AWS) OffersRoles() bool { return a.AccessKeyID != "" }

var (
	awsKeyID     = regexp.MustCompile(`^\w+$`)
	awsPrincipal = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:(root|user/[\w+=,.@/-]+)$`)
)

func (a AWS) check() error {
	switch {
	case a == AWS{}:
		return nil
	case !awsKeyID.MatchString(a.AccessKeyID):
		return errors.New("--aws-access-key-id: is required with the other --aws settings, and is letters and digits")
	case a.SecretAccessKey == "" || a.SecretAccessKey != strings.TrimSpace(a.SecretAccessKey):
		return errors.New("--aws-secret-access-key: is required with --aws-access-key-id, with no white space around it")
	case !awsPrincipal.MatchString(a.Principal):
		return errors.New("--aws-principal: must be the ARN of the key's user, such as arn:aws:iam::123456789012:user/hookline")
	}
	return nil
}
