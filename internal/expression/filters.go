package expression

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/filter"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/wake"
	"github.com/hookline/hookline/internal/webhook"
)

const (
	// An event that is being published gets this much work free, which is about what storing it takes.
	freePerEvent = 300 * time.Microsecond
	freePerByte  = 16 * time.Nanosecond
	// cheap is the work up to which an evaluation is never charged. Many of them still take turns.
	cheap = 20 * time.Microsecond
	// maxPerEvent bounds the work of all the filters on one event.
	maxPerEvent = 5 * time.Second
	// A filter cannot be interrupted. While other workspaces publish, the part
	// of one evaluation that goes past longFilter costs longFilterFactor times more.
	longFilter       = 4 * time.Millisecond
	longFilterFactor = 20
	// slice is how long an event works before another workspace's may.
	slice = 2 * time.Millisecond
	// compileTimePerByte prices a compilation that has not yet run, or that failed.
	compileTimePerByte = 10 * time.Microsecond
)

// Verdict is what a filter made of an event.
type Verdict struct {
	Passes bool
	// Failure says why the filter could not judge the event, which is not the same as rejecting it.
	Failure error
}

// Run is the evaluation of a workspace's expressions on one event. It is not safe for concurrent use, and must be closed.
// An error from its methods means that the workspace must wait, and is fit to show to a caller.
type Run struct {
	evaluator *Evaluator
	tenant    share.Tenant
	input     *filter.Input
	dataSize  int

	ordinary  time.Duration // for data of the event's size
	free      time.Duration
	compiling time.Duration // The input counts all other work.
	owed      time.Duration // not yet charged; below zero while some of the free work is left

	releaseData func()
	endTurn     func() // nil until the event has proved costly
	working     bool   // whether it holds a processor
	sliceEnd    time.Duration
}

// BeginPublished begins a run for an event that is being published, on which some work is free.
func (e *Evaluator) BeginPublished(ctx context.Context, tenant share.Tenant, event *webhook.Event) (*Run, error) {
	r, err := e.Begin(ctx, tenant, event)
	if err == nil {
		r.free = r.ordinary
		r.owed = -r.free
	}
	return r, err
}

// Begin begins a run, unless the workspace is over its share.
func (e *Evaluator) Begin(ctx context.Context, tenant share.Tenant, event *webhook.Event) (*Run, error) {
	return e.begin(ctx, tenant, event, filter.NewInput)
}

func (e *Evaluator) begin(
	ctx context.Context, tenant share.Tenant, event *webhook.Event, newInput func(*webhook.Event) *filter.Input,
) (*Run, error) {
	if err := e.time.Check(tenant); err != nil {
		return nil, err
	}
	release, err := e.roomFor(ctx, tenant, decodedSize(event.Data))
	if err != nil {
		return nil, err
	}
	return &Run{evaluator: e, tenant: tenant, input: newInput(event), dataSize: len(event.Data), releaseData: release,
		ordinary: freePerEvent + time.Duration(len(event.Data))*freePerByte}, nil
}

// Close charges the workspace, and gives back what the run holds.
func (r *Run) Close() {
	r.pause()
	if r.endTurn != nil {
		r.endTurn()
	}
	r.releaseData()
}

func (r *Run) spent() time.Duration { return r.compiling + r.input.Spent() }

// Exhausted reports whether the event has had all the work that one may. No more filters should be run on it.
func (r *Run) Exhausted() bool { return r.spent() >= maxPerEvent }

// Judge runs an endpoint's filter.
func (r *Run) Judge(ctx context.Context, text string) (Verdict, error) {
	compiled, err := r.compile(ctx, filterText(text), true)
	if err != nil {
		return Verdict{}, err
	}
	if compiled.err != nil {
		return Verdict{Failure: compiled.err}, nil //nolint:nilerr // The verdict holds the failure.
	}
	return r.Try(ctx, compiled.filter)
}

// Try runs a compiled filter.
func (r *Run) Try(ctx context.Context, f *filter.Filter) (verdict Verdict, _ error) {
	err := r.evaluate(ctx, f.Program, cheap, func() error {
		verdict.Passes, verdict.Failure = f.Passes(r.input)
		return verdict.Failure
	})
	return verdict, err
}

// evaluate calls run, which runs a program, in the workspace's turn. It counts the work if that is more than uncharged.
func (r *Run) evaluate(ctx context.Context, p *filter.Program, uncharged time.Duration, run func() error) error {
	if err := r.prepareFor(ctx, p.PatternTime(r.input)); err != nil {
		return err
	}
	before := r.input.Spent()
	r.noteFailure(run())
	work := r.input.Spent() - before
	if work > uncharged {
		r.owed += work
	}
	if stall := work - r.ordinary - longFilter; stall > 0 && r.evaluator.shares.Crowded(r.tenant) {
		r.owed += min(stall*longFilterFactor, maxPerEvent)
	}
	if r.Exhausted() {
		r.evaluator.shares.Refuse(timeResource, r.tenant)
	}
	return nil
}

