package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"slices"
	"time"

	"github.com/stripe/stripe-go/v85"
	_ "modernc.org/sqlite"
)

//go:embed schema.sql
var schema string

// A ledger keeps the latest known state of each charge, refund and dispute.
type ledger struct{ db *sql.DB }

func openLedger(ctx context.Context, path string) (*ledger, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer, so let the others queue here
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &ledger{db}, nil
}

// Statuses in the order in which they usually follow each other.
var (
	refundStatuses  = []stripe.RefundStatus{"requires_action", "pending", "succeeded", "canceled", "failed"}
	disputeStatuses = []stripe.DisputeStatus{
		"warning_needs_response", "warning_under_review", "warning_closed",
		"needs_response", "under_review", "prevented", "lost", "won",
	}
)

// version orders an object's states. Time decides, because a status can go
// back: a bank may return a refund that had succeeded. Stripe's times are whole
// seconds, and the usual order settles a tie.
func version[S comparable](at int64, status S, order []S) int64 {
	return at*100 + int64(slices.Index(order, status))
}

type purchase struct {
	charge, account, plan string
	expires               int64
	credits               int
}

func (l *ledger) savePurchase(ctx context.Context, p purchase) error {
	_, err := l.db.ExecContext(ctx, `INSERT INTO purchases VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		p.charge, p.account, p.plan, p.expires, p.credits)
	return err
}

func (l *ledger) saveRefund(ctx context.Context, r *stripe.Refund, at int64) error {
	_, err := l.db.ExecContext(ctx, `INSERT INTO refunds (id, charge, status, version, auto) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET status = excluded.status, version = excluded.version, auto = excluded.auto
		WHERE excluded.version > version`,
		r.ID, r.Charge.ID, r.Status, version(at, r.Status, refundStatuses), r.Metadata["auto"] == "true")
	return err
}

func (l *ledger) saveDispute(ctx context.Context, d *stripe.Dispute, at int64) error {
	_, err := l.db.ExecContext(ctx, `INSERT INTO disputes VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET status = excluded.status, version = excluded.version
		WHERE excluded.version > version`,
		d.ID, d.Charge.ID, d.Status, version(at, d.Status, disputeStatuses))
	return err
}

func (l *ledger) saveCode(ctx context.Context, account, code string, expires time.Time) error {
	_, err := l.db.ExecContext(ctx, `INSERT INTO redeemed_codes VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
		account, code, expires.Unix())
	return err
}

type alertFunc func(ctx context.Context, refund, charge string) error

// alertIfFailed alerts once for an automatic refund that failed, though several
// events tell of it. If the alert fails, its mark is rolled back for the retry.
func (l *ledger) alertIfFailed(ctx context.Context, refund string, alert alertFunc) error {
	return l.transact(ctx, func(tx *sql.Tx) error {
		var charge string
		err := tx.QueryRowContext(ctx, `UPDATE refunds SET alerted = TRUE
			WHERE id = ? AND auto AND failed AND NOT alerted RETURNING charge`, refund).Scan(&charge)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		return alert(ctx, refund, charge)
	})
}

func (l *ledger) transact(ctx context.Context, f func(*sql.Tx) error) error {
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := f(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
