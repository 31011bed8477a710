package dashboard

import (
	"maps"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/outage"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

type endpointRow struct {
	resource.Endpoint
	Sparkline chart
	Day       resource.Totals
	Counts    outage.Tally
}

func listEndpoints(r *request) error {
	page, err := r.service.Endpoints(r.ctx, r.Scope, r.paging())
	if err != nil {
		return err
	}
	rows := webhook.MapPage(page, func(e resource.Endpoint) endpointRow { return endpointRow{Endpoint: e} })
	for i, row := range rows.Data {
		if !r.Can(auth.Read) {
			break
		}
		series, err := r.service.EndpointSeries(r.ctx, r.Scope, row.ID, day)
		if err != nil {
			return err
		}
		steps, total := lastDay.cut(series, r.service.Now())
		rows.Data[i].Sparkline = sparkline(steps)
		rows.Data[i].Day = total
		if row.Undelivered != (resource.Undelivered{}) { // That does not tell a retry from a wait for its turn.
			if rows.Data[i].Counts, err = r.service.CountUndelivered(r.ctx, r.Scope, row.ID); err != nil {
				return err
			}
		}
	}
	limit := r.service.DescribeWorkspace(r.Workspace).EndpointLimit
	return r.show("endpoints", pageData{"Page": rows, "Limit": limit, "HasRoom": len(r.Workspace.Endpoints) < limit})
}

// endpointStanding begins the data of a page with the path's Endpoint, and the Counts of what has not reached it.
func (r *request) endpointStanding() (pageData, resource.Endpoint, error) {
	e, err := r.service.Endpoint(r.ctx, r.Scope, r.id())
	if err != nil {
		return nil, e, err
	}
	counts, err := r.service.CountUndelivered(r.ctx, r.Scope, e.ID)
	return pageData{"Endpoint": e, "Counts": counts}, e, err
}

// Hold returns what keeps an endpoint's deliveries from being sent, or "". A callback has no endpoint.
func (r *request) Hold(e *resource.EndpointDetail) string {
	switch {
	case r.Paused():
		return "all deliveries are paused"
	case e != nil && e.Paused:
		return "the endpoint is paused"
	case e != nil && e.SecretUnreadable:
		return "one of the endpoint's secrets cannot be used"
	}
	return ""
}

func showEndpoint(r *request) error {
	data, e, err := r.endpointStanding()
	if err != nil {
		return err
	}
	stats, err := r.service.EndpointStats(r.ctx, r.Scope, e.ID)
	if err != nil {
		return err
	}
	recent, err := r.service.Deliveries(r.ctx, r.Scope, resource.DeliveryQuery{Paging: resource.Paging{Limit: 8}, EndpointID: e.ID})
	if err != nil {
		return err
	}
	blockers, err := r.service.Blockers(r.ctx, r.Scope, e.ID)
	if err != nil {
		return err
	}
	if data["Sources"], err = r.sourceChoices(e.Sources); err != nil {
		return err
	}
	if data["TestTypes"], err = r.testTypes(e); err != nil {
		return err
	}
	data["Kind"] = destination.Description{}
	if e.Destination != nil {
		data["Kind"] = r.service.DescribeKind(e.Destination.Type)
	}
	maps.Copy(data, pageData{"Stats": stats, "Activity": r.activity(stats.Series, periods...),
		"Recent": recent.Data, "Blockers": blockers.Data})
	return r.show("endpoint", data)
}

// switchEndpoint is the handler of a button that makes one fixed change. The next page shows the state that follows.
func switchEndpoint(change resource.EndpointInput, path string) handler {
	return func(r *request) error {
		_, err := r.service.PatchEndpoint(r.ctx, r.Scope, r.id(), change)
		return r.finish(err, path, "")
	}
}

// testTypes returns the event types that an endpoint listens to, and that have an example to test it with.
func (r *request) testTypes(e resource.Endpoint) (options []option, _ error) {
	if !r.Can(auth.Recover) {
		return nil, nil
	}
	catalog, err := r.catalog()
	for _, t := range catalog {
		if t.Example != nil && webhook.Subscriptions(e.EventTypes).Match(t.Name) {
			options = append(options, option{t.Name, t.Name})
		}
	}
	return options, err
}

func testEndpoint(r *request) error {
	return r.showResult(r.service.TestEndpoint(r.ctx, r.Scope, r.id(), resource.TestInput{Type: r.text("type")}))
}

func showSigning(r *request) error {
	e, err := r.service.Endpoint(r.ctx, r.Scope, r.id())
	if err != nil {
		return err
	}
	profile, err := r.service.Profile(e.Profile)
	if err != nil {
		return err
	}
	r.prefill(defaultOverlap)
	return r.show("signing", pageData{"Endpoint": e, "Profile": profile})
}

var defaultOverlap = map[string][]string{"grace_seconds": {"86400"}}

func rotateSecret(r *request) error {
	in := resource.SecretInput{SigningSecret: r.optional("signing_secret"), GraceSeconds: new(r.number("grace_seconds", 0))}
	if r.misread != nil {
		return r.misread
	}
	rotated, err := r.service.RotateSecret(r.ctx, r.Scope, r.id(), in)
	if err != nil {
		return err
	}
	return r.showSigningSecret(rotated.SigningSecret, "rotated")
}

func revealSecret(r *request) error {
	read, err := r.service.Secret(r.ctx, r.Scope, r.id())
	if err != nil {
		return err
	}
	return r.showSigningSecret(read.SigningSecret, "")
}

// SecretIsReadable reports whether the page is of an endpoint whose secret can be shown again.
func (r *request) SecretIsReadable() bool {
	if r.Workspace == nil {
		return false
	}
	read, _ := r.service.Secret(r.ctx, r.Scope, r.id())
	return read.SigningSecret != ""
}

// showSigningSecret goes on to the endpoint's page, with its secret if one was generated.
func (r *request) showSigningSecret(generated, notice string) error {
	if generated == "" {
		return r.done(endpointPath, notice)
	}
	return r.showSecret(endpointPath, secret{"Copy the signing secret now",
		"Your receiver needs it to verify requests.", generated})
}

func showInsights(r *request) error {
	stats, err := r.service.WorkspaceStats(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	return r.show("insights", pageData{"Stats": stats, "Activity": r.activity(stats.Series, periods...)})
}
