package service

import (
	"context"

	"github.com/hookline/hookline/internal/expression"
	"github.com/hookline/hookline/internal/share"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// judgeForFeed returns a delivery as it will be once its lane has run a filter that was left for later. A reader who
// got there first would otherwise take it for one that the filter failed on, and stop or skip it.
func (s *Service) judgeForFeed(
	ctx context.Context, w *webhook.Workspace, e *webhook.Endpoint, d *webhook.Delivery,
) (_ *webhook.Delivery, err error) {
	judged := d.Cause == webhook.CauseFilter || d.Cause == webhook.CauseTransform
	if !d.HeldBack() || judged || d.Generation > 0 || d.Event.Data == nil {
		return d, nil
	}
	verdict := expression.Verdict{Passes: true}
	if e.Filter != "" {
		if verdict, err = s.expressions.JudgeInTurn(ctx, share.Tenant(w.PublicID), e.Filter, d.Event); err != nil {
			return nil, err
		}
	}
	d = new(*d)
	switch {
	case verdict.Passes:
		d.Unfiltered = false
	case verdict.Failure == nil:
		d.Status = resource.Dropped
		d.Cause = webhook.CauseFilter
	}
	return d, nil
}
