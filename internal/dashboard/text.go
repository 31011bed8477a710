package dashboard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// textFuncs put values into words for the templates.
var textFuncs = map[string]any{
	"sentence":    sentence,
	"title":       capitalize,
	"join":        strings.Join,
	"words":       words,
	"segment":     url.PathEscape,
	"workspace":   workspaceAddress,
	"duration":    profile.FormatDuration,
	"count":       humanize.Comma,
	"percent":     percent,
	"latency":     latency,
	"ms":          func(ms int64) string { return latency(float64(ms)) },
	"tone":        func(status any) string { return cmp.Or(tones[fmt.Sprint(status)], "plain") },
	"cause":       func(cause string) explanation { return explanations[webhook.Cause(cause)] },
	"verbatim":    verbatim,
	"recorded":    recorded,
	"payload":     newPayload,
	"str":         func(text string) string { return text }, // A template dereferences a pointer to call this.
	"provider":    providerName,
	"minPassword": func() int { return auth.MinPassword },
	"dict":        dict,
}

// dict gathers names and values, in turn, for a template that takes several.
func dict(pairs ...any) map[any]any {
	values := map[any]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return values
}

func capitalize(value any) string {
	text := fmt.Sprint(value)
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// sentence turns an error's text into a sentence. A first word that may be a name keeps its case.
func sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsAny(first, "._:-") {
		text = capitalize(text)
	}
	if last, _ := utf8.DecodeLastRuneInString(text); text == "" || last == '.' || last == '?' {
		return text
	}
	return text + "."
}

// words turns a name from the API, such as endpoint.secret_rotated, into a phrase.
func words(name string) string {
	return capitalize(strings.NewReplacer(".", " ", "_", " ", "url", "URL").Replace(name))
}

// percent never rounds a failure away.
func percent(share *float64) string {
	if share == nil {
		return "–"
	}
	return strconv.FormatFloat(math.Floor(*share*1000+1e-9)/10, 'f', -1, 64) + "%"
}

func latency(ms float64) string {
	if ms >= 1000 {
		return humanize.FtoaWithDigits(ms/1000, 1) + " s"
	}
	if ms < 10 {
		return humanize.FtoaWithDigits(ms, 1) + " ms"
	}
	return fmt.Sprintf("%.0f ms", ms)
}

var tones = map[string]string{
	resource.EndpointEnabled: "good", resource.EndpointFailing: "warn", resource.EndpointDisabled: "bad",
	string(resource.Delivered): "good", string(resource.Retrying): "warn", string(resource.Failed): "bad",
	string(resource.Pending): "info", string(resource.Sending): "info",
	resource.TypeDeprecated: "warn",
}

// explanation is a cause of failure in plain words.
type explanation struct{ Name, Advice string }

var explanations = map[webhook.Cause]explanation{
	webhook.CauseStatus:   {"Error reply", "It does not count as delivered. The reply, or your server's log, should say what went wrong."},
	webhook.CauseRedirect: {"Redirected", "Redirects are never followed. Give the endpoint the final URL."},
	webhook.CauseTimeout:  {"Timed out", "Respond as soon as the event is stored, and do slow work afterwards."},
	webhook.CauseDNS:      {"Name not found", "Check the spelling of the host, and that it has a public DNS record."},
	webhook.CauseRefused:  {"Connection refused", "Check that your server is running, and listening on that port."},
	webhook.CauseTLS:      {"TLS failed", "Check that the certificate is current, is for this host, and comes with its whole chain."},
	webhook.CauseBlocked:  {"Address blocked", "Requests never go to private or internal addresses. Use a public one."},
	webhook.CauseAuth:     {"Credentials not accepted", "Check the endpoint's credentials, which may have expired or been revoked."},
	webhook.CauseNetwork:  {"Connection broken", "Check any firewall, proxy or load balancer in front of your server."},
	webhook.CausePayload:  {"Data does not fit", "The event's data cannot be put in the body that this endpoint expects."},
	webhook.CauseFilter:   {"Stopped by the filter", "A replay has the endpoint's filter judge the event again."},
	webhook.CauseErased:   {"Event erased", "There is nothing left to send."},
	webhook.CauseUnknown:  {"Cause not on record", ""},
	webhook.CauseGivenUp:  {"Given up", "It can still be retried or replayed."},

	webhook.CauseTransform:   {"Transform failed", "Nothing was sent. Mend the transform, and a retry or a replay makes the body with it."},
	webhook.CauseDenied:      {"Not allowed", "The credentials are good, but lack a right. The endpoint's form shows what to grant."},
	webhook.CauseNotFound:    {"Destination not found", "Check its name and its region, and that it has not been deleted."},
	webhook.CauseUnroutable:  {"No queue took it", "Bind a queue to the exchange with a key that matches the routing key."},
	webhook.CauseThrottled:   {"Throttled", "Raise the service's quota, or give the endpoint a rate limit."},
	webhook.CauseUnavailable: {"Service unavailable", "The service failed. If that lasts, check its health."},
	webhook.CauseTooLarge:    {"Too large", "The message is over the service's limit. A transform can make it smaller."},
	webhook.CauseRejected:    {"Rejected", "The service refused the message. Its reply should say why."},
}

const (
	maxShown     = 256 << 10
	maxFormatted = 16 << 10 // Indenting can multiply the size of deeply nested JSON.
)

// payload is a body to show: exactly, and indented as well where that helps.
type payload struct {
	Exact, Formatted, Size string
	Cut                    bool
}

func newPayload(body any) payload {
	text := fmt.Sprintf("%s", body)
	p := payload{Exact: strings.ToValidUTF8(text[:min(len(text), maxShown)], "\uFFFD"),
		Size: humanize.IBytes(uint64(len(text))), Cut: len(text) > maxShown}
	var indented bytes.Buffer
	if len(text) <= maxFormatted && json.Indent(&indented, []byte(p.Exact), "", "  ") == nil && indented.String() != p.Exact {
		p.Formatted = indented.String()
	}
	return p
}

// verbatim escapes text so that a page holds it exactly. HTML turns a carriage return that is not escaped into a line feed.
func verbatim(text any) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscaper(text), "\r", "&#13;"))
}

// Readable returns the payload indented, if it can be.
func (p payload) Readable() string { return cmp.Or(p.Formatted, p.Exact) }
