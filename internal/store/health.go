package store

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/webhook"
)

// Alert names a lane whose health calls for a warning or for disabling.
type Alert struct{ Workspace, Lane int64 }

// AwaitAlerts returns when there may be alerts, or false once ctx has ended.
func (s *Store) AwaitAlerts(ctx context.Context) bool {
	return s.alerts.wait(ctx, 250*time.Millisecond)
}

// Alerts lists alerts that are due.
func (s *Store) Alerts(ctx context.Context, limit int) ([]Alert, error) {
	return collect(s.read(ctx).rows(`SELECT workspace, id FROM hookline.lanes l WHERE alert_at > 0 AND alert_at <= $1
		AND EXISTS (SELECT 1 FROM hookline.workspaces WHERE id = l.workspace AND deleted_at = 0) ORDER BY alert_at LIMIT $2`, s.Now(), limit),
		func(a *Alert) []any { return []any{&a.Workspace, &a.Lane} })
}

// Health returns a lane's health, to read or to change.
func (e *Edit) Health(lane int64) (*webhook.Health, error) {
	if err := e.LockEndpoints(lane); err != nil {
		return nil, err
	}
	row, err := e.tx.lockLane(lane)
	if err != nil {
		return nil, err
	}
	return &row.health, nil
}

// LockEndpoints takes the lanes of all the workspace's endpoints, and any others
// given. An edit that touches more than one lane starts with it.
func (e *Edit) LockEndpoints(others ...int64) error {
	for _, endpoint := range e.Workspace.Endpoints {
		others = append(others, endpoint.Key)
	}
	return e.tx.lockLanes(others...)
}

// Mail queues a message to a member of the workspace, or to its owners if there is no such member.
func (e *Edit) Mail(member, subject, body string) error {
	recipients, err := column[string](e.tx.rows(`SELECT DISTINCT email FROM hookline.members WHERE workspace = $1 AND email <> '' AND
		(public_id = $2 OR role = 'owner' AND NOT EXISTS (SELECT 1 FROM hookline.members WHERE workspace = $1 AND public_id = $2 AND email <> ''))`,
		e.Workspace.Key, member))
	if err != nil {
		return err
	}
	for _, recipient := range recipients {
		err := e.tx.exec(`INSERT INTO hookline.mail (id, workspace, recipient, subject, body, due_at) VALUES ($1, $2, $3, $4, $5, $6)`,
			e.NewKey(), e.Workspace.Key, recipient, subject, body, e.Now())
		if err != nil {
			return err
		}
	}
	return nil
}
