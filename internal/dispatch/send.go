package dispatch

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/hookline/hookline/internal/destination"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/fault"
	"github.com/hookline/hookline/internal/profile"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// ownFaultDelay is the wait after a failure that is not the receiver's.
	ownFaultDelay = time.Second
	// testPatience is how long a test waits for room.
	testPatience = 5 * time.Second
)

// Deliver makes one attempt outside any lane, as a test does, and returns the delivery's
// new state for the caller to record. It counts against the workspace's share like any other.
func (d *Dispatcher) Deliver(ctx context.Context, route Route, delivery *webhook.Delivery) *store.Result {
	room := d.budget.roomFor(share.Account(route.workspace.ID), store.Queued{Delivery: delivery, Size: len(delivery.Event.Data)})
	for began := time.Now(); ; {
		lacking := d.budget.acquire(room, delivery.ID, untried.part(true))
		if lacking == "" {
			defer d.budget.release(room)
			return d.deliver(ctx, route, delivery)
		}
		// Hundreds of tests may be waiting like this, so each asks less often as time goes on.
		if waited := time.Since(began); waited >= testPatience || !wake.Sleep(ctx, min(tick/10+waited, tick)) {
			d.budget.shares.Refuse(lacking, share.Tenant(route.workspace.PublicID))
			result := newAttempt(route, delivery).result
			result.Status = webhook.Retrying
			result.DueAt = d.store.Now()
			result.PassingFault = true
			return result
		}
	}
}

// attempt is one delivery on its way through the send path: prepare, sign, send, finish and conclude.
type attempt struct {
	delivery *webhook.Delivery
	result   *store.Result

	// ready is set, with the fields below, once there is something to send.
	ready           bool
	profile         *profile.Profile // the one that the delivery was made under
	message         profile.Message
	body            []byte
	forwarded       webhook.Headers
	deduplicationID string
}

func newAttempt(route Route, delivery *webhook.Delivery) attempt {
	result := &store.Result{Workspace: route.workspace.ID, Lane: delivery.Lane, Delivery: delivery.ID,
		Generation: delivery.Generation, Attempts: delivery.Attempts, Step: delivery.Step}
	if route.endpoint != nil {
		result.LastEdit = route.endpoint.UpdatedAt
	}
	return attempt{delivery: delivery, result: result}
}

// deliver makes one attempt and returns the delivery's new state. First
// attempts, retries, replays, resends, tests and callbacks all come through here.
func (d *Dispatcher) deliver(ctx context.Context, route Route, delivery *webhook.Delivery) *store.Result {
	if route.batched() { // Its receiver expects a batch, even of one.
		return d.deliverBatch(ctx, route, []store.Queued{{Delivery: delivery, Size: len(delivery.Event.Data)}}).results[0]
	}
	a := newAttempt(route, delivery)
	err := fault.Catch(func() error {
		if err := d.prepare(ctx, route, &a); err != nil || !a.ready {
			return err
		}
		made, err := d.send(ctx, route, d.signer(route, a.profile, delivery), &a)
		if err == nil {
			d.finish(route, &a, made, d.newEnding())
		}
		return err
	})
	d.conclude(ctx, route, &a, err)
	return a.result
}

// conclude completes an attempt's result. An error is trouble that is not the receiver's.
func (d *Dispatcher) conclude(ctx context.Context, route Route, a *attempt, err error) {
	delivery, result := a.delivery, a.result
	if err == nil {
		d.telemetry.Finished(delivery, result.Status)
		return
	}

	if later, ok := errors.AsType[notYet](err); ok {
		result.PassingFault = later.wait > 0
		d.postpone(result, delivery, later.wait)
		return
	}

	// The trouble is this server's own, so it costs the delivery no retry.
	wait := ownFaultDelay
	switch id := delivery.ID.String(); {
	case ctx.Err() != nil: // The server is stopping, and the next owner need not wait.
		wait = 0
	case fault.Is(err):
		wait = recheck
		d.log.Error("a delivery is put off by a fault in the server", "delivery", id, "error", err)
	case errors.Is(err, errUnusableSecret), route.blocked():
		wait = recheck
		fallthrough
	default:
		d.log.Warn("a delivery is put off, at no cost to its retries", "delivery", id, "error", err)
	}
	result.Interrupted = wait > 0
	result.PassingFault = wait <= ownFaultDelay
	d.postpone(result, delivery, wait)
}

