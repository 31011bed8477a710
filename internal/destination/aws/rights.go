package aws

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/resource"
)

const (
	kmsRights = "kms:GenerateDataKey and kms:Decrypt"
	// These stand in a policy for what the settings do not say.
	someAccount = "ACCOUNT_ID"
	someRegion  = "REGION"
)

// policy is an IAM policy with one statement, which allows.
type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect    string
	Principal map[string]string `json:",omitempty"`
	Action    []string
	Resource  string                       `json:",omitempty"`
	Condition map[string]map[string]string `json:",omitempty"`
}

func allow(s statement) policy {
	s.Effect = "Allow"
	return policy{Version: "2012-10-17", Statement: []statement{s}}
}

// rights returns the policy that allows a service's actions on one resource, and how to attach it.
func (a *access) rights(s service, arn string, d resource.Destination) destination.Rights {
	explanation := "Attach this policy to the IAM user or the role. If the " + s.resource +
		" is encrypted with a KMS key of your own, also allow " + kmsRights + " on that key."
	if a.operator.OffersRoles() && d.AccessKeyID == "" && d.Endpoint == "" {
		trust := allow(statement{
			Principal: map[string]string{"AWS": a.operator.Principal},
			Action:    []string{"sts:AssumeRole"},
			Condition: map[string]map[string]string{"StringEquals": {"sts:ExternalId": cmp.Or(d.ExternalID, "EXTERNAL_ID")}},
		})
		explanation += " A role also needs the following trust policy. A role without its condition is refused, " +
			"since other customers could send through it. " + string(jsonenc.Must(trust))
	}
	document, _ := json.MarshalIndent(allow(statement{Action: s.actions, Resource: arn}), "", "  ") // It holds only strings.
	return destination.Rights{Explanation: explanation, Policy: string(document)}
}

// arnOf returns the ARN of a resource that may be given by its name. The account is then the role's, if there is one.
func arnOf(service, kind, name string, d resource.Destination) string {
	if strings.HasPrefix(name, "arn:") {
		return name
	}
	account := someAccount
	if roleARN().MatchString(d.RoleARN) {
		account = strings.Split(d.RoleARN, ":")[4]
	}
	return newARN(service, cmp.Or(d.Region, someRegion), account, kind+name)
}

func newARN(service, region, account, name string) string {
	return strings.Join([]string{"arn", awsapi.PartitionOf(region).Name, service, region, account, name}, ":")
}
