package awsapi

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode"
)

const (
	maxMessage = 500
	// minSecret keeps an emulator's secret, such as "x", from being masked inside every word.
	minSecret = 8
)

// Error is a service's refusal of a call, or of one entry in a batch. It is one line, and holds no secret.
type Error struct {
	Status     int    // zero for an entry
	Code       string // such as "AccessDenied"; empty if the response gave none
	Message    string
	RetryAfter string
}

// ErrUnexpected is a response that has a 2xx status, but does not say that the call was carried out.
var ErrUnexpected = &Error{Message: "the response is not one that this service gives"}

func (e *Error) Error() string {
	code := e.Code
	if code == "" && e.Status != 0 {
		code = fmt.Sprint("HTTP ", e.Status)
	}
	return strings.Trim(code+": "+e.Message, ": ")
}

var errorCode = regexp.MustCompile(`^[\w.]{1,80}$`)

// NewError returns the Error for a code and a message that the service gave.
func (c Client) NewError(code, message string) *Error {
	// A code may come as "namespace#Code", or as "Code:URL".
	code, _, _ = strings.Cut(code, ":")
	code = c.mask(code[strings.LastIndex(code, "#")+1:])
	if !errorCode.MatchString(code) {
		code = ""
	}
	// After the first line, a complaint about a signature quotes the whole request.
	message, _, _ = strings.Cut(c.mask(message), "\n")
	message = strings.Map(keepPrintable, message[:min(len(message), maxMessage)])
	return &Error{Code: code, Message: message}
}

func keepPrintable(r rune) rune {
	if !unicode.IsPrint(r) {
		return -1
	}
	return r
}

func (c Client) mask(text string) string {
	for _, secret := range []string{c.Credentials.SessionToken, c.Credentials.SecretAccessKey} {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "****")
		}
	}
	return text
}

// readError reads an error in JSON, in S3's XML, or in the XML of STS, which is nested one level deeper.
func (c Client) readError(resp *http.Response, body []byte) *Error {
	var document struct {
		Type          string `json:"__type" xml:"-"`
		Code, Message string
		Error         struct{ Code, Message string }
	}
	if json.Unmarshal(body, &document) != nil {
		_ = xml.Unmarshal(body, &document) // A proxy's page is neither, and leaves only the status.
	}
	e := c.NewError(
		cmp.Or(document.Type, document.Code, document.Error.Code, resp.Header.Get("X-Amzn-Errortype")),
		cmp.Or(document.Message, document.Error.Message))
	e.Status = resp.StatusCode
	e.RetryAfter = resp.Header.Get("Retry-After")
	return e
}
