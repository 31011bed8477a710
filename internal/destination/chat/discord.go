package chat

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	discordMaxContent = 2000
	// suppressEmbeds is the flag that keeps Discord from fetching and previewing a message's links.
	suppressEmbeds = 1 << 2
)

// Discord returns the sender to Discord's webhooks.
func Discord(client *egress.Client) Sender { return Sender{client, &discord} }

var discord = service{
	title: "Discord",
	setUp: "In the channel's settings, open Integrations, make a webhook, and copy its URL. " +
		"For a thread or a forum's post, add ?thread_id= and its id.",
	exampleURL: "https://discord.com/api/webhooks/…/…",
	limits: "A message is cut at 2,000 characters. One is sent every two seconds, " +
		"unless the endpoint has a rate limit of its own.",
	ownPayload: "A transform whose value is an object makes the whole request, with embeds if you like. " +
		"It mentions only the users and roles whose ids are in its allowed_mentions, but markup in its text is shown as markup.",
	rate:    0.5,
	address: discordAddress,
	payload: discordPayload,
	disarm:  disarmDiscord,
	read:    readDiscord,
	refusals: map[string]refusal{
		"10003":  channelGone,
		"10015":  webhookGone,
		"50027":  wrongToken,
		"50013":  mayNotPost,
		"50006":  {webhook.CauseRejected, "the transform's object needs content or embeds"},
		"50035":  badOwnLayout,
		"220001": {webhook.CauseNotFound, "the channel is a forum; add ?thread_id= and a post's id to the URL"},
	},
}

var (
	noMentions  = map[string]any{"parse": []string{}}
	discordPath = regexp.MustCompile(`/webhooks/\d+/[^/]+/?$`)
	// A colon begins an emoji or ends a link's scheme, unless a space follows.
	inlineMarkup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]@]|:/|:\\b")
	// This ends with the character that would make a line a heading or an item of a list.
	lineMarkup = regexp.MustCompile(`(?m)^( *)([#+-])|^( *\d+)(\.)`)
)

// discordAddress asks for a response once the message is saved. By default Discord reports success before it knows.
func discordAddress(u *url.URL) (*url.URL, error) {
	if !discordPath.MatchString(u.Path) {
		return nil, errors.New("must be a webhook's URL, which ends in /webhooks/, its id, a slash and its token")
	}
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
	return u, nil
}

func discordPayload(t text) (body []byte, fullness float64) {
	t = text{title: escapeDiscord(t.title), body: escapeDiscord(t.body), footer: escapeDiscord(t.footer)}
	if t.title != "" {
		t.title = "**" + t.title + "**"
		t.footer = "-# " + t.footer // small print
	}
	content := t.lines()
	payload := map[string]any{"content": content, "allowed_mentions": noMentions, "flags": suppressEmbeds}
	return jsonenc.Must(payload), float64(len(utf16.Encode([]rune(content)))) / discordMaxContent
}

// disarmDiscord keeps the ids that a payload allows to be mentioned. It drops "parse", which would let the text choose.
func disarmDiscord(payload map[string]any) {
	allowed := maps.Clone(noMentions)
	own, _ := payload["allowed_mentions"].(map[string]any)
	for _, list := range []string{"users", "roles"} {
		if ids := own[list]; ids != nil {
			allowed[list] = ids
		}
	}
	payload["allowed_mentions"] = allowed
}

func escapeDiscord(s string) string {
	return lineMarkup.ReplaceAllString(inlineMarkup.ReplaceAllString(s, `\$0`), `$1$3\$2$4`)
}

// readDiscord reads a response whose body is the saved message, or an error.
func readDiscord(status int, body []byte) (meant int, code string) {
	switch {
	case status >= http.StatusMultipleChoices:
		return status, gjson.GetBytes(body, "code").Raw
	case status == http.StatusNoContent, bytes.HasPrefix(body, []byte("{")):
		return status, ""
	}
	return 0, ""
}