// postpone reschedules an attempt that could not be made. An early one must keep its place in the schedule,
// so it stays pending if the trouble will pass in a moment, and otherwise waits for its usual time.
func (d *Dispatcher) postpone(result *store.Result, delivery *webhook.Delivery, wait time.Duration) {
	result.Status = webhook.Retrying
	result.DueAt = d.store.Now().Add(wait)
	if !delivery.Early() || !delivery.DueAt.After(result.DueAt) {
		return
	}
	result.DueAt = delivery.DueAt
	if wait == 0 || result.PassingFault {
		result.Status = webhook.Pending
	}
}

// prepare makes the attempt ready, or else fills in why the delivery ends without a request.
// It returns an error only for trouble that is not the receiver's.
func (d *Dispatcher) prepare(ctx context.Context, route Route, a *attempt) error {
	delivery, result := a.delivery, a.result
	if err := d.store.Payload(ctx, delivery.Event); err != nil {
		return err
	}
	if delivery.Event.Data == nil {
		result.End(webhook.Dropped, webhook.CauseErased, webhook.ErasedMessage)
		return nil
	}
	if delivery.Unfiltered {
		if err := d.runFilter(ctx, route, delivery.Event, result); err != nil || !result.FilterPassed {
			return err
		}
		delivery = new(*delivery)
		delivery.Unfiltered = false
	}
	if route.blocked() {
		return route.fault
	}
	delivery, err := d.runTransform(ctx, route, delivery, result)
	if delivery == nil {
		return err
	}
	if route.sender == nil {
		// Only a delivery that its filter or its transform held back was made for the feed. Any other was to be sent.
		result.Status = webhook.Dropped
		if result.FilterPassed {
			result.Status = webhook.Delivered
		}
		return nil
	}

	p, err := d.store.ProfileVersion(ctx, delivery.Profile)
	if err != nil {
		return err
	}
	message, body, unfit := Render(p, route.workspace.PublicID, delivery)
	if unfit != nil {
		result.End(webhook.Failed, webhook.CausePayload, unfit.Error())
		return nil
	}
	message.Attempt = result.Attempts + 1
	a.ready = true
	a.profile = p
	a.message = message
	a.body = body
	a.forwarded = delivery.Event.Headers
	a.deduplicationID = deduplicationID(delivery, message.ID)
	return nil
}

// ending is when a request ended, and the chance by which its retries vary.
// The deliveries of one request share it, so that they are retried together.
type ending struct {
	at     time.Time
	jitter float64
}

func (d *Dispatcher) newEnding() ending { return ending{d.store.Now(), rand.Float64()} }

// finish fills in the result of an attempt that was made.
func (d *Dispatcher) finish(route Route, a *attempt, made *webhook.Attempt, end ending) {
	result := a.result
	result.Attempt = made
	result.Attempts++
	result.Step++
	decide(result, a.profile, a.delivery, end)
	d.telemetry.Attempted(a.delivery, made, result.Status)
	if !made.Succeeded() {
		d.log.Debug("an attempt failed",
			"workspace", route.workspace.PublicID, "delivery", a.delivery.ID.String(),
			"cause", made.Cause, "status_code", made.StatusCode, "status", result.Status)
	}
}

// decide sets the state that follows an attempt.
func decide(result *store.Result, p *profile.Profile, delivery *webhook.Delivery, end ending) {
	outcome := result.Attempt.Outcome
	if outcome.Succeeded() {
		result.Status = webhook.Delivered
		return
	}
	result.Status = webhook.Failed
	if outcome.Final {
		return
	}
	if delivery.Kind == webhook.KindEvent {
		result.Unhealthy = true
		result.DisableAfter = p.DisableAfter
		result.Disables = p.Disables(outcome)
	}
	if delivery.Early() && delivery.DueAt.After(result.Attempt.StartedAt) {
		result.Status = webhook.Retrying
		result.DueAt = delivery.DueAt
		result.Step = delivery.Step
		return
	}
	if dueAt, again := p.NextAttempt(outcome, result.Step, end.at, end.jitter); again && delivery.Scheduled() {
		result.Status = webhook.Retrying
		result.DueAt = dueAt
	}
}

