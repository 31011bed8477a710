package awsapi

import (
	"context"
	"encoding/xml"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// SessionLength is how long the credentials from [Client.AssumeRole] last. Every role allows this much.
const SessionLength = time.Hour

// AssumeRole begins a session of a role.
func (c Client) AssumeRole(ctx context.Context, roleARN, externalID, sessionName string) (Credentials, error) {
	form := url.Values{
		"Action":          {"AssumeRole"},
		"Version":         {"2011-06-15"},
		"RoleArn":         {roleARN},
		"ExternalId":      {externalID},
		"RoleSessionName": {sessionName},
		"DurationSeconds": {strconv.Itoa(int(SessionLength.Seconds()))},
	}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := c.Do(ctx, STS, Request{Method: http.MethodPost, URL: c.URL(STS) + "/", Header: header, Body: []byte(form.Encode())})
	if err != nil {
		return Credentials{}, err
	}
	var output struct {
		Credentials struct {
			AccessKeyID                   string `xml:"AccessKeyId"`
			SecretAccessKey, SessionToken string
		} `xml:"AssumeRoleResult>Credentials"`
	}
	if xml.Unmarshal(response.Body, &output) != nil || output.Credentials.SessionToken == "" {
		return Credentials{}, ErrUnexpected
	}
	return Credentials(output.Credentials), nil
}
