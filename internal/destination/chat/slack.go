package chat

import (
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

// slackMaxText is the length past which Slack may split a message.
const slackMaxText = 4000

// Slack returns the sender to Slack's incoming webhooks.
func Slack(client *egress.Client) Sender { return Sender{client, &slack} }

var slack = service{
	title: "Slack",
	setUp: "Create a Slack app, turn on Incoming Webhooks, and add a webhook for the channel. " +
		"The app needs only the incoming-webhook scope.",
	exampleURL: "https://hooks.slack.com/services/T…/B…/…",
	limits:     "A message is cut at 4,000 characters. One is sent each second, unless the endpoint has a rate limit of its own.",
	ownPayload: "A transform whose value is an object makes the whole request, with blocks if you like. " +
		"Mentions in its text are turned off, but markup is not: keep event text in plain_text objects.",
	rate:    1,
	payload: slackPayload,
	disarm:  func(payload map[string]any) { disarmSlack(payload) },
	read:    readSlack,
	refusals: map[string]refusal{
		"invalid_token":        wrongToken,
		"no_active_hooks":      webhookGone,
		"no_service":           webhookGone,
		"no_service_id":        notAWebhook,
		"no_team":              notAWebhook,
		"team_disabled":        {webhook.CauseNotFound, "the Slack workspace is no longer active"},
		"channel_is_archived":  channelGone,
		"channel_not_found":    channelGone,
		"user_not_found":       channelGone,
		"action_prohibited":    mayNotPost,
		"invalid_payload":      badOwnLayout,
		"invalid_blocks":       badOwnLayout,
		"no_text":              {webhook.CauseRejected, "the transform's object needs text or blocks"},
		"too_many_attachments": tooLarge,

		"posting_to_general_channel_denied": mayNotPost,
	},
}

var (
	// Every mention and link begins with "<". Slack decodes only these three entities.
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// In some places Slack also finds a mention in a bare @name. An address or a URL has more before its @.
	bareMention      = regexp.MustCompile(`((?:^|[^\pL\pN/])@)(\w)`)
	bracketedMention = regexp.MustCompile(`(?i)<(@|!(?:channel|here|everyone|group|subteam))`)
)

func slackPayload(t text) (body []byte, fullness float64) {
	escaped := breakBareMentions(slackEscaper.Replace(t.lines()))
	payload := map[string]any{"text": escaped, "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false}
	return jsonenc.Must(payload), float64(utf8.RuneCountInString(escaped)) / slackMaxText
}

func breakBareMentions(s string) string {
	return bareMention.ReplaceAllString(s, "${1}"+wordJoiner+"${2}")
}

// disarmSlack changes the strings in a value, in place.
func disarmSlack(value any) any {
	switch v := value.(type) {
	case string:
		return breakBareMentions(bracketedMention.ReplaceAllString(v, "&lt;$1"))
	case []any:
		for i := range v {
			v[i] = disarmSlack(v[i])
		}
	case map[string]any:
		for name := range v {
			if !strings.HasSuffix(name, "url") {
				v[name] = disarmSlack(v[name])
			}
		}
	}
	return value
}

// readSlack reads a response whose body is "ok" or an error's code. A workflow's webhook has the same in JSON.
func readSlack(status int, body []byte) (meant int, code string) {
	code = strings.TrimSpace(string(body))
	if reply := gjson.Parse(code); reply.IsObject() {
		if code = reply.Get("error").Str; reply.Get("ok").Bool() {
			code = "ok"
		}
	}
	if status < http.StatusMultipleChoices && code != "ok" {
		return 0, code
	}
	return status, code
}
