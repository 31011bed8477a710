package svix

import (
	"cmp"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

type statsOut struct {
	Success  int64 `json:"success"`
	Pending  int64 `json:"pending"`
	Sending  int64 `json:"sending"`
	Fail     int64 `json:"fail"`
	Canceled int64 `json:"canceled"`
}

// statsSpan is how far back statistics reach by default.
const statsSpan = 28 * 24 * time.Hour

func (a *API) endpointStats(c call, e *webhook.Endpoint, _ none) (statsOut, error) {
	until := c.query.time("until")
	since := c.query.time("since")
	if since.IsZero() {
		since = cmp.Or(until, a.service.Now()).Add(-statsSpan)
	}
	if !until.IsZero() && until.Before(since) {
		c.query.refuse("until", "must not be before since")
	}
	if c.query.err != nil {
		return statsOut{}, c.query.err
	}
	n, err := a.service.CountDeliveries(c.ctx, c.Scope, e.PublicID, since, until)
	return statsOut{Success: n[webhook.Delivered], Pending: n[webhook.Pending], Sending: n[webhook.Sending] + n[webhook.Retrying],
		Fail: n[webhook.Failed], Canceled: n[webhook.Dropped] + n[webhook.Cancelled]}, err
}
