package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const (
	// alertsTime is the longest that a workspace's alerts are planned for in one turn, and then stored for.
	alertsTime = 20 * time.Millisecond

	// The same people get a mail for each of the first endpoints to be disabled, and then one in each mailInterval.
	mailsAtOnce  = 10
	mailInterval = time.Hour

	disablingMails share.Resource = "disabling_mails"
)

// alertPace is how many of a workspace's alerts one turn takes, and the rest that follows it. The others stay due.
type alertPace struct {
	alerts     int
	restFactor time.Duration // of the time that the turn took
	maxRest    time.Duration
}

// An outage can bring a thousand alerts at once, and the commits of other workspaces wait for each turn.
var (
	usualAlertPace   = alertPace{alerts: 100, restFactor: 4, maxRest: 10 * time.Millisecond}
	crowdedAlertPace = alertPace{alerts: 5, restFactor: 12, maxRest: 50 * time.Millisecond}
)

// alertPaceOf slows down a workspace that has more alerts than a small turn takes, while others publish.
func alertPaceOf(shares *share.Shares, due *store.WorkspaceAlerts) alertPace {
	if len(due.Alerts) > crowdedAlertPace.alerts && shares.Crowded(share.Tenant(due.PublicID)) {
		return crowdedAlertPace
	}
	return usualAlertPace
}

// healthWatch sends the warnings, and does the disabling, that attempts have called for.
type healthWatch struct {
	*Service
	mails *share.Meter
}

// plannedAlert is an alert with the events that it calls for. Either may be nil.
type plannedAlert struct {
	store.Alert
	warning, disabling *store.Publication
}

func (s *Service) watchHealth(ctx context.Context) {
	s.shares.Declare(warningRecipients)
	watch := healthWatch{Service: s, mails: s.shares.Meter(disablingMails, mailsAtOnce*mailInterval)}
	presence := presence{store: s.store}
	defer presence.leave(ctx)
	for more := true; more || s.store.AwaitAlerts(ctx); {
		var due []*store.WorkspaceAlerts
		if presence.check(ctx) == nil {
			due, _ = s.store.Alerts(ctx, usualAlertPace.alerts, 1000) // The store logs an outage, and alerts stay due.
		}
		more = len(due) > 0
		for _, alerts := range due {
			if presence.check(ctx) != nil {
				break
			}
			pace := alertPaceOf(s.shares, alerts)
			alerts.Alerts = alerts.Alerts[:min(len(alerts.Alerts), pace.alerts)]
			began := time.Now()
			if err := watch.takeTurn(ctx, alerts); err != nil && !webhook.IsNotFound(err) && ctx.Err() == nil {
				more = false
				s.log.Warn("could not act on an endpoint's health; will try again", "error", err)
			}
			time.Sleep(min(pace.restFactor*time.Since(began), pace.maxRest))
		}
	}
}

// takeTurn handles some of a workspace's alerts in one edit, which locks only the lanes that they concern.
func (s healthWatch) takeTurn(ctx context.Context, due *store.WorkspaceAlerts) error {
	w, err := s.store.Workspace(ctx, due.PublicID)
	if err != nil {
		return err
	}
	planned, err := s.planAlerts(ctx, w, due.Alerts)
	if err != nil {
		return err
	}
	var lanes []webhook.LaneID
	for _, alert := range planned {
		lanes = append(lanes, alert.Lane)
		for _, p := range []*store.Publication{alert.warning, alert.disabling} {
			if p == nil {
				continue
			}
			for _, d := range p.Deliveries {
				lanes = append(lanes, d.Lane)
			}
		}
	}
	return s.store.Edit(ctx, w.ID, auth.SystemActor, func(e *store.Edit) error {
		e.LockLanes(lanes...)
		deadline := time.Now().Add(alertsTime)
		for _, alert := range planned {
			if err := s.handleAlert(e, alert); err != nil || time.Now().After(deadline) {
				return err
			}
		}
		return nil
	})
}

func (s *Service) planAlerts(ctx context.Context, w *webhook.Workspace, alerts []store.Alert) (all []plannedAlert, err error) {
	warnings := announcer{Service: s, workspace: w, eventType: webhook.TypeDeliveryFailing}
	disablings := announcer{Service: s, workspace: w, eventType: webhook.TypeEndpointDisabled}
	deadline := time.Now().Add(alertsTime)
	for _, alert := range alerts {
		planned := plannedAlert{Alert: alert}
		endpoint := w.EndpointOf(alert.Lane)
		rejected := alert.Health.DisablingStatus != 0
		if endpoint != nil && !alert.Health.Warned() && !rejected {
			planned.warning, err = warnings.plan(ctx, alert.Lane, struct {
				EndpointID   string `json:"endpointId"`
				FailingSince string `json:"failingSince"`
			}{endpoint.PublicID, alert.Health.FailingSince.Format(profile.TimeLayout)})
		}
		if endpoint != nil && (alert.Health.Exhausted || rejected) && err == nil {
			reason := resource.DisabledByFailure
			if rejected {
				reason = resource.DisabledByResponse
			}
			planned.disabling, err = disablings.plan(ctx, alert.Lane, struct {
				EndpointID string `json:"endpointId"`
				Reason     string `json:"reason"`
				DisabledAt string `json:"disabledAt"`
			}{endpoint.PublicID, reason, s.Now().Format(profile.TimeLayout)})
		}
		if all = append(all, planned); err != nil || time.Now().After(deadline) {
			break
		}
	}
	if warnings.limited || disablings.limited {
		s.shares.Refuse(warningRecipients, share.Tenant(w.PublicID))
	}
	return all, err
}

