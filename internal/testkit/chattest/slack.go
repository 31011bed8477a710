package chattest

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Slack returns a channel with an incoming webhook.
func Slack(t testing.TB) *Channel {
	return newChannel(t, service{
		address:    "/services/T0001/B0001/TOKEN",
		wrongToken: Reply{Status: http.StatusForbidden, Body: "invalid_token"},
		accept:     acceptSlack,
	})
}

var (
	slackMention  = regexp.MustCompile(`<[@!][^>]*>|\B@(?:here|channel|everyone)\b`)
	slackControl  = regexp.MustCompile(`<[^>]*>`)
	slackMarkup   = regexp.MustCompile("(?m)\\*.+\\*|\\b_.+_\\b|~.+~|`.+`|^>")
	slackEntities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

func acceptSlack(_ *http.Request, body []byte) (*Post, Reply) {
	payload := gjson.ParseBytes(body)
	if !gjson.ValidBytes(body) || !payload.IsObject() {
		return nil, Reply{Status: http.StatusBadRequest, Body: "invalid_payload"}
	}
	parts := []string{payload.Get("text").Str}
	for _, block := range payload.Get("blocks.#.text.text").Array() {
		parts = append(parts, block.Str)
	}
	text := strings.Join(parts, "")
	if text == "" {
		return nil, Reply{Status: http.StatusBadRequest, Body: "no_text"}
	}
	post := &Post{
		Text:     slackEntities.Replace(text),
		Mentions: slackMention.FindAllString(text, -1),
		Markup:   slackControl.FindAllString(text, -1),
	}
	if payload.Get("mrkdwn").Type != gjson.False {
		post.Markup = append(post.Markup, slackMarkup.FindAllString(text, -1)...)
	}
	return post, Reply{Status: http.StatusOK, Body: "ok"}
}
