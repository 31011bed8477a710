package dashboard

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// showEndpointForm serves both a new endpoint and one that exists.
func showEndpointForm(r *request) error {
	e, err := r.editedEndpoint()
	if err != nil {
		return err
	}
	profile, err := r.service.Profile(e.Profile)
	if err != nil {
		return err
	}
	catalog, err := r.catalog()
	if err != nil {
		return err
	}
	sources, err := r.sourceChoices(e.Sources)
	if err != nil {
		return err
	}
	r.joinEventTypes()
	fields := endpointFields(e)
	maps.Copy(fields, r.destinationFields(e.Destination))
	r.prefillEdit(e.ETag, fields)
	// Subscriptions that have no checkbox go in the text field.
	typed := slices.DeleteFunc(r.lines("event_types"), func(name string) bool {
		return slices.ContainsFunc(catalog, func(t resource.EventType) bool { return t.Name == name })
	})
	return r.show("endpoint_form", map[string]any{"Endpoint": e, "Profile": profile, "Profiles": r.service.ProfileNames(),
		"Catalog": groupTypes(catalog), "Typed": typed, "Sources": sources, "Kinds": r.kindForms()})
}

// editedEndpoint returns the path's endpoint, or the defaults of a new one.
func (r *request) editedEndpoint() (resource.Endpoint, error) {
	if r.id() != "" {
		return r.service.Endpoint(r.ctx, r.Scope, r.id())
	}
	return r.defaultEndpoint(), nil
}

func (r *request) defaultEndpoint() resource.Endpoint {
	e := webhook.Endpoint{Profile: r.Workspace.Profile}
	e.Reset()
	detail := e.Detail()
	detail.ETag = "" // It does not exist yet.
	return resource.Endpoint{EndpointDetail: detail}
}

var allEvents = []string{"*"}

// endpointFields fills the form with the endpoint's plain fields, and with the choices that they imply.
func endpointFields(e resource.Endpoint) url.Values {
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		headers = append(headers, name+": "+e.Headers[name])
	}
	fields := formValues(e)
	fields.Set("accept_statuses", strings.Join(fields["accept_statuses"], " "))
	fields.Set("channels", strings.Join(e.Channels, "\n"))
	fields.Set("headers", strings.Join(headers, "\n"))
	maps.Copy(fields, url.Values{"delivery": {"push"}, "subscribe": {"some"}, "auth": {"none"}, "signing": {"generate"}})
	if slices.Equal(e.EventTypes, allEvents) {
		fields.Set("subscribe", "all")
		fields.Del("event_types")
	}
	fields.Del("batch")
	if b := e.Batch; b != nil {
		fields.Set("batch.max_events", strconv.Itoa(b.MaxEvents))
		if b.MaxWait > 0 {
			fields.Set("batch.max_wait", strconv.Itoa(b.MaxWait))
		}
	}
	if e.RateLimit == 0 {
		fields.Del("rate_limit")
	}
	if e.AuthKind != "" || e.SecretUnreadable {
		fields.Set("auth", "keep")
	}
	return fields
}

func saveEndpoint(r *request) error {
	before, err := r.editedEndpoint()
	if err != nil {
		return err
	}
	in := r.endpointInput()
	if held, err := r.holdBack(in, append(endpointEffects(before, in), r.filterEffects(in.Filter)...), endpointPath); held {
		return err
	}
	var saved resource.Endpoint
	if before.ID == "" {
		saved, err = r.service.CreateEndpoint(r.ctx, r.Scope, in)
	} else {
		saved, err = r.service.PatchEndpoint(r.ctx, r.Scope, before.ID, in)
	}
	if err != nil {
		return err
	}
	r.http.SetPathValue("id", saved.ID)
	return r.showSigningSecret(saved.SigningSecret, "saved")
}

// joinEventTypes makes one list of the types that are ticked and those that are typed, as the endpoint has it.
func (r *request) joinEventTypes() {
	if r.form.Has("event_types") {
		r.form["event_types"] = r.lines("event_types")
	}
}

