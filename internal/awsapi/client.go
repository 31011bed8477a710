// Package awsapi makes the few calls to AWS that Hookline needs, and to services that are compatible with it.
//
// Of the SDK it uses only the request signer, since the service clients would add more to the build than all the
// destinations together. A call is one request: nothing is retried, no redirect is followed, and no credentials are
// used but those that the caller gives.
package awsapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/hookline/hookline/internal/jsonenc"
)

// maxResponse has room for ten of SQS's largest messages, with every byte escaped.
const maxResponse = 64 << 20

// Credentials are an access key, or a session of a role.
type Credentials struct {
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
}

// Client calls the services of one region. It holds no state, so one may be made for each call.
// Its methods return an [*Error] if the service responded, and otherwise the transport's error.
type Client struct {
	Transport   http.RoundTripper
	Credentials Credentials
	Region      string
	// Endpoint is the URL of a compatible service. If it is empty, Region must pass [IsRegion].
	Endpoint string
}

// Service is one of AWS's services.
type Service struct {
	name string // in hosts and signatures
	// target and version are set for a service that speaks JSON.
	target, version string
}

// These are the services.
var (
	SQS         = Service{name: "sqs", target: "AmazonSQS", version: "1.0"}
	Kinesis     = Service{name: "kinesis", target: "Kinesis_20131202", version: "1.1"}
	EventBridge = Service{name: "events", target: "AWSEvents", version: "1.1"}
	S3          = Service{name: "s3"}
	STS         = Service{name: "sts"}
)

// URL returns where a service is, with no slash at the end.
func (c Client) URL(s Service) string {
	return cmp.Or(strings.TrimRight(c.Endpoint, "/"), "https://"+s.name+"."+c.Region+"."+PartitionOf(c.Region).domain)
}

// Call performs an action of a service that speaks JSON. The output may be nil.
func (c Client) Call(ctx context.Context, s Service, action string, input, output any) error {
	body, err := jsonenc.Marshal(input)
	if err != nil {
		return err
	}
	header := http.Header{
		"Content-Type": {"application/x-amz-json-" + s.version},
		"X-Amz-Target": {s.target + "." + action},
	}
	response, err := c.Do(ctx, s, Request{Method: http.MethodPost, URL: c.URL(s) + "/", Header: header, Body: body})
	if err == nil && output != nil && json.Unmarshal(response.Body, output) != nil {
		return ErrUnexpected
	}
	return err
}

// Request is what [Client.Do] signs and sends. Its header may be nil, and is otherwise changed.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
}

// Response is a response with a 2xx status.
type Response struct {
	Header http.Header
	Body   []byte
}

// Do makes one signed request.
func (c Client) Do(ctx context.Context, s Service, r Request) (Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return Response{}, err
	}
	if r.Header != nil {
		req.Header = r.Header
	}
	if err := c.sign(req, s, r.Body); err != nil {
		return Response{}, err
	}
	resp, err := c.Transport.RoundTrip(req)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponse))
	if err != nil {
		return Response{}, err
	}
	if resp.StatusCode/100 != 2 {
		return Response{}, c.readError(resp, body)
	}
	return Response{Header: resp.Header, Body: body}, nil
}

func (c Client) sign(req *http.Request, s Service, body []byte) error {
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	if s == S3 {
		req.Header.Set("X-Amz-Content-Sha256", hash)
	}
	// A signer must not be shared. It caches keys by their id, and so would lend one caller's secret to another.
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = s == S3 })
	credentials := aws.Credentials{
		AccessKeyID:     c.Credentials.AccessKeyID,
		SecretAccessKey: c.Credentials.SecretAccessKey,
		SessionToken:    c.Credentials.SessionToken,
	}
	return signer.SignHTTP(req.Context(), credentials, req, hash, s.name, c.Region, time.Now())
}
