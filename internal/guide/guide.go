package guide

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/signature"
)

// Facts are what a guide is written from.
type Facts struct {
	Brand     string
	Workspace string // its id, for the examples
	Profile   *profile.Profile
	Catalog   []*webhook.EventType
	// Service and ServiceNotes are set for an endpoint that sends to a queue, a bucket or a chat channel.
	Service      string
	ServiceNotes []string
}

// Write returns the guide. The same facts give the same guide.
func Write(f Facts) Document {
	f.Catalog = slices.SortedFunc(slices.Values(f.Catalog),
		func(a, b *webhook.EventType) int { return cmp.Compare(a.Name, b.Name) })
	section := func(id, title string, write func(*Section)) Section {
		s := Section{ID: id, Title: title}
		write(&s)
		return s
	}
	sections := []Section{
		section("start", "Getting started", f.start),
		section("events", "Events", f.events),
		section("requests", "Requests", f.requests),
		section("verifying", "Verifying the signature", f.verifying),
		section("retries", "Retries", f.retries),
		section("disabling", "Disabled endpoints", f.disabling),
		section("rotation", "Rotating the secret", f.rotation),
		section("duplicates", "Duplicates and order", f.duplicates),
		section("batches", "Batches", f.batches),
		section("troubleshooting", "Troubleshooting", f.troubleshooting),
	}
	if len(f.ServiceNotes) > 0 {
		sections = slices.Insert(sections, 0, section("destination", "What arrives in "+f.Service, f.service))
	}
	return Document{Title: f.Brand + " webhooks", Profile: f.Profile.Name, Sections: sections}
}

func (f Facts) service(s *Section) {
	s.say("This endpoint has no URL. Where these notes differ from what follows about requests, they are what counts.")
	for _, note := range f.ServiceNotes {
		s.say("%v", note)
	}
}

func (f Facts) start(s *Section) {
	p := f.Profile
	s.say("When something happens in your account, %v sends a signed `POST` to a URL of yours, called an endpoint.", f.Brand)
	schemes := "`https://`"
	subscriptions := "the event types that it should get"
	if p.AllowPublicHTTP {
		schemes += " or `http://`"
	}
	if p.SingleEventType {
		subscriptions = "one subscription"
	}
	s.item("Add an endpoint, with a public " + schemes + " URL and " + subscriptions + ".")
	switch {
	case p.HasKeyPair():
		s.item("Store its public key, which is no secret.")
	case p.ReadableSecret:
		s.item("Store its signing secret.")
	default:
		s.item("Store its signing secret. It is shown only once.")
	}
	s.item("Verify each request, store it, and respond with a %v status within %v. Do slow work afterwards.",
		p.Successes(), spell(p.Timeout))
	if p.Test.UseSubscription {
		s.item("Send yourself a test. It has the first event type that the endpoint names, "+
			"with that type's example, or else the type `%v`.", p.Test.Type)
	} else {
		s.item("Send yourself a test. It has the type `%v` and the data `%v`.", p.Test.Type, p.Test.Data)
	}
	if p.Test.Marker != "" {
		s.item("A test's body has the field `%v` set to `true`. Do not act on it.", p.Test.Marker)
	}
}

func (f Facts) events(s *Section) {
	s.say("Subscribe to a type by its name, or by a pattern in which `*` stands for any characters: `order.*`, "+
		"`*.created`, or `*` alone for everything. "+
		"Respond with %v to types that you do not know, and ignore fields that you do not know.", f.Profile.Successes())
	if len(f.Catalog) == 0 {
		s.say("%v has not listed its event types yet.", f.Brand)
	}
	for _, t := range f.Catalog {
		s.heading("`%v`", t.Name)
		if t.Description != "" {
			s.say("%v", t.Description)
		}
		if t.Planned {
			s.say("This type is not sent yet, but you can already subscribe to it.")
		}
		if t.Deprecated {
			s.say("This type is deprecated. It is still sent, but do not build anything new on it.")
		}
		if example := t.ExampleFor(f.Workspace); example != nil && f.Profile.Fits(example) == nil {
			if body := f.Profile.Body(f.sample(t.Name, example)); f.Profile.Form {
				s.code("text", string(body))
			} else {
				s.code("json", indent(body))
			}
		}
	}
}

// maxIndented bounds the work, since indentation grows with the square of the depth.
const maxIndented = 4 << 10

func indent(body []byte) string {
	var out bytes.Buffer
	if len(body) > maxIndented || json.Indent(&out, body, "", "  ") != nil {
		return string(body)
	}
	return out.String()
}

