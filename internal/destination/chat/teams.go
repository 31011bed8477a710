package chat

import (
	"bytes"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/webhook"
)

// A workflow accepts a request before it tries to post it, so one that is too large would be lost.
const (
	teamsMaxRequest = 28_000
	// teamsMaxPayload stays under that even where it is counted in UTF-16.
	teamsMaxPayload = 12_000
)

// Teams returns the sender to the webhooks of Microsoft Teams: a workflow's, or an older connector's.
func Teams(client *egress.Client) Sender { return Sender{client, &teams} }

var teams = service{
	title: "Microsoft Teams",
	setUp: "In the channel's Workflows, add the one that posts when a webhook request is received, " +
		"let anyone trigger it, and copy its URL.",
	exampleURL: "https://….api.powerplatform.com/powerautomate/automations/direct/workflows/…",
	limits: "A message is an Adaptive Card, cut at 12 KB. One is sent every two seconds, unless the endpoint has a rate " +
		"limit of its own. A workflow accepts a message before it posts it: if one is missing, look at the workflow's runs.",
	ownPayload: "A transform whose value is an object makes the whole request, with a card of your own. " +
		"Its text mentions nobody, but a TextBlock shows markup: keep event text in a RichTextBlock.",
	rate:       0.5,
	payload:    teamsPayload,
	maxRequest: teamsMaxRequest,
	read:       readTeams,
	refusals: map[string]refusal{
		"AuthorizationFailed":            wrongToken,
		"DirectApiAuthorizationRequired": {webhook.CauseAuth, "copy the whole URL, and let anyone trigger the workflow"},
		"WorkflowNotFound":               webhookGone,
		"WorkflowTriggerIsNotEnabled":    {webhook.CauseDenied, "the workflow is turned off or deleted; turn it on in Workflows"},
		"TriggerInputSchemaMismatch":     badOwnLayout,
	},
}

type object = map[string]any

// teamsPayload puts each line in a RichTextBlock, the one element of a card that reads no Markdown.
func teamsPayload(t text) (body []byte, fullness float64) {
	var blocks []object
	add := func(line string, run object) {
		if strings.TrimSpace(line) == "" {
			return
		}
		run["type"] = "TextRun"
		run["text"] = teamsEscaper.Replace(line)
		blocks = append(blocks, object{"type": "RichTextBlock", "spacing": "None", "inlines": []object{run}})
	}
	add(t.title, object{"weight": "Bolder"})
	for line := range strings.SplitSeq(t.body, "\n") {
		add(line, object{})
	}
	add(t.footer, object{"size": "Small", "isSubtle": true})
	card := object{"type": "AdaptiveCard", "version": "1.2", "body": blocks}
	body = jsonenc.Must(object{"type": "message", "attachments": []object{
		{"contentType": "application/vnd.microsoft.card.adaptive", "content": card},
	}})
	return body, float64(len(body)) / teamsMaxPayload
}

var (
	// A card still formats {{DATE(…)}} and {{TIME(…)}}, and marks a mention with <at>.
	teamsEscaper = strings.NewReplacer("{{DATE", "{{"+wordJoiner+"DATE", "{{TIME", "{{"+wordJoiner+"TIME",
		"<at", "<"+wordJoiner+"at")
	connectorError = regexp.MustCompile(`returned HTTP error ([45]\d\d)`)
)

// readTeams reads a workflow's response, which is empty or an error in JSON. A connector
// responds with 200 either way: with "1", or with a sentence that holds the real status.
func readTeams(status int, body []byte) (meant int, code string) {
	if status >= http.StatusMultipleChoices {
		return status, gjson.GetBytes(body, "error.code").Str
	}
	if found := connectorError.FindSubmatch(body); found != nil {
		meant, _ = strconv.Atoi(string(found[1]))
		return meant, ""
	}
	if body = bytes.TrimSpace(body); status == http.StatusAccepted || len(body) == 0 || string(body) == "1" {
		return status, ""
	}
	return 0, ""
}
