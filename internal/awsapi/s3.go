package awsapi

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/encoding/httpbinding"
)

// ObjectURL returns where an object is. An empty key gives the bucket's own URL.
func (c Client) ObjectURL(bucket, key string) string {
	path := "/" + httpbinding.EscapePath(key, false)
	// AWS's certificates do not cover a bucket with a dot in its name, and a compatible service may have only one host.
	if c.Endpoint != "" || strings.Contains(bucket, ".") {
		return c.URL(S3) + "/" + bucket + path
	}
	return "https://" + bucket + "." + strings.TrimPrefix(c.URL(S3), "https://") + path
}

// PutObject writes an object, over any that has its key. It changes the header.
func (c Client) PutObject(ctx context.Context, bucket, key string, header http.Header, body []byte) error {
	sum := md5.Sum(body) // A bucket with Object Lock requires a checksum, and every compatible service knows this one.
	header.Set("Content-MD5", base64.StdEncoding.EncodeToString(sum[:]))
	response, err := c.Do(ctx, S3, Request{Method: http.MethodPut, URL: c.ObjectURL(bucket, key), Header: header, Body: body})
	if err == nil && response.Header.Get("ETag") == "" {
		return ErrUnexpected
	}
	return err
}
