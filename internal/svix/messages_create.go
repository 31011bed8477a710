package svix

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/jsonenc"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	maxMessageChannels = 5
	// messageFields is the room in a request for the members around the payload.
	messageFields = 16 << 10
	// defaultRetentionDays is what some SDKs send when their user has asked for nothing.
	defaultRetentionDays = 90
)

// messageIn is a message to create. Its payload is sliced from the request's body, and never decoded.
type messageIn struct {
	resource.EventInput
	service.PublishOptions
	application *applicationIn
	// retentionField is the member that gave the payload its lifetime.
	retentionField string
}

// createMessage traces the request and counts its refusal, as the native route does.
func (a *API) createMessage(c call) (any, error) {
	telemetry := a.service.Telemetry()
	// A caller that hangs up leaves its event waiting for the commit, so it keeps its room until then.
	c.ctx = telemetry.BeginPublish(context.WithoutCancel(c.ctx), c.request.Header.Get("Traceparent"))
	out, err := a.publish(c)
	status := *c.status
	if err != nil {
		problem, _ := webhook.ProblemOf(err)
		status = problem.Status
		err = renamed(renamed(renamed(err, "data", "payload"), "type", "eventType"), "uid", "eventId")
	}
	telemetry.EndPublish(c.ctx, c.Workspace, status)
	return out, err
}

func (a *API) publish(c call) (rawJSON, error) {
	config := a.service.Config()
	withContent := c.query.flag("with_content", true)
	if c.query.err != nil {
		return nil, c.query.err
	}
	body, release, err := a.gate.Bodies.Read(c.ctx, c.writer, c.request, int64(config.MaxEventSize)+messageFields)
	if err != nil {
		return nil, err
	}
	defer release()
	in, err := gate.Parse(c.ctx, a.gate, body, func() (messageIn, error) { return parseMessage(body, config.MaxEventDepth) })
	if err == nil {
		err = in.checkRetention(config.Retention.Duration)
	}
	if err == nil && c.Workspace == nil {
		c, err = a.ensureApp(c, in.application)
	}
	if err != nil {
		return nil, err
	}
	receipt, err := a.service.PublishWith(c.ctx, c.Scope, in.EventInput, in.PublishOptions, c.request.Header.Get("Idempotency-Key"))
	if err != nil {
		return nil, err
	}
	return in.receipt(receipt.ID, withContent)
}

// receipt describes the message from its request. The payload is appended, since encoding would read through it again.
func (in messageIn) receipt(id string, withContent bool) (rawJSON, error) {
	out := messageOut{ID: id, EventID: webhook.Nullable(in.UID), EventType: in.Type, Channels: in.Channels, Tags: in.Tags,
		Timestamp: webhook.TimeOf(webhook.ParseID[webhook.EventID](id))}
	if !in.DeliverAt.IsZero() {
		out.DeliverAt = new(in.DeliverAt)
	}
	payload := noPayload
	if withContent && in.ContentType == "" {
		payload = in.Data
	}
	fields, err := jsonenc.Marshal(out)
	if err != nil {
		return nil, err
	}
	return slices.Concat[[]byte](fields[:len(fields)-1], []byte(`,"payload":`), payload, []byte(`}`)), nil
}

func parseMessage(body []byte, maxDepth int) (in messageIn, err error) {
	if err := webhook.CheckJSON(body, maxDepth, 1); err != nil {
		return in, err
	}
	root := gjson.Parse(unsafe.String(unsafe.SliceData(body), len(body))) // A copy would double the cost of a large message.
	if !root.IsObject() {
		return in, webhook.Invalid("", "the body must be a JSON object")
	}
	var parameters gjson.Result
	seen := make([]string, 0, 8)
	for key, value := range root.ForEach {
		name := key.Str
		if name == "data" {
			name = "payload"
		}
		switch {
		case value.Type == gjson.Null:
			continue
		case slices.Contains(seen, name):
			err = webhook.Invalid(name, "is given twice")
		case name == "payload":
			in.Data = body[value.Index:][:len(value.Raw):len(value.Raw)]
		case name == "transformationsParams":
			parameters = value
		default:
			err = in.set(name, value)
		}
		if err != nil {
			return in, err
		}
		seen = append(seen, name)
	}
	if !isObject(in.Data) {
		return in, webhook.Invalid("payload", "is required, and must be an object")
	}
	if parameters.Exists() {
		err = in.setRawPayload(parameters, maxDepth)
	}
	return in, err
}

