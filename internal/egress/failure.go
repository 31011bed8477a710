package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/net/http2"

	"github.com/hookline/hookline/internal/webhook"
)

// failure is an error that is fit to show. Its message is always our own: the
// errors of net/http quote URLs and what the peer sent, and so may hold secrets.
type failure struct {
	cause   webhook.Cause
	message string
	local   bool
	// unresolved is the host of a lookup that got no answer, which may yet prove to be the fault of our own resolver.
	unresolved string
	// silent marks a timeout on a pooled connection that showed no sign of life.
	silent bool
}

func newFailure(cause webhook.Cause, message string) *failure {
	return &failure{cause: cause, message: message}
}

func localFailure(message string) *failure {
	return &failure{cause: webhook.CauseNetwork, message: message, local: true}
}

func unresolvedFailure(host, message string) *failure {
	return &failure{cause: webhook.CauseDNS, message: message, unresolved: host}
}

func (f *failure) Error() string { return f.message }

func (f *failure) outcome() webhook.Outcome {
	return webhook.Outcome{Cause: f.cause, Message: f.message, Local: f.local}
}

var (
	errCancelled     = localFailure("the sender stopped before the request had ended")
	errExhausted     = localFailure("the sender ran out of file descriptors, ports or memory")
	errUnreachable   = newFailure(webhook.CauseNetwork, "the host could not be reached: check its address and its firewall")
	errInvalidHeader = newFailure(webhook.CauseNetwork, "a request header has an invalid name or value")
	errBroken        = newFailure(webhook.CauseNetwork,
		"the connection broke before the receiver responded: check its logs, and any proxy in front of it")
	errServiceTimeout = newFailure(webhook.CauseTimeout,
		"the service did not respond before the deadline: check its health, its address and its port")
	errNoResponse = newFailure(webhook.CauseTimeout,
		"the receiver did not respond before the deadline: respond first, and do slow work afterwards")
)

// Failed explains an error from [Client.RoundTripper], [Client.Dial] or [Client.DialTLS], or from a connection that
// they made, however a library has wrapped it. The outcome never quotes the error, which may hold a secret.
func Failed(err error) webhook.Outcome {
	f, ours := errors.AsType[*failure](err)
	_, alerted := remoteAlert(err)
	switch {
	case ours:
	case errors.Is(err, context.Canceled):
		f = errCancelled
	case isExhaustion(err):
		f = errExhausted
	case errors.Is(err, context.DeadlineExceeded), isTimeout(err):
		f = errServiceTimeout
	case alerted:
		f = handshakeFailure(err)
	default:
		f = errBroken
	}
	if f == errNoResponse { // Its advice is for those who write the receiver.
		f = errServiceTimeout
	}
	return f.outcome()
}

// IsFailure reports whether err began in this package, rather than with a service or its library.
func IsFailure(err error) bool { return is[*failure](err) }

func isExhaustion(err error) bool {
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	return slices.ContainsFunc(exhaustionErrnos, func(errno syscall.Errno) bool {
		// A DNSError keeps only the text of its cause.
		return errors.Is(err, errno) || isLookup && strings.HasSuffix(lookup.Err, errno.Error())
	})
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, wsaeTimedOut)
}

// lookupFailure explains a lookup that gave no address; err may be nil.
func lookupFailure(host string, err error) *failure {
	lookup, _ := errors.AsType[*net.DNSError](err)
	switch {
	case isExhaustion(err):
		return errExhausted
	case err == nil || lookup != nil && lookup.IsNotFound:
		return newFailure(webhook.CauseDNS, "DNS has no address for the host: check its spelling and its A or AAAA record")
	case isTimeout(err):
		return unresolvedFailure(host, "the DNS lookup timed out: check the domain's name servers")
	}
	return unresolvedFailure(host, "the DNS lookup failed: check the domain's name servers")
}

func dialFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	switch {
	case isExhaustion(err):
		return errExhausted
	case refusedErrnos.match(err):
		return newFailure(webhook.CauseRefused,
			"the connection was refused: check that the server is running and listens on that port")
	case isTimeout(err):
		return newFailure(webhook.CauseTimeout,
			"connecting timed out: check that the server is up and that its firewall admits the sender")
	}
	return errUnreachable
}

func handshakeFailure(err error) *failure {
	if isTimeout(err) {
		return newFailure(webhook.CauseTimeout, "the TLS handshake timed out: check that the port serves HTTPS")
	}
	return newFailure(webhook.CauseTLS, "TLS failed: "+tlsReason(err))
}

func tlsReason(err error) string {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "the server's certificate has expired or is not valid yet"
	}
	if alert, ok := remoteAlert(err); ok {
		return "the server refused the handshake (" + alert + ")"
	}
	switch {
	case is[x509.HostnameError](err):
		return "the server's certificate is not valid for this host name"
	case is[x509.UnknownAuthorityError](err):
		return "the server's certificate is self-signed, is from an unknown authority, or lacks its intermediate certificates"
	case is[*tls.CertificateVerificationError](err):
		return "the server's certificate could not be verified"
	case is[tls.RecordHeaderError](err):
		return "the server did not respond in TLS; check that the port serves HTTPS"
	case isHangUp(err):
		return "the server closed the connection during the handshake"
	}
	return "the handshake broke down; check that the server supports TLS 1.2 or later"
}

// remoteAlert returns the name, from crypto/tls's own table, of the TLS alert
// that the peer sent.
func remoteAlert(err error) (string, bool) {
	op, ok := errors.AsType[*net.OpError](err)
	if !ok || op.Op != "remote error" {
		return "", false
	}
	return strings.TrimPrefix(op.Err.Error(), "tls: "), true
}

// exchangeFailure explains a request that had a connection but got no usable
// response. responded says whether a response had begun.
func exchangeFailure(ctx context.Context, err error, responded bool) *failure {
	if ctx.Err() != nil {
		return errNoResponse
	}
	if _, ok := remoteAlert(err); ok {
		return handshakeFailure(err)
	}
	var message string
	switch {
	case errors.Is(err, errHeadersTooLarge),
		strings.Contains(err.Error(), "header list larger"): // HTTP/2 has no error value for this.
		message = "the response's headers are too large"
	case is[http2.StreamError](err):
		message = "the receiver aborted the request: check its logs"
	case responded && isHangUp(err):
		message = "the receiver closed the connection in the middle of its response's headers"
	case responded:
		message = "the response is not valid HTTP: check the URL's scheme and port"
	default:
		return errBroken
	}
	return newFailure(webhook.CauseNetwork, message)
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || hangUpErrnos.match(err)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
