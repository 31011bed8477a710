package expression

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/filter"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
)

// cheapTransform is the work up to which a transform is never charged, which is about what sending its body takes.
// It still takes its turn.
const cheapTransform = 100 * time.Microsecond

// Output is what a transform made of an event.
type Output struct {
	Body []byte
	// Failure says why there is no body. Running the same transform again would not help.
	Failure error
}

// Transform runs an endpoint's transform. An error means that the workspace must wait, and is fit to show to a caller.
func (e *Evaluator) Transform(ctx context.Context, tenant share.Tenant, text string, event *webhook.Event) (Output, error) {
	r, err := e.BeginTransform(ctx, tenant, event)
	if err != nil {
		return Output{}, err
	}
	defer r.Close()
	compiled, err := r.compile(ctx, transformText(text), true)
	if err != nil {
		return Output{}, err
	}
	if compiled.err != nil {
		return Output{Failure: compiled.err}, nil
	}
	return r.TryTransform(ctx, compiled.transform)
}

// TransformInTurn runs a transform as soon as the workspace's share allows. It fails only if ctx ends.
func (e *Evaluator) TransformInTurn(
	ctx context.Context, tenant share.Tenant, text string, event *webhook.Event,
) (Output, error) {
	return inTurn(ctx, e, tenant, func() (Output, error) { return e.Transform(ctx, tenant, text, event) })
}

// BeginTransform is [Evaluator.Begin] for a run that makes a body.
func (e *Evaluator) BeginTransform(ctx context.Context, tenant share.Tenant, event *webhook.Event) (*Run, error) {
	return e.begin(ctx, tenant, event, filter.NewExactInput)
}

// TryTransform runs a compiled transform, in a run from [Evaluator.BeginTransform].
func (r *Run) TryTransform(ctx context.Context, t *filter.Transform) (out Output, _ error) {
	err := r.evaluate(ctx, t.Program, cheapTransform, func() error {
		out.Body, out.Failure = t.Body(r.input, webhook.MaxTransformed(r.dataSize))
		return out.Failure
	})
	return out, err
}

// CompileTransform is [Evaluator.Compile] for a transform.
func (e *Evaluator) CompileTransform(ctx context.Context, tenant share.Tenant, text string) (*filter.Transform, error) {
	compiled, err := e.check(ctx, tenant, "transform", transformText(text))
	if err != nil {
		return nil, err
	}
	return compiled.transform, nil
}
