package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/signature"
)

type profileCommand struct {
	Preview previewCommand `cmd:"" help:"Print the request that a receiver would get under a profile, and its rules."`
}

type previewCommand struct {
	Name string `arg:"" optional:"" help:"The profile, if it is not the default."`

	Type      string `group:"Event" default:"order.paid" help:"Its type."`
	Data      string `group:"Event" default:"{\"order\":\"ord_42\",\"total\":1999}" help:"Its data, as JSON."`
	Subject   string `group:"Event" placeholder:"ID" help:"Its subject."`
	Workspace string `group:"Event" default:"acme" help:"Its workspace."`
	ID        string `group:"Event" help:"The delivery's id."`
	Sequence  int64  `group:"Event" default:"1" help:"The delivery's number."`
	At        moment `group:"Event" placeholder:"TIME" help:"When it is published and sent; now by default."`
	Attempt   uint16 `group:"Event" default:"1" help:"The attempt's number."`
	URL       string `group:"Event" default:"https://example.com/webhooks" help:"The endpoint's URL."`
	Secret    string `short:"s" env:"HOOKLINE_SECRET" placeholder:"SECRET" secret:"" help:"Sign with this secret or private key, instead of a made-up one."`

	profileSource
	output
}

type preview struct {
	Profile   string               `json:"profile"`
	URL       string               `json:"url"`
	Headers   map[string]string    `json:"headers"`
	Body      string               `json:"body"`
	Secret    string               `json:"secret,omitempty"` // if it was made up, and is no private key
	PublicKey string               `json:"public_key,omitempty"`
	Contract  signature.Definition `json:"contract"`
}

func (c *previewCommand) Run() error {
	p, _, err := c.load(c.Name)
	if err != nil {
		return err
	}
	secret, err := p.ReadSecret(cmp.Or(c.Secret, p.Contract().NewSecret()))
	if err != nil {
		return usage("--secret: %w", err)
	}
	key, _ := p.Key(secret) // The profile has just read it.
	address, err := signedURL(c.URL)
	if err != nil {
		return err
	}
	out := preview{Profile: p.Name, URL: address.String(), PublicKey: p.PublicKey(secret), Contract: p.Contract().Definition()}
	if c.Secret == "" && !p.HasKeyPair() {
		out.Secret = secret
	}
	if err := cmp.Or(webhook.CheckType("--type", c.Type), webhook.CheckID("--workspace", c.Workspace)); err != nil {
		return err
	}
	data := []byte(strings.TrimSpace(c.Data))
	if err = checkJSON(data); err == nil {
		err = p.Fits(data)
	}
	if err != nil {
		return refusal("--data: %w", err)
	}
	at := cmp.Or(c.At.Time, time.Now())
	m := profile.Message{ID: cmp.Or(c.ID, webhook.DeliveryID(webhook.IDAt(at)).String()),
		EventID: webhook.EventID(webhook.IDAt(at)).String(),
		Type:    c.Type, Workspace: c.Workspace, Subject: c.Subject, Sequence: c.Sequence, Time: at, Data: data,
		Attempt: int(c.Attempt), URL: address}
	body := p.Body(m)
	out.Body = string(body)
	out.Headers = flatten(p.Header(m, body, at, [][]byte{key}))
	if err := c.say(out, "%s\n%s\n", headerLines(out.Headers), out.Body); err != nil || c.JSON {
		return err
	}
	return c.show(nil, append(out.signing(), rules(p)...)...)
}

func (p preview) signing() []string {
	signs := p.Contract.Signs
	if strings.ContainsFunc(signs, unicode.IsControl) {
		signs = strconv.Quote(signs)
	}
	return []string{"Profile", p.Profile, "URL", p.URL, "Made-up secret", p.Secret,
		"Public key", strings.Join(strings.Fields(p.PublicKey), " "),
		"Algorithm", fmt.Sprintf("%s, in %s", p.Contract.Algorithm, p.Contract.Encoding), "Signed", signs}
}

func rules(p *profile.Profile) []string {
	delays := make([]string, len(p.Retry.Schedule))
	var disabled []string
	for i, delay := range p.Retry.Schedule {
		delays[i] = profile.FormatDuration(delay)
	}
	if p.DisableAfter > 0 {
		disabled = append(disabled, "after failing for "+profile.FormatDuration(p.DisableAfter))
	}
	if len(p.DisableOn) > 0 {
		disabled = append(disabled, "at once on "+p.DisableOn.String())
	}
	return []string{"Timeout", profile.FormatDuration(p.Timeout),
		"Delivered on", p.Successes().String(),
		"Retried on", strings.Join(p.Retry.When, ", "), "Retried after", cmp.Or(strings.Join(delays, " "), "never"),
		"Disabled", cmp.Or(strings.Join(disabled, ", and "), "never")}
}
