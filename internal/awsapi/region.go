package awsapi

import (
	"regexp"
	"strings"
)

// A region becomes part of a host name, so the pattern admits nothing that could name a host of one of AWS's
// customers, as "s3-us-west-2" would.
var regionName = regexp.MustCompile(`^([a-z]{2}|us-gov|eusc-[a-z]{2})-[a-z]{1,20}-\d{1,2}$`)

// IsRegion reports whether name has the form of one of AWS's regions.
func IsRegion(name string) bool { return regionName.MatchString(name) }

// Partition is a group of regions that share accounts.
type Partition struct {
	Name   string // in ARNs
	domain string
}

// PartitionOf returns the partition that a region is in.
func PartitionOf(region string) Partition {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return Partition{"aws-cn", "amazonaws.com.cn"}
	case strings.HasPrefix(region, "eusc-"):
		return Partition{"aws-eusc", "amazonaws.eu"}
	case strings.HasPrefix(region, "us-gov-"):
		return Partition{"aws-us-gov", "amazonaws.com"}
	}
	return Partition{"aws", "amazonaws.com"}
}
