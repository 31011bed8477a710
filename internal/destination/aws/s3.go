package aws

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"strings"

	"github.com/hookline/hookline/internal/awsapi"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/pattern"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	maxPrefix      = 512 // It leaves room for the rest, of the 1,024 bytes that a key may have.
	maxMetadata    = 2000
	metadataPrefix = "X-Amz-Meta-"
)

var (
	s3Service = service{name: "S3", resource: "bucket", actions: []string{"s3:PutObject"}}

	bucketName = pattern.Lazy(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	// unsafePrefix matches what a proxy would tidy away, or a policy would take for a wildcard or a variable.
	unsafePrefix = regexp.MustCompile(`(^|/)\.{0,2}/|[\\*?$]`)
)

type s3 struct{ *access }

func (k s3) Describe() destination.Description {
	return destination.Description{
		Title:   "Amazon S3",
		Summary: "Each event, or each batch of events, becomes an object in your bucket.",
		Batches: true,
		Fields: k.fields(
			destination.Field{Name: "bucket", Label: "Bucket", Required: true, Example: "acme-events", Help: "The bucket's name."},
			destination.Field{Name: "prefix", Label: "Prefix", Example: "events/",
				Help: "What each key begins with. End it with a slash to make a folder."},
		),
		Guide: []string{
			"An object holds the body that a webhook would carry. Its key is the prefix, the sequence number in 16 digits " +
				"and an id, so a listing is in order of sequence. A batch has the number of its first event. " +
				"Give each endpoint a prefix of its own.",
			"A test's key has -test- after the number, as in 0000000000000804-test-dlv_….json, and its object holds no real event. " +
				"A test that is logged takes the next number, as any delivery does, and any other has zero.",
			"A retry overwrites its own object. A replay makes another, and so does a batch that is retried with other events " +
				"in it, so skip the ids that you have seen. Objects appear in order only if the endpoint is ordered.",
			"The object's metadata holds hookline-id, hookline-type, hookline-sequence and the webhook's headers. To verify it, " +
				"give the metadata and the object's bytes to any verifier, and allow for the object's age. A value that is not " +
				"ASCII is encoded as in RFC 2047. S3 takes 2 KB of metadata, and forwarded headers that do not fit are left out.",
		},
		Rights: func(d resource.Destination) destination.Rights {
			objects := cmp.Or(d.Bucket, "BUCKET") + "/" + d.Prefix + "*"
			return k.rights(s3Service, "arn:"+awsapi.PartitionOf(d.Region).Name+":s3:::"+objects, d)
		},
		Place: func(d resource.Destination) string { return place(d.Bucket+"/"+d.Prefix, d) },
	}
}

func (k s3) Check(t destination.Target) error {
	d := t.Settings
	switch {
	case !bucketName().MatchString(d.Bucket) || strings.Contains(d.Bucket, ".."):
		return webhook.Invalid("bucket", "must be a bucket's name alone: 3 to 63 lower-case letters, digits, dots and hyphens")
	case unsafePrefix.MatchString(d.Prefix):
		return webhook.Invalid("prefix", `must not begin with a slash, or hold //, a folder named . or .., or any of \ * ? $`)
	}
	return cmp.Or(webhook.CheckLine("prefix", d.Prefix, maxPrefix), k.check(d))
}

func (k s3) Send(ctx context.Context, t destination.Target, m destination.Message) webhook.Outcome {
	ctx, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	d := t.Settings
	client, err := k.client(ctx, t)
	if err == nil {
		err = client.PutObject(ctx, d.Bucket, d.Prefix+objectName(m), objectHeader(t, m), m.Body)
	}
	return k.outcome(s3Service, d, err)
}

// objectName needs more than the sequence, since two batches may begin with the same delivery.
// The smaller would otherwise overwrite events that count as delivered.
func objectName(m destination.Message) string {
	name := fmt.Sprintf("%016d-", m.Sequence)
	if m.Test {
		name += "test-"
	}
	name += m.DeduplicationID
	if mediaType, _, _ := mime.ParseMediaType(m.Header.Get("Content-Type")); strings.HasSuffix(mediaType, "json") {
		name += ".json"
	}
	return name
}

func objectHeader(t destination.Target, m destination.Message) http.Header {
	header := http.Header{}
	header.Set("Content-Type", cmp.Or(m.Header.Get("Content-Type"), "application/octet-stream"))
	room := maxMetadata
	for _, a := range byImportance(m, t.Profile) {
		value := mime.BEncoding.Encode("UTF-8", a.Value)
		size := len(metadataPrefix) + len(a.Name) + len(value)
		// A signature is never left out. If it does not fit, S3 says so.
		if size <= room || t.Profile.ReservesHeader(a.Name) {
			header.Set(metadataPrefix+a.Name, value)
			room -= size
		}
	}
	return header
}
