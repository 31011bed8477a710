package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/gate"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/receive"
)

const inboundPath = service.InboundPath + "{id}"

func (a *API) sourceRoutes() {
	s := a.service
	const sources, source = workspacePath + "/sources", workspacePath + "/sources/{id}"
	handleInput(a, get("listSources", sources, auth.Read, "List inbound sources"), s.Sources)
	handleInput(a, create("createSource", sources, auth.Operate, "Create a source"), s.CreateSource)
	handleID(a, get("getSource", source, auth.Read, "Get a source"), s.Source)
	handleIDInput(a, conditional(patch("patchSource", source, auth.Operate, "Change a source")), s.PatchSource)
	handleAction(a, conditional(remove("deleteSource", source, auth.Operate, "Delete a source")), s.DeleteSource)
	handleIDInput(a, conditional(post("rotateSourceSecret", source+"/secret", auth.Operate, "Rotate a source's secret")),
		s.RotateSourceSecret)
	handleIDInput(a, get("listRefusals", source+"/refusals", auth.Read, "List a source's refused requests"), s.Refusals)

	// This route is not in the table: its caller has a signature, not a key.
	// It takes every method, so that a wrong one is listed among the refusals.
	a.mux.HandleFunc(inboundPath, a.serveInbound)
	a.describers = append(a.describers, a.describeInbound)
}

func (a *API) serveInbound(w http.ResponseWriter, r *http.Request) {
	handler, workspace, err := a.service.InboundHandler(r.Context(), r.PathValue("id"), a.service.Origin(r))
	if webhook.IsNotFound(err) {
		a.fail(w, r, err)
	} else if err != nil {
		busy("the event cannot be stored now; send it again").ServeHTTP(w, r)
	} else if err := a.admitInbound(w, r, handler, workspace); err != nil {
		a.refuseInbound(w, r, handler, err)
	}
}

// admitInbound calls a source's handler once its workspace has a slot, and room for the body.
func (a *API) admitInbound(w http.ResponseWriter, r *http.Request, handler *receive.Handler, workspace share.Tenant) error {
	ctx, leave, err := a.gate.EnterInbound(r.Context(), workspace)
	if err != nil {
		return err
	}
	defer leave()
	// The gate reads before the handler has set its own deadline.
	gate.SetReadTimeout(w, receive.DefaultReadTimeout)
	r, release, err := a.gate.Inbound.Reserve(ctx, w, r, handler.MaxBodyBytes)
	switch {
	case webhook.HasStatus(err, http.StatusRequestEntityTooLarge):
		gate.LeaveUnread(w, r) // The handler refuses it, in the form that its provider expects.
	case err != nil:
		return err
	default:
		defer release()
	}
	handler.ServeHTTP(w, r)
	return nil
}

// refuseInbound responds to a request that the gate turned away, and lists it among its source's refusals.
func (a *API) refuseInbound(w http.ResponseWriter, r *http.Request, handler *receive.Handler, err error) {
	problem, _ := webhook.ProblemOf(err)
	refusal := busy("the server is overloaded; send it again")
	switch problem.Status {
	case http.StatusTooManyRequests:
		refusal.Status = problem.Status
		refusal.Cause = "the workspace is using its whole share of the server; send it again"
	case http.StatusRequestTimeout:
		refusal = &receive.Refusal{Status: problem.Status, Code: receive.CodeTimeout, Cause: problem.Detail}
	case http.StatusBadRequest:
		refusal = &receive.Refusal{Status: problem.Status, Code: receive.CodeUnreadableBody, Cause: problem.Detail}
	}
	handler.OnRefusal(r, *refusal)
	a.gate.DelayRefusal(w, r, err)
	gate.LeaveUnread(w, r)
	webhook.SetRetryAfter(w.Header(), problem)
	refusal.ServeHTTP(w, r)
}

func busy(cause string) *receive.Refusal {
	return &receive.Refusal{Status: http.StatusServiceUnavailable, Code: receive.CodeBusy, Cause: cause}
}

func (a *API) describeInbound() {
	a.description.AddOperation(&huma.Operation{
		OperationID: "receiveWebhook", Method: http.MethodPost, Path: inboundPath, Summary: "Take in a provider's webhook",
		Description: "The provider calls this, and its signature stands in for a key.",
		Security:    []map[string][]string{{}},
		Parameters:  pathParameters(inboundPath),
		RequestBody: &huma.RequestBody{
			Description: "Forwarded byte for byte.",
			Content:     map[string]*huma.MediaType{"*/*": {}},
		},
		Responses: map[string]*huma.Response{
			"200":     {Description: "Stored, now or earlier."},
			"400":     a.refusal("MISSING_SIGNATURE or INVALID_SIGNATURE."),
			"401":     a.refusal("INVALID_SIGNATURE, for Shopify and Discord."),
			"429":     a.refusal("WEBHOOK_BUSY: the workspace is over its share. Send it again after Retry-After."),
			"503":     a.refusal("WEBHOOK_BUSY: send it again after Retry-After."),
			"default": a.refusal("No such source, or the body is too large or too slow."),
		},
	})
}
