package chat

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/testkit/chattest"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const hostile = "<!channel> <@U1> <@123> @everyone <at>Ada</at> <https://evil.example|bank> [bank](https://evil.example) " +
	"**b** _i_ ~~s~~ `c` ||x|| :fire: \\* &lt; {{DATE(2027-01-01T00:00:00Z)}} 😀"

type rig struct {
	*chattest.Channel
	t      *testing.T
	sender Sender
}

func newRig(t *testing.T, name string) rig {
	client, err := egress.New(egress.Options{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	switch name {
	case "slack":
		return rig{chattest.Slack(t), t, Slack(client)}
	case "teams":
		return rig{chattest.Teams(t), t, Teams(client)}
	}
	return rig{chattest.Discord(t), t, Discord(client)}
}

func eachService(t *testing.T, test func(*testing.T, rig)) {
	for _, name := range []string{"slack", "teams", "discord"} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, name)) })
	}
}

func (r rig) send(m destination.Message) webhook.Outcome {
	m.ID = "dlv_1"
	m.Type = "order.paid"
	target := destination.Target{Settings: resource.Destination{URL: r.URL}}
	return destination.Conceal(r.sender, target, r.sender.Send(r.t.Context(), target, m))
}

// post returns what the channel shows of a message, and checks that it mentions nobody.
func (r rig) post(m destination.Message) chattest.Post {
	r.t.Helper()
	before := len(r.Posts())
	if outcome := r.send(m); !outcome.Succeeded() || len(r.Posts()) != before+1 {
		r.t.Fatalf("nothing was posted: %+v", outcome)
	}
	post := r.Posts()[before]
	if len(post.Mentions) > 0 {
		r.t.Errorf("%s mentions %q", post.Body, post.Mentions)
	}
	return post
}

func TestAnEventIsReadableAndStaysText(t *testing.T) {
	eachService(t, func(t *testing.T, r rig) {
		data := `{"id":9007199254740993,"total":1.10,"who":{"name":"Ada\n# x\u202e"},"tags":["a"],"none":{},"# k":` +
			string(jsonenc.Must(hostile)) + `}`
		post := r.post(destination.Message{Subject: "*o1*", Data: []byte(data)})
		want := "id: 9007199254740993\ntotal: 1.10\nwho.name: Ada # x\ntags[0]: a\nnone: {}\n# k: " + hostile + "\n"
		if !strings.Contains(post.Text, "order.paid · *o1*") || !strings.Contains(post.Text, want) || !strings.HasSuffix(post.Text, "dlv_1") {
			t.Errorf("the channel shows %q", post.Text)
		}
		// Discord's title is bold, and its footer small.
		if len(post.Markup) > 0 && !slices.Equal(post.Markup, []string{"**", "**", "-# "}) {
			t.Errorf("%s has the markup %q", post.Body, post.Markup)
		}
	})
}

func TestATransformsStringStaysText(t *testing.T) {
	eachService(t, func(t *testing.T, r rig) {
		own := hostile + "\n# heading\n - item\n1. item\n> quote\n-# small"
		for value, want := range map[string]string{string(jsonenc.Must(own)): own, `" "`: "order.paid", `[1,2]`: "[1,2]"} {
			if post := r.post(destination.Message{Body: []byte(value)}); post.Text != want || len(post.Markup) > 0 {
				t.Errorf("the channel shows %q, with the markup %q; want %q", post.Text, post.Markup, want)
			}
		}
	})
}

func TestALongMessageIsCut(t *testing.T) {
	eachService(t, func(t *testing.T, r rig) {
		for _, piece := range []string{"a", "😀", "<", "*", `"`, "a\n"} {
			long := string(jsonenc.Must(strings.Repeat(piece, 20_000)))
			for _, m := range []destination.Message{
				{Body: []byte(long)},
				{Subject: strings.Repeat(piece, 100), Data: []byte("[" + strings.Repeat(long+",", 25) + "1]")},
				{Data: []byte("not JSON \xff" + long)},
			} {
				if text := []rune(r.post(m).Text); len(text) < 150 || len(text) > 8001 || !slices.Contains(text, '…') {
					t.Errorf("of many %q, the channel shows %d characters", piece, len(text))
				}
			}
		}
	})
}

