package dashboard

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/config"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// Each function here says what an edit would do that its fields do not make plain. The form shows that before it saves.
// The sentences hold no count of traffic, since one that changed would have to be confirmed again.

func (r *request) workspaceEffects(in resource.WorkspaceInput) (effects []string) {
	w := r.Workspace
	if in.Profile != nil && *in.Profile != w.Profile {
		effects = r.profileEffects(*in.Profile, in.EndpointLimit)
	}
	for _, network := range w.Networks {
		covers := func(text string) bool {
			other, err := config.ParseNetwork(text)
			return err != nil || contains(other, network) // A malformed one is about to be refused.
		}
		if in.AllowedNetworks != nil && !slices.ContainsFunc(in.AllowedNetworks, covers) {
			effects = append(effects, fmt.Sprintf("Deliveries to %s will fail, unless the address is allowed in another way.", network))
		}
	}
	return effects
}

func contains(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func (r *request) profileEffects(name string, endpointLimit *int) (effects []string) {
	after, err := r.service.Profile(name)
	if err != nil {
		return nil // The service refuses it.
	}
	effects = append(effects, fmt.Sprintf("Callbacks and new endpoints will get the body, headers, signature and retries of %s.", name))
	if len(r.Workspace.Endpoints) > 0 {
		effects = append(effects, "The endpoints that exist keep their own profiles.")
	}
	if r.service.ReplacesCallbackSecret(r.Workspace, r.Workspace.Profile, name) {
		effects = append(effects, "The callback secret will be replaced, so its receivers will refuse callbacks until they have a new one.")
	}
	if taken, spreads := after.SpreadsBeside(); spreads {
		rule := "Publishing will be refused for any event whose data is not a JSON object"
		if len(taken) > 0 {
			rule += ", or has a field named " + strings.Join(taken, " or ")
		}
		effects = append(effects, rule+".")
	}
	own := r.Workspace.EndpointLimit
	webhook.Set(&own, endpointLimit)
	if limit := r.service.DescribeWorkspace(r.Workspace).EndpointLimit; own == 0 && limit != after.EndpointLimit {
		effects = append(effects, fmt.Sprintf("The endpoint limit will go from %d to %d.", limit, after.EndpointLimit))
	}
	if before, err := r.service.Profile(r.Workspace.Profile); err != nil || !slices.Equal(before.Managers, after.Managers) {
		roles := strings.Join(append(slices.Clone(after.Managers), "the operator"), ", ")
		effects = append(effects, "Endpoints will be managed by these alone: "+roles+".")
	}
	return effects
}

// looksLikeSeveral matches text such as "order.* invoice.paid", which is also a valid pattern.
var looksLikeSeveral = regexp.MustCompile(`[.*/].*[ ,].*[.*/]`)

func endpointEffects(before resource.Endpoint, in resource.EndpointInput) (effects []string) {
	for _, name := range in.EventTypes {
		if looksLikeSeveral.MatchString(name) && !slices.Contains(before.EventTypes, name) {
			effects = append(effects, quoted(name)+" will be one event type. If you mean several, put each on a line of its own.")
		}
	}
	if before.ID == "" {
		return effects
	}
	if in.Profile != nil && *in.Profile != before.Profile {
		effects = append(effects, fmt.Sprintf("New deliveries will have the body, headers and signature of %s, "+
			"which a receiver that expects %s may refuse.", *in.Profile, before.Profile))
	}
	if in.Destination != nil && in.Destination.Type == resource.DestinationFeed && before.Undelivered.Waiting > 0 {
		effects = append(effects, "The deliveries that are waiting will be dropped. The feed still has them.")
	}
	if in.Batch != nil && (in.Batch.MaxEvents > 0) != (before.Batch != nil) {
		effects = append(effects, "Turning batches on or off changes the body of each request, for waiting deliveries too. "+
			"Make sure that the receiver expects that.")
	}
	if len(in.Channels) > 0 && len(before.Channels) == 0 {
		effects = append(effects, "With a channel, the endpoint will no longer get the events that are not published to it.")
	}
	switch {
	case in.Sources == nil:
	case len(in.Sources) == 0 && len(before.Sources) > 0:
		effects = append(effects, "With no source ticked, the endpoint will get the workspace's own events instead.")
	case len(in.Sources) > 0 && len(before.Sources) == 0:
		effects = append(effects, "With a source ticked, the endpoint will no longer get the workspace's own events.")
	}
	return effects
}

func (r *request) filterEffects(filter *string) []string {
	if filter == nil || *filter == "" {
		return nil
	}
	warnings, _ := r.service.HeaderWarnings(r.ctx, r.Scope, *filter) // Saving reports a filter that does not compile.
	return webhook.Map(warnings, func(w resource.FilterWarning) string { return w.Message })
}

func eventTypeEffects(before resource.EventType, in resource.EventTypeInput) (effects []string) {
	if before.Name != "" && before.Status != resource.TypePlanned && in.Status == resource.TypePlanned {
		effects = append(effects, "Publishing this type will be refused, in every workspace.")
	}
	if before.Name != "" && !before.EnforceSchema && in.EnforceSchema != nil && *in.EnforceSchema {
		effects = append(effects, "Events that do not match the schema will be refused, in every workspace.")
	}
	return effects
}
