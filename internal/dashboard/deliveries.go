package dashboard

import (
	"io"
	"net/http"
	"slices"

	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

func statusOptions() (options []option) {
	for _, status := range []resource.Status{resource.Delivered, resource.Retrying, resource.Failed, resource.Dropped, resource.Pending, resource.Sending} {
		options = append(options, option{string(status), capitalize(status)})
	}
	return options
}

// listDeliveries is the log of one workspace or, for the operator, of all.
func listDeliveries(v *visit) (err error) {
	v.prefill(v.request.Form)
	data := map[string]any{"Statuses": statusOptions()}
	if v.Workspace != nil {
		data["EndpointOptions"] = v.endpointOptions()
	}
	if data["Catalog"], err = v.catalog(); err != nil {
		return err
	}
	if data["Page"], err = v.searchLog(); err != nil {
		v.Problem = v.explain(err) // the filters stay, with the one at fault marked
	}
	data["Filtered"] = v.filtered()
	return v.show("deliveries", data)
}

func (v *visit) filtered() bool {
	for name := range v.form {
		if name != "done" && v.text(name) != "" {
			return true
		}
	}
	return false
}

func (v *visit) searchLog() (page resource.Page[resource.Delivery], err error) {
	search := resource.DeliverySearch{Workspace: v.text("workspace"), DeliveryQuery: resource.DeliveryQuery{
		Paging: v.paging(), EndpointID: v.text("endpoint_id"), Status: resource.Status(v.text("status")),
		EventType: v.text("event_type"), Since: v.instant("since"), Until: v.instant("until"),
	}}
	if v.Workspace != nil {
		search.Workspace = v.Workspace.ID
	}
	if err := v.check(search); err != nil {
		return page, err
	}
	// One box takes an id or a subject, and a subject may look like an id.
	sought, byID := v.text("q"), search
	if webhook.DeliveryID.Parse(sought) > 0 {
		byID.ID = sought
	} else if webhook.EventID.Parse(sought) > 0 {
		byID.EventID = sought
	}
	if byID != search {
		if page, err = v.service.SearchDeliveries(v.ctx, v.Scope, byID); err != nil || len(page.Data) > 0 {
			return page, err
		}
	}
	search.Subject = sought
	return v.service.SearchDeliveries(v.ctx, v.Scope, search)
}

func showDelivery(v *visit) error {
	d, err := v.service.Delivery(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	slices.Reverse(d.AttemptLog)
	data := map[string]any{"Delivery": d}
	if d.EndpointID != nil {
		if e, err := v.service.Endpoint(v.ctx, v.Scope, *d.EndpointID); err == nil {
			data["Endpoint"] = e
		} else if !webhook.IsNotFound(err) {
			return err
		}
	}
	return v.show("delivery", data)
}

// downloadBody gives the very bytes, which a page cannot: HTML changes line ends and has no NUL.
func downloadBody(v *visit) error {
	d, err := v.service.Delivery(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	if d.Body == nil {
		return webhook.NotFound("body")
	}
	v.protect()
	v.writer.Header().Set("Content-Type", "application/octet-stream")
	v.writer.Header().Set("Content-Disposition", `attachment; filename="`+d.ID+`.txt"`)
	_, _ = io.WriteString(v.writer, *d.Body) // the caller has gone
	return nil
}

func retryDelivery(v *visit) error {
	retry, err := v.service.Retry(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	if !retry.Queued {
		return webhook.Refuse(http.StatusConflict, "NOT_QUEUED", "only a delivery that is retrying or has failed can be retried")
	}
	return v.done(deliveryPath, "retried")
}

func resendDelivery(v *visit) error {
	resend, err := v.service.Resend(v.ctx, v.Scope, v.id())
	if err != nil {
		return err
	}
	v.request.SetPathValue("id", resend.ID)
	return v.done(deliveryPath, "resent")
}