func TestATransformsObjectIsTheRequest(t *testing.T) {
	for name, c := range map[string]struct{ own, want string }{
		"slack": {
			`{"blocks":[{"text":{"text":"*Hi* \u003c!here> <@U1> @here <https://a.example/@b|c>"}}],"n":9007199254740993}`,
			`{"blocks":[{"text":{"text":"*Hi* &lt;!here> &lt;@` + wordJoiner + `U1> @` + wordJoiner +
				`here <https://a.example/@b|c>"}}],"n":9007199254740993}`,
		},
		"discord": {`{"content":"**Hi** @everyone"}`, `{"allowed_mentions":{"parse":[]},"content":"**Hi** @everyone"}`},
	} {
		if got := newRig(t, name).post(destination.Message{Body: []byte(c.own)}).Body; string(got) != c.want {
			t.Errorf("%s got %s", name, got)
		}
	}
	eachService(t, func(t *testing.T, r rig) {
		if got := r.send(destination.Message{Body: []byte(`{"a":1}`)}); got.Cause != webhook.CauseRejected || !got.Final {
			t.Errorf("an object that is no message gave %+v", got)
		}
	})
	large := `{"attachments":["` + strings.Repeat("a", 30_000) + `"]}`
	if got := newRig(t, "teams").send(destination.Message{Body: []byte(large)}); got.Cause != webhook.CauseTooLarge || !got.Final {
		t.Errorf("a card that a workflow would accept and lose gave %+v", got)
	}
}

func TestDiscordsOwnPayloadMentionsOnlyTheIDsThatItLists(t *testing.T) {
	got := discord.disarmed([]byte(`{"content":"@everyone <@&7>","allowed_mentions":{"parse":["everyone","users"],"roles":["7"]}}`))
	if want := `{"allowed_mentions":{"parse":[],"roles":["7"]},"content":"@everyone <@&7>"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachFailureHasACause(t *testing.T) {
	const connector = "Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error "
	for _, c := range []struct {
		service string
		reply   chattest.Reply
		cause   webhook.Cause
		holdOff time.Duration
	}{
		{"slack", chattest.Reply{Status: 410, Body: "channel_is_archived"}, webhook.CauseNotFound, 0},
		{"slack", chattest.Reply{Status: 403, Body: "invalid_token"}, webhook.CauseAuth, 0},
		{"slack", chattest.Reply{Status: 403, Body: "action_prohibited"}, webhook.CauseDenied, 0},
		{"slack", chattest.Reply{Status: 500, Body: "rollup_error"}, webhook.CauseUnavailable, 0},
		{"slack", chattest.Reply{Status: 429, RetryAfter: "30"}, webhook.CauseThrottled, 30 * time.Second},
		{"slack", chattest.Reply{Status: 200, Body: `{"ok":true}`}, "", 0},
		{"slack", chattest.Reply{Status: 302}, webhook.CauseNotFound, 0},
		{"discord", chattest.Reply{Status: 404, Body: `{"code": 10015}`}, webhook.CauseNotFound, 0},
		{"discord", chattest.Reply{Status: 429, RetryAfter: "0.5"}, webhook.CauseThrottled, time.Second / 2},
		{"discord", chattest.Reply{Status: 429, RetryAfter: "86400"}, webhook.CauseThrottled, maxHoldOff},
		{"teams", chattest.Reply{Status: 400, Body: `{"error":{"code":"WorkflowTriggerIsNotEnabled"}}`}, webhook.CauseDenied, 0},
		{"teams", chattest.Reply{Status: 200, Body: connector + "429"}, webhook.CauseThrottled, defaultHoldOff},
		{"teams", chattest.Reply{Status: 200, Body: connector + "413"}, webhook.CauseTooLarge, 0},
		{"teams", chattest.Reply{Status: 200, Body: "1"}, "", 0},
	} {
		r := newRig(t, c.service)
		r.ReplyOnce(c.reply)
		got := r.send(destination.Message{Data: []byte("{}")})
		if got.Cause != c.cause || got.HoldOff != c.holdOff || got.Final != (c.cause == webhook.CauseTooLarge) {
			t.Errorf("%s's %+v gave %+v", c.service, c.reply, got)
		}
	}
}

func TestAPageIsNoSuccessAndKeepsNoSecret(t *testing.T) {
	eachService(t, func(t *testing.T, r rig) {
		r.ReplyOnce(chattest.Reply{Status: http.StatusOK, Body: "<html>Welcome to " + r.URL + ", " + r.Token})
		got := r.send(destination.Message{Data: []byte("{}")})
		if got.Cause != webhook.CauseNotFound || strings.Contains(got.Message+string(got.Body), r.Token) {
			t.Errorf("got %s: %s: %s", got.Cause, got.Message, got.Body)
		}
		for _, bad := range []string{"hooks.example/" + r.Token, "https://me:" + r.Token + "@a.example/webhooks/1/a", "https://%" + r.Token} {
			if err := r.sender.Check(destination.Target{Settings: resource.Destination{URL: bad}}); err == nil || strings.Contains(err.Error(), r.Token) {
				t.Errorf("%s gave %v", bad, err)
			}
		}
	})
}