// isObject is for text that is known to be JSON.
func isObject(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }

// set reads one of the small members.
func (in *messageIn) set(name string, value gjson.Result) error {
	if len(value.Raw) > messageFields {
		return webhook.Invalid(clip(name), "is too long")
	}
	switch name {
	case "eventType":
		return setText(&in.Type, name, value)
	case "eventId":
		return setText(&in.UID, name, value)
	case "tags":
		return decodeMember(name, value, &in.Tags, "an array of strings")
	case "deliverAt":
		return decodeMember(name, value, &in.DeliverAt, "a time such as 2030-01-31T09:00:00Z")
	case "channels":
		if err := decodeMember(name, value, &in.Channels, "an array of strings"); err != nil {
			return err
		}
		if len(in.Channels) == 0 || len(in.Channels) > maxMessageChannels {
			return webhook.Invalid(name, "must have 1 to %d entries, or be null", maxMessageChannels)
		}
		return nil
	case "application":
		in.application = &applicationIn{}
		return webhook.Within(name, decodeJSON([]byte(value.Raw), in.application))
	case "payloadRetentionPeriod":
		if value.Num == defaultRetentionDays {
			return nil
		}
		return in.setRetention(name, value, 24*time.Hour)
	case "payloadRetentionHours":
		return in.setRetention(name, value, time.Hour)
	}
	return webhook.Invalid(clip(name), "is not a member of a message")
}

func setText(into *string, name string, value gjson.Result) error {
	if value.Str == "" {
		return webhook.Invalid(name, "must be a string that is not empty")
	}
	*into = strings.Clone(value.Str) // Without a copy, a cache that holds this text would keep the whole body alive.
	return nil
}

func decodeMember(name string, value gjson.Result, into any, form string) error {
	if json.Unmarshal([]byte(value.Raw), into) != nil {
		return webhook.Invalid(name, "must be %s", form)
	}
	return nil
}

func (in *messageIn) setRetention(name string, value gjson.Result, unit time.Duration) error {
	most := int64(defaultRetentionDays * 24 * time.Hour / unit)
	switch {
	case in.PayloadLifetime != 0:
		return webhook.Invalid(name, "give either payloadRetentionPeriod or payloadRetentionHours")
	case value.Type != gjson.Number || value.Int() < 1 || value.Int() > most:
		return webhook.Invalid(name, "must be a number from 1 to %d", most)
	}
	in.PayloadLifetime = time.Duration(value.Int()) * unit
	in.retentionField = name
	return nil
}

// checkRetention refuses a lifetime that the server's own retention would cut short.
func (in *messageIn) checkRetention(retention time.Duration) error {
	if retention == 0 || in.PayloadLifetime <= retention {
		return nil
	}
	return webhook.Invalid(in.retentionField, "is longer than the %d hours for which this server keeps messages; "+
		"shorten it, leave it out, or have the operator raise --retention", retention/time.Hour)
}

// setRawPayload reads what the SDKs' helpers for raw messages send: a body in a string, and perhaps its content type.
func (in *messageIn) setRawPayload(parameters gjson.Result, maxDepth int) error {
	const name = "transformationsParams"
	var given struct {
		RawPayload *string           `json:"rawPayload"`
		Headers    map[string]string `json:"headers"`
	}
	if err := decodeJSON([]byte(parameters.Raw), &given); err != nil {
		return webhook.Within(name, err)
	}
	for header, value := range given.Headers {
		if !strings.EqualFold(header, "content-type") || given.RawPayload == nil {
			return unsupported(name+".headers", "a rawPayload may have a content-type; set other headers on the endpoint")
		}
		in.ContentType = value
	}
	if given.RawPayload == nil {
		return nil
	}
	in.Data = []byte(*given.RawPayload)
	const jsonContent = "application/json"
	in.ContentType = cmp.Or(in.ContentType, jsonContent)
	if in.ContentType == jsonContent && bytes.HasPrefix(in.Data, []byte("{")) && webhook.CheckJSON(in.Data, maxDepth, 0) == nil {
		in.ContentType = "" // It is a payload like any other, which schemas and envelopes can take.
	}
	return webhook.CheckLine(name+".headers", in.ContentType, webhook.MaxName)
}