// signer returns the profile whose headers and signature go with a body that was made under another, or the same.
func (d *Dispatcher) signer(route Route, made *profile.Profile, delivery *webhook.Delivery) *profile.Profile {
	_, signing, _ := route.target(delivery.Event)
	// Someone who sends a delivery again may have mended its profile first. A signature
	// over a form's fields cannot cover JSON, so the body's format must be the same.
	if delivery.Early() || delivery.Generation > 0 || delivery.Kind == webhook.KindResend {
		present := d.store.PresentProfile(made.Name)
		if present != nil && present.Form == made.Form && present.CanSignWith(signing.Secret) {
			return present
		}
	}
	// If the secret or the profile has changed since the delivery was made, it is signed as the receiver now expects.
	if !made.CanSignWith(signing.Secret) && route.profile != nil {
		return route.profile
	}
	return made
}

// send signs one message and sends it. It returns an error only for a fault on this side.
func (d *Dispatcher) send(ctx context.Context, route Route, signer *profile.Profile, a *attempt) (*webhook.Attempt, error) {
	startedAt := d.store.Now()
	began := time.Now()
	message, err := route.sign(signer, a, startedAt)
	if err != nil {
		return nil, err
	}
	target := route.destinationOf(signer, a)
	outcome, err := route.judge(a.profile, target, route.sender.Send(route.tenantContext(ctx), target, message))
	if err != nil {
		return nil, err
	}
	return &webhook.Attempt{StartedAt: startedAt, Duration: time.Since(began), Outcome: outcome}, nil
}

// sign returns an attempt's message, signed with the secrets in force now.
func (r Route) sign(signer *profile.Profile, a *attempt, now time.Time) (destination.Message, error) {
	u, signing, credentials := r.target(a.delivery.Event)
	m := a.message
	m.URL = u
	m.ContentType = cmp.Or(m.ContentType, a.profile.ContentType)
	if credentials.Unreadable || !signer.CanSignWith(signing.Secret) {
		return destination.Message{}, errUnusableSecret
	}
	var keys [][]byte
	for _, secret := range signing.Secrets(now) {
		if key, err := signer.Key(secret); err == nil {
			keys = append(keys, key)
		}
	}
	header := signer.Header(m, a.body, now, keys)
	forward(header, a.forwarded, signer, credentials)
	return destination.Message{
		ID: m.ID, Type: m.Type, Subject: m.Subject, Sequence: m.Sequence, Time: m.Time, Test: m.Test,
		DeduplicationID: a.deduplicationID, Header: header, Body: a.body, Data: m.Data, Timeout: a.profile.Timeout,
	}, nil
}

// destinationOf returns where an attempt goes, as its sender sees that.
func (r Route) destinationOf(signer *profile.Profile, a *attempt) destination.Target {
	u, _, credentials := r.target(a.delivery.Event)
	policy := egress.Policy{Networks: r.workspace.Networks, PublicHTTP: a.profile.AllowPublicHTTP && u != nil}
	return destination.Target{URL: u, Settings: credentials.Settings(), Credentials: credentials, Profile: signer, Policy: policy}
}

func (r Route) tenantContext(ctx context.Context) context.Context {
	return share.WithTenant(ctx, share.Tenant(r.workspace.PublicID))
}

// judge returns an outcome as a profile sees it, or an error if the fault was on this side.
func (r Route) judge(p *profile.Profile, target destination.Target, outcome webhook.Outcome) (webhook.Outcome, error) {
	outcome = destination.Conceal(r.sender, target, outcome)
	if outcome.Verdict() == webhook.OwnFault {
		return outcome, errors.New(outcome.Message)
	}
	if target.URL == nil { // A profile's statuses are for webhooks. A service may respond with 200 and still refuse a message.
		return outcome, nil
	}
	return p.Judge(outcome, r.acceptStatuses()...), nil
}

// deduplicationID tells a retry, which a service may drop, from a delivery that a person has asked for again.
// shownID is the id that the receiver sees, which for a resend may be the original's.
func deduplicationID(d *webhook.Delivery, shownID string) string {
	if d.Generation == 0 && d.Scheduled() {
		return shownID
	}
	return d.ID.String() + "-" + strconv.Itoa(d.Generation)
}
