package service

import (
	"context"
	"strconv"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// RefusedEvents lists the events from the SQL function or an intake that failed validation.
func (s *Service) RefusedEvents(
	ctx context.Context, scope Scope, paging resource.Paging,
) (none resource.Page[resource.RefusedEvent], _ error) {
	if err := validate.Input(paging); err != nil {
		return none, err
	}
	page, err := s.history.RefusedEvents(ctx, paging)
	return webhook.MapPage(page, sightOf(scope).refusedEvent), err
}

// RetryRefusedEvent has a refused event validated again, in a moment. It is
// then published, or listed again with its new cause.
func (s *Service) RetryRefusedEvent(ctx context.Context, scope Scope, id string) error {
	return s.changeRefused(ctx, scope, id, "refused_event.retried", (*store.Tx).RetryRefused)
}

// DiscardRefusedEvent deletes a refused event.
func (s *Service) DiscardRefusedEvent(ctx context.Context, scope Scope, id string) error {
	return s.changeRefused(ctx, scope, id, "refused_event.discarded", (*store.Tx).DiscardRefused)
}

func (s *Service) changeRefused(
	ctx context.Context, scope Scope, id, action string, change func(*store.Tx, int64),
) error {
	number, _ := strconv.ParseInt(id, 10, 64) // An id that is no number becomes 0, which no row has.
	return s.store.Transact(ctx, scope.Caller.Actor(), func(tx *store.Tx) error {
		change(tx, number)
		tx.Audit(action, id)
		return nil
	})
}