func (r *Run) noteFailure(err error) {
	if err != nil && filter.OverLimit(err) {
		r.evaluator.shares.Refuse(costResource, r.tenant)
	}
}

// Lacking returns those of the fields that the event does not have.
func (r *Run) Lacking(fields []filter.Field) []filter.Field {
	before := r.input.Spent()
	fields = r.input.Lacking(fields)
	r.owed += r.input.Spent() - before
	return fields
}

func (r *Run) compile(ctx context.Context, text source, keep bool) (*entry, error) {
	if known := r.evaluator.cache.get(text); known != nil {
		return known, nil
	}
	work := time.Duration(text.length()) * compileTimePerByte
	if err := r.prepareFor(ctx, work); err != nil {
		return nil, err
	}
	compiled := &entry{size: int64(bytesPerEntry + text.length())}
	if program, err := text.compile(compiled); err != nil {
		compiled.err = err
		compiled.size += int64(len(err.Error()))
		r.noteFailure(err)
	} else {
		compiled.size += program.Size()
		work = program.CompileTime()
	}
	r.compiling += work
	r.owed += work
	if keep {
		r.evaluator.cache.add(r.tenant, text, compiled)
	}
	return compiled, nil
}

// prepareFor waits for a processor, unless the event's work would still be free with that much more.
func (r *Run) prepareFor(ctx context.Context, work time.Duration) error {
	if r.working && r.spent() >= r.sliceEnd {
		r.pause()
	}
	if r.working || r.endTurn == nil && r.spent()+work < r.free {
		return nil
	}
	e := r.evaluator
	if r.endTurn == nil {
		waiting, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		var err error
		if r.endTurn, err = e.turns.Take(waiting, r.tenant); err != nil {
			e.shares.Refuse(timeResource, r.tenant)
			return webhook.Throttled(time.Second, "this workspace has too many events waiting for its filters; "+
				"try again after Retry-After, with the same idempotency key")
		}
		if err := e.time.Check(r.tenant); err != nil { // The events ahead of this one may have used up the share.
			return err
		}
	}
	if r.working = e.takeProcessor(ctx); !r.working {
		e.shares.Refuse(timeResource, r.tenant)
		return webhook.ErrOverloaded
	}
	r.sliceEnd = r.spent() + slice
	return nil
}

func (r *Run) pause() {
	if r.working {
		r.evaluator.processors.Release(1)
		r.working = false
	}
	r.evaluator.charge(r.tenant, r.owed)
	r.owed = min(r.owed, 0)
}

// Compile checks a filter that a workspace has written, and does not keep it: previews would otherwise
// fill the workspace's part of the cache.
func (e *Evaluator) Compile(ctx context.Context, tenant share.Tenant, text string) (*filter.Filter, error) {
	compiled, err := e.check(ctx, tenant, "filter", filterText(text))
	if err != nil {
		return nil, err
	}
	return compiled.filter, nil
}

func (e *Evaluator) check(ctx context.Context, tenant share.Tenant, field string, text source) (*entry, error) {
	r, err := e.Begin(ctx, tenant, &webhook.Event{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	compiled, err := r.compile(ctx, text, false)
	if err != nil {
		return nil, err
	}
	if compiled.err != nil {
		return nil, webhook.Invalid(field, "%v", compiled.err)
	}
	return compiled, nil
}

// JudgeInTurn runs a filter on a stored event as soon as the workspace's share allows. It fails only if ctx ends.
func (e *Evaluator) JudgeInTurn(
	ctx context.Context, tenant share.Tenant, text string, event *webhook.Event,
) (Verdict, error) {
	return inTurn(ctx, e, tenant, func() (Verdict, error) { return e.judgeOnce(ctx, tenant, text, event) })
}

// inTurn calls try until the workspace's share lets it succeed.
func inTurn[T any](ctx context.Context, e *Evaluator, tenant share.Tenant, try func() (T, error)) (none T, _ error) {
	for {
		if result, err := try(); err == nil {
			return result, nil
		}
		if !wake.Sleep(ctx, min(e.time.Debt(tenant), time.Second)+slice) {
			return none, ctx.Err()
		}
	}
}

func (e *Evaluator) judgeOnce(
	ctx context.Context, tenant share.Tenant, text string, event *webhook.Event,
) (Verdict, error) {
	r, err := e.Begin(ctx, tenant, event)
	if err != nil {
		return Verdict{}, err
	}
	defer r.Close()
	return r.Judge(ctx, text)
}
