package service

import (
	"cmp"
	"context"
	"encoding/base64"
	"time"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/store/history"
	"github.com/hookline/hookline/internal/validate"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

const feedPageSize = 100

// Feed returns an endpoint's deliveries past a sequence number, waiting for one if asked to.
func (s *Service) Feed(
	ctx context.Context, scope Scope, id string, query resource.FeedQuery,
) (none resource.Feed, _ error) {
	if err := validate.Input(query); err != nil {
		return none, err
	}
	e, err := findEndpoint(scope.Workspace, id)
	if err != nil {
		return none, err
	}
	reader, err := s.readerPosition(ctx, scope, e, query)
	if err != nil {
		return none, err
	}
	page, err := s.awaitFeed(ctx, e.ID, reader, query)
	if err != nil {
		return none, err
	}
	out := resource.Feed{Data: []resource.FeedItem{}, NextAfter: page.Through, HasMore: page.Through < page.Last,
		Expired: page.Through - reader.Sequence - int64(len(page.Deliveries))}
	if reader.ID != 0 {
		out.NextAfterID = reader.ID.String()
	}
	for _, d := range page.Deliveries {
		if d, err = s.judgeForFeed(ctx, scope.Workspace, e, d); err != nil {
			return out, err
		}
		var rendered rendering
		if d.Status != resource.Cancelled {
			if rendered, err = s.body(ctx, scope, d); err != nil {
				return out, err
			}
		}
		out.NextAfterID = d.ID.String()
		item := resource.FeedItem{
			ID: out.NextAfterID, Sequence: d.Sequence, EventType: d.Event.Type, Body: rendered.body,
			HeldBack: d.HeldBack() || rendered.transformFails, CreatedAt: webhook.TimeOf(d.ID),
			EventID: d.Event.ID.String(), PublishedAt: webhook.TimeOf(d.Event.ID), ContentType: rendered.contentType,
		}
		if item.Body != nil { // What describes a body is withheld or erased with it.
			item.Subject = d.Event.Subject
			item.Headers = d.Event.Headers.Map()
			if !utf8.ValidString(*item.Body) { // JSON can hold only a likeness of it.
				item.BodyBase64 = base64.StdEncoding.EncodeToString([]byte(*item.Body))
			}
		}
		out.Data = append(out.Data, item)
	}
	return out, nil
}

// readerPosition returns where a query starts. A reader that names no delivery is taken to have seen the
// one that is there now, so that it learns an id to name next time.
func (s *Service) readerPosition(
	ctx context.Context, scope Scope, e *webhook.Endpoint, query resource.FeedQuery,
) (reader history.FeedMark, err error) {
	if query.AfterID != "" {
		if reader.ID = webhook.ParseID[webhook.DeliveryID](query.AfterID); reader.ID < 0 {
			return reader, webhook.Invalid("after_id", "must be a delivery's id, as the feed gives it")
		}
	}
	if query.After == 0 { // An imported sequence starts where the other sender left off.
		start, err := s.store.ImportedThrough(ctx, scope.Workspace.ID, e)
		return history.FeedMark{Sequence: start}, err
	}
	reader.Sequence = query.After
	if reader.ID != 0 {
		return reader, nil
	}
	latest, err := s.history.LatestThrough(ctx, e.ID, query.After)
	if latest.Sequence == query.After {
		return latest, err
	}
	return reader, err
}

func (s *Service) awaitFeed(
	ctx context.Context, lane webhook.LaneID, reader history.FeedMark, query resource.FeedQuery,
) (history.FeedPage, error) {
	waiting, cancel := context.WithTimeout(ctx, time.Duration(query.Wait)*time.Second)
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	wait, stop := s.store.Arrivals(lane)
	defer stop()
	for {
		page, err := s.history.Feed(ctx, lane, reader.Sequence, cmp.Or(query.Limit, feedPageSize))
		if err == nil { // Check after each read, since the database may fail over during the wait.
			err = s.checkPosition(ctx, lane, reader, page.Last)
		}
		if err != nil || page.Through > reader.Sequence || !wait(waiting) {
			return page, err
		}
	}
}