func (f Facts) rotation(s *Section) {
	held, leaked := "secret", "secret"
	if f.Profile.HasKeyPair() {
		held, leaked = "public key", "private key"
		s.say("An endpoint's secret is its private key, which is never shown. Rotating it gives the endpoint a new public key, " +
			"which is what your receiver needs.")
	}
	switch {
	case f.Profile.RotationOverlap:
		s.say("After you rotate, requests carry two signatures for a grace period of your choice: "+
			"one for the new %v, then one for the old. Move your receiver to the new %v within that time, "+
			"and no request is refused. Rotating again ends that period at once.", held, held)
		s.say("If a %v has leaked, rotate with no grace period.", leaked)
	case f.Profile.HasKeyPair():
		s.say("A new key takes effect at once, for waiting retries too. To have no request refused, make the key pair yourself, " +
			"have your receiver accept both public keys, rotate to the new private key, and then drop the old public key.")
	default:
		s.say("A new secret takes effect at once, for waiting retries too. To have no request refused, " +
			"choose the new secret yourself, have your receiver accept both, rotate, and then drop the old one.")
	}
}

func (f Facts) duplicates(s *Section) {
	s.say("A delivery can arrive more than once, for example when your response is lost. Its body is the same each time.")
	if where := f.find(signature.ID, signature.IDUUID); where != nil {
		s.add(Block{Paragraph: slices.Concat(text("Remember "), where,
			text(", and skip those that you have handled. Retries and replays keep it. "+
				"Store it in the same transaction as your own work."))})
	} else if where := f.find(signature.EventID); where != nil {
		s.add(Block{Paragraph: slices.Concat(text("Remember "), where,
			text(" for each endpoint, and skip those that you have handled."))})
	} else {
		s.say("Requests carry no id, so write your handler to do no harm when it runs twice.")
	}
	order := text("Deliveries can arrive out of order, unless you turn on ordering for the endpoint.")
	if where := f.find(signature.Sequence); where != nil {
		order = slices.Concat(order, text(" Each endpoint's are numbered 1, 2, 3 and so on in "), where,
			text(", so a gap shows that one is late or was missed."))
	}
	s.add(Block{Paragraph: order})
	if !f.Profile.Form {
		s.say("If you give the endpoint a transform, its value is the whole body: none of the body's fields that are named here " +
			"is sent, and a transform cannot add the number. The headers stay, and the feed and each entry of a batch have the number.")
	}
}

func (f Facts) batches(s *Section) {
	if f.Profile.Form {
		s.say("Each request carries one event, since forms cannot be batched.")
		return
	}
	s.say("If you turn on batches for an endpoint, each request carries a list of events, in order, and is signed once. " +
		"An entry's `body` is what a request of its own would carry.")
	s.code("json", `{"events":[{"id":"dlv_example","type":"order.paid","sequence":1,"body":{}}]}`)
	s.item("Skip repeats by each entry's `id`. A retry may bring an event in another batch.")
	s.item("Your response counts for the whole batch. If you cannot use one event, set it aside and accept the batch.")
	s.item("Respond with 413 to get smaller batches. An event that gets 413 alone is not retried.")
}

func (f Facts) troubleshooting(s *Section) {
	s.say("The delivery log shows each attempt, with your server's response or the reason why there was none.")
	t := s.table("What you see", "What to check")
	t.explain("No signature matches", "Verify the bytes as they arrived: "+
		"JSON that was parsed and written again differs. Each endpoint has its own key.")
	if f.Profile.Contract().Signs(signature.URL) {
		t.explain("No signature matches behind a proxy", "Sign the URL that the endpoint has, not the one that your server sees.")
	}
	if f.Profile.Contract().Signs(attemptTimes...) {
		t.explain("The timestamp is refused", "Your server's clock is wrong, "+
			"or you verify after queueing the request instead of before.")
	}
	t.explain("Timeout", "Respond within %v, which includes DNS, connecting and TLS.", spell(f.Profile.Timeout))
	t.explain("301, 302, 307 or 308", "Redirects are not followed. Use the final URL, and mind a trailing slash. "+
		"If the request was handled all the same, as by Apps Script, list the status in `accept_statuses`.")
	t.explain("401 or 403", "Exempt the route from sign-in, CSRF and bot checks. The signature authenticates the request.")
	t.explain("TLS error", "Serve a current certificate for the URL's host, with its intermediate certificates.")
	t.explain("Blocked address", "The host must resolve to a public address. To reach your own computer, use a tunnel.")
	t.explain("The body has another shape", "The endpoint has a transform, whose value is the whole body.")
	t.explain("Nothing in the log", "The endpoint's event types and filter must match the event.")
}
