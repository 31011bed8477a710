package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline/resource"
)

// Exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3 // the input is wrong, so a repeat would fail too
	exitDenied      = 4
	exitNotFound    = 5
	exitUnavailable = 6 // a repeat may succeed
	exitInterrupted = 130
)

// exitError is an error that chooses its exit code.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func usage(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

func refusal(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitRefused}
}

// classify returns an error's exit code, and what to do about it if the error does not say.
func classify(err error) (code int, advice string) {
	if chosen, ok := errors.AsType[exitError](err); ok {
		return chosen.code, ""
	}
	if parse, ok := errors.AsType[*kong.ParseError](err); ok {
		command := "hookline"
		if parse.Context != nil && parse.Context.Selected() != nil {
			command = parse.Context.Selected().FullPath()
		}
		return exitUsage, fmt.Sprintf("See %q.", command+" --help")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return exitFailed, "The server's URL must have a name that the certificate is for. " +
			"To trust a private authority, give --ca-file or set HOOKLINE_CA_FILE."
	}
	const checkURL = "Is the server running? --url or HOOKLINE_URL says where it is."
	if _, ok := errors.AsType[*url.Error](err); ok {
		return exitUnavailable, checkURL
	}
	problem, ok := errors.AsType[*resource.Problem](err)
	switch {
	case !ok:
		return exitFailed, ""
	case problem.Code == "UNEXPECTED_ANSWER":
		return exitUnavailable, checkURL
	case problem.Status == http.StatusUnauthorized || problem.Status == http.StatusForbidden:
		return exitDenied, "The key comes from --key, HOOKLINE_KEY or HOOKLINE_ADMIN_KEY."
	case problem.Status == http.StatusNotFound:
		return exitNotFound, ""
	case problem.Status == http.StatusTooManyRequests || problem.Status >= http.StatusInternalServerError:
		return exitUnavailable, ""
	}
	return exitRefused, ""
}
