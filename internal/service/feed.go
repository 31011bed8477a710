package service

import (
	"cmp"
	"context"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const feedPageSize = 100

// Feed returns an endpoint's deliveries past a sequence number, waiting for one if asked to.
func (s *Service) Feed(ctx context.Context, scope Scope, id string, query resource.FeedQuery) (resource.Feed, error) {
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return resource.Feed{}, err
	}
	if query.After == 0 { // the start of an imported sequence is where the other sender left off
		if query.After, err = s.store.ImportedThrough(ctx, scope.Workspace.Key, e); err != nil {
			return resource.Feed{}, err
		}
	}
	page, err := s.awaitFeed(ctx, e.Key, query)
	if err != nil {
		return resource.Feed{}, err
	}
	out := resource.Feed{Data: []resource.FeedItem{}, NextAfter: page.Through, HasMore: page.Through < page.Last,
		Expired: page.Through - query.After - int64(len(page.Deliveries))}
	for _, d := range page.Deliveries {
		body, err := s.body(ctx, scope, d)
		if err != nil {
			return out, err
		}
		out.Data = append(out.Data, resource.FeedItem{
			ID: webhook.DeliveryID.Format(d.Key), Sequence: d.Sequence, EventType: d.Event.Type, Body: body, CreatedAt: webhook.TimeOf(d.Key),
		})
	}
	return out, nil
}

func (s *Service) awaitFeed(ctx context.Context, lane int64, query resource.FeedQuery) (store.FeedPage, error) {
	waiting, cancel := context.WithTimeout(ctx, time.Duration(query.Wait)*time.Second)
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	wait, stop := s.store.Arrivals(lane)
	defer stop()
	for {
		page, err := s.store.Feed(ctx, lane, query.After, cmp.Or(query.Limit, feedPageSize))
		if err != nil || page.Through > query.After || !wait(waiting) {
			return page, err
		}
	}
}
