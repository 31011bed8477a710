package chattest

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Teams returns a channel with a workflow that posts the cards which its webhook gets.
func Teams(t testing.TB) *Channel {
	return newChannel(t, service{
		address: "/powerautomate/automations/direct/workflows/0a1b/triggers/manual/paths/invoke" +
			"?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=TOKEN",
		wrongToken: Reply{Status: http.StatusUnauthorized, Body: `{"error":{"code":"AuthorizationFailed"}}`},
		accept:     acceptTeams,
	})
}

var (
	teamsFunction = regexp.MustCompile(`\{\{(?:DATE|TIME)\(.*?\)\}\}`)
	teamsMarkdown = regexp.MustCompile(`(?m)\*\*|\b_.+_\b|\[.*\]\(|^(?:-|\d+\.) `)
)

// acceptTeams responds before the workflow runs, so a card that cannot be posted is lost without an error.
func acceptTeams(_ *http.Request, body []byte) (*Post, Reply) {
	payload := gjson.ParseBytes(body)
	if !gjson.ValidBytes(body) || !payload.Get("attachments").IsArray() {
		return nil, Reply{Status: http.StatusBadRequest, Body: `{"error":{"code":"TriggerInputSchemaMismatch"}}`}
	}
	accepted := Reply{Status: http.StatusAccepted}
	card := payload.Get(`attachments.#(contentType=="application/vnd.microsoft.card.adaptive").content`)
	if card.Get("type").Str != "AdaptiveCard" || 2*len(utf16.Encode([]rune(string(body)))) > 28_000 {
		return nil, accepted
	}
	post := &Post{}
	var lines []string
	for _, block := range card.Get("body").Array() {
		line := block.Get("text").Str
		post.Markup = append(post.Markup, teamsMarkdown.FindAllString(line, -1)...)
		for _, run := range block.Get("inlines.#.text").Array() {
			line += run.Str
		}
		post.Markup = append(post.Markup, teamsFunction.FindAllString(line, -1)...)
		lines = append(lines, line)
	}
	post.Text = strings.Join(lines, "\n")
	for _, mention := range card.Get("msteams.entities.#.text").Array() {
		if strings.Contains(post.Text, mention.Str) {
			post.Mentions = append(post.Mentions, mention.Str)
		}
	}
	return post, accepted
}
