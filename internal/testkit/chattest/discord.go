package chattest

import (
	"net/http"
	"regexp"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Discord returns a text channel with a webhook.
func Discord(t testing.TB) *Channel {
	return newChannel(t, service{
		address:    "/api/webhooks/223704706495545344/TOKEN",
		wrongToken: Reply{Status: http.StatusUnauthorized, Body: `{"message": "Invalid Webhook Token", "code": 50027}`},
		accept:     acceptDiscord,
	})
}

var (
	discordMention = regexp.MustCompile(`<@[!&]?\d+>|@everyone|@here`)
	discordEscape  = regexp.MustCompile(`\\([^0-9A-Za-z\s])`)
	discordMarkup  = regexp.MustCompile("(?m)\\*\\*|[*_~`|]|\\[.*\\]\\(|<.*>|:\\w+:|https?://|^ *(?:-#|#+|>|-|\\d+\\.) ")
)

func acceptDiscord(r *http.Request, body []byte) (*Post, Reply) {
	payload := gjson.ParseBytes(body)
	content := payload.Get("content").Str
	switch {
	case !gjson.ValidBytes(body), len(utf16.Encode([]rune(content))) > 2000:
		return nil, Reply{Status: http.StatusBadRequest, Body: `{"message": "Invalid Form Body", "code": 50035}`}
	case content == "" && !payload.Get("embeds.0").Exists():
		return nil, Reply{Status: http.StatusBadRequest, Body: `{"message": "Cannot send an empty message", "code": 50006}`}
	case r.URL.Query().Get("wait") != "true": // A message that is not saved then gives no error.
		return nil, Reply{Status: http.StatusNoContent}
	}
	post := &Post{
		Text:   discordEscape.ReplaceAllString(content, "$1"),
		Markup: discordMarkup.FindAllString(discordEscape.ReplaceAllString(content, "\x00"), -1),
	}
	if allowed := payload.Get("allowed_mentions"); !allowed.IsObject() || allowed.Get("parse.0").Exists() {
		post.Mentions = discordMention.FindAllString(content, -1)
	}
	return post, Reply{Status: http.StatusOK, Body: `{"type":0,"id":"1","channel_id":"2"}`}
}