// handleAlert runs with the lane locked, so of several nodes only one acts.
func (s healthWatch) handleAlert(e *store.Edit, alert plannedAlert) error {
	lane := alert.Lane
	health := e.Health(lane)
	if health.AlertAt.IsZero() || health.AlertAt.After(e.Now()) {
		return nil
	}
	endpoint := e.Workspace.EndpointOf(lane)
	if endpoint == nil || endpoint.Disabled() { // The attempt ended after the endpoint was deleted or disabled.
		health.Clear()
		return nil
	}
	p, err := s.Profile(endpoint.Profile)
	if err != nil {
		return err
	}
	if status := health.DisablingStatus; status != 0 {
		switch {
		case !p.DisableOn.Has(status) || slices.Contains(endpoint.AcceptStatuses, status): // An edit has overruled it.
			health.Unwatch()
		case alert.Health.DisablingStatus != 0: // Otherwise it has changed since it was planned, and stays due.
			health.Unwatch()
			return s.disableFailing(e, new(*endpoint), resource.DisabledByResponse,
				fmt.Sprintf("its receiver responded with %d", status), alert.disabling)
		}
		return nil
	}
	if p.DisableAfter == 0 { // It has moved to a profile without health rules.
		health.Unwatch()
		return nil
	}
	if !health.FailingSince.Equal(alert.Health.FailingSince) || alert.Health.DisablingStatus != 0 ||
		!health.Warned() && alert.warning == nil || health.Exhausted && alert.disabling == nil {
		return nil // It has changed since it was planned, and stays due.
	}
	if !health.Warned() {
		if err := warn(e, endpoint, health.FailingSince, alert.warning); err != nil {
			return err
		}
		health.WarnedAt = e.Now()
	}
	if health.Exhausted {
		downtime := e.Downtime(lane, health.CountsFrom(), health.AlertAt)
		health.Excuse(downtime, p.DisableAfter)
	}
	health.AlertAt = time.Time{}
	if health.Exhausted {
		return s.disableFailing(e, new(*endpoint), resource.DisabledByFailure,
			"deliveries to it had been failing since "+health.FailingSince.Format(time.RFC1123), alert.disabling)
	}
	return nil
}

func warn(e *store.Edit, endpoint *webhook.Endpoint, since time.Time, event *store.Publication) error {
	if err := announce(e, event); err != nil {
		return err
	}
	e.Notify(webhook.TypeDeliveryFailing, endpoint.PublicID,
		fmt.Sprintf("Deliveries to %s began to fail on %s.", nameOf(endpoint), since.Format(time.RFC1123)))
	return nil
}

func (s healthWatch) disableFailing(e *store.Edit, endpoint *webhook.Endpoint, reason, why string, event *store.Publication) error {
	message := fmt.Sprintf("The webhook endpoint %s was disabled, because %s.", nameOf(endpoint), why)
	e.NoteOutage(endpoint.ID)
	disable(e, endpoint, reason, message)
	if err := announce(e, event); err != nil || s.config.SMTPURL == "" {
		return err
	}
	s.mailDisabling(e, endpoint, message)
	return nil
}

// mailDisabling tells an endpoint's creator, or else the owners, unless they have had many such mails lately.
func (s healthWatch) mailDisabling(e *store.Edit, endpoint *webhook.Endpoint, message string) {
	readers := share.Tenant(e.Workspace.PublicID + "/" + endpoint.CreatedBy)
	if s.mails.Debt(readers) > 0 {
		s.shares.Refuse(disablingMails, share.Tenant(e.Workspace.PublicID))
		return
	}
	s.mails.Charge(readers, mailInterval)
	body := fmt.Sprintf("%s\n\nWorkspace: %s\n\nEvents for it are being kept. Once the receiver is mended, "+
		"press Catch up on the endpoint's page. That tests it, enables it, and sends what it missed.\n", message, e.Workspace.PublicID)
	if s.mails.Debt(readers) > 0 {
		body += "\nMany endpoints have been disabled. You will get no mail about others for up to an hour, " +
			"so check the workspace's notifications.\n"
	}
	if s.config.PublicURL != "" {
		body += "\n" + s.endpointLink(e.Workspace, endpoint) + "\n"
	}
	e.Mail(endpoint.CreatedBy, s.config.Brand+": a webhook endpoint was disabled", body)
}

// disable switches off a copy of an endpoint on the server's own initiative, and tells its workspace why.
func disable(e *store.Edit, endpoint *webhook.Endpoint, reason, message string) {
	endpoint.DisabledReason = reason
	changes := webhook.Diff(webhook.State{"enabled": true}, webhook.State{"enabled": false, "disabled_reason": reason})
	e.PutEndpoint(endpoint)
	e.Notify(webhook.TypeEndpointDisabled, endpoint.PublicID, message)
	e.Audit("endpoint.disabled", endpoint.PublicID, changes...)
}

// nameOf names an endpoint without its URL's path and query, which may hold a token.
func nameOf(e *webhook.Endpoint) string {
	if host := e.Host(); host != "" {
		return fmt.Sprintf("%s (%s)", e.PublicID, host)
	}
	return e.PublicID
}
