package dispatch

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// ownFaultDelay is the wait after a failure that is not the receiver's.
const ownFaultDelay = time.Second

// Deliver makes one attempt and returns the delivery's new state, for the
// caller to record. First attempts, retries, replays, resends, tests and
// callbacks all come through here.
func (d *Dispatcher) Deliver(ctx context.Context, route Route, delivery *webhook.Delivery) *store.Result {
	result := &store.Result{Workspace: route.workspace.Key, Lane: delivery.Lane, Delivery: delivery.Key,
		Attempts: delivery.Attempts, Step: delivery.Step}
	postpone := func(wait time.Duration, cause error) *store.Result {
		d.log.Warn("a delivery is put off, at no cost to its retries", "delivery", webhook.DeliveryID.Format(delivery.Key), "error", cause)
		result.Status, result.DueAt = resource.Retrying, d.store.Now().Add(wait)
		result.PassingFault = wait <= ownFaultDelay
		return result
	}
	if route.endpoint != nil && route.endpoint.URL == "" {
		result.Status = resource.Delivered // the feed has it
		return result
	}
	if route.Unreadable() || route.endpoint == nil && delivery.Event.CallbackCredentials.Unreadable {
		return postpone(recheck, errors.New("a secret that it needs cannot be opened"))
	}
	p, err := d.store.ProfileVersion(ctx, delivery.Profile)
	if err == nil {
		err = d.store.Payload(ctx, delivery.Event)
	}
	if err != nil {
		return postpone(ownFaultDelay, err)
	}

	startedAt, began := d.store.Now(), time.Now()
	request, err := route.request(p, delivery, startedAt)
	if err != nil {
		result.Status, result.Cause, result.Message = resource.Failed, webhook.CausePayload, err.Error()
		if errors.Is(err, errErased) {
			result.Status, result.Cause = resource.Dropped, webhook.CauseErased
		}
		return result
	}
	outcome := p.Judge(d.egress.Send(ctx, request))
	if outcome.Local {
		wait := ownFaultDelay
		if ctx.Err() != nil { // shutting down: the next owner need not wait
			wait = 0
		}
		return postpone(wait, errors.New(outcome.Message))
	}

	result.Attempt = &webhook.Attempt{StartedAt: startedAt, Duration: time.Since(began), Outcome: outcome}
	result.Attempts++
	result.Step++
	decide(result, p, delivery, d.store.Now())
	d.telemetry.Attempted(delivery, result.Attempt, result.Status)
	if !outcome.Succeeded() {
		d.log.Debug("an attempt failed", "workspace", route.workspace.ID, "delivery", webhook.DeliveryID.Format(delivery.Key),
			"cause", outcome.Cause, "status_code", outcome.StatusCode, "status", result.Status)
	}
	return result
}

// decide sets the state that follows an attempt.
func decide(result *store.Result, p *profile.Profile, delivery *webhook.Delivery, now time.Time) {
	outcome := result.Attempt.Outcome
	if outcome.Succeeded() {
		result.Status = resource.Delivered
		return
	}
	result.Status = resource.Failed
	if delivery.Kind == resource.KindEvent {
		result.DisableAfter = p.DisableAfter
	}
	if dueAt, again := p.NextAttempt(outcome, result.Step, now, rand.Float64()); again && delivery.Scheduled() {
		result.Status, result.DueAt = resource.Retrying, dueAt
	}
}

// request renders and signs a delivery, with the secrets in force now.
func (r Route) request(p *profile.Profile, delivery *webhook.Delivery, now time.Time) (egress.Request, error) {
	message, body, err := Render(p, r.workspace.ID, delivery)
	if err != nil {
		return egress.Request{}, err
	}
	u, signing, credentials := r.target(delivery.Event)
	var keys [][]byte
	for i, secret := range signing.Secrets(now) {
		if key, err := p.Key(secret); err == nil {
			keys = append(keys, key)
		} else if i == 0 {
			return egress.Request{}, errors.New("the signing secret does not fit the profile that this delivery was made under")
		}
	}
	header := p.Header(message, body, now, keys)
	for name, value := range credentials.Headers {
		if !p.ReservesHeader(name) { // possible when the endpoint has since changed profile
			header[name] = []string{value}
		}
	}
	return egress.Request{
		URL: u, Header: header, Body: body, Timeout: p.Timeout, Auth: Auth(credentials.Auth),
		Policy: egress.Policy{Networks: r.workspace.Networks, PublicHTTP: p.AllowPublicHTTP},
	}, nil
}
