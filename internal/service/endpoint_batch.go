package service

import (
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/webhook"
)

// checkBatch refuses batches where the endpoint's destination or profile cannot carry them.
func (s *Service) checkBatch(e *webhook.Endpoint, p store.Profile) error {
	switch {
	case !e.Batch.On(), e.FeedOnly():
	case !s.DescribeKind(e.Destination).Batches:
		return webhook.Invalid("batch", "cannot be used with the destination %s; turn batches off for this endpoint", e.Destination)
	case p.Form:
		return webhook.Invalid("batch", "is JSON, and the profile %q sends and signs forms; turn batches off for this endpoint", p.Name)
	}
	return nil
}