// endpointInput binds the plain fields by name, and then settles those that depend on a choice in the form.
func (r *request) endpointInput() (in resource.EndpointInput) {
	r.joinEventTypes()
	r.bind(&in, formValues(r.defaultEndpoint()))
	if in.EventTypes != nil || r.changed("subscribe") {
		in.EventTypes = r.subscriptions()
	}
	if !r.sendsToURL() {
		in.URL = nil
		in.AcceptStatuses = nil
		if chosen, changed := r.chosenDestination(); changed {
			in.Destination = chosen
		}
	} else {
		if r.changed("headers") {
			in.Headers = r.headers()
		}
		if r.changed("auth") {
			in.Auth = r.auth()
		}
		if r.text("url") == "" {
			r.refuse(required("url"))
		}
	}
	if r.changed("batch.max_events") || r.changed("batch.max_wait") || r.changed("delivery") && !r.takesBatches() {
		in.Batch = r.batch()
	}
	if r.text("signing") == "none" {
		in.GenerateSigningSecret = new(false)
	}
	in.SigningSecret = nil
	if r.text("signing") == "own" {
		in.SigningSecret = new(r.text("signing_secret"))
	}
	if !r.Can(auth.Operate) {
		in.Profile = nil
	}
	return in
}

// batch reads the size and the wait of batches. Emptying the size alone turns off those that the endpoint had.
func (r *request) batch() *resource.EndpointBatch {
	if !r.takesBatches() {
		return &resource.EndpointBatch{}
	}
	b := &resource.EndpointBatch{MaxEvents: r.number("batch.max_events", 0)}
	if b.MaxEvents != 0 || r.changed("batch.max_wait") {
		b.MaxWait = r.number("batch.max_wait", 0)
	}
	return b
}

func (r *request) subscriptions() []string {
	if r.text("subscribe") == "all" {
		return allEvents
	}
	return r.lines("event_types")
}

// headers reads one "Name: value" from each line.
func (r *request) headers() map[string]string {
	headers := map[string]string{}
	for line := range strings.Lines(r.text("headers")) {
		name, value, found := strings.Cut(strings.TrimSpace(line), ":")
		switch _, repeated := headers[name]; {
		case !found && name == "":
		case !found || repeated:
			r.refuse(webhook.Invalid("headers", "write each header once, on a line of its own, as Name: value"))
		default:
			headers[name] = strings.TrimSpace(value)
		}
	}
	return headers
}

func (r *request) auth() *resource.Auth {
	switch r.text("auth") {
	case "oauth2":
		both := &resource.Auth{OAuth2: &resource.OAuth2{TokenURL: r.text("token_url"), ClientID: r.text("client_id"),
			ClientSecret: r.text("client_secret"), Scopes: r.words("scopes"), Audience: r.text("audience"),
			Resource: r.text("resource")}}
		if c := (resource.Certificate{CertPEM: r.text("oauth2_cert_pem"), KeyPEM: r.text("oauth2_key_pem")}); c.CertPEM+c.KeyPEM != "" {
			both.Certificate = &c
		}
		return both
	case "certificate":
		return &resource.Auth{Certificate: &resource.Certificate{CertPEM: r.text("cert_pem"), KeyPEM: r.text("key_pem")}}
	case "none":
		return &resource.Auth{}
	}
	return nil
}

// trial is the result of previewing an expression or sending a test, neither of which saves the form.
type trial struct {
	Preview *resource.FilterPreview
	Bodies  *resource.TransformPreview
	Test    *resource.TestResult
}

func previewFilter(r *request) error {
	in := resource.FilterPreviewInput{Filter: r.text("filter"), EventTypes: r.subscriptions()}
	preview, err := r.service.PreviewFilter(r.ctx, r.Scope, in)
	return r.showResult(trial{Preview: &preview}, err)
}

func previewTransform(r *request) error {
	in := resource.TransformPreviewInput{Transform: r.text("transform"), Filter: r.text("filter"), EventTypes: r.subscriptions()}
	if r.text("preview") == "failed" {
		in.FailedOn = r.id()
	} else {
		in.EventID = r.text("event_id")
	}
	preview, err := r.service.PreviewTransform(r.ctx, r.Scope, in)
	return r.showResult(trial{Bodies: &preview}, err)
}

func testURL(r *request) error {
	typed := r.endpointInput()
	if r.misread != nil {
		return r.misread
	}
	in := resource.URLTestInput{URL: r.text("url"), Headers: typed.Headers, Auth: typed.Auth, AcceptStatuses: typed.AcceptStatuses}
	if !r.sendsToURL() {
		in.URL = ""
		in.Destination, _ = r.chosenDestination()
		in.EndpointID = r.id()
	}
	in.Batch = r.batch()
	webhook.Set(&in.SigningSecret, typed.SigningSecret)
	webhook.Set(&in.Transform, typed.Transform)
	webhook.Set(&in.Profile, typed.Profile)
	leave, err := r.gate.Linger(r.ctx)
	if err != nil {
		return err
	}
	defer leave()
	result, err := r.service.TestURL(r.ctx, r.Scope, in)
	return r.showResult(trial{Test: &result}, err)
}
