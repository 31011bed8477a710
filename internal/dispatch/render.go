package dispatch

import (
	"errors"
	"net/http"
	"strings"

	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/webhook"
)

var (
	errErased        = errors.New(webhook.ErasedMessage)
	errUnfiltered    = errors.New("the endpoint's filter has not passed the event")
	errUntransformed = errors.New("the transform has made no body")
)

// Render returns a delivery as its receiver sees it. It depends only on what
// never changes, so every attempt, the log and the feed give the same bytes.
// A delivery that has a transform must hold its value.
func Render(p *profile.Profile, workspaceID string, d *webhook.Delivery) (profile.Message, []byte, error) {
	e := d.Event
	m := profile.Message{
		ID: d.ID.String(), EventID: e.ID.String(),
		Type: e.Type, Workspace: workspaceID, Subject: e.Subject, Sequence: d.Sequence,
		Time: webhook.TimeOf(e.ID), Data: e.Data, ContentType: e.ContentType, Test: e.Test,
	}
	enveloped := e.ContentType == "" && d.Transform == 0
	if d.Kind == webhook.KindResend && enveloped && p.BodyCarriesID() {
		m.ID = d.Original.String()
	}
	if d.Kind == webhook.KindTest && p.Test.IDPrefix != "" {
		m.ID = webhook.FormatID(p.Test.IDPrefix, d.ID)
	}
	if e.Data == nil {
		return m, nil, errErased
	}
	if d.Unfiltered {
		return m, nil, errUnfiltered
	}
	if d.Transform != 0 {
		return transformed(p, m, d.Transformed)
	}
	if enveloped {
		if err := p.Fits(e.Data); err != nil {
			return m, nil, err
		}
	}
	return m, p.Body(m), nil
}

func transformed(p *profile.Profile, m profile.Message, body []byte) (profile.Message, []byte, error) {
	if body == nil {
		return m, nil, errUntransformed
	}
	m.Data = nil
	m.ContentType = "" // The profile's applies, whatever the event came as.
	if p.Form {
		m.ContentType = "application/json"
	}
	return m, body, nil
}

// forward adds a provider's headers to a request, apart from those that the profile or the endpoint sets.
func forward(request http.Header, provided webhook.Headers, p *profile.Profile, credentials webhook.Credentials) {
	for name, value := range provided.Map() {
		taken := p.ReservesHeader(name)
		for own := range credentials.Headers {
			taken = taken || strings.EqualFold(own, name)
		}
		if !taken {
			request[name] = []string{value}
		}
	}
}
