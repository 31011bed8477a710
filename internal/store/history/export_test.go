package history

import (
	"math"

	"github.com/hookline/hookline/internal/sqldb"
	"github.com/hookline/hookline/internal/webhook"
	"github.com/hookline/hookline/resource"
)

// SearchAndCount returns the events that a search finds, and how many it read to find them.
func SearchAndCount(c sqldb.Conn, workspace webhook.WorkspaceID, q resource.EventQuery) (found []int64, examined int, err error) {
	s := eventSearch{c: c, workspace: workspace, pattern: webhook.Pattern(q.Type), subject: q.Subject,
		labels: webhook.SoughtLabels(q.UID, q.Tag, q.Channel), end: math.MaxInt64, limit: q.Limit}
	err = s.run()
	return s.found, s.examined, err
}
